// Package recording is for the tests that check that this release reads the messages of earlier ones. Each
// release's messages are kept in testdata/<release>, and never change. The flag -record=<release> adds those of
// the present code.
package recording

import (
	"bytes"
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"testing"
)

var release = flag.String("record", "", "record the messages of the present code as those of this `release`")

// Each calls read with every release's file of that name. record makes the file for -record.
func Each(t *testing.T, name string, record func() []byte, read func(t *testing.T, recorded []byte)) {
	t.Helper()
	if *release != "" {
		folder := filepath.Join("testdata", *release)
		Must(t, os.MkdirAll(folder, 0o750))
		Must(t, os.WriteFile(filepath.Join(folder, name), record(), 0o600))
	}
	paths, _ := filepath.Glob(filepath.Join("testdata", "*", name)) // A bad pattern finds nothing.
	if len(paths) == 0 {
		t.Fatalf("no release has recorded %s", name)
	}
	for _, path := range paths {
		t.Run(filepath.Base(filepath.Dir(path)), func(t *testing.T) {
			recorded, err := os.ReadFile(path)
			Must(t, err)
			read(t, recorded)
		})
	}
}

// Must ends the test if there is an error.
func Must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// JSON returns a value's JSON.
func JSON(t testing.TB, value any) []byte {
	t.Helper()
	encoded, err := json.Marshal(value)
	Must(t, err)
	return encoded
}

// WantWhole fails the test unless got, as JSON, has every value of the recorded
// JSON in its place. It may have further keys.
func WantWhole(t testing.TB, recorded []byte, got any) {
	t.Helper()
	tree := func(data []byte) (value any) {
		decoder := json.NewDecoder(bytes.NewReader(data))
		decoder.UseNumber() // Tokens have more bits than a float.
		Must(t, decoder.Decode(&value))
		return value
	}
	compare(t, fmt.Sprintf("%T", got), tree(recorded), tree(JSON(t, got)))
}

func compare(t testing.TB, path string, want, got any) {
	t.Helper()
	switch want := want.(type) {
	case map[string]any:
		if got, ok := got.(map[string]any); ok {
			for key := range want {
				compare(t, path+"."+key, want[key], got[key])
			}
			return
		}
	case []any:
		if got, ok := got.([]any); ok && len(got) == len(want) {
			for i := range want {
				compare(t, fmt.Sprintf("%s[%d]", path, i), want[i], got[i])
			}
			return
		}
	}
	if !reflect.DeepEqual(want, got) {
		t.Errorf("%s was recorded as %v, and is read as %v", path, want, got)
	}
}
