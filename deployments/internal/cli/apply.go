package cli

import (
	"context"
	"fmt"
	"slices"

	"github.com/hotaru/hotaru/contracts/api"
)

type applyCommand struct {
	fileFlags
	Reason string `help:"Why, for the audit log."`
}

// applyResult is the API's answer, the same for the calendars, and the ids of the pruned jobs.
type applyResult struct {
	api.Applied
	Calendars []calendarChange `json:"calendars,omitempty"`
	Deleted   []string         `json:"deleted,omitempty"`
}

func (c *applyCommand) Run(ctx context.Context, hotaru *server, streams Streams, out *output) error {
	p, err := c.propose(ctx, hotaru, streams, out)
	calls := batches(p.jobs)
	// One call is checked as a whole. With more, a bad job must be found before the first.
	if err == nil && (len(calls) > 1 || slices.ContainsFunc(p.calendars, calendarChange.changes)) {
		_, err = p.plan(ctx, hotaru, out)
	}
	if err != nil {
		return advise(err, "Nothing was applied.", classify(err).code)
	}

	applied := applyResult{Applied: api.Applied{Jobs: []api.Saved{}}}
	for _, days := range p.calendars {
		if days.changes() {
			if err := hotaru.PutCalendar(ctx, days.doc, c.Reason); err != nil {
				return stoppedAt("save the calendar "+days.Name, err,
					fmt.Sprintf("%d of %d calendars were applied, and no job. It is safe to apply them again.", len(applied.Calendars), len(p.calendars)))
			}
		}
		applied.Calendars = append(applied.Calendars, days)
	}
	for i, batch := range calls {
		out.status("Applying %s...", counted(len(batch), "job"))
		reply, err := hotaru.ApplyWith(ctx, applyRequest(batch, c.Reason))
		if err != nil {
			return applyFailure(refusalOf(err, batch), applied, len(p.jobs))
		}
		if applied.Jobs = append(applied.Jobs, reply.Jobs...); i < len(calls)-1 {
			out.note("Applied %d of %d jobs.", len(applied.Jobs), len(p.jobs))
		}
	}
	err = c.prune(ctx, hotaru, out, p.pruned, &applied)
	out.result(applied, func() { c.show(out, applied) })
	return err
}

func (c *applyCommand) prune(ctx context.Context, hotaru *server, out *output, ids []string, applied *applyResult) error {
	for i, id := range ids {
		out.status("Deleting %d of %d...", i+1, len(ids))
		if err := hotaru.DeleteJobWith(ctx, id, c.Reason); err != nil && classify(err).code != exitNotFound {
			return stoppedAt("delete "+id, err, fmt.Sprintf("The files were applied, and %d of %d jobs deleted. It is safe to apply them again.", i, len(ids)))
		}
		applied.Deleted = append(applied.Deleted, id)
	}
	return nil
}

// stoppedAt names the step that failed, and says how far the work got.
func stoppedAt(step string, err error, progress string) error {
	f := classify(err)
	return &failure{code: f.code, err: fmt.Errorf("%s: %w", step, f.err), advice: joined(" ", f.advice, progress)}
}

// applyFailure says how far the work got, since earlier calls are not undone.
func applyFailure(err error, applied applyResult, total int) error {
	progress := "Nothing was applied."
	if slices.ContainsFunc(applied.Calendars, calendarChange.changes) {
		progress = "The calendars were applied, but no job."
	}
	if done := len(applied.Jobs); done > 0 {
		progress = fmt.Sprintf("The first %d of %d jobs were applied. It is safe to apply them again.", done, total)
	}
	err = advise(err, progress, exitInvalid, exitNotFound, exitConflict, exitNotAuthorised)
	return advise(err, "Some jobs may have been applied. It is safe to apply them again.", exitOther, exitUnreachable, exitInterrupted)
}

func (c *applyCommand) show(out *output, applied applyResult) {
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
			out.note("warning: %s: %s", saved.ID, warning)
		}
	}
	for _, id := range applied.Deleted {
		changed = append(changed, []string{"deleted", id})
	}
	out.columns(changed)
	out.line("%d created, %d updated, %d unchanged%s.", counts[api.Created], counts[api.Updated], counts[api.Unchanged],
		when(c.Prune, fmt.Sprintf(", %d deleted from %s", len(applied.Deleted), c.describe())))
}
