package chaos

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/hotaru/hotaru/contracts/api"
)

// Breach is a way to break a promise.
type Breach string

// The breaches.
const (
	Doubled     Breach = "doubled"
	Unaccounted Breach = "unaccounted for"
	Untruthful  Breach = "untruthful"
	Overlapped  Breach = "overlapped"
	Lost        Breach = "lost"
	Starved     Breach = "starved"
	Early       Breach = "early"
	Stuck       Breach = "stuck"
)

// Finding is a breach at one slot.
type Finding struct {
	Breach Breach
	Job    string
	Slot   time.Time
	What   string
	// Executions and Tries are all that Hotaru and the executors have for the slot.
	Executions []api.ExecutionDetail
	Tries      []Try
}

func (f Finding) String() string {
	return fmt.Sprintf("%s: %s at %s: %s", f.Breach, f.Job, f.Slot.UTC().Format(time.RFC3339Nano), f.What)
}

// Judge returns every breach that the evidence shows, by job and then by time.
func Judge(evidence Evidence) []Finding {
	findings, _ := judge(evidence)
	return findings
}

// judge also counts the losses and overlaps that the promises allow, by their excuse.
func judge(evidence Evidence) (findings []Finding, excused map[string]int) {
	tries := map[string][]Try{}
	for _, own := range Tries(evidence.Record) {
		tries[own[0].Job] = append(tries[own[0].Job], own...)
	}
	excuses := &excuses{used: map[string]int{}, released: map[Harm]int{}}
	for i := range evidence.Jobs {
		job := &evidence.Jobs[i]
		t := trial{Evidence: &evidence, job: job, tries: tries[job.ID], excuses: excuses}
		slots := gather(job, tries[job.ID])
		for _, s := range slots {
			t.account(s)
			for _, e := range s.executions {
				t.examine(s, e)
			}
		}
		t.checkGaps(slots)
		t.checkOverlap(slots)
		slices.SortStableFunc(t.findings, func(a, b Finding) int { return a.Slot.Compare(b.Slot) })
		findings = append(findings, t.findings...)
	}
	return findings, excuses.used
}

// excuses is what the trials of all jobs have let pass.
type excuses struct {
	used map[string]int
	// released counts the attempts that were taken to have left their hold just as a harm struck.
	released map[Harm]int
}

// slot is all that anyone has for one instant of a job.
type slot struct {
	at         time.Time
	due        bool
	executions []api.ExecutionDetail
	tries      []Try
}

func gather(job *History, tries []Try) []*slot {
	slots := map[int64]*slot{}
	at := func(t time.Time) *slot {
		if slots[t.UnixMicro()] == nil {
			slots[t.UnixMicro()] = &slot{at: t}
		}
		return slots[t.UnixMicro()]
	}
	for _, due := range job.Slots {
		at(due).due = true
	}
	for _, e := range job.Executions {
		s := at(e.ScheduledAt)
		s.executions = append(s.executions, e)
	}
	for _, try := range tries {
		s := at(try.Slot)
		s.tries = append(s.tries, try)
	}
	return slices.SortedFunc(maps.Values(slots), func(a, b *slot) int { return a.at.Compare(b.at) })
}

// trial is the judging of one job.
type trial struct {
	*Evidence
	job      *History
	tries    []Try
	excuses  *excuses
	findings []Finding
}

func (t *trial) find(breach Breach, s *slot, format string, args ...any) {
	t.findings = append(t.findings, Finding{
		Breach: breach, Job: t.job.ID, Slot: s.at, What: fmt.Sprintf(format, args...), Executions: s.executions, Tries: s.tries,
	})
}

func covers(gap api.Gap, at time.Time) bool { return !at.Before(gap.First) && !at.After(gap.Last) }

// account checks that a slot has one execution or one gap, and that nothing ran outside it.
func (t *trial) account(s *slot) {
	accounts := len(s.executions)
	for _, gap := range t.job.Gaps {
		if covers(gap, s.at) {
			accounts++
		}
	}
	switch {
	case !s.due:
		t.find(Doubled, s, "it is no slot of the job")
	case accounts == 0:
		t.find(Unaccounted, s, "it has no execution and is in no gap")
	case accounts > 1:
		t.find(Doubled, s, "it has %d executions and is in %d gaps", len(s.executions), accounts-len(s.executions))
	}
	for _, try := range s.tries {
		if !slices.ContainsFunc(s.executions, func(e api.ExecutionDetail) bool { return e.ID == try.Execution }) {
			t.find(Unaccounted, s, "%s ran the execution %s, which Hotaru does not list", try.Instance, try.Execution)
		}
		if try.At.Before(s.at) {
			t.find(Early, s, "%s started it %s before its time", try.Instance, s.at.Sub(try.At))
		}
		if _, exited := t.exitAfter(try.Instance, try.At); try.End == nil && !exited {
			t.find(Stuck, s, "its handler on %s has not returned", try.Instance)
		}
	}
}

func (t *trial) checkGaps(slots []*slot) {
	for _, gap := range t.job.Gaps {
		var covered int64
		for _, s := range slots {
			if s.due && covers(gap, s.at) {
				covered++
			}
		}
		switch s := (&slot{at: gap.First}); {
		case gap.Reason != "misfire" || t.job.Misfire.Policy == "catch-up":
			t.find(Unaccounted, s, "the job allows no such gap: %+v", gap)
		case !t.explainsMisfire(gap):
			t.find(Starved, s, "no outage explains the gap %+v", gap)
		case covered != gap.Slots:
			t.find(Untruthful, s, "%d slots are in the gap %+v", covered, gap)
		}
	}
}

