package main

import (
	"context"
	"log"
	"os"
	"os/signal"
	"syscall"
	"time"

	"github.com/hotaru/hotaru/contracts/executor"
	"github.com/hotaru/hotaru/contracts/spec"
)

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	if err := run(ctx); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context) error {
	billing := executor.New(executor.Config{Name: "billing"})
	billing.Handle("generateBills", func(ctx context.Context, e *executor.Execution) error {
		return bill(ctx, e.ScheduledAt, e.IdempotencyKey)
	}).Declare("daily", spec.Job{Schedule: spec.Schedule{Cron: "0 0 2 * * *", Zone: "Asia/Shanghai"}})
	return billing.Run(ctx)
}

func bill(ctx context.Context, slot time.Time, key string) error {
	log.Println("billed", slot.AddDate(0, 0, -1).Format(time.DateOnly), "under", key)
	return nil
}
