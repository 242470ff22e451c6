package chinese_test

import (
	"encoding/json"
	"errors"
	"os"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/hotaru/hotaru/admin-svc/internal/adapters/console/chinese"
	"github.com/hotaru/hotaru/contracts/spec"
	"github.com/hotaru/hotaru/shared/domain/calendar"
	"github.com/hotaru/hotaru/shared/domain/document"
	"github.com/hotaru/hotaru/shared/domain/execution"
	"github.com/hotaru/hotaru/shared/domain/fault"
	"github.com/hotaru/hotaru/shared/domain/job"
	"github.com/hotaru/hotaru/shared/domain/schedule"
	"github.com/hotaru/hotaru/shared/domain/tzdb"
)

var now = time.Date(2026, 1, 15, 10, 0, 0, 0, time.UTC)

var (
	quotation = regexp.MustCompile(`"(\\.|[^"\\])*"`)
	// Keys, values and names stay, but never stand two in a row.
	prose = regexp.MustCompile(`\b[A-Za-z][a-z]* [a-z]+\b`)
)

func expectChinese(t *testing.T, english string) {
	t.Helper()
	if got := chinese.Translate(english); got == english || prose.MatchString(quotation.ReplaceAllString(got, "")) {
		t.Errorf("English is left of: %s\n%s", english, got)
	}
}

func expectChineseFault(t *testing.T, input any, err error) {
	t.Helper()
	refusal, ok := errors.AsType[*fault.Error](err)
	if !ok {
		t.Fatalf("%.200v: error is %v, want a fault", input, err)
	}
	for _, field := range refusal.Fields {
		expectChinese(t, field.Cause)
	}
	expectChinese(t, refusal.Error())
}

func TestWhatIsWrongWithAJobIsSaidInChinese(t *testing.T) {
	long := strings.Repeat("x", 70_000)
	for _, members := range []string{
		`"id": "a b", "group": "..", "name": "\u0000", "owner": "` + long + `", "labels": {"": "x", "\t": "x"}`,
		`"params": {"": "x"}, "secretParams": ["", " a"], "retention": "1ms"`,
		`"params": {"a": "` + long + `"}, "script": {"source": "` + long + `"}`,
		`"misfire": {"policy": "x", "grace": "1ms", "limit": -1}, "retry": {"factor": 0.5, "backoff": "400d"}`,
		`"timeout": "5", "startWithin": "1mo", "retention": "P1M", "retry": {"backoff": "-1s", "maxBackoff": "5x"}`,
		`"timeout": "soon", "startWithin": "999999d"`,
		`"dispatch": {"key": "k", "items": 2, "perInstance": 1, "complete": "any"}`,
		`"dispatch": {"mode": "sharding", "route": "random"}`,
		`"dispatch": {"mode": "sharding", "items": 1000, "itemParams": {"x": "y"}}, "retry": {"attempts": 100}`,
		`"then": {"success": ["a", "a"]}`,
		`"alerts": {"deadline": "2h"}`,
		`"alerts": {"deadline": "soon"}, "schedule": {"every": "1h"}`,
		`"schedule": {"cron": "* * * * *", "every": "1s", "dialect": "x", "dst": "x"}`,
		`"schedule": {"every": "1ms", "dst": "once", "calendar": "cn", "start": "2030-01-01T00:00:00Z", "end": "2029-01-01T00:00:00Z"}`,
		`"schedule": {"every": "100.5ms", "start": "2030-02-30T00:00:00Z", "end": "2030-01-01T00:00:00", "zone": "IST"}`,
		`"schedule": {"delay": "1s", "start": "1960-01-01T00:00:00Z", "end": "2030-01-01T25:00:00Z", "zone": "Local"}`,
		`"schedule": {"at": "noon", "spread": "1s", "zone": "Asia/Beijing"}`,
		`"schedule": {"zone": "+19:00"}`, `"schedule": {"zone": "+08:99"}`, `"schedule": {"zone": "Nowhere"}`,
		`"schedule": {"cron": " ", "zone": "CST"}`, `"schedule": {"cron": "` + long + `", "zone": "JST"}`,
		`"schedule": {"cron": "TZ=UTC * * * * *"}`, `"schedule": {"cron": "@every 1s"}`, `"schedule": {"cron": "0 0 L * *"}`,
		`"scedule": {}, "cron": "x", "zzzzzzzzzz": 1, "name": [], "name": "x", "labels": true, "secretParams": {}`,
		`"retry": {"attempts": 1.5, "factor": "x"}, "misfire": {"limit": 99999999999999999999}`,
	} {
		var doc spec.Job
		err := document.Decode([]byte(`{"executor": "e", "handler": "h", `+members+`}`), &doc)
		if err == nil {
			_, err = job.Compile(doc, now, tzdb.BuiltIn())
		}
		expectChineseFault(t, members, err)
	}
	for _, data := range []string{"", "[]", "\xff"} {
		expectChineseFault(t, data, document.Decode([]byte(data), new(spec.Job)))
	}
}

