package scheduler_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/hotaru/hotaru/contracts/api"
	"github.com/hotaru/hotaru/contracts/spec"
	"github.com/hotaru/hotaru/scheduler-svc/internal/app/engine"
	"github.com/hotaru/hotaru/shared/control"
	"github.com/hotaru/hotaru/shared/domain/scheduling/shard"
	"github.com/hotaru/hotaru/shared/message"
)

func (p *past) troubles() map[api.TroubleKind]string {
	details := map[api.TroubleKind]string{}
	for _, trouble := range must(p.finder.List(p.t.Context(), control.TroubleQuery{})).Items {
		details[trouble.Kind] = trouble.Owner + ": " + trouble.Detail
	}
	return details
}

func TestEverySlotOfADeadlineCountsAndAnEditForgivesNone(t *testing.T) {
	onEachStore(t, func(t *testing.T, p *past) {
		alerts := spec.Alerts{Deadline: "04:00"}
		p.save(spec.Job{Schedule: spec.Schedule{Every: "1m"}, Alerts: alerts, Misfire: spec.Misfire{Policy: "catch-up", Limit: 100}})
		p.wakeAt(1)
		p.result = message.Failed
		p.wakeAt(1 + 1.0/60 + 0.0001)
		p.result = message.Succeeded
		p.wakeAt(1.5)
		for _, at := range []float64{200, 300} {
			p.now = p.now.Add(time.Second)
			p.save(spec.Job{Schedule: spec.Schedule{At: p.hour(at).Format(time.RFC3339)}, Alerts: alerts})
			mentions(t, p.troubles()[api.TroubleDeadline], "01:01:00 UTC", "no paper")
		}
		p.ask(shard.Request{Kind: shard.Backfill, Slots: []time.Time{p.hour(1).Add(time.Minute)}})
		if left := p.troubles(); len(left) > 0 {
			t.Errorf("after the backfill: %v", left)
		}
	})
}

func TestADeadlineIsMissedUntilItsSlotHasSucceeded(t *testing.T) {
	onEachStore(t, func(t *testing.T, p *past) {
		troubles := p.troubles
		p.save(spec.Job{Schedule: spec.Schedule{Every: "720h", Start: p.hour(2).Format(time.RFC3339)}, Alerts: spec.Alerts{Deadline: "04:00"}, Owner: "payments"})
		mentions(t, troubles()[api.TroubleDeadline], "payments", "had to succeed by", "04:00:00 UTC", "no record that the slot")

		p.result = message.Failed
		p.wakeAt(2)
		mentions(t, troubles()[api.TroubleDeadline], "no paper")
		mentions(t, troubles()[api.TroubleFailed], "no paper")

		p.result = message.Succeeded
		p.ask(shard.Request{Kind: shard.Backfill, Slots: []time.Time{p.hour(2)}})
		if left := troubles(); len(left) > 0 {
			t.Errorf("after the backfill: %v", left)
		}
	})
}

func TestTheMissedDeadlineOfALastSlotEndsAfterADay(t *testing.T) {
	onEachStore(t, func(t *testing.T, p *past) {
		p.save(spec.Job{Schedule: spec.Schedule{At: p.hour(2).Format(time.RFC3339)}, Alerts: spec.Alerts{Deadline: "04:00"}})
		p.result = message.Failed
		p.wakeAt(2)
		if left := p.troubles()[api.TroubleDeadline]; left != "" {
			t.Errorf("three days later: %s", left)
		}
	})
}

func TestDoctorNamesWhatANodeThatStoppedHasLeft(t *testing.T) {
	onEachStore(t, func(t *testing.T, p *past) {
		p.save(spec.Job{Schedule: spec.Schedule{Every: "1h"}})
		p.wakeAt(1)
		diagnose := func() string { return fmt.Sprint(must(p.doctor.Diagnose(t.Context(), struct{}{}))) }
		mentions(t, diagnose(), "1 shards have no owner", "send no roster", "wait in the outbox", "Job bills is overdue")
		must(0, p.store.MarkRestored(t.Context(), engine.MarkedByCommand))
		mentions(t, diagnose(), "Firing is held")
	})
}
