package chaos

import (
	"slices"
	"time"

	"github.com/hotaru/hotaru/contracts/api"
)

// The figures of the promises. They are not taken from the product, so that a change there is noticed.
const (
	// lossGrace is how long a process must be out of reach before any attempt of it is given up.
	lossGrace        = 12 * time.Second
	defaultLostAfter = 5 * time.Minute
	// lastMoment is how long before its process goes an attempt may arrive, and be lost without having begun.
	lastMoment = 250 * time.Millisecond
	// undelivered is how long a gateway may take to report a trigger that it did not write.
	undelivered = 3 * time.Second
)

// everGivenUp is givenUp that also counts an attempt whose process came back with it.
func everGivenUp(e *api.ExecutionDetail, a api.Attempt) bool {
	return givenUp(a) || slices.ContainsFunc(e.Timeline, func(m api.Moment) bool { return m.Kind == "returned" && m.Attempt == a.ID })
}

// absence is a time in which a process was out of reach for long enough to lose an attempt.
type absence struct {
	Harm
	// lostFrom is the earliest time at which the attempt may be given up.
	lostFrom time.Time
	// excuse names the rule that allows it.
	excuse string
}

// absencesOf returns the absences for which the attempt may have been given up by that time.
func (t *trial) absencesOf(a api.Attempt, by time.Time) []absence {
	return slices.DeleteFunc(t.absences(a.Instance), func(away absence) bool {
		startedOnNextProcess := away.Effect == Exit && slices.ContainsFunc(t.tries, func(try Try) bool { return try.is(a) && try.At.After(away.Struck) })
		return by.Before(away.lostFrom) || a.DispatchedAt.After(away.To.Add(reconnect)) || startedOnNextProcess
	})
}

// absences returns the times in which the instance may have lost attempts of the job, in order.
func (t *trial) absences(instance string) (found []absence) {
	var previous Harm
	var since time.Time
	for _, h := range t.Harms {
		if h.Target != instance || h.Effect == FrameLoss {
			continue
		}
		// A harm that strikes before the process has connected again prolongs its absence.
		prolongs := previous.Effect != Exit && h.From.Before(previous.To.Add(reconnect))
		if !prolongs {
			since = h.From
		}
		previous = h

		away, wait := absence{Harm: h}, lossGrace
		switch {
		case h.Effect == Exit:
			away.excuse = "its process had exited"
		case t.job.OnLost == "failover":
			away.excuse = "failover"
		case prolongs:
			// Between the two it has closed its old connections, which a gateway cannot tell from an exit.
			away.excuse = "its process had closed its connections"
		default:
			away.excuse = "after lostAfter"
			wait = max(lossGrace, durationOr(t.job.LostAfter, defaultLostAfter))
		}
		away.lostFrom = since.Add(wait)
		if h.Effect == Exit || away.lostFrom.Before(h.To.Add(reconnect)) {
			found = append(found, away)
		}
	}
	return found
}

// checkLosses checks that each attempt that was given up had a cause, and that none was lost needlessly.
func (t *trial) checkLosses(s *slot, e *api.ExecutionDetail, tries []Try) {
	for i, a := range e.Attempts {
		if !everGivenUp(e, a) {
			continue
		}
		absences := t.absencesOf(a, givenUpBy(a))
		switch {
		case !t.harmed(a.Instance, a.DispatchedAt, givenUpBy(a)):
			t.find(Untruthful, s, "attempt %d was given up, though nothing was done to %s", a.Number, a.Instance)
			continue
		case len(absences) == 0:
			t.find(Lost, s, "attempt %d was given up before %s had been out of reach for long enough", a.Number, a.Instance)
			continue
		}

		n := slices.IndexFunc(tries, func(try Try) bool { return try.is(a) })
		exit := slices.IndexFunc(absences, func(away absence) bool { return away.Effect == Exit })
		switch {
		case n < 0:
			t.checkNotBegun(s, a, absences)
		case a.State == "lost" && tries[n].End != nil && !t.exitedSoonAfter(a.Instance, absences[0]):
			t.find(Untruthful, s, "the late result of attempt %d is not recorded", a.Number)
		}
		switch forced := slices.Contains(t.Forced, e.ID) && i == len(e.Attempts)-1; {
		case !forced:
		case exit >= 0 && t.secondFault(absences[exit].Harm, absences[exit].Struck.Add(lossGrace)):
			t.excuses.used["forced (a second fault hid the exit)"]++
		default:
			t.find(Stuck, s, "attempt %d had to be forced, though nothing hid an exit of %s", a.Number, a.Instance)
		}
	}
}

// givenUpBy returns a time by which an attempt had been given up. A late result overwrites the exact one.
func givenUpBy(a api.Attempt) time.Time {
	if a.State == "lost" {
		return a.EndedAt
	}
	return a.EndedAt.Add(aftermath)
}

// exitedSoonAfter reports whether the process ended with the absence, or too soon after it to hand in its results.
func (t *trial) exitedSoonAfter(instance string, away absence) bool {
	exit, exited := t.exitAfter(instance, away.From)
	return exited && exit.From.Before(away.To.Add(aftermath))
}

// checkNotBegun checks the loss of an attempt whose handler never began.
func (t *trial) checkNotBegun(s *slot, a api.Attempt, absences []absence) {
	for _, away := range absences {
		if excuse := t.excuseNotBegun(a, away.Harm); excuse != "" {
			t.excuses.used["lost before it began ("+excuse+")"]++
			return
		}
	}
	ahead := absences[0].Struck.Sub(a.DispatchedAt)
	t.find(Lost, s, "attempt %d never began, and was dispatched %s before %s went", a.Number, ahead, a.Instance)
}

// excuseNotBegun returns why Hotaru could not know that a harm had kept an attempt from beginning, or nothing.
func (t *trial) excuseNotBegun(a api.Attempt, h Harm) string {
	lastStretch := h.Struck.Add(-lastMoment - t.Transit)
	// It arrived after it was dispatched, and before it was acknowledged.
	arrived := later(a.DispatchedAt, a.AcceptedAt)
	switch {
	case arrived.After(lastStretch) && a.DispatchedAt.Before(h.Struck.Add(lastMoment)):
		return "it arrived in the last moment"
	case t.secondFault(h, later(h.Struck, a.DispatchedAt).Add(undelivered)):
		return "a second fault"
	case !a.AcceptedAt.IsZero() && t.excuses.released[h] < t.handlersEnded(a.Instance, lastStretch, h.Struck):
		// It was on hold, but a place had just come free, so the word to begin may have been on its way.
		t.excuses.released[h]++
		return "it was released in the last moment"
	default:
		return ""
	}
}

func later(a, b time.Time) time.Time {
	if b.After(a) {
		return b
	}
	return a
}

// secondFault reports whether another harm, between the first and until, can have destroyed or held up the word of what the first did.
func (ev *Evidence) secondFault(first Harm, until time.Time) bool {
	return slices.ContainsFunc(ev.Harms, func(h Harm) bool {
		onItsWay := h.Effect == Outage || h.Target == first.Target && h != first
		return onItsWay && h.touches(first.Struck, until, recovery)
	})
}

func (ev *Evidence) handlersEnded(instance string, from, to time.Time) (count int) {
	for i := range ev.Record {
		if entry := &ev.Record[i]; entry.Ended && entry.Instance == instance && entry.At.After(from) && entry.At.Before(to) {
			count++
		}
	}
	return count
}
