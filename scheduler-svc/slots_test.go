package scheduler_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/hotaru/hotaru/contracts/api"
	"github.com/hotaru/hotaru/contracts/spec"
	"github.com/hotaru/hotaru/scheduler-svc/internal/app/command"
	"github.com/hotaru/hotaru/shared/control"
	"github.com/hotaru/hotaru/shared/domain/calendar"
	"github.com/hotaru/hotaru/shared/domain/scheduling/shard"
	"github.com/hotaru/hotaru/shared/message"
)

// eventfulDay has a slot of each kind, and an edit within a pause. A calendar excludes the next day, and then the job is paused for good.
func eventfulDay(p *past) {
	holiday := must(calendar.Compile(spec.Calendar{Name: "holidays", Excluded: []string{p.hour(24).Format(time.DateOnly)}}))
	p.shard.ApplyRules(&shard.Rules{Calendars: calendar.Set{"holidays": holiday}}, p.now)
	p.save(spec.Job{Schedule: spec.Schedule{Cron: "0 * * * *", Zone: "UTC"}, Misfire: spec.Misfire{Policy: "skip"}})
	p.wakeAt(1)
	p.result = message.Failed
	p.wakeAt(2, 4.5)
	p.ask(shard.Request{Kind: shard.Pause, Reason: "stocktaking"})
	p.wakeAt(6.5)
	p.save(spec.Job{Schedule: spec.Schedule{Cron: "0 9,12,15 * * *", Zone: "UTC", Calendar: "holidays"}})
	p.wakeAt(10)
	p.ask(shard.Request{Kind: shard.Resume})
	p.result = message.Succeeded
	p.ask(shard.Request{Kind: shard.Backfill, Slots: []time.Time{p.hour(3)}})
	p.result = message.Started
	p.wakeAt(12, 15, 33, 36, 39)
	p.ask(shard.Request{Kind: shard.Pause})
}

func (p *past) describe(slots []api.Slot) string {
	var all []string
	for _, slot := range slots {
		all = append(all, strings.TrimSpace(fmt.Sprint(slot.At.Sub(p.begin).Hours(), " ", slot.Outcome, " ", slot.Repair)))
	}
	return strings.Join(all, ", ")
}

func TestEverySlotIsAccountedForAcrossEditsInPagesOfAnySize(t *testing.T) {
	const want = "1 succeeded, 2 failed, 3 misfire succeeded, 4 misfire, 5 paused, 6 paused, 9 paused, 12 running, 15 skipped, " +
		"33 calendar, 36 calendar, 39 calendar, 57 paused, 60 paused"
	onEachStore(t, func(t *testing.T, p *past) {
		eventfulDay(p)
		for _, limit := range []int{1, 2, 5, 100} {
			var slots []api.Slot
			for from := p.begin; !from.IsZero(); {
				page := must(p.slots.List(t.Context(), control.Period{Job: jobID, From: from, To: p.hour(60), Limit: limit})).Answer
				slots, from = append(slots, page.Slots...), page.Next
			}
			if got := p.describe(slots); got != want {
				t.Errorf("in pages of %d: %s", limit, got)
			}
		}
	})
}

func TestWhyAnswersForAnyInstant(t *testing.T) {
	onEachStore(t, func(t *testing.T, p *past) {
		eventfulDay(p)
		why := func(hour float64) api.Why {
			return must(p.slots.Why(t.Context(), control.Period{Job: jobID, From: p.hour(hour)})).Answer
		}
		for hour, want := range map[float64][]string{
			-1: {"not-scheduled", "did not exist"}, 1: {"succeeded", "On host-a, attempt 1 succeeded"},
			1.5: {"not-scheduled", "01:00:00 UTC", "02:00:00 UTC"}, 2: {"failed", "failed in the handler (no paper)"},
			3: {"misfire", "outage", "backfill of user:ann, succeeded"}, 6: {"paused", "user:ann (stocktaking)"},
			7: {"not-scheduled", "09:00:00 UTC"}, 12: {"running", "started 0s after"}, 15: {"skipped", "overlap", why(12).Execution},
			36: {"calendar", "holidays"}, 60: {"paused", "user:ann"}, 24*9 + 9: {"not-scheduled", "still ahead", "paused by user:ann"},
		} {
			if got := why(hour); got.Outcome != want[0] {
				t.Errorf("hour %v: %+v", hour, got)
			} else {
				mentions(t, got.Explanation, want[1:]...)
			}
		}
	})
}

