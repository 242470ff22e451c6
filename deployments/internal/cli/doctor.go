package cli

import (
	"context"
	"errors"

	"github.com/hotaru/hotaru/contracts/api"
	"github.com/hotaru/hotaru/deployments/internal/cli/exit"
	"github.com/hotaru/hotaru/deployments/internal/cli/format"
	"github.com/hotaru/hotaru/deployments/internal/cli/output"
	"github.com/hotaru/hotaru/deployments/internal/cli/remote"
)

type doctorCommand struct{}

func (*doctorCommand) Run(ctx context.Context, hotaru *remote.Server, out *output.Printer) error {
	diagnosis, err := hotaru.Doctor(ctx)
	if err != nil {
		// If the server cannot answer, its readiness probe says why.
		if _, refused := errors.AsType[*api.Problem](err); refused && exit.Classify(err).Code == exit.Unreachable {
			if unready := hotaru.Ready(ctx); unready != nil {
				out.Note("Hotaru is not ready: %v", unready)
			}
		}
		return err
	}
	out.Result(diagnosis, func() {
		if len(diagnosis.Findings) == 0 {
			out.Line("Nothing is wrong.")
		}
		var details []output.Detail
		for _, finding := range diagnosis.Findings {
			details = append(details, output.Detail{finding.Check, format.Join("\n", finding.Detail, finding.Advice)})
		}
		out.Details(details)
	})
	if n := len(diagnosis.Findings); n > 0 {
		return &exit.Error{Code: exit.Findings, Err: errors.New(format.Count(n, "finding"))}
	}
	return nil
}
