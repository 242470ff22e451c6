package cli

import (
	"context"
	"strings"

	"github.com/hotaru/hotaru/deployments/internal/agent"
	"github.com/hotaru/hotaru/deployments/internal/cli/exit"
	"github.com/hotaru/hotaru/deployments/internal/cli/output"
	"github.com/hotaru/hotaru/shared/settings"
)

type agentCommand struct {
	Config       string `short:"c" required:"" env:"HOTARU_AGENT_CONFIG" placeholder:"FILE" help:"The YAML or JSON file that names the handlers."`
	AllowScripts bool   `env:"HOTARU_AGENT_ALLOW_SCRIPTS" help:"Offer the handler \"script\". Whoever can save a job for this executor can then run any code here."`
	Check        bool   `help:"Only check the file, and list the handlers."`

	settings.Logging `embed:""`
}

func (c *agentCommand) Run(ctx context.Context, out *output.Printer) error {
	loaded, err := agent.Load(c.Config, c.AllowScripts)
	if err != nil {
		return exit.Invalidf("%w", err)
	}
	if !c.Check {
		return loaded.Run(ctx, c.Logger())
	}
	out.Result(map[string]any{"executor": loaded.Executor(), "handlers": loaded.Handlers()}, func() {
		out.Line("%s would offer: %s.", loaded.Executor(), strings.Join(loaded.Handlers(), ", "))
	})
	return nil
}
