package chaos_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/hotaru/hotaru/contracts/api"
	"github.com/hotaru/hotaru/contracts/spec"
	"github.com/hotaru/hotaru/e2e/chaos"
	"github.com/hotaru/hotaru/e2e/record"
)

func second(n float64) time.Time {
	return time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC).Add(time.Duration(n * float64(time.Second)))
}

// story is evidence of one job, with names for its parts.
type story struct {
	*chaos.Evidence
	job                                     *chaos.History
	plain, skipped, retried, failed, lapsed *api.ExecutionDetail
}

// soundStory has a slot of each outcome that the promises allow.
func soundStory() story {
	execution := func(id string, slot float64, state api.State, reason string, attempts ...api.Attempt) api.ExecutionDetail {
		e := api.Execution{ID: id, ScheduledAt: second(slot), CreatedAt: second(slot), EndedAt: second(slot + 1), State: state, Reason: reason}
		for i := range attempts {
			attempts[i].DispatchedAt = second(slot)
		}
		return api.ExecutionDetail{Execution: e, Attempts: attempts}
	}
	harms := []chaos.Harm{{Target: "frozen", From: second(4), To: second(9)}, {Target: "killed", From: second(6), To: second(7)}}
	e := &chaos.Evidence{Harms: harms, Killed: []string{"killed"}, Jobs: []chaos.History{{
		Job:   spec.Job{ID: "job", Retry: spec.Retry{Attempts: 2}},
		Slots: []time.Time{second(0), second(1), second(2), second(3), second(4), second(5), second(6)},
		Gaps:  []api.Gap{{First: second(2), Last: second(3), Slots: 2, Reason: "misfire"}},
		Executions: []api.ExecutionDetail{
			execution("plain", 0, api.Succeeded, ""),
			execution("skipped", 1, api.Skipped, "overlap"),
			execution("retried", 4, api.Succeeded, "",
				api.Attempt{Number: 1, Token: 2, Instance: "frozen", State: "succeeded", Late: true, Stale: true},
				api.Attempt{Number: 2, Token: 3, Instance: "well", State: "succeeded"}),
			execution("failed", 5, api.Failed, "handler-error",
				api.Attempt{Number: 1, Token: 4, Instance: "well", State: "failed"},
				api.Attempt{Number: 2, Token: 5, Instance: "well", State: "failed"}),
			execution("lapsed", 6, api.Failed, "lost", api.Attempt{Number: 1, Token: 6, Instance: "killed", State: "lost"}),
		},
	}}}
	all := e.Jobs[0].Executions
	s := story{e, &e.Jobs[0], &all[0], &all[1], &all[2], &all[3], &all[4]}
	s.skipped.Blocker = "plain"
	s.ran(s.plain, "well", 1, 1, 0.1, 1.1, "")
	s.ran(s.retried, "frozen", 1, 2, 4.1, 9, "")
	s.ran(s.retried, "well", 2, 3, 4.5, 4.6, "")
	s.ran(s.failed, "well", 1, 4, 5.1, 5.2, "no")
	s.ran(s.failed, "well", 2, 5, 5.3, 5.4, "no")
	s.ran(s.lapsed, "killed", 1, 6, 6.1, 6.2, "")
	s.Record = s.Record[:len(s.Record)-1]
	return s
}

func (s story) ran(e *api.ExecutionDetail, instance string, attempt int, token int64, from, to float64, failure string) {
	start := record.Entry{Instance: instance, Execution: e.ID, Job: "job", Slot: e.ScheduledAt, Attempt: attempt, Token: token, At: second(from)}
	end := start
	end.At, end.Ended, end.Error = second(to), true, failure
	s.Record = append(s.Record, start, end)
}

// end returns the entry with which the attempt of that token ended.
func (s story) end(token int64) *record.Entry {
	return &s.Record[slices.IndexFunc(s.Record, func(e record.Entry) bool { return e.Ended && e.Token == token })]
}

