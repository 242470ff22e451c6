package console

import (
	"net/url"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/hotaru/hotaru/contracts/spec"
	"github.com/hotaru/hotaru/shared/domain/fault"
	"github.com/hotaru/hotaru/shared/domain/job"
)

func pathsOf(t reflect.Type, prefix string) (paths []string) {
	for field := range t.Fields() {
		name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
		if field.Type.Kind() == reflect.Struct {
			paths = append(paths, pathsOf(field.Type, prefix+name+".")...)
		} else {
			paths = append(paths, prefix+name)
		}
	}
	return paths
}

func TestTheEditorShowsEveryFieldOfAJobOnce(t *testing.T) {
	r := requestIn("en")
	html, err := r.renderContent(page{Template: "editor", Data: &form{Fields: r.jobFields(nil, nil), Extra: editorPage{}}})
	if err != nil {
		t.Fatal(err)
	}
	for _, path := range pathsOf(reflect.TypeFor[spec.Job](), "") {
		if count := strings.Count(html, ` name="`+path+`"`) + strings.Count(html, ` name="`+path+`:name"`); count != 1 {
			t.Errorf("%s is there %d times", path, count)
		}
	}
}

// sendBack edits the form of a job, and reads it as a browser would send it.
func sendBack(doc spec.Job, edit func(url.Values)) (spec.Job, error) {
	r := requestIn("en")
	in := &input{request: r, fields: r.jobFields(nil, nil), values: url.Values{}}
	in.initial = valuesOf(job.WithDefaults(doc), in.fields)
	for name, texts := range in.initial {
		at := slices.IndexFunc(in.fields, func(f field) bool { return f.Name == name })
		for _, text := range texts {
			if strings.HasSuffix(name, ":name") || at >= 0 && in.fields[at].Kind == "" {
				text = strings.ReplaceAll(lineFeeds.Replace(text), "\n", "")
			}
			in.values.Add(name, strings.ReplaceAll(lineFeeds.Replace(text), "\n", "\r\n"))
		}
	}
	edit(in.values)
	edited := in.document()
	return edited, in.faults.Err()
}

func TestTheLayoutNamesOnlyFieldsThatTheJobHas(t *testing.T) {
	paths := pathsOf(reflect.TypeFor[spec.Job](), "")
	for _, f := range requestIn("en").jobFields(nil, nil) {
		if f.Name != kindField && !slices.Contains(paths, f.Name) {
			t.Errorf("the job has no %s", f.Name)
		}
	}
}

// fill gives a value, and all within it, content that is no default.
func fill(value reflect.Value) {
	switch value.Kind() {
	case reflect.String:
		value.SetString("sample")
	case reflect.Bool:
		value.SetBool(true)
	case reflect.Slice:
		value.Set(reflect.MakeSlice(value.Type(), 1, 1))
		fill(value.Index(0))
	case reflect.Map:
		key, element := reflect.New(value.Type().Key()).Elem(), reflect.New(value.Type().Elem()).Elem()
		fill(key)
		fill(element)
		value.Set(reflect.MakeMap(value.Type()))
		value.SetMapIndex(key, element)
	case reflect.Pointer:
		value.Set(reflect.New(value.Type().Elem()))
		fill(value.Elem())
	case reflect.Struct:
		for _, inner := range value.Fields() {
			fill(inner)
		}
	default:
		value.Set(reflect.ValueOf(7).Convert(value.Type()))
	}
}

func TestEveryFieldOfAJobSurvivesASave(t *testing.T) {
	var doc spec.Job
	fill(reflect.ValueOf(&doc).Elem())
	saved, err := sendBack(doc, func(url.Values) {})
	if !reflect.DeepEqual(saved, doc) || err != nil {
		t.Errorf("lost %+v, %v", job.Differences(doc, saved), err)
	}
}

func TestAFieldThatTheLayoutLacksIsShownAndSaved(t *testing.T) {
	type laterJob struct {
		Retry struct {
			Jitter float64 `json:"jitter,omitempty" doc:"How much a wait varies."`
		} `json:"retry"`
		Pool    string         `json:"pool,omitempty"`
		Weights map[string]int `json:"weights,omitempty"`
		Needs   []struct {
			Job string `json:"job"`
		} `json:"needs,omitempty"`
	}
	r := requestIn("en")
	fields := deriveFields(reflect.TypeFor[laterJob](), r.jobLayout(nil, nil))
	html, err := r.renderContent(page{Template: "editor", Data: &form{Fields: fields, Extra: editorPage{}}})
	if err != nil || !strings.Contains(html, "How much a wait varies.") {
		t.Fatalf("the doc tag is not shown: %v", err)
	}
	var doc, saved laterJob
	fill(reflect.ValueOf(&doc).Elem())
	in := &input{request: r, values: url.Values{}}
	for path, section := range map[string]string{"retry.jitter": "retries", "pool": "other", "weights": "other", "needs": "other"} {
		f := fields[slices.IndexFunc(fields, func(f field) bool { return f.Name == path })]
		if count := strings.Count(html, ` name="`+path+`"`); count != 1 || f.Section != section {
			t.Errorf("%s is there %d times, in %s", path, count, f.Section)
		}
		setValue(in.values, f, fieldAt(&doc, path))
		in.readValue(f, fieldAt(&saved, path))
	}
	if err := in.faults.Err(); !reflect.DeepEqual(saved, doc) || err != nil {
		t.Errorf("saved %+v, %v", saved, err)
	}
}

