package simulation_test

import (
	"cmp"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
)

const (
	domain = "../../../shared/domain/"
	// mutantName is in the environment of a test binary that has every mutant, and chooses one.
	mutantName = "HOTARU_MUTANT"
)

// mutants each take one safeguard out of the product's own source. In without, `mutated` is true for that mutant alone.
var mutants = []struct {
	name, promise       string
	file, with, without string
	flags               []string
}{
	{
		name: "the token check", promise: "P5", flags: []string{"-sqlite"}, file: "../adapters/sqlstore/commit.go",
		with: `.OrRefuse(engine.ErrFenced)`, without: `.OrRefuse(map[bool]error{false: engine.ErrFenced}[mutated])`,
	},
	{
		name: "the pinned delivery", promise: "P3", file: domain + "scheduling/attempt/open.go",
		with: `at := slices.Index(instance.Sessions, attempt.Session)`,
		without: `if all := r.eligible(); mutated && len(all) > 0 { instance = all[state.unanswered%len(all)] }
			at := slices.Index(instance.Sessions, attempt.Session)`,
	},
	{
		name: "the evidence for loss", promise: "P4", file: domain + "scheduling/liveness/absence.go",
		with: `if !e.HasObserved(from, LossGrace) {`, without: `if !e.HasObserved(from, LossGrace) && !mutated {`,
	},
	{
		name: "the replay of the journal", promise: "P1", file: domain + "scheduling/shard/journal.go",
		with: `j.Cursor.Last.Before(fire.Cursor.Last)`, without: `j.Cursor.Last.Before(fire.Cursor.Last) && !mutated`,
	},
	{
		name: "the gap of a deleted job", promise: "P2", file: domain + "scheduling/firing/planner.go",
		with: `p.recordFinalGap(j, j.def, job.GapDeleted, now)`, without: `if !mutated { p.recordFinalGap(j, j.def, job.GapDeleted, now) }`,
	},
	{
		name: "the doubt about a jump", promise: "P6", file: domain + "clocksync/estimate.go",
		with: `if near(expected) ||`, without: `if mutated || near(expected) ||`,
	},
	{
		name: "taking back what is on hold", promise: "P8", file: domain + "scheduling/attempt/queue.go",
		with: `s.takeBack(i, hadNoRoom)`,
		without: `if mutated && s.states[i].absence.Closed { s.giveUp(i, noLongerHeld(s.Items[i].Open())); return }
			s.takeBack(i, hadNoRoom)`,
	},
	{
		name: "the release of a hold", promise: "P3", file: domain + "execution/item.go",
		with: `a.Hold > a.EndedHold`, without: `(a.Hold > a.EndedHold || mutated && a.Hold > 0)`,
	},
	{
		name: "the ping before a trigger", promise: "P8", file: domain + "gateway/delivery/window.go",
		with: `if sincePong < PongLife {`, without: `if sincePong < PongLife || mutated {`,
	},
	{
		name: "the place of a silent instance", promise: "P8", file: domain + "scheduling/attempt/loss.go",
		with: `absence.Closed || r.stopsWhenCutOff() {`, without: `absence.Closed || r.stopsWhenCutOff() || mutated {`,
	},
	{
		name: "the place of a handler that does not stop", promise: "P8", file: domain + "scheduling/attempt/stop.go",
		with: `if !attempt.Native {`, without: `if !attempt.Native || mutated {`,
	},
	{
		name: "the place of an attempt that comes back", promise: "P8", file: domain + "scheduling/attempt/returned.go",
		with: `return isRecent(report, m.attempt) && `, without: `return !mutated && isRecent(report, m.attempt) && `,
	},
}

// buildMutants returns this package's tests, built on an overlay that leaves the tree as it is.
func buildMutants(t *testing.T) string {
	sources := map[string]string{}
	for _, m := range mutants {
		file := must(filepath.Abs(m.file))
		source := cmp.Or(sources[file], string(must(os.ReadFile(file))))
		if strings.Count(source, m.with) != 1 {
			t.Fatalf("%s is no longer this, once, in %s: %s", m.name, m.file, m.with)
		}
		sources[file] = strings.Replace(source, m.with, strings.ReplaceAll(m.without, "mutated", fmt.Sprintf("(mutant == %q)", m.name)), 1)
		folder := filepath.Dir(file)
		sources[filepath.Join(folder, "mutant.go")] = fmt.Sprintf("package %s; import \"os\"; var mutant = os.Getenv(%q)", filepath.Base(folder), mutantName)
	}
	scratch, replaced := t.TempDir(), map[string]string{}
	write := func(text string) string {
		path := filepath.Join(scratch, strconv.Itoa(len(replaced)))
		must(0, os.WriteFile(path, []byte(text), 0o600))
		return path
	}
	for file, source := range sources {
		replaced[file] = write(source)
	}
	overlay, binary := write(string(must(json.Marshal(map[string]any{"Replace": replaced})))), filepath.Join(scratch, "mutants.exe")
	if output, err := exec.CommandContext(t.Context(), "go", "test", "-c", "-vet=off", "-ldflags=-w", "-overlay", overlay, "-o", binary).CombinedOutput(); err != nil {
		t.Fatalf("build the mutants: %v\n%s", err, output)
	}
	return binary
}

var firstBreach = regexp.MustCompile(`(P\d): .*\s+Replay it with: make simulate SEED=(\d+)`)

func TestTakingOutASafeguardIsCaughtAndReplayed(t *testing.T) {
	if testing.Short() {
		t.Skip("it compiles the product again")
	}
	binary := buildMutants(t)
	for _, m := range mutants {
		t.Run(m.name, func(t *testing.T) {
			run := func(mutant string, flags ...string) (string, error) {
				args := slices.Concat([]string{"-test.run=TestPromisesHold", "-test.cpu=1", "-histories=5000"}, m.flags, flags)
				command := exec.CommandContext(t.Context(), binary, args...)
				command.Env = append(os.Environ(), mutantName+"="+mutant)
				output, err := command.CombinedOutput()
				return string(output), err
			}
			output, _ := run(m.name)
			found := firstBreach.FindStringSubmatch(output)
			if found == nil || found[1] != m.promise {
				t.Fatalf("want a breach of %s, got:\n%s", m.promise, output)
			}
			t.Log(found[0])
			breach, _, _ := strings.Cut(found[0], "\n")
			if replayed, _ := run(m.name, "-seed="+found[2]); !strings.Contains(replayed, breach) {
				t.Errorf("its seed does not replay it")
			}
			if _, err := run("", "-seed="+found[2]); err != nil {
				t.Errorf("its seed fails with the safeguard in place too: %v", err)
			}
		})
	}
}
