package execution

import (
	"slices"
	"time"

	"github.com/hotaru/hotaru/shared/domain/ident"
	"github.com/hotaru/hotaru/shared/domain/text"
)

// State is where an execution, an item or an attempt stands. It is stored.
type State string

// The states. The last four are final.
const (
	Waiting    State = "waiting"
	Dispatched State = "dispatched"
	Running    State = "running"
	Stopping   State = "stopping"
	Succeeded  State = "succeeded"
	Failed     State = "failed"
	Cancelled  State = "cancelled"
	Skipped    State = "skipped"
)

// OutcomeUnknown is the outcome of an attempt that was given up without a result. No
// item or execution has it.
const OutcomeUnknown State = "lost"

// Finished reports whether the state is final for an execution.
func (s State) Finished() bool {
	return s == Succeeded || s == Failed || s == Cancelled || s == Skipped
}

var stateWords = map[State]text.Message{
	Waiting:    text.New("execution-state-waiting", "waiting"),
	Dispatched: text.New("execution-state-dispatched", "dispatched"),
	Running:    text.New("execution-state-running", "running"),
	Stopping:   text.New("execution-state-stopping", "stopping"),
	Succeeded:  text.New("execution-state-succeeded", "succeeded"),
	Failed:     text.New("execution-state-failed", "failed"),
	Cancelled:  text.New("execution-state-cancelled", "cancelled"),
	Skipped:    text.New("execution-state-skipped", "skipped"),
}

// AsMessage lets a state be an argument that is translated.
func (s State) AsMessage() text.Message {
	if word, known := stateWords[s]; known {
		return word
	}
	return text.Plain(string(s))
}

// StillIn says that an execution has yet to end.
func StillIn(id ident.Execution, state State) text.Message {
	return text.New("execution-still-in-state", "execution %s is still %s", id, state)
}

// statesByActivity orders the states of items: the execution shows the highest.
var statesByActivity = []State{Waiting, Dispatched, Running, Stopping}

// UpdateState sets State, Why and EndedAt from the items. The execution must have at least one.
func (e *Execution) UpdateState() {
	e.State, e.Why, e.EndedAt = "", Why{}, time.Time{}
	for i := range e.Items {
		item := &e.Items[i]
		if item.Outcome != "" {
			continue
		}
		if state, why := item.Status(); slices.Index(statesByActivity, state) > slices.Index(statesByActivity, e.State) {
			e.State, e.Why = state, why
		}
	}
	if e.State == "" {
		e.combineOutcomes()
	}
}

// combineOutcomes sets the execution's outcome from those of its items. A skipped item counts as neither success nor failure.
func (e *Execution) combineOutcomes() {
	e.EndedAt = e.CreatedAt
	succeeded, counted, blamed := 0, 0, -1
	for i := range e.Items {
		item := &e.Items[i]
		if item.EndedAt.After(e.EndedAt) {
			e.EndedAt = item.EndedAt
		}
		switch {
		case item.Outcome == Skipped:
			continue
		case item.Outcome == Succeeded:
			succeeded++
		case blamed < 0, item.Outcome == Cancelled && e.Items[blamed].Outcome != Cancelled:
			blamed = i
		}
		counted++
	}
	switch {
	case e.Complete.Met(succeeded, counted) && (blamed < 0 || e.Items[blamed].Outcome != Cancelled):
		e.State = Succeeded
	case blamed < 0:
		e.State, e.Why = Failed, e.Items[0].Why
	default:
		e.State, e.Why = e.Items[blamed].Outcome, e.Items[blamed].Why
		if e.Mode != "" {
			e.Why = NewWhy(e.Reason, text.New("execution-items-succeeded", "%d of %d items succeeded; item %d: %s",
				succeeded, counted, blamed, e.withUnconfirmedStops(e.Why)))
		}
	}
}

// End finishes an execution that has no items.
func (e *Execution) End(state State, why Why, at time.Time) {
	e.State, e.Why, e.EndedAt = state, why, at
}

// Abandon fails an execution that cannot be followed any further. Its open
// attempts are given up, so that their results count as late ones.
func (e *Execution) Abandon(why Why, at time.Time) {
	for i := range e.Items {
		item := &e.Items[i]
		if attempt := item.Open(); attempt != nil {
			attempt.Outcome, attempt.Why, attempt.EndedAt = OutcomeUnknown, why, at
		}
		if item.Outcome == "" {
			item.End(Failed, why, at)
		}
	}
	e.End(Failed, why, at)
}
