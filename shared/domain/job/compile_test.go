package job_test

import (
	"errors"
	"math"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/hotaru/hotaru/contracts/spec"
	"github.com/hotaru/hotaru/shared/domain/fault"
	"github.com/hotaru/hotaru/shared/domain/job"
	"github.com/hotaru/hotaru/shared/domain/tzdb"
)

var created = time.Date(2026, 1, 15, 10, 0, 0, 0, time.UTC)

func minimal() spec.Job { return spec.Job{ID: "bills", Executor: "billing", Handler: "send"} }

func mustCompile(t *testing.T, doc spec.Job) *job.Definition {
	t.Helper()
	def, err := job.Compile(doc, created, tzdb.BuiltIn())
	if err != nil {
		t.Fatal(err)
	}
	return def
}

func refusedPaths(err error) (paths []string) {
	if refusal, ok := errors.AsType[*fault.Error](err); ok && refusal.Kind == fault.Invalid {
		for _, field := range refusal.Fields {
			paths = append(paths, field.Path)
		}
	}
	return paths
}

// field is a place in a document: its path, and a way to it.
type field[T any] struct {
	path string
	in   func(*spec.Job) *T
}

func (f field[T]) compile(value T) error {
	doc := minimal()
	*f.in(&doc) = value
	_, err := job.Compile(doc, created, tzdb.BuiltIn())
	return err
}

func (f field[T]) accepts(t *testing.T, values ...T) {
	t.Helper()
	for _, value := range values {
		if err := f.compile(value); err != nil {
			t.Errorf("%s: %.40v is refused: %v", f.path, value, err)
		}
	}
}

func (f field[T]) refuses(t *testing.T, cause string, values ...T) {
	t.Helper()
	for i, value := range values {
		err := f.compile(value)
		if !slices.Equal(refusedPaths(err), []string{f.path}) || !strings.Contains(err.Error(), cause) {
			t.Errorf("value %d: error is %.200v, want %s: …%s…", i, err, f.path, cause)
		}
	}
}

func entries(n int) map[string]string {
	m := map[string]string{}
	for i := range n {
		m[strconv.Itoa(i)] = ""
	}
	return m
}

// Jobs are stored as written, so a changed default would change stored jobs.
func TestDefaultsNeverChange(t *testing.T) {
	got := mustCompile(t, minimal())
	want := &job.Definition{
		ID: "bills", Group: "default", Executor: "billing", Handler: "send", Schedule: got.Schedule,
		Misfire: job.Misfire{Policy: job.FireOnce, Grace: 5 * time.Second, Limit: 10},
		Overlap: job.Overlap{Policy: job.Skip, Limit: 1},
		Retry:   job.Retry{Attempts: 1, Backoff: time.Second, Factor: 2, MaxBackoff: 30 * time.Second},
		OnLost:  job.RetryLost, LostAfter: 5 * time.Minute, StartWithin: time.Hour,
		Dispatch: &job.Dispatch{Mode: job.Unicast, Route: "round-robin"},
	}
	if !reflect.DeepEqual(got, want) || !got.Schedule.Next(created).IsZero() {
		t.Errorf("got %+v, want %+v with no slot", got, want)
	}
}

func TestStatedValuesReachTheDefinition(t *testing.T) {
	params := map[string]string{"tenant": "primary"}
	got := mustCompile(t, spec.Job{
		ID: "com.example.Jobs#bills:daily", Group: "money", Executor: "billing", Handler: "send", Params: params,
		Schedule: spec.Schedule{Every: "1m"},
		Misfire:  spec.Misfire{Policy: "catch-up", Grace: "PT1M", Limit: 3},
		Overlap:  spec.Overlap{Policy: "queue", Limit: 4},
		Retry:    spec.Retry{Attempts: 5, Backoff: "2s", Factor: 1.5, MaxBackoff: "1h"},
		OnLost:   "fail", LostAfter: "2h", StartWithin: "1d", Timeout: "30m",
	})
	want := &job.Definition{
		ID: "com.example.Jobs#bills:daily", Group: "money", Executor: "billing", Handler: "send", Params: params,
		Schedule: got.Schedule,
		Misfire:  job.Misfire{Policy: job.CatchUp, Grace: time.Minute, Limit: 3},
		Overlap:  job.Overlap{Policy: job.Queue, Limit: 4},
		Retry:    job.Retry{Attempts: 5, Backoff: 2 * time.Second, Factor: 1.5, MaxBackoff: time.Hour},
		OnLost:   job.FailLost, LostAfter: 2 * time.Hour, StartWithin: 24 * time.Hour, Timeout: 30 * time.Minute,
		Dispatch: job.DefaultDispatch,
	}
	if !reflect.DeepEqual(got, want) || !got.Schedule.Next(created).Equal(created.Add(time.Minute)) {
		t.Errorf("got %+v, want %+v with a slot each minute", got, want)
	}
}

