package command

import (
	"cmp"
	"context"

	"github.com/hotaru/hotaru/contracts/api"
	"github.com/hotaru/hotaru/scheduler-svc/internal/app/query"
	"github.com/hotaru/hotaru/shared/control"
	"github.com/hotaru/hotaru/shared/domain/fault"
	"github.com/hotaru/hotaru/shared/domain/scheduling/shard"
)

const maxBackfill = 1000

// Backfill runs the slots of a period. It leaves out those that are under way, and those that a calendar excluded.
func (e Executions) Backfill(ctx context.Context, call control.Backfill) (api.Backfill, error) {
	const maxPages = 200
	record, err := query.FindJob(ctx, e.Slots.Jobs.JobsIncludingDeleted, call.Job)
	if err != nil {
		return api.Backfill{}, err
	}
	requested, chosen := call.Request, api.Backfill{Slots: []api.Slot{}, Executions: []string{}}
	to := cmp.Or(requested.To, e.Requester.Clock.Now())
	if requested.From.IsZero() || to.Before(requested.From) {
		return api.Backfill{}, fault.New(fault.Invalid, "backfill-period-invalid", "from: it is required, and may not be after to")
	}
	request := shard.Request{Kind: shard.Backfill, Job: call.Job}
	// Slots from before the retention are left out: the executions that made up for them may have been pruned.
	if kept := e.Requester.Clock.Now().Add(-cmp.Or(record.Retention, e.Slots.Retention)); requested.From.Before(kept) {
		requested.From = kept
	}
	for from, pages := requested.From, 0; !from.IsZero(); pages++ {
		var records []*query.SlotRecord
		records, from, err = e.Slots.Records(ctx, record, from, to, control.MaxPageSize)
		if err != nil {
			return api.Backfill{}, err
		}
		for _, slot := range records {
			if slot.IsSlot() && !slot.Excluded() && !slot.Unfinished() && (!requested.Missing || !slot.Succeeded()) {
				chosen.Slots = append(chosen.Slots, slot.View())
				request.Slots = append(request.Slots, slot.At)
			}
		}
		if len(request.Slots) > maxBackfill || pages == maxPages {
			return api.Backfill{}, fault.New(fault.Invalid, "backfill-too-long",
				"one backfill runs %d slots at most, out of %d; choose a shorter period", maxBackfill, maxPages*control.MaxPageSize)
		}
	}
	if requested.DryRun {
		return chosen, nil
	}
	result, err := e.Requester.send(ctx, call.Origin, request)
	for _, id := range result.Executions {
		chosen.Executions = append(chosen.Executions, id.String())
	}
	return chosen, err
}
