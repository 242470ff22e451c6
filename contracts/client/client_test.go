package client_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/hotaru/hotaru/contracts/api"
	"github.com/hotaru/hotaru/contracts/client"
	"github.com/hotaru/hotaru/contracts/spec"
)

func serve(t *testing.T, handler http.HandlerFunc) *client.Client {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return &client.Client{URL: server.URL, Token: "t0ken"}
}

func errOf[T any](_ T, err error) error { return err }

func TestTheClientCallsEveryRouteOfTheOpenAPIDocumentAndNoOther(t *testing.T) {
	data, err := os.ReadFile("../openapi.json")
	if err != nil {
		t.Fatal(err)
	}
	var document struct {
		Paths map[string]map[string]json.RawMessage
	}
	if err := json.Unmarshal(data, &document); err != nil {
		t.Fatal(err)
	}
	mux, calls := http.NewServeMux(), map[string]*atomic.Int32{}
	for path, methods := range document.Paths {
		for method := range methods {
			route := strings.ToUpper(method) + " " + path
			calls[route] = new(atomic.Int32)
			mux.HandleFunc(route, func(w http.ResponseWriter, _ *http.Request) {
				calls[route].Add(1)
				fmt.Fprint(w, "{}")
			})
		}
	}

	c, ctx := serve(t, mux.ServeHTTP), t.Context()
	err = errors.Join(
		c.Alive(ctx), c.Ready(ctx), errOf(c.OpenAPI(ctx)), errOf(c.Login(ctx, "u", "p")),
		errOf(c.Jobs(client.JobFilter{}).Page(ctx, 0, "")), errOf(c.Job(ctx, "a")), errOf(c.Gaps("a").Page(ctx, 0, "")),
		errOf(c.PutJob(ctx, api.Job{Job: spec.Job{ID: "a"}}, "")), errOf(c.Apply(ctx, api.ApplyRequest{})), c.DeleteJob(ctx, "a", ""),
		errOf(c.Trigger(ctx, "a", api.TriggerRequest{}, "")), errOf(c.Pause(ctx, "a", api.PauseRequest{})), errOf(c.Resume(ctx, "a", "")),
		errOf(c.Executions(client.ExecutionFilter{}).Page(ctx, 0, "")), errOf(c.Execution(ctx, "x")),
		errOf(c.Executors().Page(ctx, 0, "")), errOf(c.Preview(ctx, api.PreviewRequest{})), c.ConfirmClock(ctx, ""),
		errOf(c.Versions("a").Page(ctx, 0, "")), errOf(c.Cancel(ctx, "x", api.CancelRequest{})), errOf(c.Retry(ctx, "x", "")), errOf(c.Logs(ctx, "x", 0)),
		errOf(c.Calendars().Page(ctx, 0, "")), errOf(c.Calendar(ctx, "c")), c.PutCalendar(ctx, spec.Calendar{Name: "c"}, ""), c.DeleteCalendar(ctx, "c", ""),
		errOf(c.Cordons().Page(ctx, 0, "")), c.Cordon(ctx, "e", api.CordonRequest{}), c.Uncordon(ctx, "e", api.CordonRequest{}),
		errOf(c.Cluster(ctx)), c.Drain(ctx, "n", ""), c.Undrain(ctx, "n", ""), c.ReleaseFiring(ctx, ""),
		errOf(c.Plan(ctx, api.PlanRequest{})), errOf(c.Rollback(ctx, "a", api.RollbackRequest{})), errOf(c.Backfill(ctx, "a", api.BackfillRequest{}, "")),
		errOf(c.Why(ctx, "a", time.Now())), errOf(c.Slots(ctx, "a", time.Now(), time.Time{}, 0)),
		errOf(c.Troubles().Page(ctx, 0, "")), errOf(c.Doctor(ctx)), errOf(c.Activity(ctx)), errOf(c.Audit(client.AuditFilter{}).Page(ctx, 0, "")),
		errOf(c.BulkPause(ctx, api.BulkRequest{})), errOf(c.BulkResume(ctx, api.BulkRequest{})), errOf(c.BulkTrigger(ctx, api.BulkRequest{}, "")),
		errOf(c.BulkCancel(ctx, api.BulkRequest{})), errOf(c.BulkRetry(ctx, api.BulkRequest{})),
		errOf(c.Refresh(ctx)), errOf(c.Me(ctx)), errOf(c.ChangePassword(ctx, api.ChangePasswordRequest{})),
		errOf(c.Users().Page(ctx, 0, "")), errOf(c.User(ctx, "u")), errOf(c.CreateUser(ctx, api.UserRequest{})), errOf(c.SetRoles(ctx, "u", api.RolesRequest{})),
		errOf(c.DisableUser(ctx, "u", "")), errOf(c.EnableUser(ctx, "u", "")), errOf(c.ResetPassword(ctx, "u", api.ResetPasswordRequest{})), c.DeleteUser(ctx, "u", ""),
		errOf(c.Tokens("").Page(ctx, 0, "")), errOf(c.CreateToken(ctx, api.TokenRequest{})), c.RevokeToken(ctx, "", "t", ""),
		errOf(c.Keys().Page(ctx, 0, "")), errOf(c.CreateKey(ctx, api.KeyRequest{})), errOf(c.RotateKey(ctx, "k", api.RotateKeyRequest{})), c.RevokeKey(ctx, "k", ""),
		errOf(c.Channels().Page(ctx, 0, "")), errOf(c.Channel(ctx, "c")), errOf(c.PutChannel(ctx, api.Channel{Name: "c"}, "")), c.DeleteChannel(ctx, "c", ""),
		errOf(c.TestChannel(ctx, "c")), errOf(c.Deliveries(client.DeliveryFilter{}).Page(ctx, 0, "")),
		errOf(c.AllowedHosts().Page(ctx, 0, "")), errOf(c.AllowHost(ctx, "h", "")), c.DisallowHost(ctx, "h", ""),
		errOf(c.PlanPrune(ctx, api.PruneRequest{})), errOf(c.Zones(ctx)), errOf(c.ZoneArchive(ctx, "")), errOf(c.LoadZones(ctx, api.LoadZonesRequest{})),
	)
	if err != nil {
		t.Error(err)
	}
	for route, count := range calls {
		if count.Load() != 1 {
			t.Errorf("%s was called %d times", route, count.Load())
		}
	}
}

