package event_test

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"math"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/hotaru/hotaru/contracts/api"
	"github.com/hotaru/hotaru/contracts/event"
)

var noon = time.Date(2030, 1, 2, 12, 0, 0, 123456000, time.UTC)

// schema is the part of JSON Schema that execution.schema.json uses. Loading it
// fails on any other keyword, so none goes unchecked.
type schema struct {
	Dialect            string `json:"$schema"`
	Title, Description string

	Type, Pattern, Format string
	Const                 any
	Enum                  []any
	Minimum               *float64
	Required              []string
	Properties            map[string]schema
}

func loadSchema(t *testing.T) (s schema) {
	t.Helper()
	file, err := os.Open("execution.schema.json")
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	decoder := json.NewDecoder(file)
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(&s); err != nil {
		t.Fatal(err)
	}
	return s
}

// faults is stricter than the schema in one way: a property must be described.
func (s schema) faults(path string, value any) (faults []string) {
	check := func(ok bool, want any) {
		if !ok {
			faults = append(faults, fmt.Sprintf("%s is %v, want %v", path, value, want))
		}
	}
	check(s.Const == nil || s.Const == value, s.Const)
	check(s.Enum == nil || slices.Contains(s.Enum, value), s.Enum)
	switch value := value.(type) {
	case string:
		check(s.Type == "" || s.Type == "string", s.Type)
		check(regexp.MustCompile(s.Pattern).MatchString(value), s.Pattern)
		_, err := time.Parse(time.RFC3339, value)
		check(s.Format == "" || s.Format == "date-time" && err == nil, s.Format)
	case float64:
		check(s.Type == "integer" && value == math.Trunc(value), s.Type)
		check(s.Minimum == nil || value >= *s.Minimum, "the minimum or more")
	case bool:
		check(s.Type == "boolean", s.Type)
	case map[string]any:
		check(s.Type == "object", s.Type)
		for _, name := range s.Required {
			check(value[name] != nil, "a property "+name)
		}
		for name, child := range value {
			property, described := s.Properties[name]
			check(described, "no property "+name)
			faults = append(faults, property.faults(path+"."+name, child)...)
		}
	default:
		check(false, s.Type)
	}
	return faults
}

func onTheWire(t *testing.T, data event.Data) (record map[string]any) {
	t.Helper()
	encoded, err := json.Marshal(event.New(data, noon))
	if err == nil {
		err = json.Unmarshal(encoded, &record)
	}
	if err != nil {
		t.Fatal(err)
	}
	return record
}

func fullData() event.Data {
	return event.Data{Revision: 12, Attempts: 3, Execution: api.Execution{
		ID: "1z4k", Job: "账单", Group: "billing", JobVersion: 2, Cause: "manual", Actor: "ann",
		ScheduledAt: noon, CreatedAt: noon, StartedAt: noon, EndedAt: noon,
		State: api.Failed, Reason: "handler_error", Detail: "ledger is closed", RetriesExhausted: true,
		Coded:   api.Coded{Code: "ledger-closed", Args: []api.Message{{Text: "ledger"}}},
		Blocker: "1z4j", Follows: "1z4h", RetriedBy: "bob", RetriedAt: noon, UnconfirmedStops: 2, Params: map[string]string{"card": "4111"},
	}}
}

func TestAFullEventHasJustWhatTheSchemaDescribes(t *testing.T) {
	data := fullData()
	for _, field := range reflect.VisibleFields(reflect.TypeFor[event.Data]()) {
		if reflect.ValueOf(data).FieldByIndex(field.Index).IsZero() {
			t.Errorf("fullData leaves out %s, which the schema may lack too", field.Name)
		}
	}
	s, record := loadSchema(t), onTheWire(t, data)
	for _, fault := range s.faults("event", record) {
		t.Error(fault)
	}
	got, want := slices.Sorted(maps.Keys(record["data"].(map[string]any))), slices.Sorted(maps.Keys(s.Properties["data"].Properties))
	if !slices.Equal(got, want) {
		t.Errorf("data has %v, and the schema %v", got, want)
	}
	if record["id"] != "1z4k.12" || record["type"] != "hotaru.execution.failed" || record["subject"] != "账单" {
		t.Errorf("got %v", record)
	}
}

func TestABareEventAgreesWithTheSchemaInEveryState(t *testing.T) {
	s := loadSchema(t)
	field, _ := reflect.TypeFor[api.Execution]().FieldByName("State")
	for state := range strings.SplitSeq(field.Tag.Get("enum"), ",") {
		record := onTheWire(t, event.Data{Revision: 1, Execution: api.Execution{ID: "1", State: api.State(state)}})
		for _, fault := range s.faults("event", record) {
			t.Error(fault)
		}
	}
}

func TestTheSchemaRefusesABrokenEvent(t *testing.T) {
	s := loadSchema(t)
	for name, wrong := range map[string]any{"specversion": "0.3", "dataschema": "urn:hotaru:execution:2", "id": "1z4k.0", "time": "noon", "subject": 7.0,
		"data": map[string]any{}} {
		record := onTheWire(t, fullData())
		record[name] = wrong
		if len(s.faults("event", record)) == 0 {
			t.Errorf("%s may be %v", name, wrong)
		}
	}
}

// Consumers were written against these, so the same data must still give all that they have. It may give more.
func TestTheEventsOfEveryReleaseAreReadWholeAndStillWritten(t *testing.T) {
	paths, _ := filepath.Glob("testdata/*/events.jsonl")
	if len(paths) == 0 {
		t.Fatal("no release has recorded its events")
	}
	s := loadSchema(t)
	for _, path := range paths {
		recorded, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		for line := range bytes.Lines(recorded) {
			var read event.Execution
			var want map[string]any
			if err := errors.Join(json.Unmarshal(line, &read), json.Unmarshal(line, &want)); err != nil {
				t.Fatalf("%s: %v", path, err)
			}
			if got := onTheWire(t, read.Data); !includes(got, want) || !reflect.DeepEqual(read, event.New(read.Data, noon)) {
				t.Errorf("%s: %s is read as %+v, and written as %v", path, line, read, got)
			}
			for _, fault := range s.faults("event", want) {
				t.Errorf("%s: %s", path, fault)
			}
		}
	}
}

// includes reports whether got has every property of want, at any depth, with its value.
func includes(got, want any) bool {
	wanted, isObject := want.(map[string]any)
	if !isObject {
		return reflect.DeepEqual(got, want)
	}
	have, _ := got.(map[string]any)
	for name, value := range wanted {
		if !includes(have[name], value) {
			return false
		}
	}
	return true
}
