package cli

import (
	"context"
	"errors"

	"github.com/hotaru/hotaru/contracts/api"
)

type doctorCommand struct{}

func (*doctorCommand) Run(ctx context.Context, hotaru *server, out *output) error {
	diagnosis, err := hotaru.Doctor(ctx)
	if err != nil {
		// What keeps the server from answering is then the diagnosis.
		if _, refused := errors.AsType[*api.Problem](err); refused && classify(err).code == exitUnreachable {
			if unready := hotaru.Ready(ctx); unready != nil {
				out.note("Hotaru is not ready: %v", unready)
			}
		}
		return err
	}
	out.result(diagnosis, func() {
		if len(diagnosis.Findings) == 0 {
			out.line("Nothing is wrong.")
		}
		var details []detail
		for _, finding := range diagnosis.Findings {
			details = append(details, detail{finding.Check, joined("\n", finding.Detail, finding.Advice)})
		}
		out.details(details)
	})
	if n := len(diagnosis.Findings); n > 0 {
		return &failure{code: exitFindings, err: errors.New(counted(n, "finding"))}
	}
	return nil
}
