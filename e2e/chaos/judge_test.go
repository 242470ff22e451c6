package chaos_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/hotaru/hotaru/contracts/api"
	"github.com/hotaru/hotaru/contracts/executor"
	"github.com/hotaru/hotaru/contracts/spec"
	"github.com/hotaru/hotaru/e2e/chaos"
	"github.com/hotaru/hotaru/e2e/record"
)

func second(n float64) time.Time {
	return time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC).Add(time.Duration(n * float64(time.Second)))
}

func harm(target string, effect chaos.Effect, from, to float64) chaos.Harm {
	return chaos.Harm{Target: target, Effect: effect, From: second(from), Struck: second(from), To: second(to)}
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
			attempts[i].DispatchedAt, attempts[i].EndedAt = second(slot), second(slot+1)
		}
		return api.ExecutionDetail{Execution: e, Attempts: attempts}
	}
	harms := []chaos.Harm{harm("frozen", chaos.Silence, 4.2, 19), harm("killed", chaos.Exit, 26.5, 27), harm("postgres", chaos.Outage, 2, 3)}
	e := &chaos.Evidence{Harms: harms, Transit: time.Second, Jobs: []chaos.History{{
		Job:   spec.Job{ID: "job", LostAfter: "13s", Retry: spec.Retry{Attempts: 2}},
		Slots: []time.Time{second(0), second(1), second(2), second(3), second(4), second(25), second(26)},
		Gaps:  []api.Gap{{First: second(2), Last: second(3), Slots: 2, Reason: "misfire"}},
		Executions: []api.ExecutionDetail{
			execution("plain", 0, api.Succeeded, ""),
			execution("skipped", 1, api.Skipped, "overlap"),
			execution("retried", 4, api.Succeeded, "",
				api.Attempt{Number: 1, Token: 2, Instance: "frozen", State: "succeeded", Late: true, Stale: true},
				api.Attempt{Number: 2, Token: 3, Instance: "well", State: "succeeded"}),
			execution("failed", 25, api.Failed, "handler-error",
				api.Attempt{Number: 1, Token: 4, Instance: "well", State: "failed"},
				api.Attempt{Number: 2, Token: 5, Instance: "well", State: "failed"}),
			execution("lapsed", 26, api.Failed, "lost", api.Attempt{Number: 1, Token: 6, Instance: "killed", State: "lost"}),
		},
	}}}
	all := e.Jobs[0].Executions
	s := story{e, &e.Jobs[0], &all[0], &all[1], &all[2], &all[3], &all[4]}
	s.skipped.Blocker = "plain"
	s.lapsed.Attempts[0].EndedAt = second(39)
	s.ran(s.plain, "well", 1, 1, 0.1, 1.1, "")
	s.ran(s.retried, "frozen", 1, 2, 4.1, 19, "")
	s.ran(s.retried, "well", 2, 3, 18, 18.1, "")
	s.ran(s.failed, "well", 1, 4, 25.1, 25.2, "no")
	s.ran(s.failed, "well", 2, 5, 25.3, 25.4, "no")
	s.ran(s.lapsed, "killed", 1, 6, 26.1, 26.2, "")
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

// neverBegan has the lost attempt arrive at that time, and its handler never start.
func (s story) neverBegan(arrived float64) {
	s.Record = s.Record[:len(s.Record)-1]
	s.lapsed.Attempts[0].DispatchedAt, s.lapsed.Attempts[0].AcceptedAt = second(arrived), second(arrived)
}

// freePlace has a handler of another job return just before its process is killed.
func (s story) freePlace() {
	s.Record = append(s.Record, record.Entry{Instance: "killed", Execution: "other", Job: "other", At: second(26.4), Ended: true})
}

func (s story) force() {
	s.lapsed.State, s.lapsed.Reason, s.Forced = api.Cancelled, "cancelled", []string{s.lapsed.ID}
}

