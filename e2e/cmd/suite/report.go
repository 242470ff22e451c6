package main

import (
	"bufio"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"sync"
)

// event is a line of `go test -json`; see `go doc test2json`.
type event struct {
	Action  string
	Package string
	Test    string
	Output  string
	Elapsed float64
}

// report takes the events of any number of go test commands.
type report struct {
	mu      sync.Mutex
	out     io.Writer
	running map[string]*packageRun

	passed          int
	failed, skipped []string
	costs           []cost
}

// packageRun holds back a package's output until it is known to matter.
type packageRun struct {
	// output has an entry for each unfinished test, and "" for the package.
	output      map[string][]string
	failedTests int
}

func newReport(out io.Writer) *report {
	return &report{out: out, running: map[string]*packageRun{}}
}

// read reports on each event as it arrives, until the end of in.
func (r *report) read(in io.Reader) error {
	lines := bufio.NewReader(in)
	for {
		line, err := lines.ReadBytes('\n')
		var e event
		if json.Unmarshal(line, &e) != nil {
			e = event{Output: string(line)}
		}
		r.record(e)
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil {
			return err
		}
	}
}

func (r *report) record(e event) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if e.Package == "" { // the compiler's messages
		fmt.Fprint(r.out, e.Output)
		return
	}
	run := r.running[e.Package]
	if run == nil {
		run = &packageRun{output: map[string][]string{}}
		r.running[e.Package] = run
	}
	switch e.Action {
	case "run":
		run.output[e.Test] = nil
	case "output":
		run.keep(e)
	case "pass", "fail", "skip":
		if e.Test == "" {
			r.endPackage(run, e)
		} else {
			r.endTest(run, e)
		}
	}
}

func (run *packageRun) keep(e event) {
	if strings.HasPrefix(e.Output, "=== ") { // RUN, PAUSE and CONT
		return
	}
	owner := e.Test
	if _, unfinished := run.output[owner]; !unfinished {
		owner = ""
	}
	run.output[owner] = append(run.output[owner], e.Output)
}

func (r *report) endTest(run *packageRun, e event) {
	name := shortName(e.Package) + " " + e.Test
	output := run.output[e.Test]
	delete(run.output, e.Test)
	switch e.Action {
	case "pass":
		r.passed++
	case "skip":
		r.skipped = append(r.skipped, name+skipReason(output))
	case "fail":
		run.failedTests++
		r.failed = append(r.failed, name)
		fmt.Fprint(r.out, strings.Join(output, ""))
	}
}

// skipReason is the last thing that the test logged.
func skipReason(output []string) string {
	for _, line := range slices.Backward(output) {
		line = strings.TrimSpace(line)
		if !strings.HasPrefix(line, "--- SKIP") {
			return ": " + line
		}
	}
	return ""
}

func (r *report) endPackage(run *packageRun, e event) {
	delete(r.running, e.Package)
	name := shortName(e.Package)
	switch e.Action {
	case "pass":
		fmt.Fprintf(r.out, "ok    %s (%.1fs)\n", name, e.Elapsed)
	case "fail":
		// A panic or a timeout leaves tests without a verdict.
		for _, test := range slices.Sorted(maps.Keys(run.output)) {
			if test != "" {
				r.endTest(run, event{Action: "fail", Package: e.Package, Test: test})
			}
		}
		if run.failedTests == 0 {
			r.failed = append(r.failed, name+" (did not build, or failed outside its tests)")
		}
		fmt.Fprint(r.out, strings.Join(run.output[""], ""))
	}
}

func (r *report) charge(c cost) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.costs = append(r.costs, c)
}

// summarize prints the closing summary, and says whether the run succeeded.
func (r *report) summarize(noSkips bool) bool {
	// Packages are left only if go test itself was killed.
	for _, name := range slices.Sorted(maps.Keys(r.running)) {
		r.record(event{Action: "fail", Package: name})
	}
	printCosts(r.out, r.costs)
	r.list("Skipped", r.skipped)
	r.list("Failed", r.failed)
	forbiddenSkips := noSkips && len(r.skipped) > 0
	if forbiddenSkips {
		fmt.Fprintln(r.out, "\nThis run fails, because no test may be skipped in it.")
	}
	fmt.Fprintf(r.out, "\n%d passed, %d failed, %d skipped\n", r.passed, len(r.failed), len(r.skipped))
	return r.passed > 0 && len(r.failed) == 0 && !forbiddenSkips
}

func (r *report) list(heading string, tests []string) {
	if len(tests) > 0 {
		fmt.Fprintf(r.out, "\n%s:\n  %s\n", heading, strings.Join(slices.Sorted(slices.Values(tests)), "\n  "))
	}
}
