package attempt

import (
	"slices"
	"time"

	"github.com/hotaru/hotaru/shared/domain/execution"
	"github.com/hotaru/hotaru/shared/domain/job"
	"github.com/hotaru/hotaru/shared/domain/scheduling/admission"
	"github.com/hotaru/hotaru/shared/domain/scheduling/liveness"
)

// Tracker is an execution, with what is known of its attempts and is not stored.
type Tracker struct {
	admission.Entry
	// states has one for each of Items.
	states []itemState
	// refusals has the processes that have refused the execution since they last accepted any of it.
	refusals map[string]refusal
}

// itemState is what is known of an item and is not stored.
type itemState struct {
	// waitCountedTo is the time up to which Item.Waited has been counted.
	waitCountedTo time.Time
	// takenBack counts the attempts that were taken back since the last that started.
	takenBack int
	// reservedOn is the process on which a place is reserved for the next attempt, or empty.
	reservedOn string
	// targetWaitLimit is the Item.Waited at which a broadcast stops waiting for the item's instance.
	targetWaitLimit time.Duration
	contact
}

// contact is the state of the exchange with the process of an open attempt.
type contact struct {
	// unanswered counts the commands since the last answer.
	unanswered int
	askedAt    time.Time
	// ignored counts the repeats that are known to have reached the process's session.
	ignored int
	// freshSince is Evidence.FreshSince at the last command. If that differs now, an outage may have lost the command or its answer.
	freshSince time.Time
	// withdrawnAt is when it was last considered whether to withdraw the attempt from its executor's queue.
	withdrawnAt time.Time
	absence     liveness.Absence
	// ready is set while the process has a place for an attempt on hold, and waits to be told to start it.
	ready bool
}

// NewTracker returns the Tracker of an execution that is new, or has been read from the store.
func NewTracker(e *execution.Execution, def *job.Definition) Tracker {
	return Tracker{Entry: admission.Entry{Execution: e, Def: def}, states: make([]itemState, len(e.Items))}
}

// Begin gives an execution that has been admitted its items, or lets those of an operator's retry go on.
func (t *Tracker) Begin(now time.Time) {
	if t.Requeued {
		t.Requeued = false
		return
	}
	dispatch := t.Def.Dispatch
	t.Mode, t.Complete, t.Blocker = dispatch.Mode, dispatch.Complete, 0
	if t.Mode == job.Unicast {
		t.Mode = ""
	}
	count := max(len(dispatch.ItemParams), 1)
	t.Items, t.states = make([]execution.Item, count), slices.Repeat([]itemState{{waitCountedTo: now}}, count)
}

// Redefine moves an execution that has had no attempt to another version of its job. It must then be admitted again.
func (t *Tracker) Redefine(def *job.Definition, version int64) {
	t.Def, t.Version, t.Group = def, version, def.Group
	t.Items, t.states, t.Requeued = nil, nil, false
}

// ResetAfterOutage drops the times from which the execution was waiting. If the clock was set back, they are in the future.
func (t *Tracker) ResetAfterOutage() {
	t.refusals = nil
	for i := range t.states {
		t.states[i].absence.Restart()
		t.states[i].withdrawnAt = time.Time{}
	}
}

// IsKnownActiveAt reports whether an unfinished execution is known to have been at work, or waiting for a reason
// of its own, at a time that has passed. It is false for one of which nothing has been heard.
func (t *Tracker) IsKnownActiveAt(at time.Time, evidence *liveness.Evidence, now time.Time) bool {
	for i := range t.Items {
		item, state := &t.Items[i], &t.states[i]
		switch attempt := item.Open(); {
		case item.Outcome != "":
		case attempt == nil:
			if now.Before(item.NotBefore) || evidence.IsComplete(now) {
				return true
			}
		case attempt.OnHold(), !attempt.SilentSince.IsZero(), !attempt.HeardAt.Before(at):
			return true
		case !evidence.IsFresh():
		case attempt.State() == execution.Stopping:
			if evidence.Instance(attempt.Process) != nil {
				return true
			}
		case !attempt.Native && !attempt.AcceptedAt.IsZero() && state.unanswered == 0 && state.freshSince.Equal(evidence.FreshSince):
			// Asking such a client means repeating its trigger, so its session is taken as evidence enough.
			if instance := evidence.Instance(attempt.Process); instance != nil && slices.Contains(instance.Sessions, attempt.Session) {
				return true
			}
		}
	}
	return false
}

// hasHandler is false if the execution's version of its job could not be read. Its open attempts are followed, and no other starts.
func (t *Tracker) hasHandler() bool { return t.Def.Handler != "" }
