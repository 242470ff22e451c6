package sqlstore

import (
	"testing"
	"time"

	"github.com/hotaru/hotaru/contracts/spec"
	"github.com/hotaru/hotaru/scheduler-svc/internal/app/command"
	"github.com/hotaru/hotaru/shared/domain/calendar"
	"github.com/hotaru/hotaru/shared/domain/job"
	"github.com/hotaru/hotaru/shared/domain/scheduling/shard"
)

func TestEachChangeOfTheRulesRaisesItsVersion(t *testing.T) {
	onEachStore(t, func(t *testing.T, f *fixture) {
		version := must(f.RulesVersion(f.ctx))
		changed := func(err error) {
			t.Helper()
			f.ok(err)
			before := version
			version = must(f.RulesVersion(f.ctx))
			if version <= before {
				t.Errorf("the version went from %d to %d", before, version)
			}
		}
		audit := spec.Calendar{Name: "audit"}
		holidays := spec.Calendar{Name: "holidays", Description: "春节", Weekend: []string{"sun"}, Working: []string{"2027-02-07"}, Version: 7}
		changed(f.change(func(tx command.Transaction) error {
			return tx.PutCalendar(f.ctx, spec.Calendar{Name: "holidays", Excluded: []string{"2027-02-05"}})
		}))
		changed(f.change(func(tx command.Transaction) error { return tx.PutCalendar(f.ctx, holidays) }))
		changed(f.change(func(tx command.Transaction) error { return tx.PutCalendar(f.ctx, audit) }))
		equal(t, "calendars", must(f.Calendars(f.ctx)), []spec.Calendar{audit, holidays})
		changed(f.change(func(tx command.Transaction) error { return tx.DeleteCalendar(f.ctx, "audit") }))
		equal(t, "calendars after a deletion", must(f.Calendars(f.ctx)), []spec.Calendar{holidays})

		whole, one := shard.CordonRecord{Executor: "billing", Actor: "ann", Reason: "audit", At: at(1)}, shard.CordonRecord{Executor: "billing", Instance: "a", At: at(2)}
		changed(f.change(func(tx command.Transaction) error { return tx.PutCordon(f.ctx, whole) }))
		changed(f.change(func(tx command.Transaction) error { return tx.PutCordon(f.ctx, one) }))
		f.ok(f.change(func(tx command.Transaction) error {
			return tx.PutCordon(f.ctx, shard.CordonRecord{Executor: "billing", Actor: "bob", At: at(3)})
		}))
		equal(t, "cordons", must(f.Cordons(f.ctx)), []shard.CordonRecord{one, whole})
		changed(f.change(func(tx command.Transaction) error { return tx.DeleteCordon(f.ctx, "billing", "") }))
		equal(t, "cordons after one is lifted", must(f.Cordons(f.ctx)), []shard.CordonRecord{one})
	})
}

func TestACorruptCalendarSpoilsNoOther(t *testing.T) {
	onEachStore(t, func(t *testing.T, f *fixture) {
		f.ok(f.change(func(tx command.Transaction) error { return tx.PutCalendar(f.ctx, spec.Calendar{Name: "a"}) }))
		f.ok(f.change(func(tx command.Transaction) error { return tx.PutCalendar(f.ctx, spec.Calendar{Name: "b"}) }))
		f.damage(`UPDATE calendars SET document = '{' WHERE name = 'a'`)
		docs := must(f.Calendars(f.ctx))
		if _, err := calendar.Compile(docs[0]); err == nil || docs[0].Name != "a" {
			t.Errorf("the corrupt one reads as %+v", docs[0])
		}
		equal(t, "the others", docs[1:], []spec.Calendar{{Name: "b"}})
	})
}

func TestOnlyALiveJobThatNamesACalendarIsItsUser(t *testing.T) {
	onEachStore(t, func(t *testing.T, f *fixture) {
		naming := func(n int, name string) job.Record {
			r := newJob(0, n)
			r.Document = job.Encode(spec.Job{
				ID: r.ID, Executor: "billing", Handler: "bill", Schedule: spec.Schedule{Every: "1h", Calendar: name}, Params: map[string]string{"calendar": "param"},
			})
			return r
		}
		user, deleted := naming(1, "节日"), naming(2, "former")
		deleted.DeletedAt = at(9)
		f.write(shard.Changes{Lease: f.acquire("a", 0), Jobs: []job.Record{user, deleted, newJob(0, 3)}})
		for name, want := range map[string]string{"节日": user.ID, "节": "", "former": "", "param": ""} {
			equal(t, "the user of "+name, must(f.JobUsingCalendar(f.ctx, name)), want)
		}
	})
}

func TestAClockJumpOutlastsARestartUntilItIsConfirmed(t *testing.T) {
	onEachStore(t, func(t *testing.T, f *fixture) {
		equal(t, "at first", must(f.Jump(f.ctx)), 0)
		f.ok(f.StoreJump(f.ctx, -400*24*time.Hour))
		f.ok(f.Close())
		f = open(t, f.cfg)
		equal(t, "after a restart", must(f.Jump(f.ctx)), -400*24*time.Hour)
		f.ok(f.change(func(tx command.Transaction) error { return tx.ConfirmClock(f.ctx) }))
		equal(t, "once confirmed", must(f.Jump(f.ctx)), 0)
		_, confirmations, err := f.Now(f.ctx)
		f.ok(err)
		equal(t, "confirmations", confirmations, 1)
	})
}
