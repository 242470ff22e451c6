package console_test

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"math/rand/v2"
	"sync"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/hotaru/hotaru/contracts/api"
	"github.com/hotaru/hotaru/contracts/executor"
	"github.com/hotaru/hotaru/contracts/spec"
	"github.com/hotaru/hotaru/e2e/harness"
	"github.com/hotaru/hotaru/shared/domain/execution"
	"github.com/hotaru/hotaru/shared/domain/ident"
	"github.com/hotaru/hotaru/shared/domain/schedule"
	"github.com/hotaru/hotaru/shared/domain/scheduling/shard"
	"github.com/hotaru/hotaru/shared/domain/tzdb"
)

func succeed(context.Context, *executor.Execution) error { return nil }

func chargeCards(_ context.Context, e *executor.Execution) error {
	e.Log().Info("charging cards", "due", 1284)
	e.Log().Error("the provider does not answer", "attempt", e.Attempt)
	return errors.New("charge batch 17: payment provider answered 503 Service Unavailable")
}

// settleOrders leaves some items done, one failed and the rest part of the way.
func settleOrders(ctx context.Context, e *executor.Execution) error {
	e.Log().Info("settling orders", "region", e.Item)
	switch {
	case e.Item < 5:
		e.Progress(48_000, 48_000)
		return nil
	case e.Item == 6:
		return errors.New("ledger 6 is locked by the month-end close")
	}
	e.Progress(int64(e.Item*7919%40_000), 48_000)
	<-ctx.Done()
	return context.Cause(ctx)
}

var exampleJobs = []spec.Job{
	{ID: "reports.weekly", Name: "Weekly revenue report", Group: "reports", Executor: "reports", Handler: "render", Schedule: spec.Schedule{Cron: "0 30 8 * * MON", Zone: "America/New_York"}},
	{ID: "orders.expire", Name: "关闭超时订单", Group: "orders", Executor: "orders", Handler: "expire", Schedule: spec.Schedule{Cron: "0 */5 * * * *", Zone: "Asia/Shanghai"}},
	{ID: "orders.export", Name: "Export to the warehouse", Group: "orders", Executor: "orders", Handler: "export", Schedule: spec.Schedule{Cron: "0 15 * * * *", Zone: "Europe/Berlin"}},
	{ID: "orders.sync-stock", Name: "Stock levels in shop hours", Group: "orders", Executor: "orders", Handler: "export", Schedule: spec.Schedule{Cron: "0 */2 8-20 * * *", Zone: "Asia/Shanghai"}},
	{ID: "orders.settle", Name: "订单分片结算", Group: "orders", Executor: "orders", Handler: "settle", Dispatch: spec.Dispatch{Mode: "sharding", Items: 12}, Schedule: spec.Schedule{Cron: "0 0 3 * * *", Zone: "Asia/Shanghai"}},
	{ID: "billing.reminders", Name: "Payment reminders", Group: "billing", Executor: "billing", Handler: "remind", Schedule: spec.Schedule{Cron: "0 0 9,15 * * MON-FRI", Zone: "Europe/Berlin"}},
	{
		ID: "billing.charge-cards", Name: "Charge saved cards", Group: "billing", Executor: "billing", Handler: "chargeCards", Owner: "payments on-call", Runbook: "https://wiki.example.com/charge-cards",
		Retry: spec.Retry{Attempts: 2, Backoff: "100ms"}, Schedule: spec.Schedule{Cron: "0 0 */4 * * *", Zone: "UTC"},
	},
	{
		ID: "billing.daily", Name: "每日账单处理", Group: "billing", Executor: "billing", Handler: "generateBills", Params: map[string]string{"tenant": "primary"},
		Labels: map[string]string{"db": "orders"}, Timeout: "30m", Schedule: spec.Schedule{Cron: "0 0 2 * * *", Zone: "Asia/Shanghai"},
	},
}

