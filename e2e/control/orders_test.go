//go:build unix

package control_test

import (
	"testing"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/hotaru/hotaru/contracts/api"
	"github.com/hotaru/hotaru/e2e/harness"
	"github.com/hotaru/hotaru/shared/database"
	"github.com/hotaru/hotaru/shared/testserver"
)

const ordersProgram = "deployments/examples/orders"

func TestAMillionOrdersSurviveTheDeathOfAnInstance(t *testing.T) {
	url := testserver.PostgresURL(t)
	env := []string{"ORDERS_DATABASE_URL=" + url}
	if seed := harness.Start(t, "seed", env, harness.Program(t, ordersProgram), "-seed"); seed.Wait() != 0 {
		t.Fatal(seed.Output())
	}
	h, _ := harness.Serve(t, database.Config{URL: testserver.PostgresURL(t)})
	h.StartExecutor("a", env, ordersProgram)
	doomed := h.StartExecutor("b", env, ordersProgram)
	h.StartExecutor("c", env, ordersProgram)
	harness.Await(t, func() error {
		_, err := h.API.Pause(t.Context(), "orders.settle", api.PauseRequest{Reason: "only by hand"})
		return err
	})

	// Locked rows hold the items 5 and 6 half-way, so that the kill surely finds them at work.
	db := harness.Must(pgx.Connect(t.Context(), url))(t)
	defer db.Close(t.Context())
	harness.Must(db.Exec(t.Context(), `BEGIN; SELECT FROM orders WHERE region IN ('Hangzhou', 'Wuhan') AND id = 50500 FOR UPDATE`))(t)
	id := h.Trigger("orders.settle")
	halfway := h.AwaitExecution(id, "b has finished one item and half of two", func(e api.ExecutionDetail) bool {
		return len(e.Items) == 10 && e.Items[4].State == api.Succeeded && e.Items[5].Checkpoint == "50000" && e.Items[6].Checkpoint == "50000"
	})
	equal(t, "the first split", split(halfway), "aaaabbbccc")
	equal(t, "progress", halfway.Items[5].Progress, api.Progress{Done: 50_000, Total: 100_000})
	doomed.Kill()
	killedAt := time.Now()
	harness.Must(db.Exec(t.Context(), `ROLLBACK`))(t)

	settled := h.AwaitState(id, api.Succeeded)
	equal(t, "the split at the end", split(settled), "aaaabacccc")
	equal(t, "attempts", len(settled.Attempts), 12)
	for _, attempt := range settled.Attempts[10:] {
		after := attempt.StartedAt.Sub(killedAt)
		t.Logf("item %d started again %s after the kill", attempt.Item, after)
		if after > 20*time.Second {
			t.Error("that is too late")
		}
	}
	var missed, repeated, elsewhere int
	if err := db.QueryRow(t.Context(), `
		SELECT count(*) FILTER (WHERE visits = 0), count(*) FILTER (WHERE visits > 1),
			count(*) FILTER (WHERE visits > 2 OR visits = 2 AND NOT (region IN ('Hangzhou', 'Wuhan') AND id BETWEEN 50001 AND 51000))
		FROM orders`).Scan(&missed, &repeated, &elsewhere); err != nil {
		t.Fatal(err)
	}
	t.Logf("%d rows were repeated", repeated)
	equal(t, "rows missed", missed, 0)
	equal(t, "rows repeated beyond one batch of each moved item", elsewhere, 0)
	contains(t, h.Logs(id), "region=Wuhan after=50000")
	contains(t, h.Logs(followUp(h, id).ID), "orders=1000000")

	next := h.Trigger("orders.settle")
	equal(t, "the next split", split(h.AwaitState(next, api.Running)), "aaaaaccccc")
	harness.Must(h.API.Cancel(t.Context(), next, api.CancelRequest{}))(t)
	h.AwaitState(next, api.Cancelled)
	equal(t, "follow-ups", len(executionsOf(t, h, "orders.report")), 1)
}
