package job_test

import (
	"math"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/hotaru/hotaru/contracts/api"
	"github.com/hotaru/hotaru/contracts/spec"
	"github.com/hotaru/hotaru/shared/domain/fault"
	"github.com/hotaru/hotaru/shared/domain/ident"
	"github.com/hotaru/hotaru/shared/domain/job"
	"github.com/hotaru/hotaru/shared/domain/tzdb"
)

var hourly = spec.Schedule{Every: "1h"}

func hour(n float64) time.Time { return created.Add(time.Duration(n * float64(time.Hour))) }

func stored(schedule spec.Schedule) (job.Record, spec.Job) {
	doc := minimal()
	doc.Schedule = schedule
	return job.Record{
		Key: 7, ID: doc.ID, Version: 3, Document: job.Encode(doc), Group: "default", Executor: doc.Executor,
		CreatedAt: created, Cursor: job.Cursor{Next: hour(1)},
	}, doc
}

func TestJobIsStoredAsWrittenAndShownWithDefaults(t *testing.T) {
	record, doc := stored(hourly)
	if read, _, err := record.Read(tzdb.BuiltIn()); !reflect.DeepEqual(read, doc) || err != nil {
		t.Errorf("read %+v, %v; want %+v", read, err, doc)
	}
	want := api.Job{Job: job.WithDefaults(doc), Status: api.JobStatus{
		Version: 3, CreatedAt: created, Description: "Every hour.", NextSlot: hour(1),
	}}
	if got := record.View(nil, tzdb.BuiltIn()); !reflect.DeepEqual(got, want) {
		t.Errorf("shown as %+v, want %+v", got, want)
	}
}

func TestPausedJobShowsNoNextSlot(t *testing.T) {
	record, _ := stored(hourly)
	record.Pause = &job.Pause{Actor: "ada"}
	if status := record.View(nil, tzdb.BuiltIn()).Status; !status.NextSlot.IsZero() || *status.Pause != (api.Pause{Actor: "ada"}) {
		t.Errorf("the status is %+v", status)
	}
}

func TestScheduleThatHasRunOutIsNotCorrupt(t *testing.T) {
	record, _ := stored(spec.Schedule{At: "2020-01-01T00:00:00Z"})
	if _, _, err := record.Read(tzdb.BuiltIn()); err != nil {
		t.Error(err)
	}
}

func TestCorruptRecordGivesItsCauseAndIsStillShown(t *testing.T) {
	for cause, spoil := range map[string]func(*job.Record){
		"unexpected end":        func(r *job.Record) { r.Document = r.Document[:20] },
		"document is not valid": func(r *job.Record) { r.Document = `{"handler":7}` },
		"handler: is required":  func(r *job.Record) { r.Document = "null" },
		"schedule.every":        func(r *job.Record) { r.Document = strings.Replace(r.Document, "1h", "often", 1) },
		"cursor is missing":     func(r *job.Record) { r.NoCursor = true },
	} {
		record, _ := stored(hourly)
		spoil(&record)
		if _, def, err := record.Read(tzdb.BuiltIn()); def != nil || err == nil || !strings.Contains(err.Error(), cause) {
			t.Errorf("read %+v, %v; want %q", def, err, cause)
		}
		view := record.View(nil, tzdb.BuiltIn())
		if view.ID != "bills" || view.Group != "default" || view.Executor != "billing" ||
			!strings.Contains(view.Status.Corrupt, cause) || !view.Status.NextSlot.IsZero() {
			t.Errorf("%s: shown as %+v", cause, view)
		}
	}
}

func TestUntakenSlotsMakeOneGap(t *testing.T) {
	for name, c := range map[string]struct {
		schedule    spec.Schedule
		next, until time.Time
		pause       *job.Pause
		want        api.Gap
	}{
		"no slot is planned": {schedule: hourly, until: hour(9)},
		"none is due":        {schedule: hourly, next: hour(1), until: hour(1).Add(-1)},
		"until is included": {hourly, hour(1), hour(3), nil,
			api.Gap{First: hour(1), Last: hour(3), Slots: 3, Reason: job.GapMisfire}},
		"a pause is named": {hourly, hour(1), hour(2.5), &job.Pause{Actor: "ada", Reason: "audit"},
			api.Gap{First: hour(1), Last: hour(2), Slots: 2, Reason: job.GapPaused, Actor: "ada", Detail: "audit"}},
		"the cursor outlives its schedule": {spec.Schedule{}, hour(1), hour(9), nil,
			api.Gap{First: hour(1), Last: hour(1), Slots: 1, Reason: job.GapMisfire}},
	} {
		record, doc := stored(c.schedule)
		record.Cursor.Next, record.Pause = c.next, c.pause
		got, found := record.PendingGap(mustCompile(t, doc), c.until)
		if !reflect.DeepEqual(got.View(), c.want) || found != (c.want.Slots > 0) || found && got.Job != record.Key {
			t.Errorf("%s: got %+v, %t; want %+v", name, got, found, c.want)
		}
	}
}

func TestOnlyItsOwnExecutorOrAnOperatorMayReplaceAJob(t *testing.T) {
	record, _ := stored(hourly)
	for executor, allowed := range map[string]bool{"": true, "billing": true, "orders": false} {
		if err := record.CheckExecutor(executor); (err == nil) != allowed || !allowed && !fault.Is(err, fault.Conflict) {
			t.Errorf("%q: error is %v", executor, err)
		}
	}
}

func TestShardsDivideTheKeysWithoutOverlap(t *testing.T) {
	previous := job.Key(-1)
	for shard := range ident.MaxShards {
		first, last := job.KeyRange(shard)
		if key := job.NewKey(shard, created.UnixMicro()); first != previous+1 || key < first || key > last {
			t.Fatalf("shard %d has the key %d and the range %d to %d, after %d", shard, key, first, last, previous)
		}
		previous = last
	}
	if previous != math.MaxInt64 {
		t.Errorf("the last key is %d", previous)
	}
}

func TestOpenGapEndsWhereThePauseExpires(t *testing.T) {
	record, _ := stored(hourly)
	record.Pause = &job.Pause{Actor: "ada", Until: hour(3)}
	for now, want := range map[float64]int64{0.5: 0, 1: 1, 3: 2, 9: 2} {
		if gap, _ := record.OpenGap(hour(now), tzdb.BuiltIn()); gap.Slots != want {
			t.Errorf("at hour %v the gap is %+v", now, gap)
		}
	}
}
