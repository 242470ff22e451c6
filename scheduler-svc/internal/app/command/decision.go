package command

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/hotaru/hotaru/contracts/spec"
	"github.com/hotaru/hotaru/scheduler-svc/internal/app/engine"
	"github.com/hotaru/hotaru/shared/control"
	"github.com/hotaru/hotaru/shared/domain/fault"
	"github.com/hotaru/hotaru/shared/domain/job"
	"github.com/hotaru/hotaru/shared/domain/scheduling/balance"
	"github.com/hotaru/hotaru/shared/domain/scheduling/shard"
)

// Decision is what became of a change that no single shard makes. It is stored as JSON.
type Decision struct {
	// Fault is set if the change was refused.
	Fault *fault.Error `json:"fault,omitempty"`
	// Abandoned is set if it was given up, or came too late. It can be tried under another key.
	Abandoned bool `json:"abandoned,omitempty"`
	// Calendars has those that it saved.
	Calendars []SavedCalendar `json:"calendars,omitempty"`
}

// SavedCalendar is what a change did to one calendar.
type SavedCalendar struct {
	Name    string          `json:"name"`
	Outcome job.SaveOutcome `json:"outcome"`
	Version int64           `json:"version"`
}

// Committed reports whether the change was made.
func (d Decision) Committed() bool { return d.Fault == nil && !d.Abandoned }

// Decisions makes the changes that belong to no single shard.
type Decisions interface {
	// Decide returns the decision that is stored under key. If there is none it calls decide, and stores
	// its decision. What decide writes is kept only if that is committed, and the database's clock has
	// not passed deadline; if it has, the change is abandoned. After an error the outcome is unknown.
	Decide(ctx context.Context, key string, deadline time.Time, decide func(Transaction) (Decision, error)) (Decision, error)
	// ExpiredReservations returns the shards that hold reservations whose deadline is before that time, by change.
	ExpiredReservations(ctx context.Context, before time.Time) (map[string][]int, error)
}

// Transaction is the database within one decision.
type Transaction interface {
	// LockRules waits for every other transaction that has called it, and returns the version
	// of the rules that this one makes. It must come before any method but Submit.
	LockRules(ctx context.Context) (version int64, err error)
	Audit(ctx context.Context, entry shard.AuditEntry) error
	// Submit stores requests that have no deadline.
	Submit(ctx context.Context, requests []shard.Request) error

	// Calendar returns nil if there is none of that name.
	Calendar(ctx context.Context, name string) (*spec.Calendar, error)
	CountCalendars(ctx context.Context) (int, error)
	PutCalendar(ctx context.Context, doc spec.Calendar) error
	DeleteCalendar(ctx context.Context, name string) error

	Cordons(ctx context.Context) ([]shard.CordonRecord, error)
	// PutCordon leaves a cordon that exists as it is.
	PutCordon(ctx context.Context, cordon shard.CordonRecord) error
	DeleteCordon(ctx context.Context, executor, instance string) error

	// ZoneReleases is as in engine.ZoneStore.
	ZoneReleases(ctx context.Context) ([]shard.ZoneRecord, error)
	// PutZoneData adds a release, and may drop old ones by which no shard is planned.
	PutZoneData(ctx context.Context, release shard.ZoneRecord, archive string) error

	// LiveNodes gives only the ID and Draining of each.
	LiveNodes(ctx context.Context, now time.Time) ([]balance.Node, error)
	SetDraining(ctx context.Context, node string, draining bool) error
	ConfirmClock(ctx context.Context) error
	// ReleaseFiring reports whether firing was held.
	ReleaseFiring(ctx context.Context) (bool, error)
}

// withDeadline returns the origin with a deadline that is no further ahead than a change may last.
func withDeadline(origin control.Origin, clock *engine.Clock) control.Origin {
	latest := clock.DatabaseNow().Add(control.ChangeLifetime)
	if origin.Deadline.IsZero() || origin.Deadline.After(latest) {
		origin.Deadline = latest
	}
	return origin
}

// changeOnce makes a change to the rules or the cluster. If its key has been used, it returns the first answer instead.
func (c Coordinator) changeOnce(ctx context.Context, origin control.Origin, write func(Transaction) error) error {
	if err := checkOrigin(origin); err != nil {
		return err
	}
	deadline := withDeadline(origin, c.Requester.Clock).Deadline
	decision, err := c.Decisions.Decide(ctx, origin.Key, deadline, func(tx Transaction) (Decision, error) {
		if _, err := tx.LockRules(ctx); err != nil {
			return Decision{}, err
		}
		return decisionOf(write(tx))
	})
	switch {
	case err != nil:
		return fmt.Errorf("commit the change: %w", err)
	case decision.Fault != nil:
		return decision.Fault
	case decision.Abandoned:
		return deadlineError()
	}
	return nil
}

// decisionOf turns a refusal into a decision. A failure of the store stays an error, so that the key is not used up.
func decisionOf(err error) (Decision, error) {
	if refusal, ok := errors.AsType[*fault.Error](err); ok && refusal.Kind != fault.Unavailable {
		return Decision{Fault: refusal}, nil
	}
	return Decision{}, err
}

func deadlineError() error {
	return fault.New(fault.Unavailable, "change-not-committed",
		"the change could not be committed within %s, so nothing was changed", control.ChangeLifetime)
}