func TestErrorsAndWarningsOfTheRecordedCronCasesAreSaidInChinese(t *testing.T) {
	for _, name := range []string{"cron-cases.jsonl", "dst-cases.jsonl"} {
		data, err := os.ReadFile("../../../../../shared/domain/schedule/testdata/" + name)
		if err != nil {
			t.Fatal(err)
		}
		said := 0
		for line := range strings.Lines(string(data)) {
			var c struct {
				spec.Schedule
				Expr  string
				After time.Time
			}
			if err := json.Unmarshal([]byte(line), &c); err != nil {
				t.Fatal(err)
			}
			c.Cron = c.Expr
			_, _, warnings, err := schedule.Preview(c.Schedule, c.After, 5, tzdb.BuiltIn())
			if err != nil {
				expectChineseFault(t, line, err)
			}
			for _, warning := range warnings {
				expectChinese(t, warning.Text)
				said++
			}
		}
		if said == 0 {
			t.Errorf("%s gave no warning", name)
		}
	}
}

func TestWarningsAboutAScheduleReadAsChinese(t *testing.T) {
	for doc, want := range map[spec.Schedule]string{
		{Cron: "0 30 2 * * *", Zone: "Europe/Berlin"}: "2026-03-29，Europe/Berlin 因夏令时或时区偏移调整，时钟拨快 1 小时，从 02:00 跳到 03:00。" +
			"当天不存在 02:30：任务改在 03:00 触发一次（dst: once）。",
		{Every: "1d", Zone: "Australia/Lord_Howe"}: "2026-04-05，Australia/Lord_Howe 因夏令时或时区偏移调整，时钟拨慢 30 分钟，从 02:00 回到 01:30。" +
			"固定频率按实际经过的时间计算，因此当地的触发时刻会随之偏移；改用 cron 可保持不变。",
		{Cron: "0 0 2 ? * 2-6", Zone: "UTC"}: `星期字段 "2-6" 在当前的 spring 方言中表示周二至周六，而在 quartz 方言中表示周一至周五。` +
			"MON-FRI 这样的名称在两种方言中含义相同。",
		{Cron: "0 0 30 2 *", Zone: "UTC"}:         "该调度计划今后没有触发点（cron：不存在这样的日期：2 月 30 日）。",
		{Cron: "0 0 0 1 1 ? 2020", Zone: "UTC"}:   "该调度计划今后没有触发点（cron：它在 2020 年的最后一次触发时间已过）。",
		{At: "2020-01-01T00:00:00Z", Zone: "UTC"}: "该调度计划今后没有触发点（at：2020-01-01T00:00:00Z 已经过去）。",
	} {
		_, _, warnings, err := schedule.Preview(doc, now, 1, tzdb.BuiltIn())
		if err != nil || len(warnings) == 0 {
			t.Fatalf("%+v: %v, %v", doc, warnings, err)
		}
		expectTranslations(t, [][2]string{{warnings[0].Text, want}})
	}
}

