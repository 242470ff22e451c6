package cli

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/hotaru/hotaru/contracts/api"
	"github.com/hotaru/hotaru/deployments/internal/cli/exit"
	"github.com/hotaru/hotaru/deployments/internal/cli/format"
	"github.com/hotaru/hotaru/deployments/internal/cli/output"
	"github.com/hotaru/hotaru/deployments/internal/cli/remote"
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

func (c *planCommand) Run(ctx context.Context, hotaru *remote.Server, streams Streams, out *output.Printer) error {
	p, err := c.readChanges(ctx, hotaru, streams, out)
	if err != nil {
		return err
	}
	plan, err := p.plan(ctx, hotaru, out)
	if err != nil {
		return err
	}
	counts := map[api.Outcome]int{}
	for _, cal := range p.calendars {
		counts[cal.Outcome]++
	}
	for _, job := range plan.Jobs {
		counts[job.Outcome]++
	}
	result := planResult{Plan: plan, Calendars: p.calendars}
	for _, deletion := range p.pruned {
		result.Deleted = append(result.Deleted, deletion.ID)
	}
	out.Result(result, func() {
		p.show(hotaru, out, plan)
		out.Line("%d to create, %d to update, %d unchanged%s.", counts[api.Created], counts[api.Updated], counts[api.Unchanged],
			format.If(c.Prune, fmt.Sprintf(", %d to delete from %s", len(p.pruned), c.describe())))
	})
	if changes := counts[api.Created] + counts[api.Updated] + len(p.pruned); c.ExitCode && changes > 0 {
		return &exit.Error{Code: exit.Findings, Err: errors.New(format.Count(changes, "change") + " to apply")}
	}
	return nil
}

// plan has the server check and compare the jobs.
func (p changeSet) plan(ctx context.Context, hotaru *remote.Server, out *output.Printer) (api.Plan, error) {
	calls := p.batches()
	plan := api.Plan{Jobs: []api.PlannedJob{}}
	for _, call := range calls {
		out.Status("Checked %d of %d jobs...", len(plan.Jobs), len(p.jobs))
		request := api.PlanRequest{ApplyRequest: call.request("")}
		request.Calendars = calls[0].calendars // They would be saved by then.
		reply, err := hotaru.Plan(ctx, request)
		if err != nil {
			return plan, explainRefusal(err, call)
		}
		if len(reply.Jobs) != len(call.jobs) {
			return plan, fmt.Errorf("the server planned %d of %d jobs", len(reply.Jobs), len(call.jobs))
		}
		plan.Jobs = append(plan.Jobs, reply.Jobs...)
	}
	return plan, nil
}

func (p changeSet) show(hotaru *remote.Server, out *output.Printer, plan api.Plan) {
	verbs := map[api.Outcome]string{api.Created: "create", api.Updated: "update", api.Unchanged: "by its calendar,"}
	for _, cal := range p.calendars {
		if cal.isChange() {
			out.Line("%s calendar %s%s", verbs[cal.Outcome], cal.Name,
				format.If(cal.Version != 0, fmt.Sprintf(" (now at version %d)", cal.Version)))
			showDifferences(out, cal.Differences)
		}
	}
	for i, job := range plan.Jobs {
		if job.Outcome != api.Unchanged || job.Gained.Count+job.Lost.Count > 0 {
			zone := hotaru.TimeZones.ForDisplay(p.jobs[i].Job)
			out.Line("%s %s", verbs[job.Outcome], job.ID)
			showDifferences(out, job.Differences)
			showSlotChange(out, "gains", job.Gained, zone)
			showSlotChange(out, "loses", job.Lost, zone)
			if !job.SecondRun.IsZero() {
				out.Line("    ! It has run today, and would run a second time, at %s.", format.Time(job.SecondRun.In(zone)))
			}
		}
		for _, warning := range job.Warnings {
			out.Note("warning: %s: %s", job.ID, warning)
		}
	}
	for _, deletion := range p.pruned {
		out.Line("delete %s", deletion.ID)
	}
}

func showSlotChange(out *output.Printer, verb string, change api.SlotChange, zone *time.Location) {
	if change.Count == 0 {
		return
	}
	var first []string
	for _, slot := range change.First[:min(len(change.First), 3)] {
		first = append(first, format.Time(slot.In(zone)))
	}
	out.Line("    %s %s up to %s: %s%s", verb, format.Count(change.Count, "slot"), format.Time(change.Until.In(zone)),
		strings.Join(first, ", "), format.If(change.Count > len(first), ", ..."))
}
