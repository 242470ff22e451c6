// Package importtest has the checks that the tests of every source share.
package importtest

import (
	"os"
	"os/exec"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/hotaru/hotaru/contracts/spec"
	"github.com/hotaru/hotaru/deployments/internal/importers"
	"github.com/hotaru/hotaru/deployments/internal/jobfile"
	"github.com/hotaru/hotaru/shared/domain/job"
	"github.com/hotaru/hotaru/shared/domain/schedule"
	"github.com/hotaru/hotaru/shared/domain/tzdb"
)

// Now is Tuesday, 1 January 2030.
var Now = time.Date(2030, time.January, 1, 0, 0, 0, 0, time.UTC)

// Finish returns the result, and fails the test unless its file reads back as exactly its jobs, valid and paused.
func Finish(t testing.TB, translation importers.Translation, executors ...string) importers.Result {
	t.Helper()
	result := translation.Finish("test", Now, executors...)
	text, err := result.YAML()
	if err != nil {
		t.Fatal(err)
	}
	read, err := jobfile.Read("imported.yaml", strings.NewReader(text))
	if err == nil {
		err = read.Check(Now, tzdb.BuiltIn())
	}
	if err != nil || len(read.Jobs) != len(result.Jobs) {
		t.Fatalf("%d of %d jobs were read back: %v\n%s", len(read.Jobs), len(result.Jobs), err, text)
	}
	followUps, ids := job.Graph{}, []string{}
	for i, d := range result.Jobs {
		if !reflect.DeepEqual(read.Jobs[i].Job, d.Job) || !d.StartPaused {
			t.Fatalf("wrote %#v\nread %#v\n%s", d.Job, read.Jobs[i].Job, text)
		}
		followUps[d.ID], ids = job.FollowUps(d.Job), append(ids, d.ID)
	}
	if cycle := followUps.Cycle(ids); cycle != nil {
		t.Fatalf("the follow-ups have the cycle %q", cycle)
	}
	return result
}

// ExpectNotes fails the test unless each text is part of a note.
func ExpectNotes(t testing.TB, result importers.Result, texts ...string) {
	t.Helper()
	notes := result.AllNotes()
	for _, text := range texts {
		if !slices.ContainsFunc(notes, func(n importers.Note) bool { return strings.Contains(n.String(), text) }) {
			t.Errorf("no note has %q among %q", text, notes)
		}
	}
}

// Slots returns the first three after Now, in the schedule's zone.
func Slots(t testing.TB, doc spec.Schedule) string {
	t.Helper()
	compiled, err := schedule.Compile(doc, Now, tzdb.BuiltIn())
	if err != nil {
		t.Fatal(err)
	}
	var slots []string
	for slot := Now; len(slots) < 3; {
		slot = compiled.Next(slot)
		slots = append(slots, slot.In(compiled.Zone()).Format("Mon 2 15:04"))
	}
	return strings.Join(slots, ", ")
}

// RunScript runs a job's script with its parameters and env, and returns what it printed.
func RunScript(t testing.TB, doc spec.Job, env ...string) (string, error) {
	t.Helper()
	if _, err := exec.LookPath("sh"); err != nil {
		t.Skip("needs sh")
	}
	cmd := exec.CommandContext(t.Context(), "sh", "-c", doc.Script.Source)
	cmd.Env = append([]string{"PATH=" + os.Getenv("PATH")}, env...)
	for name, value := range doc.Params {
		cmd.Env = append(cmd.Env, "HOTARU_PARAM_"+name+"="+value)
	}
	output, err := cmd.CombinedOutput()
	return string(output), err
}
