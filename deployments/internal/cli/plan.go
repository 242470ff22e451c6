package cli

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/hotaru/hotaru/contracts/api"
)

type planCommand struct {
	fileFlags
	ExitCode bool `help:"Exit with 8 if anything would change."`
}

// planResult has the shape of applyResult.
type planResult struct {
	api.Plan
	Calendars []calendarChange `json:"calendars,omitempty"`
	Deleted   []string         `json:"deleted,omitempty"`
}

func (c *planCommand) Run(ctx context.Context, hotaru *server, streams Streams, out *output) error {
	p, err := c.propose(ctx, hotaru, streams, out)
	if err != nil {
		return err
	}
	plan, err := p.plan(ctx, hotaru, out)
	if err != nil {
		return err
	}
	counts := map[api.Outcome]int{}
	for _, days := range p.calendars {
		counts[days.Outcome]++
	}
	for _, job := range plan.Jobs {
		counts[job.Outcome]++
	}
	result := planResult{Plan: plan, Calendars: p.calendars}
	for _, deletion := range p.pruned {
		result.Deleted = append(result.Deleted, deletion.ID)
	}
	out.result(result, func() {
		p.show(hotaru, out, plan)
		out.line("%d to create, %d to update, %d unchanged%s.", counts[api.Created], counts[api.Updated], counts[api.Unchanged],
			when(c.Prune, fmt.Sprintf(", %d to delete from %s", len(p.pruned), c.describe())))
	})
	if changes := counts[api.Created] + counts[api.Updated] + len(p.pruned); c.ExitCode && changes > 0 {
		return &failure{code: exitFindings, err: errors.New(counted(changes, "change") + " to apply")}
	}
	return nil
}

// plan has the server check and compare the jobs.
func (p proposal) plan(ctx context.Context, hotaru *server, out *output) (api.Plan, error) {
	calls := p.batches()
	plan := api.Plan{Jobs: []api.PlannedJob{}}
	for _, call := range calls {
		out.status("Checked %d of %d jobs...", len(plan.Jobs), len(p.jobs))
		request := api.PlanRequest{ApplyRequest: call.request("")}
		request.Calendars = calls[0].calendars // They would be saved by then.
		reply, err := hotaru.Plan(ctx, request)
		if err != nil {
			return plan, refusalOf(err, call)
		}
		if len(reply.Jobs) != len(call.jobs) {
			return plan, fmt.Errorf("the server planned %d of %d jobs", len(reply.Jobs), len(call.jobs))
		}
		plan.Jobs = append(plan.Jobs, reply.Jobs...)
	}
	return plan, nil
}

func (p proposal) show(hotaru *server, out *output, plan api.Plan) {
	verbs := map[api.Outcome]string{api.Created: "create", api.Updated: "update", api.Unchanged: "by its calendar,"}
	for _, days := range p.calendars {
		if days.changes() {
			out.line("%s calendar %s%s", verbs[days.Outcome], days.Name, when(days.Version != 0, fmt.Sprintf(" (now at version %d)", days.Version)))
			showDifferences(out, days.Differences)
		}
	}
	for i, job := range plan.Jobs {
		if job.Outcome != api.Unchanged || job.Gained.Count+job.Lost.Count > 0 {
			zone := hotaru.zones.forShowing(p.jobs[i].Job)
			out.line("%s %s", verbs[job.Outcome], job.ID)
			showDifferences(out, job.Differences)
			showSlotChange(out, "gains", job.Gained, zone)
			showSlotChange(out, "loses", job.Lost, zone)
			if !job.SecondRun.IsZero() {
				out.line("    ! It has run today, and would run a second time, at %s.", stamp(job.SecondRun.In(zone)))
			}
		}
		for _, warning := range job.Warnings {
			out.note("warning: %s: %s", job.ID, warning)
		}
	}
	for _, deletion := range p.pruned {
		out.line("delete %s", deletion.ID)
	}
}

func showSlotChange(out *output, verb string, change api.SlotChange, zone *time.Location) {
	if change.Count == 0 {
		return
	}
	var first []string
	for _, slot := range change.First[:min(len(change.First), 3)] {
		first = append(first, stamp(slot.In(zone)))
	}
	out.line("    %s %s up to %s: %s%s", verb, counted(change.Count, "slot"), stamp(change.Until.In(zone)), strings.Join(first, ", "), when(change.Count > len(first), ", ..."))
}