func TestWhyGivesTheCodesOfItsSentences(t *testing.T) {
	onEachStore(t, func(t *testing.T, p *past) {
		eventfulDay(p)
		why := must(p.slots.Why(t.Context(), control.Period{Job: jobID, From: p.hour(6)})).Answer
		if why.Code != "sentences" || why.Args[0].Code != "slot-not-run" || why.Args[1].Code != "slot-one-of-gap" {
			t.Fatalf("got %+v", why)
		}
		if cause := why.Args[0].Args[1]; cause.Code != "gap-paused-with-reason" || cause.Args[1].Text != "stocktaking" {
			t.Errorf("the cause is %+v", cause)
		}
	})
}

func TestAWholeSecondStandsForASlotWithinIt(t *testing.T) {
	onEachStore(t, func(t *testing.T, p *past) {
		p.wakeAt(0.0001)
		p.save(spec.Job{Schedule: spec.Schedule{Every: "1h"}})
		p.wakeAt(1.0002)
		for fraction, want := range map[time.Duration]string{0: "succeeded", time.Millisecond: api.NotScheduled} {
			if got := must(p.slots.Why(t.Context(), control.Period{Job: jobID, From: p.hour(1).Add(fraction)})).Answer; got.Outcome != want {
				t.Errorf("%s past the second: %+v", fraction, got)
			}
		}
	})
}

func TestBackfillLeavesOutWhatSucceededIsUnderWayOrIsExcluded(t *testing.T) {
	onEachStore(t, func(t *testing.T, p *past) {
		eventfulDay(p)
		request := api.BackfillRequest{From: p.begin, To: p.hour(48), Missing: true, DryRun: true}
		got := p.describe(must(p.executions.Backfill(t.Context(), control.Backfill{Job: jobID, Request: request})).Slots)
		if got != "2 failed, 4 misfire, 5 paused, 6 paused, 9 paused, 15 skipped" {
			t.Errorf("it would run %s", got)
		}
	})
}

func TestBackfillTakesNoPausedSlotOfAnExcludedDayOrFromBeforeTheRetention(t *testing.T) {
	onEachStore(t, func(t *testing.T, p *past) {
		days := spec.Calendar{Name: "holidays", Excluded: []string{p.hour(48).Format(time.DateOnly)}}
		must(p.store.Decide(t.Context(), "key", time.Now().Add(time.Hour), func(tx command.Transaction) (command.Decision, error) {
			must(tx.LockRules(t.Context()))
			return command.Decision{}, tx.PutCalendar(t.Context(), days)
		}))
		must(p.doctor.Diagnose(t.Context(), struct{}{})) // It reads the rules.
		p.shard.ApplyRules(&shard.Rules{Calendars: p.slots.RulesCache.Calendars()}, p.now)
		p.save(spec.Job{Schedule: spec.Schedule{Cron: "0 12 * * *", Zone: "UTC", Calendar: days.Name}, Retention: spec.DurationOf(time.Since(p.hour(24)))})
		p.ask(shard.Request{Kind: shard.Pause})
		request := api.BackfillRequest{From: p.begin, To: p.hour(71), DryRun: true}
		if got := p.describe(must(p.executions.Backfill(t.Context(), control.Backfill{Job: jobID, Request: request})).Slots); got != "36 paused" {
			t.Errorf("it would run %s", got)
		}
	})
}

func TestAJobThatIsCreatedAgainKeepsItsSlots(t *testing.T) {
	onEachStore(t, func(t *testing.T, p *past) {
		doc := spec.Job{Schedule: spec.Schedule{Every: "1h"}}
		p.save(doc)
		p.ask(shard.Request{Kind: shard.Pause})
		p.wakeAt(3.5)
		p.ask(shard.Request{Kind: shard.Delete})
		p.save(doc)
		p.wakeAt(4.5)
		got := p.describe(must(p.slots.List(t.Context(), control.Period{Job: jobID, From: p.hour(1.5), To: p.hour(5)})).Answer.Slots)
		if got != "2 paused, 3 paused, 4.5 succeeded" {
			t.Errorf("the slots are %s", got)
		}
	})
}
