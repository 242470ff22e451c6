package job_test

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/hotaru/hotaru/contracts/api"
	"github.com/hotaru/hotaru/contracts/spec"
	"github.com/hotaru/hotaru/shared/domain/calendar"
	"github.com/hotaru/hotaru/shared/domain/job"
	"github.com/hotaru/hotaru/shared/domain/tzdb"
)

func daily(at int) spec.Schedule {
	return spec.Schedule{Cron: fmt.Sprintf("0 %d * * *", at), Zone: "UTC"}
}

func TestPlanShowsSlotsGainedAndLostAndASecondRunToday(t *testing.T) {
	record, doc := stored(daily(11))
	record.Cursor = job.Cursor{Last: hour(1), Next: hour(25)}
	doc.Schedule = daily(15)
	planned := job.Plan(&record, doc, nil, nil, hour(2), tzdb.BuiltIn())
	if want := []api.Difference{{Path: "schedule.cron", Before: `"0 11 * * *"`, After: `"0 15 * * *"`}}; !slices.Equal(planned.Differences, want) {
		t.Errorf("the differences are %+v", planned.Differences)
	}
	if !planned.Gained.First[0].Equal(hour(5)) || !planned.Lost.First[0].Equal(hour(25)) || planned.Gained.Count != 35 || !planned.SecondRun.Equal(hour(5)) {
		t.Errorf("the plan is %+v", planned)
	}
	planned = job.Plan(&record, doc, nil, nil, hour(6), tzdb.BuiltIn())
	if !planned.SecondRun.IsZero() {
		t.Errorf("with the new hour past, the second run is %v", planned.SecondRun)
	}
}

func TestPlanOfTheSameSlotsOrTheSameJobShowsNoEffect(t *testing.T) {
	record, doc := stored(daily(11))
	doc.Group = "default"
	if planned := job.Plan(&record, doc, nil, nil, created, tzdb.BuiltIn()); planned.Outcome != api.Unchanged || planned.Differences != nil {
		t.Errorf("a default spelt out: %+v", planned)
	}
	doc.Schedule.Cron = "0 0 11 * * *"
	if planned := job.Plan(&record, doc, nil, nil, created, tzdb.BuiltIn()); planned.Outcome != api.Updated || planned.Gained.Count+planned.Lost.Count != 0 {
		t.Errorf("another dialect: %+v", planned)
	}
	if planned := job.Plan(nil, doc, nil, nil, created, tzdb.BuiltIn()); planned.Outcome != api.Created || !planned.Gained.First[0].Equal(hour(1)) {
		t.Errorf("a new job: %+v", planned)
	}
}

func TestPlanSaysThatASecretChangesAndNotToWhat(t *testing.T) {
	record, doc := stored(hourly)
	doc.Params = map[string]string{"token": "old"}
	record.Document = job.Encode(doc)
	doc.Params, doc.SecretParams = map[string]string{"token": "new"}, []string{"token"}
	masked := `"` + spec.Masked + `"`
	if got := job.Plan(&record, doc, nil, nil, created, tzdb.BuiltIn()).Differences[0]; got != (api.Difference{Path: "params.token", Before: masked, After: masked}) {
		t.Errorf("the difference is %+v", got)
	}
}

func TestPlanShowsTheSlotsThatAChangeOfCalendarTakes(t *testing.T) {
	schedule := daily(11)
	schedule.Calendar = "days"
	record, doc := stored(schedule)
	holiday, err := calendar.Compile(spec.Calendar{Excluded: []string{"2026-01-16"}})
	planned := job.Plan(&record, doc, nil, calendar.Set{"days": holiday}, created, tzdb.BuiltIn())
	if err != nil || planned.Outcome != api.Unchanged || !slices.EqualFunc(planned.Lost.First, []time.Time{hour(25)}, time.Time.Equal) {
		t.Errorf("the plan is %+v: %v", planned, err)
	}
}
