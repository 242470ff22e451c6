package sqlstore

import (
	"math"
	"testing"
	"time"

	"github.com/hotaru/hotaru/contracts/api"
	"github.com/hotaru/hotaru/contracts/spec"
	"github.com/hotaru/hotaru/scheduler-svc/internal/app/query"
	"github.com/hotaru/hotaru/shared/control"
	"github.com/hotaru/hotaru/shared/domain/calendar"
	"github.com/hotaru/hotaru/shared/domain/execution"
	"github.com/hotaru/hotaru/shared/domain/ident"
	"github.com/hotaru/hotaru/shared/domain/job"
	"github.com/hotaru/hotaru/shared/domain/scheduling/shard"
	"github.com/hotaru/hotaru/shared/domain/tzdb"
)

const hour = 3600

// viewer asks for activity at a time of the test's choosing, at first half an hour after the epoch.
type viewer struct {
	f        *fixture
	now      time.Time
	activity *query.Activity
}

func (f *fixture) viewer() *viewer {
	v := &viewer{f: f, now: at(hour / 2)}
	// The epoch is noon on a Saturday.
	calendars := calendar.Set{"sundays": must(calendar.Compile(spec.Calendar{Weekend: []string{"sun"}}))}
	rules := &shard.Rules{Zones: tzdb.BuiltIn(), Calendars: calendars}
	v.activity = &query.Activity{Store: f.Store, Rules: func() *shard.Rules { return rules }, Now: func() time.Time { return v.now }}
	return v
}

func (v *viewer) get(groups ...string) api.Activity {
	return must(v.activity.Get(v.f.ctx, control.ActivityQuery{Groups: groups}))
}

// scheduledJob has its cursor at its first slot after the viewer's time.
func scheduledJob(number, n int, group string, schedule spec.Schedule) job.Record {
	record := newJob(number, n)
	doc := spec.Job{ID: record.ID, Group: group, Executor: "billing", Handler: "bill", Schedule: schedule}
	record.Group, record.Document, record.CreatedAt = group, job.Encode(doc), epoch
	record.Cursor.Next = must(job.Compile(doc, epoch, tzdb.BuiltIn())).Schedule.Next(at(hour / 2))
	return record
}

func offsetOf(record job.Record) time.Duration {
	_, def, err := record.Read(tzdb.BuiltIn())
	return must(def, err).SpreadOffset
}

func startedAfter(wait time.Duration, e *execution.Execution) *execution.Execution {
	e.Items[0].Attempts[0].StartedAt = e.ScheduledAt.Add(wait)
	return e
}

func TestActivityCountsEachHoursFinishedExecutionsInTheGroupsThatTheyRanIn(t *testing.T) {
	onEachStore(t, func(t *testing.T, f *fixture) {
		plain, spread := newJob(0, 1), scheduledJob(0, 2, "reports", spec.Schedule{Every: "1h", Spread: "10m"})
		offset, before := offsetOf(spread), spread.Current()
		manual := startedAfter(time.Minute, newExecution(plain, 0, 4, execution.Cancelled))
		manual.Cause = execution.Manual
		executions := created(
			newExecution(plain, 0, -23*hour-1, execution.Failed), newExecution(plain, 0, -23*hour, execution.Skipped), newExecution(plain, 0, -1, execution.Cancelled),
			startedAfter(10*time.Millisecond, newExecution(plain, 0, 0, execution.Succeeded)),
			startedAfter(20*time.Millisecond, newExecution(plain, 0, 1, execution.Succeeded)),
			startedAfter(900*time.Millisecond, newExecution(plain, 0, 2, execution.Failed)), newExecution(plain, 0, 3, execution.Running), manual,
			startedAfter(offset+7*time.Millisecond, newExecution(spread, 0, 5, execution.Succeeded)),
		)
		lease := f.acquire("a", 0)
		f.write(shard.Changes{Lease: lease, Jobs: []job.Record{plain, spread}, Executions: executions})

		want := make([]api.PastHour, 24)
		for i := range want {
			want[i].From = at((i - 23) * hour)
		}
		equal(t, "of another group", f.viewer().get("other").Past, want)
		want[0].Skipped, want[22].Cancelled = 1, 1
		want[23] = api.PastHour{From: epoch, Succeeded: 2, Failed: 1, Cancelled: 1, LatenessP50Millis: 20, LatenessP99Millis: 900}
		equal(t, "of one group", f.viewer().get("other", "default").Past, want)
		equal(t, "of all", f.viewer().get().Past[23].Succeeded, 3)
		reports := api.PastHour{From: epoch, Succeeded: 1, LatenessP50Millis: 7, LatenessP99Millis: 7}
		equal(t, "net of the spread", f.viewer().get("reports").Past[23], reports)

		moved := scheduledJob(0, 2, "other", spec.Schedule{Every: "1h"})
		moved.Version++
		f.write(shard.Changes{Lease: lease, Jobs: []job.Record{moved}, Superseded: []job.Version{before}})
		equal(t, "after the job has moved and lost its spread", f.viewer().get("reports").Past[23], reports)
	})
}