func TestSavingAnUntouchedEditorChangesNothing(t *testing.T) {
	for _, doc := range []spec.Job{
		{ID: "bare", Executor: "e", Handler: "h"},
		{
			ID: "full", Name: " 账单 ", Group: "billing", Labels: map[string]string{"db": "orders", "empty": ""}, Executor: "e", Handler: "h",
			Params: map[string]string{"unix": "a\nb", "windows": "a\r\nb", "spaced": " x ", "key": spec.Masked}, SecretParams: []string{"key"},
			Schedule: spec.Schedule{Cron: "0 0 2 ? * 2", Zone: "+08:00", Dialect: "quartz", DST: "wall", Start: "2030-01-01T00:00:00Z", Calendar: "cn", Spread: "5m"},
			Misfire:  spec.Misfire{Policy: "catch-up", Limit: 3}, Overlap: spec.Overlap{Policy: "queue", Limit: 2}, OnLost: "retry",
			Dispatch: spec.Dispatch{Mode: "sharding", Items: 2, Allocation: "dynamic", PerInstance: 2, ItemParams: map[string]string{"0": "北京"}, Complete: "any"},
			Retry:    spec.Retry{Attempts: 3, Backoff: "5m", Factor: 1.5, Scope: "all"}, Then: spec.Then{Success: []string{"a", "b"}},
			Script: spec.Script{Language: "bash", Source: "\necho 1\n\techo 2\n"}, Alerts: spec.Alerts{Mute: true}, Runbook: "one\ntwo",
		},
		{ID: "folded", Name: "from a YAML block\n", Owner: "two\nlines", Params: map[string]string{"a\nb": "c\r\n"}},
		{
			ID: "idle settings", Misfire: spec.Misfire{Limit: 3}, Overlap: spec.Overlap{Limit: 5}, Retry: spec.Retry{Scope: "failed"},
			Schedule: spec.Schedule{Cron: "@daily", DST: "once"},
		},
	} {
		saved, err := sendBack(doc, func(url.Values) {})
		if differences := job.Differences(doc, saved); len(differences) > 0 || err != nil {
			t.Errorf("%s: %+v, %v", doc.ID, differences, err)
		}
	}
}

func TestWhatNoLongerAppliesIsDroppedAndDefaultsFollow(t *testing.T) {
	doc := spec.Job{Schedule: spec.Schedule{Cron: "@daily", Zone: "UTC", DST: "wall"}, Dispatch: spec.Dispatch{Route: "random"}}
	saved, err := sendBack(doc, func(form url.Values) {
		for name, value := range map[string]string{"schedule": "every", "schedule.every": " 5m ", "dispatch.mode": "sharding", "dispatch.items": "4"} {
			form.Set(name, value)
		}
	})
	want := spec.Job{Schedule: spec.Schedule{Every: "5m", Zone: "UTC"}, Dispatch: spec.Dispatch{Mode: "sharding", Items: 4}}
	if !reflect.DeepEqual(saved, want) || err != nil {
		t.Errorf("got %+v, %v", saved, err)
	}
}

func TestMistakesStandBesideTheirFields(t *testing.T) {
	r := requestIn("en")
	f := &form{Fields: r.jobFields(nil, nil)}
	_, err := sendBack(spec.Job{}, func(sent url.Values) {
		sent.Set("schedule", "cron")
		sent.Set("retry.attempts", "three")
		sent["labels:name"], sent["labels:value"] = []string{"a", " a"}, []string{"1", "2"}
		f.Values = sent
	})
	refusal := err.(*fault.Error) //nolint:errorlint // It is not wrapped.
	refusal.Fields = append(refusal.Fields, fault.Field{Path: "then.success[1]", Cause: "is a cycle"}, fault.Field{Path: "dispatch.items", Cause: "is not shown"})
	f.showRefusal(r, refusal)
	var blamed []string
	for _, each := range f.Filled() {
		if len(each.Causes) > 0 {
			blamed = append(blamed, each.Name)
		}
	}
	if !slices.Equal(blamed, []string{"schedule.cron", "retry.attempts", "then.success", "labels"}) || f.Refusal != "dispatch.items: is not shown" {
		t.Errorf("beside %v, and above them %q", blamed, f.Refusal)
	}
	if !f.Fold("retries", "").IsOpen() || f.Fold("script", "").IsOpen() {
		t.Error("only folds with something in them should be open")
	}
}