func (s story) shutDown() {
	s.end(4).Error, s.end(5).Error = executor.ErrShutdown.Error(), executor.ErrShutdown.Error()
}

func TestEachAllowanceOfTheJudgeHolds(t *testing.T) {
	for name, c := range map[string]struct {
		change func(story)
		excuse string
	}{
		"a failover": {func(s story) { s.job.LostAfter, s.job.OnLost = "", "failover" }, "1 overlapped (failover)"},
		"a silence just after a disconnect": {func(s story) {
			s.job.LostAfter = ""
			s.Harms = append([]chaos.Harm{harm("frozen", chaos.Disconnect, 4.1, 4.1)}, s.Harms...)
		}, "1 overlapped (its process had closed its connections)"},
		"an arrival in the last moment": {func(s story) { s.neverBegan(26.3) }, "1 lost before it began (it arrived in the last moment)"},
		"a release in the last moment": {func(s story) {
			s.neverBegan(20)
			s.freePlace()
		}, "1 lost before it began (it was released in the last moment)"},
		"a second fault": {func(s story) {
			s.neverBegan(20)
			s.Harms = append(s.Harms, harm("kafka", chaos.Outage, 19, 28))
		}, "1 lost before it began (a second fault)"},
		"an exit that an outage hid": {func(s story) {
			s.force()
			s.Harms = append(s.Harms, harm("gateway", chaos.Outage, 26, 28))
		}, "1 forced (a second fault hid the exit)"},
		"a timeout": {func(s story) { s.failed.Reason, s.job.Timeout = "timeout", "300ms" }, ""},
		"a shutdown": {func(s story) {
			s.shutDown()
			s.failed.Reason = "shutdown"
		}, ""},
		"a skip before the result was heard": {func(s story) {
			s.end(1).At, s.Harms = second(-0.5), append(s.Harms, harm("kafka", chaos.Outage, -1, 2))
		}, ""},
	} {
		t.Run(name, func(t *testing.T) {
			s := soundStory()
			c.change(s)
			if findings := chaos.Judge(*s.Evidence); len(findings) > 0 {
				t.Errorf("got %v", findings)
			}
			if summary := chaos.Summary(*s.Evidence); !strings.Contains(summary, c.excuse) {
				t.Errorf("got %s", summary)
			}
		})
	}
}

