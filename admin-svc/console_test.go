package admin_test

import (
	"html"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/hotaru/hotaru/contracts/api"
	"github.com/hotaru/hotaru/contracts/client"
	"github.com/hotaru/hotaru/shared/control"
)

// consoleRequest is a browser's, in the session of a client's login. With a form it is a POST.
func (n *node) consoleRequest(t *testing.T, as *client.Client, path string, form url.Values) *http.Request {
	t.Helper()
	method, body := http.MethodGet, ""
	if form != nil {
		method, body = http.MethodPost, "csrf=token&"+form.Encode()
	}
	request, err := http.NewRequestWithContext(t.Context(), method, n.console+path, strings.NewReader(body))
	check(t, err)
	request.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	request.Header.Set("Cookie", "hotaru_csrf=token; hotaru_session=9999999999~"+as.Token)
	return request
}

// browse returns a page that must have a status and show some texts.
func (n *node) browse(t *testing.T, as *client.Client, path string, form url.Values, status int, shown ...string) string {
	t.Helper()
	got := roundTrip(t, n.consoleRequest(t, as, path, form))
	page := html.UnescapeString(got.body)
	if got.status != status {
		t.Fatalf("%s: got %d, want %d: %s", path, got.status, status, page)
	}
	for _, text := range shown {
		if !strings.Contains(page, text) {
			t.Errorf("%s lacks %q: %s", path, text, page)
		}
	}
	return page
}

func partOf(t *testing.T, page, pattern string) string {
	t.Helper()
	found := regexp.MustCompile(pattern).FindStringSubmatch(page)
	if found == nil {
		t.Fatalf("no %s in %s", pattern, page)
	}
	return found[1]
}

const shownSecret = `<code id="secret">(\w+)</code>`

func TestTheConsoleRotatesAndRevokesAKeyAndResetsAPassword(t *testing.T) {
	t.Parallel()
	n := startOnSQLite(t)
	inForce := func() (hashes []string) {
		keys, err := control.ListKeys.Call(t.Context(), n.calls, struct{}{})
		check(t, err)
		for _, key := range keys.Keys {
			hashes = append(hashes, key.Hash)
		}
		return hashes
	}
	const rotate = "/settings/keys/rotate?name=default"
	n.browse(t, n.admin, rotate, url.Values{"overlap": {"soon"}}, http.StatusBadRequest, `aria-invalid="true" value="soon"`)
	rotated := partOf(t, n.browse(t, n.admin, rotate, url.Values{"overlap": {"1h"}}, http.StatusOK), shownSecret)
	equal(t, inForce(), []string{control.HashKey(rotated), control.HashKey(integrationKey)})
	n.browse(t, n.admin, "/settings/keys/revoke?name=default", url.Values{}, http.StatusSeeOther)
	equal(t, inForce(), nil)

	before := n.addUser(t, "ada", "", "")
	reset := partOf(t, n.browse(t, n.admin, "/settings/users/password?name=ada", url.Values{}, http.StatusOK), shownSecret)
	n.login(t, "ada", reset)
	wantProblem(t, errOf(before.Me(t.Context())), http.StatusUnauthorized, "log in again")
}

func TestTheClusterPageComesFromOneDiagnosisAndItsActionsReachTheScheduler(t *testing.T) {
	t.Parallel()
	n := startOnSQLite(t)
	n.scheduler.set(func() {
		n.scheduler.cluster = api.Cluster{
			Held: true, Nodes: []api.Node{{ID: "node-1", ClockJumpMillis: 60_000}}, Integrations: []api.Integration{{Name: "kafka", Detail: "broker.test"}},
		}
	})
	n.browse(t, n.admin, "/cluster", nil, http.StatusOK, "/cluster/drain?node=node-1", "/cluster/release", "/cluster/confirm-clock", "broker.test")
	if page := n.browse(t, n.addUser(t, "ada", "viewer", "billing"), "/cluster", nil, http.StatusOK, "node-1"); strings.Contains(page, "broker.test") {
		t.Error("the viewer of one group is shown a host")
	}

	for path, draining := range map[string]bool{"/cluster/drain": true, "/cluster/undrain": false} {
		n.browse(t, n.admin, path+"?node=node-1", url.Values{"reason": {"patching"}}, http.StatusSeeOther)
		got := lastCall[control.Drain](t, n.scheduler)
		equal(t, got, control.Drain{
			Origin: control.Origin{Actor: "user:admin", Reason: "patching", Key: got.Key, Deadline: got.Deadline}, Node: "node-1", Draining: draining,
		})
	}
	n.browse(t, n.admin, "/cluster/confirm-clock", url.Values{}, http.StatusSeeOther)
	n.browse(t, n.admin, "/cluster", nil, http.StatusOK, "/cluster/release")
	n.browse(t, n.admin, "/cluster/release", url.Values{}, http.StatusSeeOther)
	if page := n.browse(t, n.admin, "/cluster", nil, http.StatusOK); strings.Contains(page, "/cluster/release") || strings.Contains(page, "/cluster/confirm-clock") {
		t.Errorf("firing is still held: %s", page)
	}
}