func TestActivityIsKeptOnlyForSecondsAndFollowsTheClock(t *testing.T) {
	onEachStore(t, func(t *testing.T, f *fixture) {
		v, lease, record := f.viewer(), f.acquire("a", 0), scheduledJob(0, 1, "default", spec.Schedule{Every: "1h"})
		retried := newExecution(record, 0, -5*hour, execution.Failed)
		f.write(shard.Changes{Lease: lease, Executions: created(retried)})
		first := v.get()
		retried.State = execution.Succeeded
		f.write(shard.Changes{Lease: lease, Jobs: []job.Record{record}, Executions: append(created(newExecution(record, 0, 9, execution.Succeeded)),
			shard.ExecutionWrite{Execution: retried, From: shard.History, To: shard.History})})
		equal(t, "at once", v.get(), first)

		v.now = v.now.Add(3 * time.Second)
		later := v.get()
		equal(t, "soon after", []int64{later.Past[18].Failed, later.Past[18].Succeeded, later.Past[23].Succeeded, later.Coming[1].Slots}, []int64{0, 1, 1, 1})
		v.now = at(hour - 1)
		v.get()
		v.now = at(hour)
		next := v.get()
		equal(t, "the past in the next hour", next.Past, append(later.Past[1:], api.PastHour{From: at(hour)}))
		equal(t, "what comes in the next hour", next.Coming[0], api.ComingHour{From: at(hour), Slots: 1})
	})
}

func TestOnASlowStoreEarlierHoursAreReadAgainOverSeveralCallsAndThePresentAtOnce(t *testing.T) {
	onEachStore(t, func(t *testing.T, f *fixture) {
		v, record := f.viewer(), newJob(0, 1)
		v.get()
		f.write(shard.Changes{Lease: f.acquire("a", 0), Executions: created(
			newExecution(record, 0, -2*hour, execution.Failed), newExecution(record, 0, 0, execution.Failed))})
		v.now = v.now.Add(time.Minute)
		quick := v.activity.Now
		v.activity.Now = func() time.Time {
			v.now = v.now.Add(100 * time.Millisecond)
			return v.now
		}
		past := v.get().Past
		equal(t, "while it is slow", []int64{past[21].Failed, past[23].Failed}, []int64{0, 1})
		v.activity.Now = quick
		equal(t, "later", v.get().Past[21].Failed, 1)
	})
}

func TestABusyHourIsEstimatedAndLosesNoRareFailure(t *testing.T) {
	onEachStore(t, func(t *testing.T, f *fixture) {
		const total = 6000
		record := newJob(0, 1)
		executions := make([]*execution.Execution, total)
		for n := range executions {
			executions[n] = startedAfter(time.Duration(n%100)*time.Millisecond, newExecution(record, 0, n/10, execution.Succeeded))
			executions[n].ID += ident.NewExecution(int64(n), 0)
		}
		executions[17].State, executions[5017].State, executions[5018].State = execution.Failed, execution.Failed, execution.Skipped
		f.write(shard.Changes{Lease: f.acquire("a", 0), Executions: created(executions...)})
		past := f.viewer().get().Past
		got := past[23]
		if !got.Estimated || past[22].Estimated || got.Failed != 2 || got.Skipped != 1 ||
			!near(got.Succeeded, total) || !near(got.LatenessP50Millis, 50) || !near(got.LatenessP99Millis, 99) {
			t.Errorf("got %+v", got)
		}
	})
}

func near(got, want int64) bool { return math.Abs(float64(got)/float64(want)-1) <= 0.1 }