func TestASoundHistoryPasses(t *testing.T) {
	s := soundStory()
	if findings := chaos.Judge(*s.Evidence); len(findings) > 0 {
		t.Errorf("got %v", findings)
	}
	want := "7 slots of 1 jobs: 1 failed (handler-error), 1 failed (lost), 2 in a gap (misfire), 1 skipped (overlap), 2 succeeded\n" +
		"6 handlers started; 1 attempts were lost, and at least 1 more gave a late result\n" +
		"excused: 1 overlapped (after lostAfter)\n" +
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
	s.Harms = append([]chaos.Harm{harm("stalled", chaos.Silence, -10, 30)}, s.Harms...)
	s.Record[0].Instance, s.Record[1].Instance, s.Record[1].At = "stalled", "stalled", second(30)
	if s.Plain(s.plain.Execution, chaos.Tries(s.Record)["plain"]) {
		t.Error("its attempt would not be read")
	}
	for _, late := range []bool{true, false} {
		s.plain.Attempts = []api.Attempt{{Number: 1, Token: 1, Instance: "stalled", State: "succeeded", DispatchedAt: second(0), EndedAt: second(30), Late: late}}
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
		"an attempt on another instance": {func(s story) { s.failed.Attempts[1].Instance = "frozen" }, chaos.Doubled, 25, "does not show"},
		"a retry after a success":        {func(s story) { s.end(4).Error = "" }, chaos.Doubled, 25, "neither failed nor was lost"},
		"a success that is handed over":  {func(s story) { s.end(4).Error, s.failed.Attempts[0].Reason = "", "handed-over" }, chaos.Doubled, 25, "neither failed nor was lost"},
		"a retry too many":               {func(s story) { s.job.Retry.Attempts = 1 }, chaos.Doubled, 25, "allows no attempt"},
		"a retry under onLost fail":      {func(s story) { s.job.OnLost = "fail" }, chaos.Doubled, 4, "allows no attempt"},
		"a token that does not rise":     {func(s story) { s.failed.Attempts[1].Token = 4 }, chaos.Doubled, 25, "no higher token"},
		"executions side by side":        {func(s story) { s.end(3).At = second(25.15) }, chaos.Overlapped, 25, "before retried ended"},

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
		"a loss of no attempt":          {func(s story) { s.failed.Reason = "lost" }, chaos.Untruthful, 25, "has failed"},
		"an outage taken for a failure": {func(s story) { s.failed.Reason = "no-instance" }, chaos.Untruthful, 25, "has failed"},
		"a loss with no cause":          {func(s story) { s.Harms = s.Harms[1:] }, chaos.Untruthful, 4, "nothing was done to frozen"},
		"a loss long after its cause":   {func(s story) { s.Harms[0].From, s.Harms[0].To = second(-99), second(-90) }, chaos.Untruthful, 4, "nothing was done to frozen"},
		"a gap with no fault":           {func(s story) { s.Harms = nil }, chaos.Starved, 2, "no outage explains"},
		"a skip with no blocker":        {func(s story) { s.skipped.Blocker = "" }, chaos.Starved, 1, "names no earlier"},
		"a skip after its blocker":      {func(s story) { s.end(1).At = second(-0.5) }, chaos.Starved, 1, "which had ended"},
		"a quick loss that looks plain": {func(s story) {
			s.Harms = append(s.Harms, harm("kafka", chaos.Outage, 1, 30))
			s.plain.Attempts = []api.Attempt{{Number: 1, Token: 1, Instance: "well", State: "succeeded", DispatchedAt: second(0), Late: true}}
		}, chaos.Untruthful, 0, "nothing was done to well"},
		"a late result that is dropped": {func(s story) {
			s.retried.Attempts[0].State, s.retried.Attempts[0].EndedAt = "lost", second(18)
		}, chaos.Untruthful, 4, "late result"},

		"a timeout of a job with none":   {func(s story) { s.failed.Reason = "timeout" }, chaos.Untruthful, 25, "has failed"},
		"a timeout that came too soon":   {func(s story) { s.failed.Reason, s.job.Timeout = "timeout", "1s" }, chaos.Untruthful, 25, "has failed"},
		"a shutdown that never was":      {func(s story) { s.failed.Reason = "shutdown" }, chaos.Untruthful, 25, "has failed"},
		"a shutdown taken for an error":  {story.shutDown, chaos.Untruthful, 25, "has failed"},
		"a cancel that nobody asked for": {func(s story) { s.failed.State, s.failed.Reason = api.Cancelled, "cancelled" }, chaos.Untruthful, 25, "has cancelled"},
		"a replacement under skip":       {func(s story) { s.failed.State, s.failed.Reason = api.Cancelled, "replaced" }, chaos.Untruthful, 25, "has cancelled"},
		"a replacement by nothing": {func(s story) {
			s.job.Overlap.Policy, s.lapsed.State, s.lapsed.Reason = "replace", api.Cancelled, "replaced"
		}, chaos.Untruthful, 26, "has cancelled"},

		"a gap for an executor's fault":    {func(s story) { s.Harms[2].Effect = chaos.Silence }, chaos.Starved, 2, "no outage explains"},
		"a gap for the API's fault":        {func(s story) { s.Harms[2].Effect = chaos.APIOutage }, chaos.Starved, 2, "no outage explains"},
		"a gap long after an outage":       {func(s story) { s.Harms[2] = harm("postgres", chaos.Outage, -30, -20) }, chaos.Starved, 2, "no outage explains"},
		"a gap from long before an outage": {func(s story) { s.job.Gaps[0].First = second(-9) }, chaos.Starved, -9, "no outage explains"},
		"a skip for the API's fault": {func(s story) {
			s.end(1).At, s.Harms = second(-0.5), append(s.Harms, harm("admin", chaos.APIOutage, 0, 2))
		}, chaos.Starved, 1, "which had ended"},
		"a skip beside room in the queue": {func(s story) { s.job.Overlap.Policy = "queue" }, chaos.Starved, 1, "could have waited"},
		"a skip under replace":            {func(s story) { s.job.Overlap.Policy = "replace" }, chaos.Starved, 1, "could have waited"},

		"an overlap within the default lostAfter": {func(s story) { s.job.LostAfter = "" }, chaos.Overlapped, 4, "before retried ended"},
		"an overlap before lostAfter is over":     {func(s story) { s.job.LostAfter = "15s" }, chaos.Overlapped, 4, "before retried ended"},
		"an overlap of what was not given up":     {func(s story) { s.retried.Attempts[0].Late, s.retried.Attempts[0].Stale = false, false }, chaos.Overlapped, 4, "before retried ended"},
		"two attempts side by side under allow":   {func(s story) { s.job.Overlap.Policy, s.end(4).At = "allow", second(25.35) }, chaos.Overlapped, 25, "before failed ended"},
		"a failover before its 12 s": {func(s story) {
			s.job.OnLost, s.Harms[0] = "failover", harm("frozen", chaos.Silence, 7, 19)
		}, chaos.Overlapped, 4, "before retried ended"},
		"an overlap of a handler that was killed": {func(s story) { s.ran(s.failed, "well", 3, 9, 26.3, 26.4, "no") }, chaos.Overlapped, 25, "before lapsed ended"},
		"a handler that came back and ran on":     {func(s story) { s.end(2).At = second(40) }, chaos.Overlapped, 4, "ran on beside its successor"},

		"a loss within the default lostAfter": {func(s story) { s.job.LostAfter = "" }, chaos.Lost, 4, "for long enough"},
		"a loss too soon after an exit":       {func(s story) { s.lapsed.Attempts[0].EndedAt = second(30) }, chaos.Lost, 26, "for long enough"},
		"a loss of work on the next process":  {func(s story) { s.Harms[1] = harm("killed", chaos.Exit, 24, 25) }, chaos.Lost, 26, "for long enough"},
		"a hasty loss that was taken back": {func(s story) {
			s.failed.Attempts[0].ID, s.failed.Timeline = "first", []api.Moment{{Kind: "returned", Attempt: "first"}}
		}, chaos.Untruthful, 25, "nothing was done to well"},
		"a loss of what had long waited":     {func(s story) { s.neverBegan(20) }, chaos.Lost, 26, "never began"},
		"a loss of what came after the exit": {func(s story) { s.neverBegan(27) }, chaos.Lost, 26, "never began"},
		"a loss of what waited, for the API's fault": {func(s story) {
			s.neverBegan(20)
			s.Harms = append(s.Harms, harm("admin", chaos.APIOutage, 25, 28))
		}, chaos.Lost, 26, "never began"},
		"two losses for one free place": {func(s story) {
			s.neverBegan(20)
			s.freePlace()
			s.lapsed.Attempts = append(s.lapsed.Attempts, s.lapsed.Attempts[0])
			s.lapsed.Attempts[1].Item = 1
		}, chaos.Lost, 26, "never began"},
		"an exit that was seen and not acted on": {story.force, chaos.Stuck, 26, "had to be forced"},

		"a start before its slot":        {func(s story) { s.Record[0].At = second(-0.001) }, chaos.Early, 0, "1ms before"},
		"an execution that does not end": {func(s story) { s.plain.State = api.Running }, chaos.Stuck, 0, "still running"},
		"a handler that does not return": {func(s story) { s.Harms = s.Harms[:1] }, chaos.Stuck, 26, "has not returned"},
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
