package cli_test

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/hotaru/hotaru/contracts/api"
	"github.com/hotaru/hotaru/contracts/spec"
)

// jobLines has job n on line n+2.
func jobLines(count int) string {
	var file strings.Builder
	file.WriteString("jobs:\n")
	for n := range count {
		fmt.Fprintf(&file, "- {id: j%d, executor: e, handler: h}\n", n)
	}
	return file.String()
}

func writeFile(t *testing.T, name, content string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

// createAll answers an apply or a plan.
func createAll(t *testing.T) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		var applied api.Applied
		for _, job := range decode[api.ApplyRequest](t, r.Body).Jobs {
			applied.Jobs = append(applied.Jobs, api.Saved{ID: job.ID, Outcome: api.Created})
		}
		if len(applied.Jobs) > 10_000 {
			t.Errorf("%d jobs in one call", len(applied.Jobs))
		}
		reply(applied)(w, r)
	}
}

func TestApplyJoinsFilesAndStandardInput(t *testing.T) {
	serve(t, routes{"POST /apply": createAll(t)})
	file := writeFile(t, "a,b.json", `{"jobs": [{"id": "a", "executor": "e", "handler": "h"}]}`)
	pipe(jobLines(1), "apply", "-f", file, "-f", "-").expect(t, 0, "created  a\ncreated  j0\n2 created, 0 updated, 0 unchanged.\n")
}

func TestApplyShowsWarnings(t *testing.T) {
	serve(t, routes{"POST /apply": reply(api.Applied{Jobs: []api.Saved{{ID: "j0", Outcome: api.Unchanged, Warnings: []string{"Mind the clocks."}}}})})
	pipe(jobLines(1), "apply", "-f", "-").expect(t, 0, "warning: j0: Mind the clocks.", "1 unchanged")
}

func TestApplyTakesWhatJobsPrints(t *testing.T) {
	job := api.Job{Job: spec.Job{ID: "a", Executor: "e", Handler: "h"}, Status: api.JobStatus{Version: 2}}
	serve(t, routes{"GET /jobs": page(job), "GET /jobs/a": reply(job), "POST /apply": createAll(t)})
	pipe(run("jobs", "--json").stdout, "apply", "-f", "-").expect(t, 0, "created  a")
	pipe(run("jobs", "show", "a", "--json").stdout, "apply", "-f", "-").expect(t, 0, "created  a")
}

func TestApplySendsNothingIfAnyFileIsWrong(t *testing.T) {
	serve(t, nil)
	first, second := writeFile(t, "a.yaml", jobLines(1)), writeFile(t, "b.yaml", "jobs:\n- idd: x\n")
	pipe(jobLines(10_001)+"- {id: last, executor: e}\n", "apply", "-f", first, "-f", second, "-f", "-").expect(t, 2,
		second+":2: jobs[0].idd: unknown key",
		`<stdin>:2: jobs[0].id: "j0" is also the id of the job at `+first+":2\n",
		"<stdin>:10003: jobs[10001].handler: is required\n",
		"Nothing was applied.")
}

func TestApplySplitsALargeInput(t *testing.T) {
	serve(t, routes{"POST /plan": createAll(t), "POST /apply": createAll(t)})
	o := pipe(jobLines(10_002), "apply", "-f", "-", "--json").expect(t, 0, "Applied 10000 of 10002 jobs.")
	if jobs := decode[api.Applied](t, strings.NewReader(o.stdout)).Jobs; len(jobs) != 10_002 || jobs[10_001].ID != "j10001" {
		t.Errorf("got %d outcomes", len(jobs))
	}
}

func TestARefusalOfALaterCallNamesTheLineAndWhatWasApplied(t *testing.T) {
	var calls atomic.Int32
	serve(t, routes{"POST /plan": createAll(t), "POST /apply": func(w http.ResponseWriter, r *http.Request) {
		if calls.Add(1) == 1 {
			createAll(t)(w, r)
			return
		}
		refuse(http.StatusUnprocessableEntity, "wrong", api.FieldError{Path: "jobs[1].schedule.at", Cause: "is in the past"})(w, r)
	}})
	pipe(jobLines(10_002), "apply", "-f", "-").expect(t, 2,
		"<stdin>:10003: jobs[10001].schedule.at: is in the past\n", "10000 created,",
		"Applied: 10000 jobs (j0 to j9999). Not applied: 2 jobs (j10000 to j10001).")
}

func TestApplyWithNoAnswerDoesNotClaimThatNothingChanged(t *testing.T) {
	serve(t, routes{"POST /apply": refuse(http.StatusGatewayTimeout, "too slow")})
	pipe(jobLines(1), "apply", "-f", "-").expect(t, 6, "Either everything was applied or nothing was.")
}

func TestACallAmongSeveralThatGetsNoAnswerIsNamed(t *testing.T) {
	serve(t, routes{"POST /plan": createAll(t), "POST /apply": refuse(http.StatusGatewayTimeout, "too slow")})
	pipe(jobLines(10_001), "apply", "-f", "-").expect(t, 6,
		"Applied: nothing. Either applied whole or not at all: 10000 jobs (j0 to j9999). Not applied: 1 job (j10000).")
}

func TestABadJobInALaterCallStopsTheFirst(t *testing.T) {
	serve(t, routes{"POST /plan": inTurn(createAll(t), refuse(http.StatusBadRequest, "wrong", api.FieldError{Path: "jobs[0].then", Cause: "is a cycle"}))})
	pipe(jobLines(10_001), "apply", "-f", "-").expect(t, 2, "<stdin>:10002: jobs[10000].then: is a cycle", "Nothing was applied.")
}

func TestPruneDeletesWhatTheServerFindsMissingFromTheFiles(t *testing.T) {
	asked := api.PruneRequest{Selector: api.Selector{Group: "default"}, Keep: []api.KeptJob{{ID: "j0", Executor: "e"}}}
	wouldDeleteAll := func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "application/problem+json")
		w.WriteHeader(http.StatusBadRequest)
		fmt.Fprint(w, `{"status":400,"detail":"all","code":"prune-would-delete-all","args":[{"text":"3"}]}`)
	}
	want := api.ApplyRequest{
		Jobs: []api.Job{{Job: spec.Job{ID: "j0", Executor: "e", Handler: "h"}}}, Delete: []api.Deletion{{ID: "old", ExpectedVersion: 4}}, Reason: "retired",
	}
	serve(t, routes{
		"POST /plan/prune": inTurn(wantBody(t, asked, reply(api.PrunePlan{Delete: want.Delete})), wouldDeleteAll, wouldDeleteAll),
		"POST /apply":      wantBody(t, want, reply(api.Applied{Deleted: []string{"old"}})),
	})
	pipe(jobLines(1), "apply", "-f", "-", "--prune", "--group", "default", "--reason", "retired").expect(t, 0, "deleted  old\n", "1 deleted from group default")
	pipe(jobLines(1), "apply", "-f", "-", "--prune").expect(t, 2, "--prune needs to know")
	pipe(jobLines(1), "apply", "-f", "-", "--prune", "--group=").expect(t, 2, "cannot be empty")
	pipe(jobLines(1), "apply", "-f", "-", "--prune", "--group", "orders").expect(t, 2, "--allow-empty", "Nothing was applied.")
	pipe("jobs: []", "apply", "-f", "-", "--prune", "--all").expect(t, 2, "would delete its 3 jobs")
}
