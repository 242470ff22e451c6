// Command shop is the service of docs/getting-started.md.
package main

import (
	"bytes"
	"context"
	"log"
	"os"
	"os/signal"
	"syscall"

	"github.com/hotaru/hotaru/contracts/executor"
	"github.com/hotaru/hotaru/contracts/spec"
)

func main() {
	shop := executor.New(executor.Config{Name: "shop"})
	shop.Handle("countOrders", countOrders).Declare("", spec.Job{Schedule: spec.Schedule{Every: "5s"}})

	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	err := shop.Run(ctx)
	stop()
	if err != nil {
		log.Fatal(err)
	}
}

func countOrders(ctx context.Context, e *executor.Execution) error {
	orders, err := os.ReadFile("orders.txt")
	if err != nil {
		return err
	}
	e.Log().Info("counted", "orders", bytes.Count(orders, []byte("\n")), "slot", e.ScheduledAt)
	return nil
}
