package cli

import (
	"context"
	"fmt"
	"slices"

	"github.com/hotaru/hotaru/contracts/api"
	"github.com/hotaru/hotaru/deployments/internal/cli/exit"
	"github.com/hotaru/hotaru/deployments/internal/cli/format"
	"github.com/hotaru/hotaru/deployments/internal/cli/output"
	"github.com/hotaru/hotaru/deployments/internal/cli/remote"
)

type applyCommand struct {
	fileFlags
	Reason string `help:"Why, for the audit log."`
}

// applyResult merges the answers to all calls. It also has the unchanged calendars, which were not sent.
type applyResult struct {
	Jobs      []api.Saved      `json:"jobs"`
	Calendars []calendarChange `json:"calendars,omitempty"`
	Deleted   []string         `json:"deleted,omitempty"`
}

func (c *applyCommand) Run(ctx context.Context, hotaru *remote.Server, streams Streams, out *output.Printer) error {
	p, err := c.readChanges(ctx, hotaru, streams, out)
	calls := p.batches()
	// One call is all or nothing. With more, a bad job must be found before the first.
	if err == nil && len(calls) > 1 {
		_, err = p.plan(ctx, hotaru, out)
	}
	if err != nil {
		return exit.Advise(err, "Nothing was applied.", exit.Classify(err).Code)
	}

	applied := applyResult{Jobs: []api.Saved{}, Calendars: p.calendars}
	for i, call := range calls {
		out.Status("Applying %s...", call)
		reply, err := hotaru.Apply(ctx, call.request(c.Reason))
		if err != nil {
			if i > 0 {
				out.Result(applied, func() { c.show(out, applied) })
			}
			return applyFailure(explainRefusal(err, call), calls, i)
		}
		applied.add(reply)
		if i < len(calls)-1 && len(call.jobs) > 0 {
			out.Note("Applied %d of %d jobs.", len(applied.Jobs), len(p.jobs))
		}
	}
	out.Result(applied, func() { c.show(out, applied) })
	return nil
}

func (a *applyResult) add(reply api.Applied) {
	a.Jobs = append(a.Jobs, reply.Jobs...)
	a.Deleted = append(a.Deleted, reply.Deleted...)
	for _, saved := range reply.Calendars {
		// Someone else may have made the same change since it was compared.
		if i := slices.IndexFunc(a.Calendars, func(cal calendarChange) bool { return cal.Name == saved.Name }); i >= 0 {
			a.Calendars[i].Outcome = saved.Outcome
		}
	}
}

// applyFailure says what the calls before the failed one applied, since they are not undone.
func applyFailure(err error, calls []batch, failed int) error {
	code := exit.Classify(err).Code
	refused := slices.Contains([]int{exit.Invalid, exit.NotFound, exit.Conflict, exit.NotAuthorised}, code)
	progress := "Nothing was applied."
	switch {
	case len(calls) == 1 && !refused:
		progress = "Either everything was applied or nothing was. It is safe to apply the files again."
	case failed > 0 || !refused:
		progress = fmt.Sprintf("Applied: %s.", joinBatches(calls[:failed]))
		rest := calls[failed:]
		if !refused {
			progress += fmt.Sprintf(" Either applied whole or not at all: %s.", calls[failed])
			rest = rest[1:]
		}
		progress += fmt.Sprintf(" Not applied: %s. It is safe to apply the files again.", joinBatches(rest))
	}
	return exit.Advise(err, progress, code)
}

func (c *applyCommand) show(out *output.Printer, applied applyResult) {
	counts := map[api.Outcome]int{}
	var changed [][]string
	for _, saved := range applied.Calendars {
		counts[saved.Outcome]++
		if saved.Outcome != api.Unchanged {
			changed = append(changed, []string{string(saved.Outcome), "calendar " + saved.Name})
		}
	}
	for _, saved := range applied.Jobs {
		counts[saved.Outcome]++
		if saved.Outcome != api.Unchanged {
			changed = append(changed, []string{string(saved.Outcome), saved.ID})
		}
		for _, warning := range saved.Warnings {
			out.Note("warning: %s: %s", saved.ID, warning)
		}
	}
	for _, id := range applied.Deleted {
		changed = append(changed, []string{"deleted", id})
	}
	out.Columns(changed)
	out.Line("%d created, %d updated, %d unchanged%s.", counts[api.Created], counts[api.Updated], counts[api.Unchanged],
		format.If(c.Prune, fmt.Sprintf(", %d deleted from %s", len(applied.Deleted), c.describe())))
}
