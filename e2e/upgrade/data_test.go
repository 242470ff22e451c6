package upgrade_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/hotaru/hotaru/contracts/api"
	"github.com/hotaru/hotaru/contracts/client"
	"github.com/hotaru/hotaru/contracts/executor"
	"github.com/hotaru/hotaru/e2e/harness"
	"github.com/hotaru/hotaru/shared/database"
	"github.com/hotaru/hotaru/shared/testserver"
)

// contents is what a release said of a store before it stopped.
type contents struct {
	RecordedAt time.Time `json:"recordedAt"`
	// Renewal is SQL for that release's schemas, which keeps the outcome from depending on the day: it
	// moves the rows that last a year $age microseconds on, and deletes those that last a month at most.
	Renewal map[string]string `json:"renewal"`
	// PersonalToken is the user liming's.
	PersonalToken string `json:"personalToken"`
	// Recurring has the jobs that fire again.
	Recurring []string `json:"recurring"`
	// Unfinished says by execution how it is to end, as ending puts it.
	Unfinished map[string]string `json:"unfinished"`
	// Tokens has the shards' fencing tokens.
	Tokens []int64 `json:"tokens"`
	// Replies is by the path of a GET.
	Replies map[string]any `json:"replies"`
}

// renewed matches the paths of the times that contents.Renewal moves.
var renewed = regexp.MustCompile(`^/api/v1/(audit.*\.items\[]\.at|tokens.*\.items\[]\.expiresAt)$`)

func TestTheDataOfEachReleaseOpensWhole(t *testing.T) {
	eachRelease(t, func(t *testing.T, folder string) {
		testserver.Databases(t, func(t *testing.T, store database.Config) {
			t.Parallel()
			was := load[contents](t, folder, storeName(store)+".json")
			restore(t, folder, store)
			// To the server the data is as old as it is, so years of slots have been missed. But
			// audit entries and personal tokens last about a year, whatever the retention.
			age := time.Since(was.RecordedAt).Truncate(time.Second)
			for schema, statements := range was.Renewal {
				execute(t, store, schema, strings.ReplaceAll(statements, "$age", fmt.Sprint(age.Microseconds())))
			}
			h, server, url := harness.Launch(t, nil, store, "HOTARU_RETENTION=36500d")
			started := time.Now()
			h.Password, h.Key = adminPassword, firstKey
			h.LogIn(url)

			go finishAll(h.Register(h.Registration("survivor")))
			h.RunExecutor("billing", 1, billingKey, work)
			h.RunExecutor("returning", 2, firstKey, work)
			checkWorkGoesOn(t, h, was, started)
			checkReplies(t, h, was, age)
			checkSecrets(t, h, was)
			if output := server.Output(); strings.Contains(output, "level=ERROR") {
				t.Error("the server has logged an error")
			}
		})
	})
}

// work is the handler of the jobs in the data.
func work(ctx context.Context, e *executor.Execution) error {
	if e.Params["password"] != "" && e.Params["password"] != "s3cret" || e.Script.Source != "" && e.Script.Source != "echo 萤火虫\n" {
		return fmt.Errorf("the handler was given %v and %+v", e.Params, e.Script)
	}
	if e.Params["log"] != "" {
		fmt.Fprintf(e.Output(), "%s: item %d %s, attempt %d\n", e.Params["log"], e.Item, e.ItemParam, e.Attempt)
	}
	if e.Params["stumble"] != "" && e.Checkpoint != "row 42" {
		e.Progress(42, 100)
		return errors.Join(e.SaveCheckpoint(ctx, "row 42"), errors.New("the ledger is locked"))
	}
	if e.Params["hang"] != "" {
		<-ctx.Done()
		return context.Cause(ctx)
	}
	if cause := e.Params["fail"]; cause != "" {
		return errors.New(cause)
	}
	return nil
}

// finishAll is a process that has outlived the upgrade: it has a result for each attempt that it is asked about.
func finishAll(survivor *harness.Peer) {
	for frame, err := survivor.Next(); err == nil; frame, err = survivor.Next() {
		if frame.Type == "QUERY_JOB" || frame.Type == "TRIGGER_JOB" {
			result := harness.NewFrame("REPORT_RESULT", "executionId", frame.Payload["executionId"], "status", "SUCCEEDED", "startedAgo", "1", "endedAgo", "0")
			_, _ = io.WriteString(survivor.Conn, result.Line()+"\n") // If it is closed, the next read ends the loop.
		}
	}
}

