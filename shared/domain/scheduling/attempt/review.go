package attempt

import (
	"time"

	"github.com/hotaru/hotaru/shared/domain/scheduling/admission"
	"github.com/hotaru/hotaru/shared/domain/scheduling/instant"
	"github.com/hotaru/hotaru/shared/domain/scheduling/liveness"
)

// review is a step that depends on the executor's roster.
// Its methods return when the item next needs a review, or zero if only an input can change anything.
type review struct {
	step
	dispatcher *Dispatcher
	evidence   liveness.Evidence
	places     *admission.Places
	// open caches openByProcess.
	open map[string]int
	// allFull is set once every instance has as many items of the execution as it may.
	allFull bool
}

// Review does whatever an execution that has begun needs now, and brings its State up to date.
// wake is when it next needs a review, or zero if only an input can change anything.
func (d *Dispatcher) Review(t *Tracker, j Job, evidence *liveness.Evidence, now time.Time) (_ Result, wake time.Time) {
	r := review{step: d.newStep(t, j, now), dispatcher: d, evidence: *evidence, places: &d.caches[evidence.GatewayShard].places}
	// Open attempts go first: one that is given up makes room for any waiting item.
	for i := range t.Items {
		if t.Items[i].Open() != nil {
			wake = instant.Earliest(wake, r.reviewOpen(i))
		}
	}
	for i := 0; i < len(t.Items); i++ { // A broadcast gets its items during the loop.
		if item := &t.Items[i]; item.Open() == nil && item.Outcome == "" {
			wake = instant.Earliest(wake, r.reviewWaiting(i))
		}
	}
	t.UpdateState()
	if r.shouldRestart() {
		r.restart()
		t.UpdateState()
		wake = now.Truncate(time.Microsecond)
	}
	return r.result, wake
}

// pollAt returns t, or a moment from now if that is later. It is for a wait that rosters and reports must also cover.
func (r *review) pollAt(t time.Time) time.Time { return instant.Latest(t, r.now.Add(evidencePoll)) }