func TestASoundHistoryPasses(t *testing.T) {
	s := soundStory()
	if findings := chaos.Judge(*s.Evidence); len(findings) > 0 {
		t.Errorf("got %v", findings)
	}
	want := "7 slots of 1 jobs: 1 failed (handler-error), 1 failed (lost), 2 in a gap (misfire), 1 skipped (overlap), 2 succeeded\n" +
		"6 handlers started; 1 attempts were lost, and at least 1 more gave a late result\n" +
		"from slot to first start: median 100ms, 99th percentile 100ms, worst 100ms"
	if got := chaos.Summary(*s.Evidence); got != want {
		t.Errorf("got %s", got)
	}
}

func TestFailoverAndAHandOverCostNoAttempt(t *testing.T) {
	s := soundStory()
	s.job.Retry.Attempts, s.job.OnLost, s.failed.Attempts[0].Reason = 1, "failover", "handed-over"
	if findings := chaos.Judge(*s.Evidence); len(findings) > 0 {
		t.Errorf("got %v", findings)
	}
}

func TestAnAttemptThatNeverStartedMayBeFollowedOnlyIfItWasHandedOver(t *testing.T) {
	for reason, want := range map[string]int{"handed-over": 0, "": 1} {
		s := soundStory()
		s.Record = slices.DeleteFunc(s.Record, func(e record.Entry) bool { return e.Token == s.failed.Attempts[0].Token })
		s.failed.Attempts[0].Reason = reason
		if findings := chaos.Judge(*s.Evidence); len(findings) != want {
			t.Errorf("with the reason %q: %v", reason, findings)
		}
	}
}

func TestASuccessThatMayHaveBeenGivenUpIsJudgedByItsAttempt(t *testing.T) {
	s := soundStory()
	s.Record[0].Instance, s.Record[1].Instance, s.Record[1].At = "frozen", "frozen", second(30)
	if s.Plain(s.plain.Execution, chaos.Tries(s.Record)["plain"]) {
		t.Error("its attempt would not be read")
	}
	for _, late := range []bool{true, false} {
		s.plain.Attempts = []api.Attempt{{Number: 1, Token: 1, Instance: "frozen", State: "succeeded", DispatchedAt: second(0), Late: late}}
		if findings := chaos.Judge(*s.Evidence); (len(findings) == 0) != late {
			t.Errorf("with late=%t: %v", late, findings)
		}
	}
}