func TestTextIsLimitedInCharactersAndContent(t *testing.T) {
	id := field[string]{"id", func(j *spec.Job) *string { return &j.ID }}
	group := field[string]{"group", func(j *spec.Job) *string { return &j.Group }}
	executor := field[string]{"executor", func(j *spec.Job) *string { return &j.Executor }}
	handler := field[string]{"handler", func(j *spec.Job) *string { return &j.Handler }}
	name := field[string]{"name", func(j *spec.Job) *string { return &j.Name }}
	owner := field[string]{"owner", func(j *spec.Job) *string { return &j.Owner }}
	runbook := field[string]{"runbook", func(j *spec.Job) *string { return &j.Runbook }}

	for f, limit := range map[*field[string]]int{&id: 256, &group: 256, &executor: 256, &handler: 256, &name: 256, &owner: 256, &runbook: 4096} {
		f.accepts(t, strings.Repeat("账", limit))
		f.refuses(t, "the most is "+strconv.Itoa(limit), strings.Repeat("x", limit+1))
		f.refuses(t, "holds", "a\x00b", "a\xffb")
	}
	for _, f := range []field[string]{id, executor, handler} {
		f.refuses(t, "is required", "")
	}
	for _, f := range []field[string]{id, group} {
		f.refuses(t, "a space or a slash", "a b", "a/b")
		f.refuses(t, "cannot stand in a URL", ".", "..")
		f.refuses(t, "not printable", "a\nb", "a\u00a0b")
	}
	for _, f := range []field[string]{executor, handler} {
		f.accepts(t, "a b/c")
		f.refuses(t, "starts or ends with a space", " a", "a ")
		f.refuses(t, "not printable", "a\tb")
	}
	runbook.accepts(t, "1. Look.\n2. Retry.\n")
}

func TestParamsAndLabelsAreLimited(t *testing.T) {
	type pairs = map[string]string
	params := field[pairs]{"params", func(j *spec.Job) *pairs { return &j.Params }}
	params.accepts(t, entries(1000), pairs{"k": strings.Repeat("x", 32<<10-1)})
	params.refuses(t, "the most is 1000", entries(1001))
	params.refuses(t, "32 KiB", pairs{"k": strings.Repeat("x", 32<<10)}, pairs{"k": strings.Repeat("账", 11<<10)})
	params.refuses(t, "has no name", pairs{"": "x"})

	labels := field[pairs]{"labels", func(j *spec.Job) *pairs { return &j.Labels }}
	labels.accepts(t, entries(64), pairs{strings.Repeat("k", 256): strings.Repeat("v", 256)})
	labels.refuses(t, "the most is 64", entries(65))
	labels.refuses(t, "has no name", pairs{"": "x"})
	field[pairs]{"labels.db", labels.in}.refuses(t, "the most is 256", pairs{"db": strings.Repeat("v", 257)})
	// The path repeats the name, and must not grow with it.
	field[pairs]{"labels." + strings.Repeat("k", 256), labels.in}.refuses(t, "the most is 256",
		pairs{strings.Repeat("k", 257): ""}, pairs{strings.Repeat("k", 1<<20): ""})
}

func TestNumbersAreLimited(t *testing.T) {
	for f, limit := range map[*field[int]]int{
		{"misfire.limit", func(j *spec.Job) *int { return &j.Misfire.Limit }}:   10_000,
		{"overlap.limit", func(j *spec.Job) *int { return &j.Overlap.Limit }}:   10_000,
		{"retry.attempts", func(j *spec.Job) *int { return &j.Retry.Attempts }}: 100,
	} {
		f.accepts(t, 1, limit)
		f.refuses(t, "between 1 and "+strconv.Itoa(limit), -1, limit+1)
	}
	factor := field[float64]{"retry.factor", func(j *spec.Job) *float64 { return &j.Retry.Factor }}
	factor.accepts(t, 1, 100)
	factor.refuses(t, "between 1 and 100", 0.99, 100.01, math.Inf(1), math.NaN())
}

