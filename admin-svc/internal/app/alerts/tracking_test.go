package alerts

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/hotaru/hotaru/contracts/api"
	"github.com/hotaru/hotaru/shared/control"
)

// scenario plays polls on a clock of its own, with the default timing.
type scenario struct {
	*testing.T
	now      time.Time
	state    PollState
	tracked  map[string]TrackedTrouble
	channels []Channel
	listed   control.Troubles
	writes   int
}

func newScenario(t *testing.T) *scenario {
	s := &scenario{T: t, now: time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC), tracked: map[string]TrackedTrouble{}}
	s.add(api.Channel{Name: "ops"})
	return s
}

func (s *scenario) add(channel api.Channel) {
	channel.CreatedAt = s.now
	s.channels = append(s.channels, Channel{Channel: channel, ID: "id of " + channel.Name})
}

// begin lists a trouble. The pointer is good until the next one begins.
func (s *scenario) begin(kind api.TroubleKind, subject string) *api.Trouble {
	trouble := api.Trouble{ID: string(kind) + ":" + subject, Kind: kind, Job: subject, Executor: "app", Groups: []string{"billing"}, Since: s.now, Count: 1}
	switch kind {
	case api.TroubleOffline:
		trouble.Job, trouble.Executor, trouble.Since = "", subject, time.Time{}
	case api.TroubleFailed, api.TroubleMissed, api.TroubleUnstopped, api.TroubleSilent:
		trouble.ID += s.now.String()
	}
	s.listed.Items = append(s.listed.Items, trouble)
	return &s.listed.Items[len(s.listed.Items)-1]
}

// end resolves every trouble. As in the scheduler, only two kinds stay listed.
func (s *scenario) end() {
	s.listed.Items = slices.DeleteFunc(s.listed.Items, func(t api.Trouble) bool { return t.Kind == api.TroubleOffline || t.Kind == api.TroubleDeadline })
	for i, trouble := range s.listed.Items {
		if isOpen(trouble) {
			s.listed.Items[i].ResolvedAt = s.now
		}
	}
}

func (s *scenario) pass(d time.Duration) (notices []api.Notice) {
	timing := DefaultTiming()
	for until := s.now.Add(d); s.now.Before(until); {
		s.now = s.now.Add(timing.PollInterval)
		s.listed.Items = slices.DeleteFunc(s.listed.Items, func(t api.Trouble) bool { return !isOpen(t) && s.now.Sub(t.ResolvedAt) > pollOverlap })
		result := evaluate(s.state, s.tracked, s.channels, s.listed, timing, s.now)
		maps.Copy(s.tracked, result.Save)
		for _, key := range result.Forget {
			delete(s.tracked, key)
		}
		s.state, s.writes, notices = result.State, s.writes+len(result.Save), append(notices, result.Notices...)
	}
	return notices
}

// expect lets time pass, in which just these notices are made.
func (s *scenario) expect(d time.Duration, want ...string) []api.Notice {
	s.Helper()
	notices := s.pass(d)
	var got []string
	for _, notice := range notices {
		got = append(got, notice.Channel+strings.TrimPrefix(notice.Summary, "Hotaru"))
	}
	if !slices.Equal(got, want) {
		s.Fatalf("got  %q\nwant %q", got, want)
	}
	return notices
}

func TestEachKindIsToldOnceAndThenItsRecovery(t *testing.T) {
	for kind, want := range map[api.TroubleKind][2]string{
		api.TroubleFailed:    {"job a failed", "job a is no longer failing"},
		api.TroubleMissed:    {"job a missed a slot", "job a is no longer missing slots"},
		api.TroubleDeadline:  {"job a missed its deadline", "job a is no longer past its deadline"},
		api.TroubleUnstopped: {"job a has a handler that does not stop", "job a no longer has a handler that does not stop"},
		api.TroubleSilent:    {"job a waits for a silent instance", "job a no longer waits for a silent instance"},
		api.TroubleOffline:   {"executor a is offline", "executor a is back, or no longer needed"},
	} {
		t.Run(string(kind), func(t *testing.T) {
			s := newScenario(t)
			s.begin(kind, "a")
			s.expect(3*time.Hour, "ops alert: "+want[0])
			s.end()
			recovery := s.expect(10*time.Second, "ops recovery: "+want[1])[0]
			if recovery.Troubles[0].ResolvedAt.IsZero() {
				t.Error("the recovery does not say when the trouble ended")
			}
			s.expect(2 * time.Hour)
			if len(s.tracked) > 0 {
				t.Errorf("still remembered: %+v", s.tracked)
			}
		})
	}
}

func TestFurtherFailuresCostNoNoticeAndNoWrite(t *testing.T) {
	s := newScenario(t)
	trouble := s.begin(api.TroubleFailed, "a")
	s.expect(time.Second, "ops alert: job a failed")
	for range 99 {
		trouble.Count, trouble.Detail = trouble.Count+1, s.now.String()
		s.expect(time.Minute)
	}
	if s.writes != 1 {
		t.Errorf("%d writes", s.writes)
	}
	s.end()
	if got := s.expect(time.Minute, "ops recovery: job a is no longer failing")[0].Troubles[0].Count; got != 100 {
		t.Errorf("the recovery counts %d failures", got)
	}
}

