package schedule_test

import (
	"bytes"
	"encoding/json"
	"os"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/hotaru/hotaru/contracts/spec"
	"github.com/hotaru/hotaru/shared/domain/schedule"
	"github.com/hotaru/hotaru/shared/domain/tzdb"
)

// recordedCase is one line of a file that testdata/README.md describes.
type recordedCase struct {
	Dialect, Expr, Zone, DST string
	After                    time.Time
	Next                     []time.Time
	Error                    bool
}

func readCases(t testing.TB, path string) (cases []recordedCase) {
	t.Helper()
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	for line := range bytes.Lines(data) {
		var c recordedCase
		if err := json.Unmarshal(line, &c); err != nil {
			t.Fatalf("%s: %v", path, err)
		}
		cases = append(cases, c)
	}
	return cases
}

func TestSlotsMatchTheRecordedCases(t *testing.T) {
	for path, want := range map[string]int{"testdata/cron-cases.jsonl": 600, "testdata/dst-cases.jsonl": 160} {
		cases := readCases(t, path)
		if len(cases) != want {
			t.Errorf("%s has %d cases, want %d", path, len(cases), want)
		}
		for i, c := range cases {
			doc := spec.Schedule{Cron: c.Expr, Dialect: c.Dialect, Zone: c.Zone, DST: c.DST}
			if c.Error {
				doc.Zone = "UTC"
			}
			times, _, _, err := schedule.Preview(doc, c.After, 5, tzdb.First())
			if (err != nil) != c.Error {
				t.Errorf("%s:%d: %+v: error is %v, want one: %t", path, i+1, doc, err, c.Error)
			} else if diff := cmp.Diff(c.Next, times); diff != "" {
				t.Errorf("%s:%d: %+v after %s (-want +got):\n%s", path, i+1, doc, c.After, diff)
			}
		}
	}
}