func TestErrorsAndWarningsOfACalendarAreSaidInChinese(t *testing.T) {
	bad := spec.Calendar{Weekend: []string{"x"}, Excluded: []string{"x", "2027-02-05..2027-02-01", "2000-01-01..2100-01-01"}}
	_, err := calendar.Compile(bad)
	expectChineseFault(t, bad, err)

	days, err := calendar.Compile(spec.Calendar{Weekend: []string{"sat", "sun"}, Working: []string{"2026-02-14"}})
	if err != nil {
		t.Fatal(err)
	}
	for _, cron := range []string{"0 2 * * SUN", "0 2 * * MON-FRI"} {
		preview, err := days.Preview(spec.Schedule{Cron: cron, Zone: "UTC"}, now, 1, tzdb.BuiltIn())
		if err != nil || len(preview.Warnings) != 1 {
			t.Fatalf("%s: %+v, %v", cron, preview, err)
		}
		expectChinese(t, preview.Warnings[0])
	}
}

func TestTimelinesAndExplanationsAreSaidInChinese(t *testing.T) {
	later := func(seconds int) time.Time { return now.Add(time.Duration(seconds) * time.Second) }
	ended := func(outcome execution.State, reason execution.Reason, detail string) execution.Attempt {
		return execution.Attempt{
			Instance: "10.0.0.7:81", DispatchedAt: later(1), AcceptedAt: later(2), StartedAt: later(3), EndedAt: later(5),
			Outcome: outcome, Why: execution.Why{Reason: reason, Detail: detail},
		}
	}
	stale, stopping := ended(execution.Failed, execution.HandlerError, "余额不足"), ended("", execution.Timeout, "it ran longer than 1s")
	stale.Stale, stopping.StopAt, stopping.EndedAt = true, later(4), time.Time{}
	attempts := []execution.Attempt{
		ended(execution.Succeeded, "", ""), stale, stopping, {Instance: "i", DispatchedAt: later(1), AcceptedAt: later(2)},
		ended(execution.Failed, execution.HandlerError, "NullPointerException\n\tat Job.run"),
		ended(execution.Failed, execution.Timeout, "it ran longer than 1s; the stop was confirmed"),
		ended(execution.Unknown, execution.NoAck, "instance i never acknowledged it"),
		ended(execution.Unknown, execution.Lost, "instance i no longer has it"),
		ended(execution.Cancelled, execution.HandedOver, ""),
		ended(execution.Cancelled, execution.CancelRequested, "cancelled by user:ann"),
		ended(execution.Failed, execution.HandlerError, ""),
	}
	items := []execution.Item{
		{Outcome: execution.Failed, EndedAt: later(9), Why: execution.Why{Reason: execution.NoInstance, Detail: "not started within 1h: no instance of e is connected"}},
		{Outcome: execution.Failed, EndedAt: later(9), Exhausted: true, Attempts: attempts},
	}
	for _, a := range attempts {
		item := execution.Item{Attempts: []execution.Attempt{a}}
		item.End(a.Outcome, a.Why, a.EndedAt)
		if a.Outcome == execution.Unknown {
			item.Outcome = execution.Failed
		}
		items = append(items, item)
	}

	check := func(e *execution.Execution) {
		for _, moment := range e.Timeline() {
			expectChinese(t, moment.Text)
		}
		expectChinese(t, e.Explain().Text)
	}
	for _, cause := range []execution.Cause{execution.Scheduled, execution.Manual, execution.Backfill, execution.FollowUp} {
		base := execution.Execution{ID: 17, Cause: cause, Actor: "user:ann", Follows: 16, ScheduledAt: now, CreatedAt: now}
		for _, mode := range []job.Mode{"", job.Sharding} {
			for _, item := range items {
				e := base
				e.Mode, e.Items = mode, []execution.Item{item}
				e.UpdateState()
				check(&e)
			}
		}
		base.End(execution.Skipped, execution.Why{Reason: execution.Overlap, Detail: "execution 16 is still running"}, now)
		check(&base)
	}
}
