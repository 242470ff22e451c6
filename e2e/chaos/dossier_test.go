//go:build linux

package chaos_test

import (
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"syscall"
	"time"

	"github.com/hotaru/hotaru/e2e/chaos"
	"github.com/hotaru/hotaru/e2e/harness"
)

// dossier is what a failed run leaves behind, beside the logs and the record.
type dossier struct {
	notes    []byte
	findings []chaos.Finding
}

// note logs a line with the time of day, by which it can be found in the processes' logs.
func (r *rig) note(format string, args ...any) {
	r.t.Helper()
	line := time.Now().UTC().Format("15:04:05.000 ") + fmt.Sprintf(format, args...)
	r.notes = append(r.notes, line+"\n"...)
	r.t.Log(line)
}

// report fails the test with the first few findings of each breach.
func (r *rig) report(findings []chaos.Finding) {
	const shown = 10
	r.findings = findings
	counts := map[chaos.Breach]int{}
	for _, finding := range findings {
		counts[finding.Breach]++
		if counts[finding.Breach] <= shown {
			r.t.Error(finding)
		}
	}
	if len(findings) > 0 {
		r.t.Error("in all:", chaos.Tally(counts))
	}
}

// keepIfFailed runs before the processes are killed.
func (r *rig) keepIfFailed() {
	if !r.t.Failed() {
		return
	}
	folder := harness.Must(os.MkdirTemp("", "hotaru-chaos-"))(r.t)
	keep := func(name string, content []byte) {
		if err := os.WriteFile(filepath.Join(folder, name), content, 0o600); err != nil {
			r.t.Error(err)
		}
	}
	keep("faults.log", r.notes)
	keep("findings.json", harness.Must(json.MarshalIndent(r.findings, "", "  "))(r.t))
	keep("record.jsonl", harness.Must(os.ReadFile(r.RecordPath()))(r.t))
	processes := slices.Collect(maps.Values(r.executors))
	for _, node := range r.Nodes() {
		processes = append(processes, node.Process)
	}
	for _, p := range processes {
		if p.Running() {
			// A Go program answers with the stack of each goroutine.
			p.Signal(syscall.SIGCONT)
			p.Signal(syscall.SIGQUIT)
			p.Wait()
		}
		keep(p.Name+".log", []byte(p.Output()))
	}
	r.t.Logf("%s has the faults, each finding with its attempts, the executors' record, and each process's log and stacks", folder)
}
