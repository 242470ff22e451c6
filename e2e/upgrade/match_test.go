package upgrade_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"
)

// What a recording has in place of a value that is not promised. Only its kind is.
const (
	anyText   = "<text>"
	anyNumber = "<number>"
	anyTime   = "<time>"
)

// prose matches the paths of sentences for people, which a release may word anew.
var prose = regexp.MustCompile(`\.(explanation|advice|summary|note|status\.description|timeline\[]\.text|warnings\[]|errors\[]\.cause)$`)

// covers says where got has lost or changed something of want. Objects may have gained
// keys, and the items of a page may have others among them.
func covers(path string, want, got any) error {
	switch want := want.(type) {
	case map[string]any:
		if got, ok := got.(map[string]any); ok {
			return coversObject(path, want, got)
		}
	case []any:
		if got, ok := got.([]any); ok {
			return coversArray(path, want, got)
		}
	default:
		if want == got || want == kindOf(got) || want == anyText && kindOf(got) == anyTime {
			return nil
		}
	}
	return fmt.Errorf("%s was %v, and is %v", path, want, got)
}

func coversObject(path string, want, got map[string]any) error {
	var faults []error
	for _, key := range slices.Sorted(maps.Keys(want)) {
		if value, ok := got[key]; ok {
			faults = append(faults, covers(path+"."+key, want[key], value))
		} else {
			faults = append(faults, fmt.Errorf("%s.%s was %v, and is gone", path, key, want[key]))
		}
	}
	return errors.Join(faults...)
}

func coversArray(path string, want, got []any) error {
	for i, item := range want {
		at := 0
		if path == ".items" {
			at = max(slices.IndexFunc(got, func(other any) bool { return covers(path, item, other) == nil }), 0)
		}
		if len(got) == 0 {
			return fmt.Errorf("%s[%d] was %v, and is gone", path, i, item)
		}
		if err := covers(fmt.Sprintf("%s[%d]", path, i), item, got[at]); err != nil {
			return err
		}
		got = got[at+1:]
	}
	// A later release may list more, and warn of more.
	if len(got) > 0 && path != ".items" && !strings.HasSuffix(path, ".warnings") {
		return fmt.Errorf("%s has gained %v", path, got)
	}
	return nil
}

func kindOf(value any) string {
	switch value := value.(type) {
	case json.Number:
		return anyNumber
	case string:
		if _, err := time.Parse(time.RFC3339, value); err == nil {
			return anyTime
		}
		return anyText
	}
	return "<other>"
}

// rewrite replaces each text, number and boolean in a document. Paths are like ".items[].id".
func rewrite(path string, value any, replace func(path string, leaf any) any) any {
	switch value := value.(type) {
	case map[string]any:
		for key, inner := range value {
			value[key] = rewrite(path+"."+key, inner, replace)
		}
	case []any:
		for i, inner := range value {
			value[i] = rewrite(path+"[]", inner, replace)
		}
	default:
		return replace(path, value)
	}
	return value
}

func TestOnlyAdditionsAreCompatible(t *testing.T) {
	for _, c := range []struct {
		was, is    string
		compatible bool
	}{
		{`{"a":{"b":1}}`, `{"a":{"b":1,"c":2},"d":3}`, true},
		{`{"a":{"b":1}}`, `{"a":{"c":1}}`, false},
		{`{"a":1}`, `{"a":"1"}`, false},
		{`{"a":9007199254740993}`, `{"a":9007199254740992}`, false},
		{`{"a":[]}`, `{"a":null}`, false},
		{`{"a":[1]}`, `{"a":[1,2]}`, false},
		{`{"a":[1,2]}`, `{"a":[1]}`, false},
		{`{"items":[1,3]}`, `{"items":[0,1,2,3,4]}`, true},
		{`{"items":[1,3]}`, `{"items":[3,1]}`, false},
		{`{"items":[1,3]}`, `{"items":[1,2]}`, false},
		{`["<text>","<number>","<time>"]`, `["x",7,"2030-01-31T04:00:00Z"]`, true},
		{`["<text>"]`, `[7]`, false},
		{`["<number>"]`, `["7"]`, false},
		{`["<time>"]`, `["31 January"]`, false},
	} {
		if err := covers("", parse[any](t, []byte(c.was)), parse[any](t, []byte(c.is))); (err == nil) != c.compatible {
			t.Errorf("from %s to %s: want compatible=%v, got %v", c.was, c.is, c.compatible, err)
		}
	}
}
