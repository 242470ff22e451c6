package app

import (
	"cmp"
	"context"

	"github.com/hotaru/hotaru/contracts/api"
	"github.com/hotaru/hotaru/shared/control"
	"github.com/hotaru/hotaru/shared/domain/fault"
	"github.com/hotaru/hotaru/shared/domain/scheduling/shard"
)

const maxBackfill = 1000

// Backfill runs the slots of a period. It leaves out those that are under way, and those that a calendar excluded.
func (l Ledger) Backfill(ctx context.Context, call control.Backfill) (api.Backfill, error) {
	const mostPages = 200
	record, err := findJob(ctx, l.Jobs.EvenDeleted, call.Job)
	if err != nil {
		return api.Backfill{}, err
	}
	asked, chosen := call.Request, api.Backfill{Slots: []api.Slot{}, Executions: []string{}}
	to := cmp.Or(asked.To, l.Requester.Clock.Now())
	if asked.From.IsZero() || to.Before(asked.From) {
		return api.Backfill{}, fault.New(fault.Invalid, "from: it is required, and may not be after to")
	}
	request := shard.Request{Kind: shard.Backfill, Job: call.Job}
	// A gap can outlast the executions that have made up for its first slots.
	if kept := l.Requester.Clock.Now().Add(-cmp.Or(record.Retention, l.Retention)); asked.From.Before(kept) {
		asked.From = kept
	}
	for from, pages := asked.From, 0; !from.IsZero(); pages++ {
		var accounts []*account
		accounts, from, err = l.accounts(ctx, record, from, to, control.MaxPageSize)
		if err != nil {
			return api.Backfill{}, err
		}
		for _, a := range accounts {
			if a.isSlot() && !a.excluded() && !a.underWay() && (!asked.Missing || !a.succeeded()) {
				chosen.Slots, request.Slots = append(chosen.Slots, a.view()), append(request.Slots, a.at)
			}
		}
		if len(request.Slots) > maxBackfill || pages == mostPages {
			return api.Backfill{}, fault.New(fault.Invalid, "one backfill runs %d slots at most, out of %d; choose a shorter period", maxBackfill, mostPages*control.MaxPageSize)
		}
	}
	if asked.DryRun {
		return chosen, nil
	}
	outcome, err := l.Requester.ask(ctx, call.Origin, request)
	for _, id := range outcome.Executions {
		chosen.Executions = append(chosen.Executions, id.String())
	}
	return chosen, err
}
