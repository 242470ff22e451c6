package cli

import (
	"context"
	"fmt"

	"github.com/hotaru/hotaru/contracts/api"
	"github.com/hotaru/hotaru/deployments/internal/cli/exit"
	"github.com/hotaru/hotaru/deployments/internal/cli/output"
	"github.com/hotaru/hotaru/deployments/internal/cli/remote"
)

type cancelCommand struct {
	ID *string `arg:"" optional:"" help:"The execution's id. Without it, the unfinished executions of the selected jobs."`
	bulkFlags
	Force  bool   `help:"End it now, without waiting for its handlers to confirm that they have stopped."`
	Reason string `help:"Why."`
	Wait   bool   `help:"Wait until it has ended."`
}

func (c *cancelCommand) Run(ctx context.Context, hotaru *remote.Server, o options, out *output.Printer) error {
	if err := c.check("an execution's id", c.ID, map[string]bool{"--wait": c.Wait}); err != nil {
		return err
	}
	if c.ID == nil {
		return c.run(ctx, out, "cancelled", hotaru.BulkCancel, api.BulkRequest{Reason: c.Reason, Force: c.Force})
	}
	execution, err := hotaru.Cancel(ctx, *c.ID, api.CancelRequest{Reason: c.Reason, Force: c.Force})
	if err != nil {
		return adviseOnExecution(err)
	}
	if !c.Wait {
		out.Result(execution, func() { out.Line("Execution %s is %s.", execution.ID, execution.State) })
		return nil
	}
	execution, err = (waiter{hotaru: hotaru, out: out, maxOutage: o.RequestTimeout}).await(ctx, execution)
	if err != nil {
		return exit.Advise(err, fmt.Sprintf("It has been told to stop; see `hotaru executions %s`.", execution.ID),
			exit.Unreachable, exit.Interrupted, exit.NotAuthorised, exit.Other)
	}
	out.Result(execution, func() { showExecution(out, execution) })
	return nil
}