func TestDurationsAreLimited(t *testing.T) {
	for f, least := range map[*field[spec.Duration]]time.Duration{
		{"misfire.grace", func(j *spec.Job) *spec.Duration { return &j.Misfire.Grace }}:       100 * time.Millisecond,
		{"lostAfter", func(j *spec.Job) *spec.Duration { return &j.LostAfter }}:               time.Second,
		{"startWithin", func(j *spec.Job) *spec.Duration { return &j.StartWithin }}:           time.Millisecond,
		{"timeout", func(j *spec.Job) *spec.Duration { return &j.Timeout }}:                   0,
		{"retry.backoff", func(j *spec.Job) *spec.Duration { return &j.Retry.Backoff }}:       0,
		{"retry.maxBackoff", func(j *spec.Job) *spec.Duration { return &j.Retry.MaxBackoff }}: 0,
	} {
		f.accepts(t, spec.DurationOf(least), "366d")
		f.refuses(t, "longer than 366d", "366d1s")
		f.refuses(t, "no unit", "30")
		f.refuses(t, "negative", "-1s")
		if least > 0 {
			f.refuses(t, "shorter than "+least.String(), spec.DurationOf(least-1))
		}
	}
}

func TestUnknownChoiceIsRefusedWithTheKnownOnes(t *testing.T) {
	for f, choices := range map[*field[string]]string{
		{"misfire.policy", func(j *spec.Job) *string { return &j.Misfire.Policy }}: "fire-once, skip, catch-up",
		{"overlap.policy", func(j *spec.Job) *string { return &j.Overlap.Policy }}: "skip, allow, queue, replace",
		{"onLost", func(j *spec.Job) *string { return &j.OnLost }}:                 "retry, failover, fail",
		{"dispatch.mode", func(j *spec.Job) *string { return &j.Dispatch.Mode }}:   "unicast",
		{"dispatch.route", func(j *spec.Job) *string { return &j.Dispatch.Route }}: "round-robin",
	} {
		f.accepts(t, strings.Split(choices, ", ")...)
		f.refuses(t, choices, "other", strings.ToUpper(choices[:4]))
	}
}

func TestOneRefusalNamesEveryWrongField(t *testing.T) {
	_, err := job.Compile(spec.Job{Handler: "send", Timeout: "soon", Schedule: spec.Schedule{Cron: "@daily"}}, created, tzdb.BuiltIn())
	if got, want := refusedPaths(err), []string{"id", "executor", "timeout", "schedule.zone"}; !slices.Equal(got, want) {
		t.Errorf("the fields are %v, want %v", got, want)
	}
}

func TestTriggerParamsAndNotesAreChecked(t *testing.T) {
	if err := errors.Join(job.CheckParams(entries(1000)), job.CheckText("reason", strings.Repeat("x", 4096))); err != nil {
		t.Error(err)
	}
	for path, err := range map[string]error{
		"params": job.CheckParams(entries(1001)),
		"reason": job.CheckText("reason", strings.Repeat("x", 4097)),
		"actor":  job.CheckText("actor", "a\x00"),
	} {
		if !slices.Equal(refusedPaths(err), []string{path}) {
			t.Errorf("error is %v, want one at %s", err, path)
		}
	}
}

func TestRetryWaitGrowsUpToItsCap(t *testing.T) {
	for _, c := range []struct {
		retry    spec.Retry
		failures int
		want     time.Duration
	}{
		{spec.Retry{}, 1, time.Second},
		{spec.Retry{}, 5, 16 * time.Second},
		{spec.Retry{}, 6, 30 * time.Second},
		{spec.Retry{Backoff: "5m"}, 3, 5 * time.Minute},
		{spec.Retry{Backoff: "5m", MaxBackoff: "1m"}, 1, time.Minute},
		{spec.Retry{Backoff: "0s", Factor: 100}, 100, 0},
		{spec.Retry{Factor: 100, MaxBackoff: "366d"}, 100, 366 * 24 * time.Hour},
	} {
		doc := minimal()
		doc.Retry = c.retry
		if got := mustCompile(t, doc).Retry.Wait(c.failures); got != c.want {
			t.Errorf("%+v waits %s after failure %d, want %s", c.retry, got, c.failures, c.want)
		}
	}
}

func TestMisfirePolicySaysHowManyMissedSlotsRun(t *testing.T) {
	for policy, want := range map[job.MisfirePolicy]int{job.SkipMissed: 0, job.FireOnce: 1, job.CatchUp: 7} {
		if got := (job.Misfire{Policy: policy, Limit: 7}).Runs(); got != want {
			t.Errorf("%s runs %d, want %d", policy, got, want)
		}
	}
}
