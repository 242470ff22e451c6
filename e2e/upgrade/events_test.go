package upgrade_test

import (
	"bytes"
	"os"
	"path/filepath"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/hotaru/hotaru/contracts/event"
	"github.com/hotaru/hotaru/e2e/harness"
)

// The scheduler publishes what event.New makes, so this needs no broker.
func TestTheEventsOfEachReleaseAreStillReadAndWrittenAlike(t *testing.T) {
	eachRelease(t, func(t *testing.T, folder string) {
		schema := harness.Must(jsonschema.NewCompiler().Compile("../../contracts/event/execution.schema.json"))(t)
		for line := range bytes.Lines(harness.Must(os.ReadFile(filepath.Join(folder, "events.jsonl")))(t)) {
			was, read := parse[any](t, line), parse[event.Execution](t, line)
			check(t, schema.Validate(was))
			check(t, covers("", was, parse[any](t, encode(t, event.New(read.Data, read.Time)))))
		}
	})
}
