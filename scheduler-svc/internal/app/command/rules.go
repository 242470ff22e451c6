package command

import (
	"context"
	"slices"
	"time"

	"github.com/hotaru/hotaru/contracts/spec"
	"github.com/hotaru/hotaru/scheduler-svc/internal/app/query"
	"github.com/hotaru/hotaru/shared/control"
	"github.com/hotaru/hotaru/shared/domain/auditlog"
	"github.com/hotaru/hotaru/shared/domain/fault"
	"github.com/hotaru/hotaru/shared/domain/scheduling/shard"
)

const maxCordons = 10_000

// CalendarReader reads calendars, and which jobs use them.
type CalendarReader interface {
	Calendars(ctx context.Context) ([]spec.Calendar, error)
	// JobUsingCalendar returns the id of a job that names the calendar, or "".
	JobUsingCalendar(ctx context.Context, name string) (string, error)
}

// Rules changes calendars and cordons, and ends a hold on firing.
type Rules struct {
	Coordinator
	Calendars CalendarReader
}

// SetCordon sets or lifts a cordon. Attempts under way go on.
func (r Rules) SetCordon(ctx context.Context, call control.CordonChange) (struct{}, error) {
	switch {
	case !query.IsStorable(call.Executor):
		return struct{}{}, fault.New(fault.Invalid, "cordon-executor-invalid", "the executor is too long, or holds NUL")
	case !query.IsStorable(call.Instance):
		return struct{}{}, fault.New(fault.Invalid, "cordon-instance-invalid", "the instance is too long, or holds NUL")
	case !query.IsStorable(call.Reason):
		return struct{}{}, fault.New(fault.Invalid, "cordon-reason-invalid", "the reason is too long, or holds NUL")
	}
	return struct{}{}, r.changeRules(ctx, call.Origin, func(tx Transaction) error {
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

func (r Rules) cordon(ctx context.Context, tx Transaction, call control.CordonChange, cordons []shard.CordonRecord) error {
	if len(cordons) >= maxCordons && !hasCordon(cordons, call.Executor, call.Instance) {
		return fault.New(fault.Conflict, "cordons-limit",
			"there are %d cordons, which is the most; lift those of instances that are gone", maxCordons)
	}
	cordon := shard.CordonRecord{
		Executor: call.Executor, Instance: call.Instance, Actor: call.Actor, Reason: call.Reason, At: r.Requester.Clock.Now(),
	}
	if err := tx.PutCordon(ctx, cordon); err != nil {
		return err
	}
	return tx.Audit(ctx, r.auditEntry(call.Origin, auditlog.Cordon, call.Executor, nil, cordon))
}

func (r Rules) uncordon(ctx context.Context, tx Transaction, call control.CordonChange, cordons []shard.CordonRecord) error {
	if call.Instance != "" && hasCordon(cordons, call.Executor, "") {
		return fault.New(fault.Conflict, "cordon-covers-executor", "the executor %q is cordoned as a whole; lift that first", call.Executor)
	}
	if err := tx.DeleteCordon(ctx, call.Executor, call.Instance); err != nil {
		return err
	}
	return tx.Audit(ctx, r.auditEntry(call.Origin, auditlog.Uncordon, call.Executor, map[string]string{"instance": call.Instance}, nil))
}

func hasCordon(cordons []shard.CordonRecord, executor, instance string) bool {
	return slices.ContainsFunc(cordons, func(c shard.CordonRecord) bool { return c.Executor == executor && c.Instance == instance })
}

// ReleaseFiring ends the hold that a restored database starts with.
func (r Rules) ReleaseFiring(ctx context.Context, origin control.Origin) (struct{}, error) {
	return struct{}{}, r.changeRules(ctx, origin, func(tx Transaction) error {
		wasHeld, err := tx.ReleaseFiring(ctx)
		if err != nil || !wasHeld {
			return err
		}
		return tx.Audit(ctx, r.auditEntry(origin, auditlog.ReleaseFiring, "database", nil, nil))
	})
}

// changeRules commits a change to the rules, and waits until the owner of every shard has read it.
func (c Coordinator) changeRules(ctx context.Context, origin control.Origin, write func(Transaction) error) error {
	if err := c.changeOnce(ctx, origin, write); err != nil {
		return err
	}
	return c.awaitOwners(ctx, origin)
}

// awaitOwners returns once this node, and the owner of every shard, have read the rules that are committed.
func (c Coordinator) awaitOwners(ctx context.Context, origin control.Origin) error {
	requests := make([]shard.Request, c.Requester.Shards)
	for number := range requests {
		requests[number] = shard.Request{Shard: number, Kind: shard.RefreshRules}
	}
	origin.Key += "/sync"
	origin.Deadline = time.Time{} // The change has met its deadline.
	if _, err := c.Requester.sendAll(ctx, origin, requests); err != nil {
		return fault.New(fault.Unavailable, "change-unconfirmed",
			"the change is saved, but not every scheduler has confirmed that it obeys it")
	}
	_, err := c.RulesCache.Refresh(ctx)
	return err
}
