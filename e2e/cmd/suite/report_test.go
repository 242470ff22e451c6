package main

import (
	"strings"
	"testing"
)

const (
	passingTest = `{"Action":"run","Package":"p","Test":"TestA"}
{"Action":"output","Package":"p","Test":"TestA","Output":"chatter\n"}
{"Action":"pass","Package":"p","Test":"TestA"}
`
	skippedTest = `{"Action":"run","Package":"p","Test":"TestB"}
{"Action":"output","Package":"p","Test":"TestB","Output":"    b_test.go:9: needs postgresql\n"}
{"Action":"output","Package":"p","Test":"TestB","Output":"--- SKIP: TestB (0.00s)\n"}
{"Action":"skip","Package":"p","Test":"TestB"}
`
	unfinishedTest = `{"Action":"run","Package":"p","Test":"TestC"}
{"Action":"output","Package":"p","Test":"TestC","Output":"=== RUN   TestC\n"}
{"Action":"output","Package":"p","Test":"TestC","Output":"trouble\n"}
`
	packagePasses = `{"Action":"pass","Package":"p","Elapsed":1.5}` + "\n"
	packageFails  = `{"Action":"fail","Package":"p"}` + "\n"

	skipSummary    = "ok    p (1.5s)\n\nSkipped:\n  p TestB: b_test.go:9: needs postgresql\n"
	failureSummary = "trouble\n\nFailed:\n  p TestC\n\n1 passed, 1 failed, 0 skipped\n"
)

func TestReport(t *testing.T) {
	tests := map[string]struct {
		events   string
		noSkips  bool
		want     string
		succeeds bool
	}{
		"a passing test is quiet": {
			events:   passingTest + packagePasses,
			want:     "ok    p (1.5s)\n\n1 passed, 0 failed, 0 skipped\n",
			succeeds: true,
		},
		"a skip is named with its reason": {
			events:   passingTest + skippedTest + packagePasses,
			want:     skipSummary + "\n1 passed, 0 failed, 1 skipped\n",
			succeeds: true,
		},
		"a forbidden skip fails the run": {
			events:  passingTest + skippedTest + packagePasses,
			noSkips: true,
			want:    skipSummary + "\nThis run fails, because no test may be skipped in it.\n\n1 passed, 0 failed, 1 skipped\n",
		},
		"a package without tests is no skip": {
			events:   passingTest + packagePasses + `{"Action":"skip","Package":"empty"}`,
			noSkips:  true,
			want:     "ok    p (1.5s)\n\n1 passed, 0 failed, 0 skipped\n",
			succeeds: true,
		},
		"a failure shows its output": {
			events: passingTest + unfinishedTest + `{"Action":"fail","Package":"p","Test":"TestC"}` + "\n" + packageFails,
			want:   failureSummary,
		},
		"a test cut short has failed": {
			events: passingTest + unfinishedTest + packageFails,
			want:   failureSummary,
		},
		"a run cut short has failed": {
			events: passingTest + unfinishedTest,
			want:   failureSummary,
		},
		"a build failure counts": {
			events: `{"Action":"build-output","ImportPath":"p","Output":"undefined: x\n"}` + "\n" + packageFails,
			want:   "undefined: x\n\nFailed:\n  p (did not build, or failed outside its tests)\n\n0 passed, 1 failed, 0 skipped\n",
		},
		"a run of no tests fails": {
			events: "go: no packages\n",
			want:   "go: no packages\n\n0 passed, 0 failed, 0 skipped\n",
		},
	}
	for name, test := range tests {
		t.Run(name, func(t *testing.T) {
			var out strings.Builder
			r := newReport(&out)
			if err := r.read(strings.NewReader(test.events)); err != nil {
				t.Fatal(err)
			}
			if succeeds := r.summarize(test.noSkips); succeeds != test.succeeds {
				t.Errorf("succeeds = %t, want %t", succeeds, test.succeeds)
			}
			if out.String() != test.want {
				t.Errorf("report:\n%s\nwant:\n%s", &out, test.want)
			}
		})
	}
}