func TestTheOverviewListsWhatIsLateOrStuck(t *testing.T) {
	t.Parallel()
	n := startOnSQLite(t)
	n.scheduler.put("invoice", "billing")
	ago := func(minutes int) time.Time { return time.Now().Add(-time.Duration(minutes) * time.Minute) }
	n.scheduler.set(func() {
		n.scheduler.troubles = []api.Trouble{{ID: "1", Kind: api.TroubleMissed, Job: "missed"}, {ID: "2", Kind: api.TroubleDeadline, Job: "overdue"}}
		n.scheduler.unfinished = []api.Execution{
			{ID: "1", Job: "unsent", State: api.Waiting, CreatedAt: ago(6)},
			{ID: "2", Job: "fresh", State: api.Waiting, CreatedAt: ago(4)},
			{ID: "3", Job: "resting", State: api.Waiting, CreatedAt: ago(6), Reason: "backoff"},
			{ID: "4", Job: "endless", State: api.Running, CreatedAt: ago(61), StartedAt: ago(61)},
			{ID: "5", Job: "dequeued", State: api.Running, CreatedAt: ago(61), StartedAt: ago(1)},
		}
	})
	page := n.browse(t, n.admin, "/", nil, http.StatusOK)
	for kind, want := range map[string][]string{"failed": {"invoice"}, "late": {"missed", "overdue"}, "stuck": {"unsent", "endless"}} {
		var listed []string
		for _, link := range regexp.MustCompile(`>(\w+)</a>`).FindAllStringSubmatch(partOf(t, page, `(?s)id="concerns-`+kind+`"(.*?)</section>`), -1) {
			listed = append(listed, link[1])
		}
		equal(t, listed, want)
	}
}

func TestEachRefusalInTheConsoleIsAuditedOnce(t *testing.T) {
	t.Parallel()
	n := startOnSQLite(t)
	n.scheduler.put("invoice", "billing")
	nobody := n.addUser(t, "nobody", "", "")
	for i, path := range []string{
		"/jobs", "/jobs/invoice", "/jobs/invoice/pause", "/new-job", "/bulk/pause?job=invoice", "/executions", "/executions/invoice/logs", "/executors", "/cluster",
		"/settings/users", "/settings/keys", "/settings/calendars", "/settings/channels", "/settings/channels/edit", "/settings/audit",
	} {
		n.browse(t, nobody, path, nil, http.StatusForbidden)
		if entries := auditLog(t, n.admin, client.AuditFilter{Actor: "user:nobody"}); len(entries) != i+1 {
			t.Fatalf("after %s: %q", path, summaries(entries))
		}
	}

	// What was given for a host may be a whole URL, with its token.
	n.browse(t, n.admin, "/settings/channels/allow", url.Values{"host": {"https://chat.test/T0KEN"}}, http.StatusBadRequest)
	wantProblem(t, errOf(n.admin.AllowHost(t.Context(), "https://chat.test/T0KEN", "")), http.StatusBadRequest, "a host is")
	n.browse(t, n.admin, "/settings/channels/delete?name=ops", url.Values{"reason": {"tidying"}}, http.StatusNotFound)
	n.browse(t, n.admin, "/executions/gone/cancel", nil, http.StatusNotFound)
	wantProblem(t, send(t, n.admin, http.MethodPost, "/api/v1/executions/gone/cancel", "").problem(t), http.StatusNotFound, "gone")
	equal(t, summaries(auditLog(t, n.admin, client.AuditFilter{Actor: "user:admin"})), []string{
		"user:admin execution.cancel gone refused", "user:admin channel.delete ops (tidying) refused",
		"user:admin host.allow  refused", "user:admin host.allow  refused", "user:admin user.create nobody",
	})
}

func TestTheEditorKnowsTheHandlersOfMoreExecutorsThanAPageHolds(t *testing.T) {
	t.Parallel()
	n := startOnSQLite(t)
	n.scheduler.set(func() {
		n.scheduler.executors = append(slices.Repeat([]api.Executor{{Name: "d"}}, control.MaxPageSize),
			api.Executor{Name: "last", Instances: []api.Instance{{Handlers: []string{"bill"}}}})
	})
	n.browse(t, n.admin, "/new-job", nil, http.StatusOK, `data-handler="bill"`)
}
