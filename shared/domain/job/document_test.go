package job_test

import (
	"encoding/json"
	"maps"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/hotaru/hotaru/contracts/spec"
	"github.com/hotaru/hotaru/shared/domain/document"
	"github.com/hotaru/hotaru/shared/domain/job"
	"github.com/hotaru/hotaru/shared/domain/tzdb"
)

// documents are valid, and between them state every field.
var documents = []string{
	`{"id": "a", "name": "账单", "group": "g", "labels": {"0": "x"}, "executor": "e", "handler": "h", "params": {"0": "x"}, "secretParams": ["0"],
	"schedule": {"cron": "0 0 2 * * *", "zone": "Asia/Shanghai", "dialect": "spring", "dst": "wall",
		"start": "2030-01-01T00:00:00.0Z", "end": "2031-01-01T00:00:00.0Z", "calendar": "cn", "spread": "1m"},
	"misfire": {"policy": "catch-up", "grace": "5s", "limit": 3}, "overlap": {"policy": "queue", "limit": 2},
	"dispatch": {"mode": "unicast", "selector": {"0": "x"}, "route": "consistent-hash", "key": "${0}"},
	"retry": {"attempts": 3, "backoff": "1s", "factor": 1.5, "maxBackoff": "PT1M", "scope": "all"}, "onLost": "fail",
	"lostAfter": "5m", "startWithin": "1h", "timeout": "30m", "then": {"success": ["b"], "failure": ["c"]}, "script": {"language": "sh", "source": "true"},
	"alerts": {"deadline": "04:00", "channels": ["ops"], "mute": true}, "retention": "7d", "owner": "ann", "startPaused": true, "runbook": "Look."}`,
	`{"id": "a", "executor": "e", "handler": "h", "schedule": {"every": "90s"}, "alerts": {"deadline": "2h"},
	"dispatch": {"mode": "sharding", "items": 1000, "itemParams": {"0": "x"}, "allocation": "dynamic", "perInstance": 2, "complete": "quorum"}}`,
	`{"id": "a", "executor": "e", "handler": "h", "schedule": {"delay": "1d"}}`,
	`{"id": "a", "executor": "e", "handler": "h", "schedule": {"at": "2030-01-01T00:00:00.0+08:00"}}`,
}

// eachField calls visit with every field that is no struct.
func eachField(v reflect.Value, path string, visit func(path string, declared reflect.StructField, value reflect.Value)) {
	for declared, value := range v.Fields() {
		name, _, _ := strings.Cut(declared.Tag.Get("json"), ",")
		if value.Kind() == reflect.Struct {
			eachField(value, path+name+".", visit)
		} else {
			visit(path+name, declared, value)
		}
	}
}

// eachStatedField lets alter change one field of a valid document at a time. It fails if a field is in no document.
func eachStatedField(t *testing.T, alter func(doc *spec.Job, path string, declared reflect.StructField, value reflect.Value)) {
	stated := map[string]bool{}
	for _, text := range documents {
		var doc spec.Job
		if err := document.Decode([]byte(text), &doc); err != nil {
			t.Fatal(err)
		}
		mustCompile(t, doc)
		eachField(reflect.ValueOf(&doc).Elem(), "", func(path string, declared reflect.StructField, value reflect.Value) {
			stated[path] = stated[path] || !value.IsZero()
			if !value.IsZero() {
				before := reflect.ValueOf(value.Interface())
				alter(&doc, path, declared, value)
				value.Set(before)
			}
		})
	}
	maps.DeleteFunc(stated, func(_ string, is bool) bool { return is })
	if len(stated) > 0 {
		t.Errorf("no document states %v", slices.Sorted(maps.Keys(stated)))
	}
}

