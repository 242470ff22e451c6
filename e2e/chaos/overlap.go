package chaos

import (
	"slices"
	"time"
)

// stopWithin is how long a handler that has been overlapped may take to be stopped, once its instance is back.
const stopWithin = 10 * time.Second

// span is the time for which a handler ran.
type span struct {
	Try
	slot  *slot
	until time.Time
}

// checkOverlap checks that no two handlers ran side by side against the job's policy. Two
// attempts of one item never may, and those of two executions only under the policy allow.
func (t *trial) checkOverlap(slots []*slot) {
	var running []span
	for _, next := range t.spans(slots) {
		running = slices.DeleteFunc(running, func(earlier span) bool { return !earlier.until.After(next.At) })
		for _, earlier := range running {
			sameExecution := earlier.Execution == next.Execution
			if sameExecution && earlier.Item != next.Item || !sameExecution && t.job.Overlap.Policy == "allow" {
				continue
			}
			// A handler that was given up can also be the later one, if its trigger was held up.
			if !t.excuseOverlap(earlier, next.At) && !t.excuseOverlap(next, next.At) {
				t.find(Overlapped, next.slot, "it started %s before %s ended on %s", earlier.until.Sub(next.At), earlier.Execution, earlier.Instance)
			}
		}
		running = append(running, next)
	}
}

// spans returns the job's handlers in the order in which they started. One that never returned ran until its process exited.
func (t *trial) spans(slots []*slot) (spans []span) {
	for _, s := range slots {
		for _, try := range s.tries {
			if try.End != nil {
				spans = append(spans, span{try, s, try.End.At})
			} else if exit, exited := t.exitAfter(try.Instance, try.At); exited {
				spans = append(spans, span{try, s, exit.Struck})
			}
		}
	}
	slices.SortStableFunc(spans, func(a, b span) int { return a.At.Compare(b.At) })
	return spans
}

// excuseOverlap reports whether Hotaru had rightly given a handler up by the time at which
// another ran beside it. If so, it counts that, and checks that the handler was then stopped.
func (t *trial) excuseOverlap(handler span, at time.Time) bool {
	e := t.job.execution(handler.Execution)
	if e == nil {
		return false
	}
	a, shown := handler.attemptIn(e)
	if !shown || !everGivenUp(e, a) {
		return false
	}
	absences := t.absencesOf(a, at)
	if len(absences) == 0 {
		return false
	}
	away := absences[len(absences)-1]
	t.excuses.used["overlapped ("+away.excuse+")"]++

	stoppable := later(at, away.To)
	deadline := stoppable.Add(stopWithin)
	delayed := t.outage(stoppable, deadline) || slices.ContainsFunc(t.Harms, func(h Harm) bool {
		return h.Target == a.Instance && h.From.After(away.To) && h.touches(stoppable, deadline, recovery)
	})
	if handler.until.After(deadline) && t.job.Params["deaf"] == "" && !delayed {
		t.find(Overlapped, handler.slot, "it ran on beside its successor for %s after %s was back", handler.until.Sub(stoppable), a.Instance)
	}
	return true
}
