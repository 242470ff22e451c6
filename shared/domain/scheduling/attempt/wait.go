package attempt

import (
	"time"

	"github.com/hotaru/hotaru/contracts/spec"
	"github.com/hotaru/hotaru/shared/domain/execution"
	"github.com/hotaru/hotaru/shared/domain/scheduling/instant"
	"github.com/hotaru/hotaru/shared/domain/scheduling/liveness"
	"github.com/hotaru/hotaru/shared/domain/text"
)

// waitSaveInterval is how often an item's wait is stored, and so the most of it that a crash can make it wait again.
const waitSaveInterval = time.Minute

// awaitInstance has an item wait while no instance can take it, and ends it once it has waited too long.
func (r *review) awaitInstance(i int) time.Time {
	item, state := &r.Items[i], &r.states[i]
	item.Why = execution.NewWhy(execution.NoInstance, r.whyNoInstance(item.Target))
	limit := r.Def.StartWithin
	if item.Target != "" {
		// A broadcast does not wait long for an instance that has left.
		if state.targetWaitLimit == 0 {
			state.targetWaitLimit = item.Waited + liveness.LossGrace
		}
		limit = min(limit, state.targetWaitLimit)
	}
	r.countWait(i)
	switch {
	case item.Waited >= limit:
		r.failUnstarted(i, limit)
		if item.Target != "" && len(item.Attempts) == 0 {
			item.Outcome = execution.Skipped
		}
		return time.Time{}
	case !r.evidence.IsComplete(r.now):
		return r.evidence.CompleteFrom
	default:
		return r.now.Add(min(limit-item.Waited, waitSaveInterval))
	}
}

// countWait adds to the item's wait the time that a complete roster has covered.
func (r *review) countWait(i int) {
	item, state := &r.Items[i], &r.states[i]
	waitingFrom := instant.Latest(state.waitCountedTo, item.NotBefore)
	coveredFrom := instant.Latest(r.evidence.FreshSince, r.evidence.CompleteFrom)
	before := item.Waited
	item.Waited += max(0, r.now.Sub(instant.Latest(waitingFrom, coveredFrom)))
	state.waitCountedTo = r.now
	if item.Waited/waitSaveInterval != before/waitSaveInterval {
		r.markChanged()
	}
}

// failUnstarted fails an item that no instance has started within limit.
func (s *step) failUnstarted(i int, limit time.Duration) {
	item := &s.Items[i]
	detail := text.New("item-not-started-in-time", "not started within %s: %s", spec.DurationOf(limit), item.DetailMessage())
	why := execution.NewWhy(execution.NoInstance, detail)
	if last := item.Last(); last != nil && last.Outcome == execution.OutcomeUnknown {
		// That the work may have been done matters more than that it could not be done again.
		why = execution.NewWhy(last.Reason, text.New("item-next-attempt", "%s; the next attempt was %s", last.DetailMessage(), detail))
	}
	s.endItem(i, execution.Failed, why, s.now)
	item.Final = true
}

// SharesWaitOf reports whether the time that the execution has spent behind one which found no instance counts as its own wait.
// Otherwise each execution in a line would get all of startWithin anew, and could run however stale it was.
// A repair is meant to be late, and gets its own time.
func (t *Tracker) SharesWaitOf(ended *Tracker, j Job) bool {
	return ended.Reason == execution.NoInstance && len(t.Items) == 0 && !t.IsWaitingRepair() && t.StopReason(j) == nil
}

// InheritWait backdates the wait of an execution that has just begun, by as long as the one before it has waited.
func (t *Tracker) InheritWait(ended *Tracker, now time.Time) {
	var waited time.Duration
	for i := range ended.Items {
		waited = max(waited, ended.Items[i].Waited)
	}
	for i := range t.states {
		t.states[i].waitCountedTo = instant.Latest(t.CreatedAt, now.Add(-waited))
	}
}