func TestNoFieldCanBeOfAnySizeAndNoRefusalRepeatsIt(t *testing.T) {
	const huge = 70_000
	padded := func(text string) []string {
		zeros := strings.Repeat("0", huge)
		head, fraction, _ := strings.Cut(text, ".")
		return []string{text + strings.Repeat(" ", huge), zeros + text, head + "." + zeros + fraction}
	}
	eachStatedField(t, func(doc *spec.Job, path string, _ reflect.StructField, value reflect.Value) {
		var oversized []any
		switch stated := value.Interface().(type) {
		case bool:
		case int, float64:
			oversized = []any{huge, -1}
		case []string:
			oversized = []any{padded(stated[0])[1:2], slices.Repeat(stated, huge)}
		case map[string]string:
			oversized = []any{map[string]string{"0": padded("x")[0]}, map[string]string{padded("0")[1]: ""}, entries(1001)}
		default:
			for _, text := range padded(value.String()) {
				oversized = append(oversized, text)
			}
		}
		for i, other := range oversized {
			value.Set(reflect.ValueOf(other).Convert(value.Type()))
			if _, err := job.Compile(*doc, created, tzdb.BuiltIn()); err == nil || !strings.Contains(err.Error(), path) || len(err.Error()) > 500 {
				t.Errorf("%s, value %d: error is %.200v", path, i, err)
			}
		}
	})
}

// A tag is what OpenAPI shows, and what keeps a longer list out of memory.
func TestEachListAndMapHasItsLimitInItsTag(t *testing.T) {
	eachStatedField(t, func(doc *spec.Job, path string, declared reflect.StructField, value reflect.Value) {
		if value.Kind() != reflect.Slice && value.Kind() != reflect.Map {
			return
		}
		limit, err := strconv.Atoi(declared.Tag.Get("maxItems") + declared.Tag.Get("maxProperties"))
		if err != nil {
			t.Fatalf("%s has no limit", path)
		}
		for length, valid := range map[int]bool{limit: true, limit + 1: false} {
			if value.Kind() == reflect.Map {
				value.Set(reflect.ValueOf(entries(length)))
			} else {
				value.Set(reflect.ValueOf(slices.Collect(maps.Keys(entries(length)))))
			}
			_, compileErr := job.Compile(*doc, created, tzdb.BuiltIn())
			if decodeErr := document.Decode([]byte(job.Encode(*doc)), new(spec.Job)); (compileErr == nil) != valid || (decodeErr == nil) != valid {
				t.Errorf("%s with %d: Compile gives %v, and Decode %v", path, length, compileErr, decodeErr)
			}
		}
	})
}

func FuzzAJobIsRefusedOrIsTheSameOnceStoredAndShown(f *testing.F) {
	for _, text := range documents {
		f.Add([]byte(text))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		var doc spec.Job
		if document.Decode(data, &doc) != nil {
			return
		}
		def, err := job.Compile(doc, created, tzdb.BuiltIn())
		if err != nil {
			if len(refusedPaths(err)) == 0 {
				t.Fatalf("the refusal names no field: %#v", err)
			}
			return
		}
		record := job.Record{ID: doc.ID, Document: job.Encode(doc), CreatedAt: created}
		stored, loaded, err := record.Read(tzdb.BuiltIn())
		if err != nil || len(job.Differences(doc, stored)) > 0 || !loaded.Schedule.Next(created).Equal(def.Schedule.Next(created)) {
			t.Fatalf("%+v is stored as %+v: %v", doc, stored, err)
		}
		// What the API shows, with its defaults and masks, can be sent back as no edit.
		shown, _ := json.Marshal(record.View(nil, tzdb.BuiltIn()).Job)
		var back spec.Job
		if err = document.Decode(shown, &back); err == nil {
			back, err = job.Unmask(back, stored)
		}
		if err == nil {
			_, err = job.Compile(back, created, tzdb.BuiltIn())
		}
		if differences := job.Differences(stored, back); err != nil || len(differences) > 0 {
			t.Fatalf("%s comes back with %v: %v", shown, differences, err)
		}
		for _, failures := range []int{1, def.Retry.Attempts} {
			if wait := def.Retry.Wait(failures); wait < 0 || wait > def.Retry.MaxBackoff+4 { // A float rounds a year to 4 ns.
				t.Fatalf("%+v waits %s", def.Retry, wait)
			}
		}
	})
}