// stage fills an installation as a small shop would, and returns a sharded execution under way and a failed one.
func stage(t *testing.T, h *harness.Hotaru, databaseURL string) (running, failed string) {
	ctx, stop := context.WithCancel(t.Context())
	var instances sync.WaitGroup
	t.Cleanup(func() { stop(); instances.Wait() })
	for name, handlers := range map[string]map[string]executor.Handler{
		"billing": {"generateBills": succeed, "remind": succeed, "chargeCards": chargeCards},
		"orders":  {"expire": succeed, "export": succeed, "settle": settleOrders},
	} {
		for _, pod := range []string{"-7d9f4-k2x8p", "-7d9f4-w5tqn"} {
			instance := executor.New(executor.Config{
				Name: name, Instance: name + pod, Labels: map[string]string{"region": "eu-1"}, Gateways: h.Gateways, Key: h.Key, DrainTimeout: time.Millisecond, Log: slog.New(slog.DiscardHandler),
			})
			for handler, run := range handlers {
				instance.Handle(handler, run)
			}
			instances.Go(func() { _ = instance.Run(ctx) })
			h.AwaitInstance(name + pod)
		}
	}
	refuse(t, h, "reports", "the key that was rotated last week")

	h.Apply(exampleJobs...)
	edited := exampleJobs[len(exampleJobs)-1]
	edited.Retry.Attempts, edited.Timeout = 3, "45m"
	h.Apply(edited)
	writePast(t, databaseURL)
	harness.Must(h.API.Pause(t.Context(), "billing.reminders", api.PauseRequest{Reason: "the mail provider is being replaced"}))(t)
	addUser(t, h, "billing-on-call", "operator", "billing")
	harness.Must(h.API.CreateToken(t.Context(), api.TokenRequest{Name: "deploy"}))(t)
	if err := h.API.PutCalendar(t.Context(), spec.Calendar{Name: "cn-bank", Description: "银行工作日", Weekend: []string{"saturday", "sunday"}, Excluded: []string{"2027-02-05..2027-02-12"}}, ""); err != nil {
		t.Fatal(err)
	}
	running, failed = h.Trigger("orders.settle"), h.Trigger("billing.charge-cards")
	h.AwaitState(running, api.Running)
	h.AwaitState(failed, api.Failed)
	return running, failed
}

// writePast makes up the history of the example jobs, since no API writes the past.
func writePast(t *testing.T, databaseURL string) {
	db := harness.Must(pgx.Connect(t.Context(), databaseURL))(t)
	defer db.Close(t.Context())
	random, now := rand.New(rand.NewPCG(1, 1)), time.Now()
	var rows [][]any
	for n, doc := range exampleJobs {
		var key int64
		if err := db.QueryRow(t.Context(), `SELECT job_key FROM scheduler.jobs WHERE id = $1`, doc.ID).Scan(&key); err != nil {
			t.Fatal(err)
		}
		rule := harness.Must(schedule.Compile(doc.Schedule, now, tzdb.BuiltIn()))(t)
		for _, slot := range rule.Latest(rule.Next(now.AddDate(0, 0, -28)), now.Add(-time.Minute), 800) {
			started := slot.Add(time.Duration(3e6 + 3e6*random.ExpFloat64()))
			ended, state, why := started.Add(time.Duration(float64(n*n+1)*(1+random.Float64())*1e9)), execution.Succeeded, execution.Why{}
			if random.IntN(40) == 0 {
				state, why = execution.Failed, execution.Why{Reason: execution.HandlerError, Detail: "the database refused the connection"}
			}
			body := harness.Must((&execution.Execution{
				Job: doc.ID, Group: doc.Group, Cause: execution.Scheduled, CreatedAt: slot, EndedAt: ended, Why: why,
				Items: []execution.Item{{Outcome: state, EndedAt: ended, Why: why, Attempts: []execution.Attempt{{
					Instance: fmt.Sprint(doc.Executor, "-7d9f4-k2x8p"), DispatchedAt: slot, AcceptedAt: started, StartedAt: started, EndedAt: ended, Outcome: state, Why: why,
				}}}},
			}).Body())(t)
			id := ident.NewExecution(shard.SerialAt(slot)+int64(n), ident.JobShard(doc.ID, 32))
			rows = append(rows, []any{int64(id), key, 1, slot.UnixMicro(), ended.UnixMicro(), string(state), string(body)})
		}
	}
	columns := []string{"id", "job_key", "version", "scheduled_at", "ended_at", "state", "body"}
	harness.Must(db.CopyFrom(t.Context(), pgx.Identifier{"scheduler", "history"}, columns, pgx.CopyFromRows(rows)))(t)
}
