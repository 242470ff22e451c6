package cli

import (
	"context"
	"fmt"

	"github.com/hotaru/hotaru/contracts/api"
	"github.com/hotaru/hotaru/deployments/internal/cli/exit"
	"github.com/hotaru/hotaru/deployments/internal/cli/output"
	"github.com/hotaru/hotaru/deployments/internal/cli/remote"
	"github.com/hotaru/hotaru/deployments/internal/cli/timeparse"
)

type retryCommand struct {
	ID *string `arg:"" optional:"" help:"The execution's id. Without it, the failed executions of the selected jobs."`
	bulkFlags
	Since  *string `placeholder:"TIME" help:"Required with a selection: take the executions created then or later."`
	Reason string  `help:"Why."`
	Wait   bool    `help:"Follow the logs to the end, and exit with 7 unless the execution succeeded."`
}

func (c *retryCommand) Run(ctx context.Context, hotaru *remote.Server, o options, out *output.Printer) (err error) {
	if err := c.check("an execution's id", c.ID, map[string]bool{"--wait": c.Wait}); err != nil {
		return err
	}
	switch {
	case (c.ID == nil) == (c.Since == nil):
		return exit.Invalidf(`--since goes with a selection of jobs, which needs it; for example --group billing --since "2h ago"`)
	case c.ID == nil:
		since, err := timeReaderIn(hotaru, nil).read("--since", *c.Since, timeparse.Past)
		if err != nil {
			return err
		}
		return c.run(ctx, out, "retried", hotaru.BulkRetry, api.BulkRequest{Reason: c.Reason, Since: since})
	}
	var before api.ExecutionDetail
	if c.Wait {
		before, err = hotaru.Execution(ctx, *c.ID)
		if err != nil {
			return adviseOnExecution(err)
		}
	}
	execution, err := hotaru.Retry(ctx, *c.ID, c.Reason)
	if err != nil {
		return exit.Advise(adviseOnExecution(err), fmt.Sprintf("`hotaru executions %s` shows whether it is being tried again.", *c.ID),
			exit.Unreachable, exit.Interrupted, exit.Other)
	}
	if c.Wait {
		return waiter{hotaru: hotaru, out: out, maxOutage: o.RequestTimeout}.awaitSuccess(ctx, execution, before.Attempts)
	}
	out.Result(execution, func() { out.Line("Retrying: execution %s is %s.", execution.ID, execution.State) })
	return nil
}