// ending gives the state of each attempt, and the checkpoints.
func ending(execution api.ExecutionDetail) string {
	var words []string
	for _, attempt := range execution.Attempts {
		words = append(words, attempt.State+" on "+attempt.Instance)
	}
	for _, item := range execution.Items {
		if item.Checkpoint != "" {
			words = append(words, "checkpoint "+item.Checkpoint)
		}
	}
	return strings.Join(words, ", ")
}

func checkWorkGoesOn(t *testing.T, h *harness.Hotaru, was contents, started time.Time) {
	for id, want := range was.Unfinished {
		if execution := h.AwaitState(id, api.Succeeded); ending(execution) != want {
			t.Errorf("the unfinished execution of %s should end as %q, not %q", execution.Job, want, ending(execution))
		}
	}
	for _, job := range was.Recurring {
		harness.AwaitThat(t, job+" fires again", func() bool {
			page := harness.Must(h.API.Executions(client.ExecutionFilter{Job: job, State: api.Succeeded}).Page(t.Context(), 1, ""))(t)
			return len(page.Items) > 0 && page.Items[0].ScheduledAt.After(started)
		})
	}
	// Its handler checks the secret parameter and the script.
	h.AwaitState(h.Trigger("billing.full"), api.Succeeded)
	if tokens := shardTokens(t, h); !slices.EqualFunc(tokens, was.Tokens, func(now, then int64) bool { return now > then }) {
		t.Errorf("the shards' tokens were %v, and are %v", was.Tokens, tokens)
	}
}

func shardTokens(t *testing.T, h *harness.Hotaru) (tokens []int64) {
	for _, shard := range harness.Must(h.API.Cluster(t.Context()))(t).Shards {
		tokens = append(tokens, shard.Token)
	}
	return tokens
}

func get(t *testing.T, h *harness.Hotaru, path string) any {
	t.Helper()
	status, _, reply := send(t, h.API.URL, "GET "+path, map[string]string{"Authorization": "Bearer " + h.API.Token}, "")
	if status != http.StatusOK {
		t.Fatalf("GET %s: %s", path, reply)
	}
	return parse[any](t, reply)
}

func checkReplies(t *testing.T, h *harness.Hotaru, was contents, age time.Duration) {
	for request, reply := range was.Replies {
		want := rewrite(request, reply, func(path string, leaf any) any {
			if renewed.MatchString(path) {
				return harness.Must(time.Parse(time.RFC3339, leaf.(string)))(t).Add(age).Format(time.RFC3339Nano)
			}
			return leaf
		})
		if err := covers("", want, get(t, h, request)); err != nil {
			t.Errorf("GET %s: %v", request, err)
		}
	}
}

func checkSecrets(t *testing.T, h *harness.Hotaru, was contents) {
	ctx := t.Context()
	login := harness.Must(h.API.Login(ctx, "liming", userPassword))(t)
	for _, token := range []string{login.Token, was.PersonalToken} {
		liming := &client.Client{URL: h.API.URL, Token: token}
		harness.Must(liming.Pause(ctx, "billing.full", api.PauseRequest{}))(t)
		_, err := liming.Pause(ctx, "tick.every", api.PauseRequest{})
		wantStatus(t, err, http.StatusForbidden)
	}
	_, err := h.API.Login(ctx, "former", userPassword)
	wantStatus(t, err, http.StatusUnauthorized)

	for executor, key := range map[string]string{"billing": retiredKey, "returning": billingKey} {
		stranger := h.Dial()
		stranger.Send(h.Registration(executor, "integrationKey", key).Line())
		if answer := harness.Must(stranger.Next())(t); answer.Payload["reasonCode"] != "AUTHENTICATION_FAILED" {
			t.Errorf("%s with the key %s got %+v", executor, key, answer)
		}
	}
}

func wantStatus(t *testing.T, err error, status int) {
	t.Helper()
	if problem, ok := errors.AsType[*api.Problem](err); !ok || problem.Status != status {
		t.Errorf("want status %d, got %v", status, err)
	}
}