func TestEachCheckOfTheJudgeCanFail(t *testing.T) {
	for name, c := range map[string]struct {
		spoil  func(story)
		breach chaos.Breach
		slot   float64
		words  string
	}{
		"two executions of a slot":       {func(s story) { s.skipped.ScheduledAt = second(0) }, chaos.Doubled, 0, "2 executions"},
		"an execution in a gap":          {func(s story) { s.skipped.ScheduledAt = second(2) }, chaos.Doubled, 2, "1 executions and is in 1 gaps"},
		"a trigger that was made twice":  {func(s story) { s.job.Slots = s.job.Slots[1:] }, chaos.Doubled, 0, "no slot"},
		"an attempt that started twice":  {func(s story) { s.ran(s.plain, "well", 1, 1, 0.2, 0.3, "") }, chaos.Doubled, 0, "started twice"},
		"an attempt that is not shown":   {func(s story) { s.ran(s.retried, "well", 3, 9, 4.7, 4.8, "") }, chaos.Doubled, 4, "does not show"},
		"an attempt on another instance": {func(s story) { s.failed.Attempts[1].Instance = "frozen" }, chaos.Doubled, 5, "does not show"},
		"a retry after a success":        {func(s story) { s.end(4).Error = "" }, chaos.Doubled, 5, "neither failed nor was lost"},
		"a success that is handed over":  {func(s story) { s.end(4).Error, s.failed.Attempts[0].Reason = "", "handed-over" }, chaos.Doubled, 5, "neither failed nor was lost"},
		"a retry too many":               {func(s story) { s.job.Retry.Attempts = 1 }, chaos.Doubled, 5, "allows no attempt"},
		"a retry under onLost fail":      {func(s story) { s.job.OnLost = "fail" }, chaos.Doubled, 4, "allows no attempt"},
		"a token that does not rise":     {func(s story) { s.failed.Attempts[1].Token = 4 }, chaos.Doubled, 5, "no higher token"},
		"executions side by side":        {func(s story) { s.end(3).At = second(5.15) }, chaos.Doubled, 5, "before retried ended"},

		"a slot that vanished":          {func(s story) { s.job.Slots = append(s.job.Slots, second(7)) }, chaos.Unaccounted, 7, "no execution"},
		"work that Hotaru has not":      {func(s story) { s.plain.ID = "another" }, chaos.Unaccounted, 0, "does not list"},
		"a gap of another reason":       {func(s story) { s.job.Gaps[0].Reason = "corrupt" }, chaos.Unaccounted, 2, "no such gap"},
		"a gap that was to be made up":  {func(s story) { s.job.Misfire.Policy = "catch-up" }, chaos.Unaccounted, 2, "no such gap"},
		"a gap that is miscounted":      {func(s story) { s.job.Gaps[0].Slots = 3 }, chaos.Untruthful, 2, "2 slots are in"},
		"a success that never ran":      {func(s story) { s.Record = s.Record[2:] }, chaos.Untruthful, 0, "has succeeded"},
		"a success that failed":         {func(s story) { s.end(1).Error = "no" }, chaos.Untruthful, 0, "has succeeded"},
		"a success with an item undone": {func(s story) { s.job.Dispatch.Items = 2 }, chaos.Untruthful, 0, "has succeeded"},
		"a skip that ran":               {func(s story) { s.ran(s.skipped, "well", 1, 9, 1.2, 1.3, "") }, chaos.Untruthful, 1, "has skipped"},
		"a skip with overlap allowed":   {func(s story) { s.job.Overlap.Policy = "allow" }, chaos.Untruthful, 1, "has skipped"},
		"an error that never was":       {func(s story) { s.plain.State, s.plain.Reason = api.Failed, "handler-error" }, chaos.Untruthful, 0, "has failed"},
		"a loss of no attempt":          {func(s story) { s.failed.Reason = "lost" }, chaos.Untruthful, 5, "has failed"},
		"an outage taken for a failure": {func(s story) { s.failed.Reason = "no-instance" }, chaos.Untruthful, 5, "has failed"},
		"a loss with no cause":          {func(s story) { s.Harms = s.Harms[1:] }, chaos.Untruthful, 4, "nothing was done to frozen"},
		"a loss long after its cause":   {func(s story) { s.Harms[0].From, s.Harms[0].To = second(-99), second(-90) }, chaos.Untruthful, 4, "nothing was done to frozen"},
		"a gap with no fault":           {func(s story) { s.Harms = nil }, chaos.Unaccounted, 2, "no fault explains"},
		"a skip with no blocker":        {func(s story) { s.skipped.Blocker = "" }, chaos.Untruthful, 1, "has skipped"},
		"a skip long after its blocker": {func(s story) { s.plain.EndedAt = second(-9) }, chaos.Untruthful, 1, "has skipped"},
		"a quick loss that looks plain": {func(s story) {
			s.Harms = append(s.Harms, chaos.Harm{Target: "kafka", From: second(1), To: second(30)})
			s.plain.Attempts = []api.Attempt{{Number: 1, Token: 1, Instance: "well", State: "succeeded", DispatchedAt: second(0), Late: true}}
		}, chaos.Untruthful, 0, "nothing was done to well"},
		"a late result that is dropped": {func(s story) { s.retried.Attempts[0].State = "lost" }, chaos.Untruthful, 4, "late result"},

		"a start before its slot":        {func(s story) { s.Record[0].At = second(-0.001) }, chaos.Early, 0, "1ms before"},
		"an execution that does not end": {func(s story) { s.plain.State = api.Running }, chaos.Stuck, 0, "still running"},
		"a handler that does not return": {func(s story) { s.Killed = nil }, chaos.Stuck, 6, "has not returned"},
	} {
		t.Run(name, func(t *testing.T) {
			s := soundStory()
			c.spoil(s)
			findings := chaos.Judge(*s.Evidence)
			if !slices.ContainsFunc(findings, func(f chaos.Finding) bool {
				return f.Breach == c.breach && f.Slot.Equal(second(c.slot)) && strings.Contains(f.What, c.words)
			}) {
				t.Errorf("got %v", findings)
			}
		})
	}
}
