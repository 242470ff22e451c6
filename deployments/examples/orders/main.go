// Command orders is an example of a sharded job. It settles a table of a million
// orders as ten items, one for each region, and then reports on them.
//
// Run it once with -seed, and then any number of times without. It reads
// ORDERS_DATABASE_URL, HOTARU_GATEWAYS and HOTARU_INTEGRATION_KEY.
package main

import (
	"cmp"
	"context"
	"flag"
	"log"
	"os"
	"os/signal"
	"strconv"
	"syscall"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/hotaru/hotaru/contracts/executor"
	"github.com/hotaru/hotaru/contracts/spec"
)

const (
	perRegion = 100_000
	batchSize = 1000
)

var regions = []string{"Beijing", "Shanghai", "Guangzhou", "Shenzhen", "Chengdu", "Hangzhou", "Wuhan", "Xi'an", "Nanjing", "Tianjin"}

func main() {
	seed := flag.Bool("seed", false, "create and fill the table, and exit")
	instance := flag.String("instance", "", "the name of this instance")
	flag.Parse()
	if err := run(*seed, *instance); err != nil {
		log.Fatal(err)
	}
}

func run(seed bool, instance string) error {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	pool, err := pgxpool.New(ctx, os.Getenv("ORDERS_DATABASE_URL"))
	if err != nil {
		return err
	}
	defer pool.Close()
	db := orders{pool}
	if seed {
		return db.seed(ctx)
	}

	itemParams := map[string]string{}
	for item, region := range regions {
		itemParams[strconv.Itoa(item)] = region
	}
	service := executor.New(executor.Config{Name: "orders", Instance: instance})
	service.Handle("report", db.report).Declare("", spec.Job{})
	service.Handle("settle", db.settle).Declare("", spec.Job{
		Schedule: spec.Schedule{Cron: "0 0 3 * * *", Zone: "Asia/Shanghai"},
		Dispatch: spec.Dispatch{Mode: "sharding", Items: len(regions), ItemParams: itemParams},
		Then:     spec.Then{Success: []string{"orders.report"}},
	})
	return service.Run(ctx)
}

type orders struct{ *pgxpool.Pool }

func (db orders) seed(ctx context.Context) error {
	_, err := db.Exec(ctx, `
		CREATE TABLE orders (
			region      text NOT NULL,
			id          bigint NOT NULL,
			settled_for timestamptz,
			token       bigint NOT NULL DEFAULT 0,
			visits      int NOT NULL DEFAULT 0
		) WITH (fillfactor = 45)`)
	if err == nil {
		_, err = db.Exec(ctx, `INSERT INTO orders (region, id) SELECT region, generate_series(1, $2) FROM unnest($1::text[]) AS region`,
			regions, perRegion)
	}
	if err == nil {
		_, err = db.Exec(ctx, `ALTER TABLE orders ADD PRIMARY KEY (region, id); ANALYZE orders`)
	}
	return err
}

// settle works through one region. Its checkpoint is the last id that it has settled.
func (db orders) settle(ctx context.Context, e *executor.Execution) error {
	region := e.ItemParam
	e.Log().Info("settling", "region", region, "after", e.Checkpoint)
	return executor.Batches(ctx, e, func(ctx context.Context, after string) ([]int64, string, error) {
		rows, _ := db.Query(ctx, `SELECT id FROM orders WHERE region = $1 AND id > $2::text::bigint ORDER BY id LIMIT $3`,
			region, cmp.Or(after, "0"), batchSize)
		ids, err := pgx.CollectRows(rows, pgx.RowTo[int64])
		if len(ids) == 0 {
			return nil, "", err
		}
		return ids, strconv.FormatInt(ids[len(ids)-1], 10), err
	}, func(ctx context.Context, ids []int64) error {
		// A batch can be repeated, so settling twice must do no harm; visits shows when
		// it happens. The token keeps out an attempt that has been replaced.
		first, last := ids[0], ids[len(ids)-1]
		_, err := db.Exec(ctx, `
			UPDATE orders SET settled_for = $1, token = $2, visits = visits + 1
			WHERE region = $3 AND id BETWEEN $4 AND $5 AND token <= $2`, e.ScheduledAt, e.FencingToken, region, first, last)
		e.Progress(last, perRegion)
		return err
	})
}

// report follows settle, and has the same scheduled time.
func (db orders) report(ctx context.Context, e *executor.Execution) error {
	var settled int
	if err := db.QueryRow(ctx, `SELECT count(*) FROM orders WHERE settled_for = $1`, e.ScheduledAt).Scan(&settled); err != nil {
		return err
	}
	e.Log().Info("settled", "orders", settled)
	return nil
}
