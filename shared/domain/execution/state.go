package execution

import (
	"fmt"
	"slices"
	"time"

	"github.com/hotaru/hotaru/contracts/api"
)

// statesByActivity orders the states of items: the execution shows the highest.
var statesByActivity = []api.State{api.Waiting, api.Dispatched, api.Running, api.Stopping}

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
		case item.Outcome == api.Skipped:
			continue
		case item.Outcome == api.Succeeded:
			succeeded++
		case blamed < 0, item.Outcome == api.Cancelled && e.Items[blamed].Outcome != api.Cancelled:
			blamed = i
		}
		counted++
	}
	switch {
	case e.Complete.Met(succeeded, counted) && (blamed < 0 || e.Items[blamed].Outcome != api.Cancelled):
		e.State = api.Succeeded
	case blamed < 0:
		e.State, e.Why = api.Failed, e.Items[0].Why
	default:
		e.State, e.Why = e.Items[blamed].Outcome, e.Items[blamed].Why
		if e.Mode != "" {
			e.Detail = fmt.Sprintf("%d of %d items succeeded; item %d: %s", succeeded, counted, blamed, e.withUnconfirmedStops(e.Detail))
		}
	}
}

// End finishes an execution that has no items.
func (e *Execution) End(state api.State, why Why, at time.Time) {
	e.State, e.Why, e.EndedAt = state, why, at
}

// Abandon fails an execution that cannot be followed any further. Its open
// attempts are given up, so that their results count as late ones.
func (e *Execution) Abandon(why Why, at time.Time) {
	for i := range e.Items {
		item := &e.Items[i]
		if attempt := item.Open(); attempt != nil {
			attempt.Outcome, attempt.Why, attempt.EndedAt = Unknown, why, at
		}
		if item.Outcome == "" {
			item.End(api.Failed, why, at)
		}
	}
	e.End(api.Failed, why, at)
}
