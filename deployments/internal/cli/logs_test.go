package cli_test

import (
	"net/http"
	"strconv"
	"strings"
	"testing"

	"github.com/hotaru/hotaru/contracts/api"
)

func chunk(item, number int, text string) api.LogChunk {
	return api.LogChunk{Attempt: strconv.Itoa(10*item + number), Item: item, Number: number, Text: text}
}

// logged serves one chunk a page.
func logged(chunks ...api.LogChunk) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		after, _ := strconv.Atoi(r.URL.Query().Get("after"))
		next := min(after+1, len(chunks))
		reply(api.Logs{Chunks: chunks[after:next], Next: next, Complete: next == len(chunks)})(w, r)
	}
}

// tried answers with an execution whose items have had one attempt each.
func tried(state api.State, items int) http.HandlerFunc {
	e := api.ExecutionDetail{Execution: api.Execution{ID: "7", State: state}}
	for item := range items {
		e.Items = append(e.Items, api.Item{Number: item})
		e.Attempts = append(e.Attempts, api.Attempt{ID: chunk(item, 1, "").Attempt, Item: item, Number: 1})
	}
	return reply(e)
}

func (o outcome) expectStdout(t *testing.T, want string) {
	t.Helper()
	o.expect(t, 0)
	if o.stdout != want {
		t.Errorf("printed %q, want %q", o.stdout, want)
	}
}

func TestLogsAreWholeHarmlessLinesThatSayWhoseTheyAre(t *testing.T) {
	serve(t, routes{"GET /executions/7": tried(api.Failed, 2), "GET /executions/7/logs": logged(
		chunk(0, 1, "be"), chunk(1, 1, "\tred \x1b[31m\r\n"), chunk(0, 1, "gun\ncut"), chunk(0, 2, "again"),
	)})
	run("logs", "7").expectStdout(t, "[item 1, attempt 1] \tred \\x1b[31m\n[item 0, attempt 1] begun\n[item 0, attempt 1] cut\n[item 0, attempt 2] again\n")
	run("logs", "7", "--item", "1").expectStdout(t, "\tred \\x1b[31m\n")
	run("logs", "7", "--item", "2").expect(t, 2, "the last item")
	if got := decode[[]api.LogChunk](t, strings.NewReader(run("logs", "7", "--item=0", "--json").stdout)); len(got) != 3 {
		t.Errorf("got %v", got)
	}
}

func TestFollowOutlastsAnOutageAndWaitsForTheLastLines(t *testing.T) {
	serve(t, routes{
		"GET /executions/7": inTurn(tried(api.Running, 1), tried(api.Failed, 1)),
		"GET /executions/7/logs": inTurn(
			reply(api.Logs{Chunks: []api.LogChunk{chunk(0, 1, "one\n")}, Next: 1}), refuse(http.StatusServiceUnavailable, "down"),
			reply(api.Logs{Next: 1}), logged(chunk(0, 1, "one\n"), chunk(0, 1, "two\n")),
		),
	})
	run("logs", "7", "--follow").expectStdout(t, "one\ntwo\n")
}

func TestWaitFollowsTheLogsBesideTheResult(t *testing.T) {
	for want, logs := range map[string]http.HandlerFunc{"hello\n": logged(chunk(0, 1, "hello")), "cannot be followed": refuse(http.StatusForbidden, "no")} {
		serve(t, routes{"POST /jobs/a/trigger": tried(api.Succeeded, 1), "GET /executions/7/logs": logs})
		decode[api.ExecutionDetail](t, strings.NewReader(run("trigger", "a", "--wait", "--json").expect(t, 0, want).stdout))
	}
}

func TestRetryFollowsOnlyTheNewAttempts(t *testing.T) {
	serve(t, routes{
		"GET /executions/7": tried(api.Failed, 1), "POST /executions/7/retry": tried(api.Waiting, 1),
		"GET /executions/7/logs": logged(chunk(0, 1, "earlier\n"), chunk(0, 2, "later\n")),
	})
	run("retry", "7").expect(t, 0, "execution 7 is waiting")
	if o := run("retry", "7", "--wait").expect(t, 7, "attempt 2] later"); strings.Contains(o.stderr, "earlier") {
		t.Errorf("printed %s", o.stderr)
	}
}

func TestCancelSendsItsReasonAndCanWaitForTheEnd(t *testing.T) {
	serve(t, routes{"GET /executions/7": executionIn(api.Cancelled), "POST /executions/7/cancel": func(w http.ResponseWriter, r *http.Request) {
		if got := decode[api.CancelRequest](t, r.Body); got != (api.CancelRequest{Reason: "why", Force: true}) {
			t.Errorf("got %+v", got)
		}
		executionIn(api.Stopping)(w, r)
	}})
	run("cancel", "7", "--force", "--reason", "why").expect(t, 0, "7 is stopping")
	run("cancel", "7", "--force", "--reason", "why", "--wait").expect(t, 0, "cancelled")
	run("cancel", "").expect(t, 2, "expected an execution's id")
}
