package document_test

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/hotaru/hotaru/shared/domain/document"
	"github.com/hotaru/hotaru/shared/domain/fault"
)

type Common struct {
	Name string `json:"name"`
}

type schedule struct {
	Cron string `json:"cron"`
	Zone string `json:"zone"`
}

type item struct {
	ID string `json:"id" required:"true"`
}

type sample struct {
	Common
	On       bool              `json:"on"`
	Small    int8              `json:"small"`
	Factor   float64           `json:"factor"`
	At       time.Time         `json:"at"`
	Limit    *int              `json:"limit"`
	Schedule schedule          `json:"schedule"`
	Params   map[string]string `json:"params" maxProperties:"4"`
	Words    []string          `json:"words"`
	Items    []item            `json:"items" maxItems:"2"`
	Status   int               `json:"status" readOnly:"true"`
	Hidden   string            `json:"-"`
}

const whole = `{"name": "账单 \"\u00e9\"\\", "on": true, "small": -128, "factor": 1.5e1, "at": "2030-01-31T02:00:00Z", "limit": 0,
	"schedule": {"cron": "* * * * *"}, "params": {"a": "]},:"}, "words": ["x", ""], "items": [{"id": "1"}]}`

var readable = map[string]sample{
	whole: {
		Common: Common{Name: `账单 "é"\`}, On: true, Small: -128, Factor: 15, At: time.Date(2030, 1, 31, 2, 0, 0, 0, time.UTC), Limit: new(0),
		Schedule: schedule{Cron: "* * * * *"}, Params: map[string]string{"a": "]},:"}, Words: []string{"x", ""}, Items: []item{{ID: "1"}},
	},
	"\uFEFF {\r\n}\r\n": {},
	`{"params": {"n": 1.10, "big": 12345678901234567890, "b": false, "none": null}}`: {
		Params: map[string]string{"n": "1.10", "big": "12345678901234567890", "b": "false"},
	},
	`{"name": null, "limit": null, "words": [null, "x"]}`: {Words: []string{"", "x"}},
	`{"status": {"any": [1, "}", {}]}, "on": true}`:       {On: true},
}

func TestSoundDocumentsAreRead(t *testing.T) {
	for text, want := range readable {
		var got sample
		if err := document.Decode([]byte(text), &got); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%s\ngot  %+v, %v\nwant %+v", text, got, err, want)
		}
	}
}

var refused = map[string]string{
	" \n":                                "the document is empty",
	"[]":                                 "must be an object, not a list",
	"7":                                  "must be an object, not a number",
	"{\n \"名\": x}":                      "(line 2, column 7)",
	`{"name": "a"`:                       "is not JSON",
	`{} {}`:                              "is not JSON",
	"{\"name\": \"\xff\"}":               "is not UTF-8 (line 1, column 11)",
	`{"namex": "a"}`:                     `namex: unknown key; did you mean "name"?`,
	`{"Name": "a"}`:                      `Name: unknown key; did you mean "name"?`,
	`{"zone": "UTC"}`:                    `zone: unknown key; did you mean "schedule.zone"?`,
	`{"schedule": {"cronExpression":1}}`: `schedule.cronExpression: unknown key; did you mean "cron"?`,
	`{"schedule": {"xxxxxx": 1}}`:        "the known ones are cron, zone",
	`{"Hidden": "a"}`:                    "Hidden: unknown key",
	`{"name": "a", "n\u0061me": "b"}`:    "name: is given more than once",
	`{"params": {"a": "1", "a": "2"}}`:   "params.a: is given more than once",
	`{"params": {"a": {}}}`:              "params.a: must be text, not an object",
	`{"params": {"a":1,"b":2,"c":3,"d":4,"e":[5]}}`: "params: has 5 items; the most is 4",
	`{"params": []}`:                 "params: must be an object, not a list",
	`{"on": "true"}`:                 "on: must be true or false, not text",
	`{"small": 128}`:                 "small: 128 is out of range",
	`{"small": 1.5}`:                 "small: must be a whole number, not 1.5",
	`{"factor": 1e999}`:              "factor: 1e999 is out of range",
	`{"factor": "2"}`:                "factor: must be a number, not text",
	`{"at": "2030-01-31 02:00"}`:     "at: must be an RFC 3339 time",
	`{"words": "a"}`:                 "words: must be a list, not text",
	`{"items": [{"id": "1"}, {}]}`:   "items[1].id: is required",
	`{"items": [{"id": null}]}`:      "items[0].id: is required",
	`{"items": [null, null, null]}`:  "items: has 3 items; the most is 2",
	`{"on": [1], "small": {"a": 1}}`: "on: must be true or false, not a list; small: must be a whole number, not an object",
}

func TestMistakesAreNamedWithTheirPlaceAndCause(t *testing.T) {
	for text, want := range refused {
		if err := document.Decode([]byte(text), new(sample)); !fault.Is(err, fault.Invalid) || !strings.Contains(err.Error(), want) {
			t.Errorf("%s\ngot  %v\nwant %s", text, err, want)
		}
	}
}

func TestTheAnswerToAWhollyWrongDocumentStaysSmall(t *testing.T) {
	text := `{"` + strings.Repeat("k", 1<<20) + `": 1, "words": [{}` + strings.Repeat(",{}", 10_000) + `]}`
	refusal, ok := errors.AsType[*fault.Error](document.Decode([]byte(text), new(sample)))
	if !ok || len(refusal.Fields) != 100 || len(refusal.Error()) > 8<<10 {
		t.Errorf("got %.500v", refusal)
	}
}

func TestWhatIsRefusedTakesUpNoMemory(t *testing.T) {
	var members strings.Builder
	for i := range 50_000 {
		fmt.Fprintf(&members, `"key%d": "", `, i)
	}
	for _, text := range []string{
		`{` + members.String() + `"on": true}`,
		`{"params": {` + members.String() + `"last": ""}}`,
		`{"words": [` + strings.Repeat("{}, ", 50_000) + `""]}`,
	} {
		data := []byte(text)
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		err := document.Decode(data, new(sample))
		runtime.ReadMemStats(&after)
		if err == nil || after.TotalAlloc-before.TotalAlloc > uint64(len(data)) {
			t.Errorf("%.20s… took %d bytes: %.100v", text, after.TotalAlloc-before.TotalAlloc, err)
		}
	}
}

func TestNearestOffersOnlyWhatIsClose(t *testing.T) {
	known := []string{"timeout", "retry", "id"}
	for name, want := range map[string]string{"timout": "timeout", "RETRY": "retry", "retryPolicy": "retry", "banana": "", "": ""} {
		if got := document.Nearest(name, known); got != want {
			t.Errorf("Nearest(%q) = %q, want %q", name, got, want)
		}
	}
}

// FuzzDecode takes encoding/json as the oracle wherever both accept the text.
func FuzzDecode(f *testing.F) {
	for text := range readable {
		f.Add([]byte(text))
	}
	for text := range refused {
		f.Add([]byte(text))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		var got, want sample
		if err := document.Decode(data, &got); err != nil {
			if !fault.Is(err, fault.Invalid) {
				t.Fatalf("the error is no Invalid fault: %#v", err)
			}
			return
		}
		data = bytes.TrimPrefix(data, []byte("\uFEFF"))
		if !json.Valid(data) {
			t.Fatal("accepted what is not JSON")
		}
		// The two differ by design on null in a map, and on read-only keys.
		if json.Unmarshal(data, &want) != nil || bytes.Contains(data, []byte("null")) {
			return
		}
		want.Status = 0
		if !reflect.DeepEqual(got, want) {
			t.Fatalf("got  %+v\nwant %+v", got, want)
		}
	})
}
