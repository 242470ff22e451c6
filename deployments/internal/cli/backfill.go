package cli

import (
	"context"
	"fmt"

	"github.com/hotaru/hotaru/contracts/api"
)

type backfillCommand struct {
	jobArgument
	period
	Missing bool `help:"Only the slots that have not succeeded. Without it, those that have are run again."`
	DryRun  bool `xor:"wait" help:"List the slots, and run none."`
	Wait    bool `xor:"wait" help:"Wait for every execution, and exit with 7 unless all succeeded."`
	requestKey
	Reason string `help:"Why."`
}

// backfillResult is the API's answer, and with --wait how each execution ended.
type backfillResult struct {
	api.Backfill
	Ended []api.Execution `json:"ended,omitempty"`
}

func (c *backfillCommand) Run(ctx context.Context, hotaru *server, o options, out *output) error {
	times := timesOf(ctx, hotaru, c.Job)
	from, to, err := c.bounds(times)
	if err != nil {
		return err
	}
	// A dry run must not use up the key of the real one.
	request, key := api.BackfillRequest{From: from, To: to, Missing: c.Missing, DryRun: c.DryRun, Reason: c.Reason}, ""
	if !c.DryRun {
		key = c.key()
	}
	var result backfillResult
	result.Backfill, err = hotaru.Backfill(ctx, c.Job, request, key)
	if err != nil {
		if !c.DryRun {
			err = c.adviseOnRepeat(err)
		}
		return adviseOnJob(err)
	}
	if c.Wait && len(result.Executions) > 0 {
		return c.await(ctx, waiter{hotaru: hotaru, out: out, patience: o.RequestTimeout, quiet: true}, result, times)
	}
	out.result(result, func() {
		showOutcomes(out, "The period has no slot"+when(c.Missing, " that is missing")+".", result.Slots, times)
		switch {
		case c.DryRun && len(result.Slots) > 0:
			out.note("Nothing was run. Leave out --dry-run to run them.")
		case len(result.Executions) > 0:
			out.note("Created %s, to run oldest first. `hotaru executions --job %s` shows them.", counted(len(result.Executions), "execution"), c.Job)
		}
	})
	return nil
}

func (c *backfillCommand) await(ctx context.Context, w waiter, result backfillResult, times times) error {
	var counts tally
	var rows [][]string
	w.alongside = func(_ context.Context, e api.ExecutionDetail) (bool, error) {
		if e.State != "" {
			w.out.status("%d of %d have ended. %s is %s.", len(rows), len(result.Executions), times.stamp(e.ScheduledAt), joined(": ", string(e.State), e.Reason))
		}
		return true, nil
	}
	for _, id := range result.Executions {
		e, err := w.await(ctx, api.ExecutionDetail{Execution: api.Execution{ID: id}})
		if err != nil {
			return advise(err, fmt.Sprintf("The backfill goes on; see `hotaru executions --job %s`.", c.Job), classify(err).code)
		}
		counts.add(string(e.State))
		result.Ended = append(result.Ended, e.Execution)
		rows = append(rows, []string{times.stamp(e.ScheduledAt), e.ID, string(e.State), took(e.RunningSince(), e.EndedAt), why(e.Execution)})
	}
	w.out.result(result, func() {
		w.out.table("", []string{"SLOT", "EXECUTION", "STATE", "TOOK", "REASON"}, rows)
		w.out.note("%s.", counts)
	})
	if failed := len(rows) - counts.of[string(api.Succeeded)]; failed > 0 {
		return &failure{code: exitExecutionFailed, err: fmt.Errorf("%d of %d did not succeed", failed, len(rows)), advice: "With --missing, a second backfill takes only those."}
	}
	return nil
}
