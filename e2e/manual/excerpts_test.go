package manual_test

import (
	"context"
	"log"
	"time"

	"github.com/redis/go-redis/v9"
	"github.com/robfig/cron/v3"

	"github.com/hotaru/hotaru/contracts/executor"
	"github.com/hotaru/hotaru/contracts/lock"
	"github.com/hotaru/hotaru/contracts/lock/cronlock"
	"github.com/hotaru/hotaru/contracts/lock/redislock"
	"github.com/hotaru/hotaru/contracts/spec"
)

// This file has the manual's Go that is in no program, so that it is compiled.

type Order struct{}

// What a reader's own program has.
var (
	ordersAfter func(ctx context.Context, item, items int, after string) ([]Order, string, error)
	settleAll   func(context.Context, []Order) error
	sendCoupons func(ctx context.Context, token int64) error
	sync        executor.Handler
)

func settle(ctx context.Context, e *executor.Execution) error {
	return executor.Batches(ctx, e,
		func(ctx context.Context, after string) (batch []Order, next string, err error) {
			return ordersAfter(ctx, e.Item, e.Items, after) // after is "" at the very start
		},
		func(ctx context.Context, batch []Order) error {
			e.Log().Info("settling", "orders", len(batch))
			return settleAll(ctx, batch)
		})
}

func Example_handlers() {
	billing := executor.New(executor.Config{Name: "billing"})
	billing.Handle("settle", settle)
	billing.Handle("sync", sync).
		Declare("eu", spec.Job{Schedule: spec.Schedule{Cron: "0 0 6 * * *", Zone: "Europe/Berlin"}}).
		Declare("us", spec.Job{Schedule: spec.Schedule{Cron: "0 0 6 * * *", Zone: "America/New_York"}})
}

func Example_locks() {
	ctx, client := context.Background(), redis.NewClient(&redis.Options{})
	store := redislock.New(client, "") // Or pglock.New(pool, ""), or mongolock.New(database, "").

	err := lock.Run(ctx, store, lock.Spec{Name: "coupons", AtMost: 5 * time.Minute}, func(ctx context.Context, lease lock.Lease) error {
		return sendCoupons(ctx, lease.Token)
	})
	log.Print(err)

	c := cron.New(cronlock.WithChain(cronlock.Config{Store: store, App: "billing"}))
	c.Run()
}