func TestABurstOfTroublesIsGrouped(t *testing.T) {
	s := newScenario(t)
	s.begin(api.TroubleFailed, "first")
	s.expect(time.Second, "ops alert: job first failed")
	for i := range 3000 {
		s.begin(api.TroubleFailed, fmt.Sprint("job", i)).Detail = strings.Repeat("x", 1000)
	}
	s.expect(2 * time.Second)
	s.begin(api.TroubleDeadline, "late")
	alert := s.expect(10*time.Second, "ops alert: 3001 troubles (1 deadline, 3000 failed)")[0]
	if alert.Total != 3001 || len(alert.Troubles) != maxListed || alert.Troubles[0].Job != "late" || len(alert.Troubles[1].Detail) > maxDetail {
		t.Errorf("%d of %d are listed, from %+v", len(alert.Troubles), alert.Total, alert.Troubles[:2])
	}
	s.end()
	s.expect(10*time.Second, "ops recovery: 3002 troubles are over (1 deadline, 3001 failed)")
}

func TestAFailureBetweenTwoLooksIsStillTold(t *testing.T) {
	s := newScenario(t)
	s.begin(api.TroubleFailed, "a")
	s.end()
	s.expect(2*time.Hour, "ops alert: job a failed", "ops recovery: job a is no longer failing")
}

func TestAJobThatFailsEveryOtherTimeSoonFallsQuiet(t *testing.T) {
	s := newScenario(t)
	var notices []api.Notice
	for range 100 {
		s.begin(api.TroubleFailed, "a")
		notices = append(notices, s.pass(time.Minute)...)
		s.end()
		notices = append(notices, s.pass(time.Minute)...)
	}
	// The third wait for a recovery, of 80 s, is the first to outlast the good minute.
	if len(notices) != 5 || notices[4].Type != api.NoticeAlert {
		t.Fatalf("got %d notices: %+v", len(notices), notices)
	}
	s.expect(2*time.Hour, "ops recovery: job a is no longer failing")
	s.begin(api.TroubleFailed, "a")
	s.end()
	s.expect(10*time.Second, "ops alert: job a failed", "ops recovery: job a is no longer failing")
}

func TestAnExecutorThatRestartsQuicklyIsNotOffline(t *testing.T) {
	s := newScenario(t)
	for range 5 {
		s.begin(api.TroubleOffline, "app")
		s.expect(12 * time.Second)
		s.end()
		s.expect(2 * time.Second)
	}
}

func TestNoRecoveryIsToldWhileTheSchedulerIsUnsure(t *testing.T) {
	s := newScenario(t)
	s.begin(api.TroubleOffline, "app")
	s.expect(time.Minute, "ops alert: executor app is offline")
	s.listed = control.Troubles{Unsure: []api.TroubleKind{api.TroubleOffline}}
	s.expect(2 * time.Hour)
	s.listed.Unsure = nil
	s.begin(api.TroubleOffline, "app")
	s.expect(time.Minute)
	s.end()
	s.expect(time.Minute, "ops recovery: executor app is back, or no longer needed")
}

func TestAChannelGetsItsGroupsAndKindsAndTheJobsThatNameIt(t *testing.T) {
	s := newScenario(t)
	s.add(api.Channel{Name: "billing", Groups: []string{"billing"}})
	s.add(api.Channel{Name: "search", Groups: []string{"search"}})
	s.add(api.Channel{Name: "pager", Kinds: []api.TroubleKind{api.TroubleDeadline}})
	s.add(api.Channel{Name: "named", Groups: []string{"search"}, Kinds: []api.TroubleKind{api.TroubleDeadline}})
	s.begin(api.TroubleFailed, "a").Channels = []string{"named", "unknown"}
	s.begin(api.TroubleDeadline, "muted").Muted = true
	s.expect(time.Minute, "ops alert: job a failed", "billing alert: job a failed", "named alert: job a failed")
	s.end()
	const over = " recovery: job a is no longer failing"
	s.expect(time.Minute, "ops"+over, "billing"+over, "named"+over)
}

func TestANewChannelHearsOfWhatLastsButNotOfWhatIsOver(t *testing.T) {
	s := newScenario(t)
	s.begin(api.TroubleFailed, "over")
	s.end()
	s.begin(api.TroubleFailed, "lasting")
	s.expect(time.Second, "ops alert: 2 troubles (2 failed)")
	s.add(api.Channel{Name: "new"})
	s.expect(time.Minute, "ops recovery: job over is no longer failing", "new alert: job lasting failed")
}

func TestAClockThatIsSetBackDoesNotSilenceAlerts(t *testing.T) {
	s := newScenario(t)
	s.begin(api.TroubleFailed, "a")
	s.expect(time.Second, "ops alert: job a failed")
	s.now = s.now.Add(-time.Hour)
	s.begin(api.TroubleFailed, "b")
	s.expect(time.Second, "ops alert: job b failed")
}

func TestWhatWasNotedWhileTheClockWasAheadHoldsNothingUp(t *testing.T) {
	s := newScenario(t)
	s.begin(api.TroubleDeadline, "a")
	s.expect(time.Minute, "ops alert: job a missed its deadline")
	s.end()
	s.begin(api.TroubleOffline, "app")
	s.expect(2 * time.Second)
	s.now = s.now.AddDate(-1, 0, 0)
	s.expect(time.Minute, "ops recovery: job a is no longer past its deadline", "ops alert: executor app is offline")
	s.begin(api.TroubleFailed, "b").ResolvedAt = s.now
	s.expect(2*time.Second, "ops alert: job b failed")
}
