package app

import (
	"context"
	"slices"
	"time"

	"github.com/hotaru/hotaru/contracts/api"
	"github.com/hotaru/hotaru/shared/control"
	"github.com/hotaru/hotaru/shared/domain/fault"
	"github.com/hotaru/hotaru/shared/domain/scheduling/shard"
)

const maxCordons = 10_000

// Rules changes calendars and cordons.
type Rules struct {
	Rulings *Rulings
	Coordinator
}

// Cordons returns them all, newest first.
func (r Rules) Cordons(ctx context.Context, _ struct{}) ([]api.Cordon, error) {
	return r.Rulings.book.Cordons(ctx)
}

// SetCordon sets or lifts a cordon. Attempts under way go on.
func (r Rules) SetCordon(ctx context.Context, call control.CordonChange) (struct{}, error) {
	if i := slices.IndexFunc([]string{call.Executor, call.Instance, call.Reason}, func(text string) bool { return !storable(text) }); i >= 0 {
		return struct{}{}, fault.New(fault.Invalid, "the %s is too long, or holds NUL", []string{"executor", "instance", "reason"}[i])
	}
	return r.change(ctx, call.Origin, func(tx Transaction) error {
		cordons, err := tx.Cordons(ctx)
		if err != nil {
			return err
		}
		if call.Cordoned {
			return r.cordon(ctx, tx, call, cordons)
		}
		return r.uncordon(ctx, tx, call, cordons)
	})
}

func (r Rules) cordon(ctx context.Context, tx Transaction, call control.CordonChange, cordons []api.Cordon) error {
	if len(cordons) >= maxCordons && !hasCordon(cordons, call.Executor, call.Instance) {
		return fault.New(fault.Conflict, "there are %d cordons, which is the most; lift those of instances that are gone", maxCordons)
	}
	cordon := api.Cordon{Executor: call.Executor, Instance: call.Instance, Actor: call.Actor, Reason: call.Reason, At: r.Requester.Clock.Now()}
	if err := tx.PutCordon(ctx, cordon); err != nil {
		return err
	}
	return tx.Audit(ctx, r.entry(call.Origin, "executor.cordon", call.Executor, nil, cordon))
}

func (r Rules) uncordon(ctx context.Context, tx Transaction, call control.CordonChange, cordons []api.Cordon) error {
	if call.Instance != "" && hasCordon(cordons, call.Executor, "") {
		return fault.New(fault.Conflict, "the executor %q is cordoned as a whole; lift that first", call.Executor)
	}
	if err := tx.DeleteCordon(ctx, call.Executor, call.Instance); err != nil {
		return err
	}
	return tx.Audit(ctx, r.entry(call.Origin, "executor.uncordon", call.Executor, map[string]string{"instance": call.Instance}, nil))
}

func hasCordon(cordons []api.Cordon, executor, instance string) bool {
	return slices.ContainsFunc(cordons, func(c api.Cordon) bool { return c.Executor == executor && c.Instance == instance })
}

// ReleaseFiring ends the hold that a restored database starts with.
func (r Rules) ReleaseFiring(ctx context.Context, origin control.Origin) (struct{}, error) {
	return r.change(ctx, origin, func(tx Transaction) error {
		if held, err := tx.ReleaseFiring(ctx); err != nil || !held {
			return err
		}
		return tx.Audit(ctx, r.entry(origin, "firing.release", "database", nil, nil))
	})
}

func (r Rules) entry(origin control.Origin, action, subject string, before, after any) api.AuditEntry {
	return newEntry(origin, action, subject, before, after, r.Requester.Clock.Now())
}

// change writes to the book, and waits until the owner of every shard has read it.
func (r Rules) change(ctx context.Context, origin control.Origin, write func(Transaction) error) (struct{}, error) {
	if err := changeOnce(ctx, r.Decisions, r.Requester.Clock, origin, write); err != nil {
		return struct{}{}, err
	}
	return struct{}{}, r.awaitOwners(ctx, origin)
}

// awaitOwners returns once this node, and the owner of every shard, obey the rules that are committed.
func (r Rules) awaitOwners(ctx context.Context, origin control.Origin) error {
	requests := make([]shard.Request, r.Requester.Shards)
	for number := range requests {
		requests[number] = shard.Request{Shard: number, Kind: shard.RefreshRules}
	}
	origin.Key += "/sync"
	origin.Deadline = time.Time{} // The change has met its deadline.
	if _, err := r.Requester.askAll(ctx, origin, requests); err != nil {
		return fault.New(fault.Unavailable, "the change is saved, but not every scheduler has confirmed that it obeys it")
	}
	_, err := r.Rulings.refresh(ctx)
	return err
}