func TestComingSlotsAreThoseThatWillFire(t *testing.T) {
	// slots returns 24 hours: the first, the others up to until, and then empty ones.
	slots := func(first, others int64, until int) []api.ComingHour {
		hours := make([]api.ComingHour, 24)
		for i := range hours {
			hours[i].From = at(i * hour)
			if i < until {
				hours[i].Slots = others
			}
		}
		hours[0].Slots = first
		return hours
	}
	guessed := func(hours []api.ComingHour) []api.ComingHour {
		for i := range hours {
			hours[i].Estimated = hours[i].Slots > 0
		}
		return hours
	}
	quarterly := spec.Schedule{Cron: "*/15 * * * *", Zone: "UTC"}
	cases := []struct {
		group    string
		schedule spec.Schedule
		change   func(*job.Record)
		want     []api.ComingHour
	}{
		{"cron", quarterly, nil, slots(1, 4, 24)},
		{"overdue", quarterly, func(r *job.Record) { r.Cursor.Next = at(-hour) }, slots(2, 4, 24)},
		{"paused", quarterly, func(r *job.Record) { r.Pause = &job.Pause{At: epoch} }, slots(0, 0, 0)},
		{"deleted", quarterly, func(r *job.Record) { r.DeletedAt = epoch }, slots(0, 0, 0)},
		{"corrupt", quarterly, func(r *job.Record) { r.Document = "{" }, slots(0, 0, 0)},
		{"manual", spec.Schedule{}, nil, slots(0, 0, 0)},
		{"once", spec.Schedule{At: "2025-03-01T13:00:00Z"}, nil, slots(0, 1, 2)},
		{"ending", spec.Schedule{Every: "1s", End: "2025-03-01T14:59:59Z"}, nil, slots(1799, hour, 3)},
		{"calendar", spec.Schedule{Every: "10m", Zone: "Asia/Shanghai", Calendar: "sundays"}, nil, slots(2, 6, 4)},
		{"spread", spec.Schedule{Cron: "59 59 12 * * *", Zone: "UTC", Spread: "1h"}, nil, slots(0, 1, 2)},
		{"delay", spec.Schedule{Delay: "20m"}, nil, guessed(slots(1, 3, 24))},
		{"running", spec.Schedule{Delay: "20m", End: "2025-03-01T14:00:00Z"}, func(r *job.Record) { r.Cursor.Next = time.Time{} }, guessed(slots(1, 3, 2))},
	}
	onEachStore(t, func(t *testing.T, f *fixture) {
		v, lease := f.viewer(), f.acquire("a", 0)
		var all int64
		for n, c := range cases {
			record := scheduledJob(n%testShards, n+1, c.group, c.schedule)
			all += c.want[1].Slots
			if c.change != nil {
				c.change(&record)
			}
			f.write(shard.Changes{Lease: lease, Jobs: []job.Record{record}})
		}
		for _, c := range cases {
			equal(t, c.group, v.get(c.group).Coming, c.want)
		}
		equal(t, "all", v.get().Coming[1], api.ComingHour{From: at(hour), Slots: all, Estimated: true})
	})
}

func TestAmongManyJobsASmallGroupStaysExactAndAFrequentJobCounts(t *testing.T) {
	onEachStore(t, func(t *testing.T, f *fixture) {
		const daily = 4000
		records := []job.Record{scheduledJob(0, 1, "large", spec.Schedule{Every: "1s"}), scheduledJob(0, 2, "small", spec.Schedule{Every: "2h"})}
		for n := range daily {
			records = append(records, scheduledJob(n%testShards, n+3, "large", spec.Schedule{Cron: "0 14 * * *", Zone: "UTC"}))
		}
		f.write(shard.Changes{Lease: f.acquire("a", 0), Jobs: records})
		v := f.viewer()
		equal(t, "large", v.get("large").Coming[1:3],
			[]api.ComingHour{{From: at(hour), Slots: hour, Estimated: true}, {From: at(2 * hour), Slots: hour + daily, Estimated: true}})
		equal(t, "small", v.get("small").Coming[2], api.ComingHour{From: at(2 * hour), Slots: 1})

		for limit, want := range map[int][2]float64{10: {1002, 0.25}, 2500: {2002, 0.5}, 4002: {4002, 1}} {
			due, share, err := f.DueJobs(f.ctx, at(24*hour), limit)
			f.ok(err)
			equal(t, "the jobs of whole shards, and their share", [2]float64{float64(len(due)), share}, want)
		}
	})
}