func TestARequestKeepsThePrefixAndCarriesItsIDKeyAndToken(t *testing.T) {
	seen := make(chan []string, 1)
	c := serve(t, func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		seen <- []string{r.RequestURI, r.Header.Get("Authorization"), r.Header.Get("Idempotency-Key"), string(body)}
		fmt.Fprint(w, `{"id": "x1", "addedLater": true}`)
	})
	c.URL += "/hotaru/"
	execution, err := c.Trigger(t.Context(), "a#b%账", api.TriggerRequest{Params: map[string]string{"q": "<&>"}}, "k")
	if err != nil || execution.ID != "x1" {
		t.Fatalf("got %+v, %v", execution, err)
	}
	want := []string{"/hotaru/api/v1/jobs/a%23b%25%E8%B4%A6/trigger", "Bearer t0ken", "k", `{"params":{"q":"<&>"}}` + "\n"}
	if got := <-seen; !slices.Equal(got, want) {
		t.Errorf("got  %q\nwant %q", got, want)
	}
}

func TestEveryRefusalIsAProblem(t *testing.T) {
	for _, reply := range []struct {
		status               int
		location, body, want string
	}{
		{409, "", `{"title": "Conflict", "status": 409, "detail": "x1 is running"}`, "x1 is running"},
		{502, "", "<h1>upstream down</h1>", "upstream down"},
		{500, "", "{}", "500 Internal Server Error"},
		{302, "/sign-in", "", "redirects to /sign-in"},
	} {
		c := serve(t, func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Location", reply.location)
			w.WriteHeader(reply.status)
			fmt.Fprint(w, reply.body)
		})
		err := c.DeleteJob(t.Context(), "a", "")
		problem, ok := errors.AsType[*api.Problem](err)
		if !ok || problem.Status != reply.status || problem.Title != http.StatusText(reply.status) || !strings.Contains(err.Error(), reply.want) {
			t.Errorf("%+v: got %#v", reply, err)
		}
	}
}

func TestNoUsableReplyIsAnErrorButNoProblem(t *testing.T) {
	webPage := serve(t, func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "<html>") })
	for want, c := range map[string]*client.Client{"read the reply": webPage, "is not an address": {URL: "no scheme"}} {
		err := c.Alive(t.Context())
		if err == nil || errors.As(err, new(*api.Problem)) || !strings.Contains(err.Error(), want) {
			t.Errorf("got %#v, want %q", err, want)
		}
	}
}

func TestAllReadsPagesOnlyAsTheLoopReachesThem(t *testing.T) {
	var requests atomic.Int32
	pages := map[string]string{
		"group=g&limit=1000":         `{"items": [{"id": "a"}, {"id": "b"}], "next": "1"}`,
		"after=1&group=g&limit=1000": `{"items": [], "next": "2"}`,
		"after=2&group=g&limit=1000": `{"items": [{"id": "c"}]}`,
	}
	c := serve(t, func(w http.ResponseWriter, r *http.Request) {
		requests.Add(1)
		fmt.Fprint(w, pages[r.URL.RawQuery])
	})
	read := func(group string, most int) (got []string) {
		for job, err := range c.Jobs(client.JobFilter{Group: group}).All(t.Context()) {
			if err != nil {
				job.ID = "error"
			}
			got = append(got, job.ID)
			if len(got) == most {
				break
			}
		}
		return got
	}
	if got := read("g", 2); !slices.Equal(got, []string{"a", "b"}) || requests.Load() != 1 {
		t.Errorf("stopping early: %q after %d requests", got, requests.Load())
	}
	if got := read("g", 9); !slices.Equal(got, []string{"a", "b", "c"}) {
		t.Errorf("to the end: %q", got)
	}
	if got := read("unknown", 9); !slices.Equal(got, []string{"error"}) {
		t.Errorf("after an error: %q", got)
	}
}
