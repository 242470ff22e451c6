package cli

import (
	"context"
	"fmt"

	"github.com/hotaru/hotaru/contracts/api"
	"github.com/hotaru/hotaru/deployments/internal/cli/exit"
	"github.com/hotaru/hotaru/deployments/internal/cli/format"
	"github.com/hotaru/hotaru/deployments/internal/cli/output"
	"github.com/hotaru/hotaru/deployments/internal/cli/remote"
)

type backfillCommand struct {
	jobArgument
	periodFlags
	Missing bool `help:"Only the slots that have not succeeded. Without it, those that have are run again."`
	DryRun  bool `xor:"wait" help:"List the slots, and run none."`
	Wait    bool `xor:"wait" help:"Wait for every execution, and exit with 7 unless all succeeded."`
	requestKeyFlags
	Reason string `help:"Why."`
}

// backfillResult is the API's answer, and with --wait how each execution ended.
type backfillResult struct {
	api.Backfill
	Ended []api.Execution `json:"ended,omitempty"`
}

func (c *backfillCommand) Run(ctx context.Context, hotaru *remote.Server, o options, out *output.Printer) error {
	times := timeReaderFor(ctx, hotaru, c.Job)
	from, to, err := c.bounds(times)
	if err != nil {
		return err
	}
	// A dry run must not use up the key of the real one.
	request, key := api.BackfillRequest{From: from, To: to, Missing: c.Missing, DryRun: c.DryRun, Reason: c.Reason}, ""
	if !c.DryRun {
		key = c.ensureKey()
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
		return c.await(ctx, waiter{hotaru: hotaru, out: out, maxOutage: o.RequestTimeout, quiet: true}, result, times)
	}
	out.Result(result, func() {
		showOutcomes(out, "The period has no slot"+format.If(c.Missing, " that is missing")+".", result.Slots, times)
		switch {
		case c.DryRun && len(result.Slots) > 0:
			out.Note("Nothing was run. Leave out --dry-run to run them.")
		case len(result.Executions) > 0:
			out.Note("Created %s, to run oldest first. `hotaru executions --job %s` shows them.",
				format.Count(len(result.Executions), "execution"), c.Job)
		}
	})
	return nil
}

func (c *backfillCommand) await(ctx context.Context, w waiter, result backfillResult, times timeReader) error {
	var counts format.Tally
	var rows [][]string
	w.onPoll = func(_ context.Context, e api.ExecutionDetail) (bool, error) {
		if e.State != "" {
			w.out.Status("%d of %d have ended. %s is %s.", len(rows), len(result.Executions), times.format(e.ScheduledAt),
				format.Join(": ", string(e.State), e.Reason))
		}
		return true, nil
	}
	for _, id := range result.Executions {
		e, err := w.await(ctx, api.ExecutionDetail{Execution: api.Execution{ID: id}})
		if err != nil {
			return exit.Advise(err, fmt.Sprintf("The backfill goes on; see `hotaru executions --job %s`.", c.Job), exit.Classify(err).Code)
		}
		counts.Add(string(e.State))
		result.Ended = append(result.Ended, e.Execution)
		rows = append(rows, []string{
			times.format(e.ScheduledAt), e.ID, string(e.State), format.Elapsed(e.RunningSince(), e.EndedAt), describeReason(e.Execution),
		})
	}
	w.out.Result(result, func() {
		w.out.Table("", []string{"SLOT", "EXECUTION", "STATE", "TOOK", "REASON"}, rows)
		w.out.Note("%s.", counts)
	})
	if failed := len(rows) - counts.Count(string(api.Succeeded)); failed > 0 {
		return &exit.Error{
			Code: exit.ExecutionFailed, Err: fmt.Errorf("%d of %d did not succeed", failed, len(rows)),
			Advice: "With --missing, a second backfill takes only those.",
		}
	}
	return nil
}
