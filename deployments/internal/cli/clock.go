package cli

import (
	"context"

	"github.com/hotaru/hotaru/deployments/internal/cli/output"
	"github.com/hotaru/hotaru/deployments/internal/cli/remote"
)

type clockCommand struct {
	Confirm confirmClockCommand `cmd:"" help:"Accept the database's clock as it is now, so that firing goes on."`
}

type confirmClockCommand struct {
	Reason string `help:"Why the clock jumped."`
}

func (c *confirmClockCommand) Run(ctx context.Context, hotaru *remote.Server, out *output.Printer) error {
	if err := hotaru.ConfirmClock(ctx, c.Reason); err != nil {
		return err
	}
	out.Result(map[string]bool{"confirmed": true}, func() { out.Line("Confirmed the database's clock.") })
	return nil
}