// examine holds an execution against the tries that the executors made of it.
func (t *trial) examine(s *slot, e api.ExecutionDetail) {
	tries := slices.DeleteFunc(slices.Clone(s.tries), func(try Try) bool { return try.Execution != e.ID })
	t.checkState(s, e, tries)
	if !t.Plain(e.Execution, tries) {
		t.checkStarts(s, e, tries)
		t.checkAttempts(s, e, tries)
		t.checkLosses(s, &e, tries)
	}
}

func (t *trial) checkState(s *slot, e api.ExecutionDetail, tries []Try) {
	var borneOut bool
	switch {
	case !e.State.Finished():
		t.find(Stuck, s, "%s is still %s (%s %s)", e.ID, e.State, e.Reason, e.Detail)
		return
	case e.State == api.Succeeded:
		done := map[int]bool{}
		for _, try := range tries {
			if try.succeeded() {
				done[try.Item] = true
			}
		}
		borneOut = len(done) == t.job.items()
	case e.State == api.Skipped:
		borneOut = e.Reason == "overlap" && t.job.Overlap.Policy != "allow" && len(tries) == 0
		t.checkSkip(s, e)
	case e.State == api.Cancelled && e.Reason == "replaced":
		borneOut = t.job.Overlap.Policy == "replace" && slices.ContainsFunc(t.job.Executions, func(later api.ExecutionDetail) bool {
			return later.ScheduledAt.After(e.ScheduledAt)
		})
	case e.State == api.Cancelled:
		borneOut = slices.Contains(t.Forced, e.ID)
	case e.State == api.Failed && e.Reason == "handler-error":
		borneOut = slices.ContainsFunc(tries, func(try Try) bool { return try.failed() && !try.shutDown() })
	case e.State == api.Failed && e.Reason == "shutdown":
		borneOut = slices.ContainsFunc(tries, Try.shutDown)
	case e.State == api.Failed && e.Reason == "timeout":
		borneOut = slices.ContainsFunc(tries, func(try Try) bool { return t.outlastedTimeout(&e, try) })
	case e.State == api.Failed && (e.Reason == "lost" || e.Reason == "no-ack"):
		borneOut = slices.ContainsFunc(e.Attempts, givenUp)
	}
	if !borneOut {
		t.find(Untruthful, s, "nothing bears out that %s has %s (%s %s)", e.ID, e.State, e.Reason, e.Detail)
	}
}

// outlastedTimeout reports whether a handler had not returned when the job's timeout was over.
func (t *trial) outlastedTimeout(e *api.ExecutionDetail, try Try) bool {
	a, shown := try.attemptIn(e)
	if !shown || t.job.Timeout == "" {
		return false
	}
	// Without the result, Hotaru cannot know that it returned in time.
	return a.State == "lost" || try.End != nil && try.End.At.Sub(a.DispatchedAt) >= durationOr(t.job.Timeout, 0)
}

// checkStarts checks that each start is an attempt that Hotaru shows, and the only start of it.
func (t *trial) checkStarts(s *slot, e api.ExecutionDetail, tries []Try) {
	for i, try := range tries {
		switch {
		case slices.ContainsFunc(tries[:i], func(other Try) bool { return other.Item == try.Item && other.Attempt == try.Attempt }):
			t.find(Doubled, s, "attempt %d of item %d started twice", try.Attempt, try.Item)
		case !slices.ContainsFunc(e.Attempts, try.is):
			t.find(Doubled, s, "%s started attempt %d of item %d, which Hotaru does not show", try.Instance, try.Attempt, try.Item)
		}
	}
}

func (t Try) is(a api.Attempt) bool {
	return a.Item == t.Item && a.Number == t.Attempt && a.Token == t.Token && a.Instance == t.Instance
}

// givenUp reports whether Hotaru took the attempt's outcome for unknown, and did not follow it again.
func givenUp(a api.Attempt) bool { return a.State == "lost" || a.Reason == "lost" || a.Late || a.Stale }

// checkAttempts checks that the job's policy allowed each further attempt.
func (t *trial) checkAttempts(s *slot, e api.ExecutionDetail, tries []Try) {
	attempts := slices.SortedFunc(slices.Values(e.Attempts), func(a, b api.Attempt) int { return cmp.Or(a.Item-b.Item, a.Number-b.Number) })
	failures := map[int]int{}
	for i, a := range attempts {
		var try Try
		if n := slices.IndexFunc(tries, func(try Try) bool { return try.is(a) }); n >= 0 {
			try = tries[n]
		}
		if i+1 == len(attempts) || attempts[i+1].Item != a.Item {
			continue
		}
		if free := a.Reason == "handed-over" || givenUp(a) && t.job.OnLost == "failover"; !free {
			failures[a.Item]++
		}
		// An executor that is cut off also hands over what it has only queued.
		onlyQueued := a.Reason == "handed-over" && try.At.IsZero()
		switch {
		case !givenUp(a) && !try.failed() && !onlyQueued:
			t.find(Doubled, s, "attempt %d of item %d neither failed nor was lost, and another followed", a.Number, a.Item)
		case givenUp(a) && t.job.OnLost == "fail", failures[a.Item] >= max(t.job.Retry.Attempts, 1):
			t.find(Doubled, s, "the job allows no attempt after number %d of item %d", a.Number, a.Item)
		case attempts[i+1].Token <= a.Token:
			t.find(Doubled, s, "the attempt after number %d of item %d has no higher token", a.Number, a.Item)
		}
	}
}
