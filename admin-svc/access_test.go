package admin_test

import (
	"cmp"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"

	"github.com/hotaru/hotaru/contracts/api"
	"github.com/hotaru/hotaru/contracts/client"
	"github.com/hotaru/hotaru/contracts/spec"
	"github.com/hotaru/hotaru/shared/control"
	"github.com/hotaru/hotaru/shared/database"
	"github.com/hotaru/hotaru/shared/testserver"
)

type servedRoute struct{ id, method, path, permission string }

// routeTable calls each route of a node with a valid request about something that exists.
// What belongs to a group is the job "invoice" of "billing".
type routeTable struct {
	*node
	routes []servedRoute
	// receiver is the URL of the one channel.
	receiver string
}

// routesOf reads the route table from the node, so a new route is tested unasked.
func routesOf(t *testing.T, n *node) routeTable {
	raw, err := n.admin.OpenAPI(t.Context())
	check(t, err)
	var document struct {
		Paths map[string]map[string]struct {
			OperationID string
			Permission  string `json:"x-permission"`
		}
	}
	check(t, json.Unmarshal(raw, &document))
	receiver := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {}))
	t.Cleanup(receiver.Close)
	table := routeTable{node: n, receiver: receiver.URL}
	for path, methods := range document.Paths {
		for method, operation := range methods {
			table.routes = append(table.routes, servedRoute{operation.OperationID, strings.ToUpper(method), path, operation.Permission})
		}
	}
	slices.SortFunc(table.routes, func(a, b servedRoute) int { return cmp.Compare(a.id, b.id) })
	n.scheduler.addAuditEntry("job.create", "invoice", "billing")
	return table
}

func (r servedRoute) isUnder(path string) bool { return strings.HasPrefix(r.path, "/api/v1/"+path) }

// prepare makes what a route is about, and returns its id.
func (r routeTable) prepare(t *testing.T, route servedRoute) string {
	ctx, host := t.Context(), strings.TrimPrefix(r.receiver, "http://")
	r.scheduler.put("invoice", "billing")
	switch {
	case route.isUnder("calendars"):
		return "holidays"
	case route.isUnder("users/"):
		if errOf(r.admin.User(ctx, "ada")) != nil {
			check(t, errOf(r.admin.CreateUser(ctx, api.UserRequest{Name: "ada"})))
		}
		return "ada"
	case route.isUnder("keys/"):
		key, err := r.admin.CreateKey(ctx, api.KeyRequest{Name: rand.Text(), Executors: []string{"e"}})
		check(t, err)
		return key.Name
	case route.isUnder("tokens/"):
		return "laptop"
	case route.isUnder("alerts/hosts/"):
		check(t, errOf(r.admin.AllowHost(ctx, host, "")))
		return host
	case route.isUnder("alerts/channels/"):
		check(t, errOf(r.admin.AllowHost(ctx, host, "")))
		check(t, errOf(r.admin.PutChannel(ctx, api.Channel{Name: "pager", Type: api.ChannelSlack, URL: r.receiver}, "")))
		return "pager"
	}
	return "invoice"
}

func (r routeTable) send(t *testing.T, route servedRoute, id string, as *client.Client) reply {
	const doc, past = `{"id": "invoice", "group": "billing", "executor": "e", "handler": "h"}`, "2020-01-01T00:00:00Z"
	body := map[string]string{
		"put-job":          doc,
		"apply":            `{"jobs": [` + doc + `]}`,
		"plan":             `{"jobs": [` + doc + `]}`,
		"plan-prune":       `{"all": true, "allowEmpty": true}`,
		"rollback-job":     `{"version": 1}`,
		"backfill-job":     `{"from": "` + past + `"}`,
		"bulk-retry":       `{"selector": {"labels": {"db": "main"}}, "since": "` + past + `"}`,
		"put-calendar":     `{}`,
		"load-zones":       `{"archive": "UEs="}`,
		"preview-schedule": `{"schedule": {"every": "1h"}}`,
		"change-password":  fmt.Sprintf(`{"current": %q, "password": %[1]q}`, password),
		"create-token":     `{"name": "laptop"}`,
		"create-user":      `{"name": "` + rand.Text() + `"}`,
		"set-roles":        `{"roles": []}`,
		"create-key":       `{"name": "` + rand.Text() + `", "executors": ["e"]}`,
		"put-channel":      `{"type": "slack", "url": "` + r.receiver + `"}`,
	}[route.id]
	if body == "" && route.isUnder("bulk/") {
		body = `{"selector": {"labels": {"db": "main"}}}`
	}
	query := map[string]string{"explain-slot": "?at=" + past, "list-slots": "?from=" + past}[route.id]
	got := send(t, as, route.method, strings.Replace(route.path, "{id}", id, 1)+query, body)
	if route.id == "change-password" && got.status == http.StatusOK {
		var login api.Login
		check(t, json.Unmarshal([]byte(got.body), &login))
		as.Token = login.Token
	}
	return got
}

func TestOnlyFourRoutesAnswerWithoutAToken(t *testing.T) {
	n, other := startOnSQLite(t), startOnSQLite(t)
	table := routesOf(t, n)
	var open []string
	for _, route := range table.routes {
		if route.permission == "public" {
			open = append(open, route.path)
			continue
		}
		for _, token := range []string{"", "nonsense", "hotaru_nonsense", integrationKey, other.admin.Token} {
			got := table.send(t, route, "invoice", n.with(token))
			if got.problem(t).Status != http.StatusUnauthorized || got.header.Get("WWW-Authenticate") != "Bearer" {
				t.Errorf("%v with token %q: %+v", route, token, got)
			}
		}
	}
	slices.Sort(open)
	equal(t, open, []string{"/api/v1/login", "/api/v1/openapi.json", "/healthz", "/readyz"})
}

func TestEachRoleReachesExactlyItsRoutesAndEachRefusalIsAuditedOnce(t *testing.T) {
	testserver.Databases(t, func(t *testing.T, db database.Config) {
		n := startReady(t, db)
		table := routesOf(t, n)
		for _, user := range []struct{ name, role, group, allowed string }{
			{"editor", "", "", "user"}, // Named like a role.
			{"v", "viewer", "billing", "user read"},
			{"o", "operator", "billing", "user read operate"},
			{"e", "editor", "billing", "user read operate edit"},
			{"a", "admin", "billing", "user read operate edit"},
			{"viewer-of-all", "viewer", api.All, "user read"},
			{"editor-of-all", "editor", api.All, "user read operate edit"},
			{"admin-of-all", "admin", api.All, "user read operate edit administer"},
		} {
			as, refused := n.addUser(t, user.name, user.role, user.group), 0
			for _, route := range table.routes {
				if route.permission == "public" {
					continue
				}
				id, before := table.prepare(t, route), n.scheduler.changeCount()
				got := table.send(t, route, id, as)
				if slices.Contains(strings.Fields(user.allowed), route.permission) {
					if got.status/100 != 2 {
						t.Errorf("%s was refused %v: %s", user.name, route, got.body)
					}
					continue
				}
				refused++
				if got.status != http.StatusForbidden || n.scheduler.changeCount() != before {
					t.Errorf("%s was let into %v: %d", user.name, route, got.status)
				}
			}
			entries := auditLog(t, n.admin, client.AuditFilter{Actor: "user:" + user.name})
			entries = slices.DeleteFunc(entries, func(entry api.AuditEntry) bool { return entry.Refusal == "" })
			if len(entries) != refused {
				t.Errorf("%s was refused %d times, and the audit log has %q", user.name, refused, summaries(entries))
			}
		}
	})
}

func TestAnotherGroupsAdminSeesAndChangesNothing(t *testing.T) {
	n := startOnSQLite(t)
	table := routesOf(t, n)
	// These names must not be read as "every group". The API would take * so, and stores that in another way.
	for i, group := range []string{"orders", "*", "all"} {
		name := fmt.Sprint("outsider-", i)
		outsider := n.addUser(t, name, "admin", "orders")
		n.exec(t, `UPDATE bindings SET job_group = $1 WHERE user_name = $2`, group, name)
		for _, route := range table.routes {
			if route.permission == "public" {
				continue
			}
			got := table.send(t, route, table.prepare(t, route), outsider)
			shared := route.permission == "user" || route.isUnder("calendars") && route.method == http.MethodGet
			refused := !shared && strings.Contains(route.path, "{id}") || route.permission == "edit" || route.permission == "administer"
			if refused && got.status != http.StatusForbidden || !refused && (got.status/100 != 2 || strings.Contains(got.body, "invoice")) {
				t.Errorf("admin of %s, %v: %d %s", group, route, got.status, got.body)
			}
		}
		for _, path := range []string{"jobs", "executions", "audit"} {
			wantProblem(t, send(t, outsider, http.MethodGet, "/api/v1/"+path+"?group=billing", "").problem(t), http.StatusForbidden, `group "billing"`)
		}
		equal(t, send(t, outsider, http.MethodGet, "/api/v1/executions?job=invoice", "").body, `{"items":[]}`+"\n")
		wantProblem(t, errOf(outsider.BulkPause(t.Context(), api.BulkRequest{Selector: api.Selector{Group: "billing"}})), http.StatusForbidden, `group "billing"`)
		leader := spec.Job{ID: "leader", Group: group, Then: spec.Then{Success: []string{"invoice"}}}
		wantProblem(t, errOf(outsider.PutJob(t.Context(), api.Job{Job: leader}, "")), http.StatusForbidden, `may not operate job "invoice"`)
	}
	equal(t, n.scheduler.changeCount(), 0)

	// The lists were not empty for want of anything to show.
	insider := n.addUser(t, "insider", "viewer", "billing")
	for _, path := range []string{"jobs", "executions", "audit", "troubles", "doctor"} {
		if got := send(t, insider, http.MethodGet, "/api/v1/"+path, ""); got.status != http.StatusOK || !strings.Contains(got.body, "invoice") {
			t.Errorf("%s: %+v", path, got)
		}
	}
}

func TestMovingAJobNeedsBothGroups(t *testing.T) {
	n := startOnSQLite(t)
	editor := n.addUser(t, "e", "editor", "orders")
	n.scheduler.put("theirs", "billing")
	n.scheduler.put("ours", "orders")

	_, err := editor.Apply(t.Context(), api.NewApplyRequest([]spec.Job{{ID: "new", Group: "orders"}, {ID: "theirs", Group: "orders"}}...))
	wantProblem(t, err, http.StatusForbidden, `may not edit job "theirs"`)
	_, err = editor.PutJob(t.Context(), api.Job{Job: spec.Job{ID: "ours"}}, "")
	wantProblem(t, err, http.StatusForbidden, `may not edit group "default"`)
	equal(t, n.scheduler.changeCount(), 0)

	_, err = editor.Apply(t.Context(), api.NewApplyRequest([]spec.Job{{ID: "new", Group: "orders"}, {ID: "ours", Group: "orders"}}...))
	check(t, err)
	page, err := editor.Jobs(client.JobFilter{}).Page(t.Context(), 0, "")
	check(t, err)
	equal(t, len(page.Items), 2)
}

func TestARollbackNeedsTheGroupThatItMovesTheJobBackTo(t *testing.T) {
	n, ctx := startOnSQLite(t), t.Context()
	editor := n.addUser(t, "e", "editor", "orders")
	n.scheduler.put("a", "billing")
	n.scheduler.move("a", "orders")
	wantProblem(t, errOf(editor.Rollback(ctx, "a", api.RollbackRequest{Version: 1})), http.StatusForbidden, `may not edit group "billing"`)
	wantProblem(t, errOf(editor.Rollback(ctx, "a", api.RollbackRequest{Version: 9})), http.StatusNotFound, "no version 9")
	equal(t, n.scheduler.changeCount(), 0)

	check(t, errOf(editor.Rollback(ctx, "a", api.RollbackRequest{Version: 2, Reason: "undo"})))
	got := lastCall[control.Rollback](t, n.scheduler)
	equal(t, []any{got.Job, got.Version, got.Actor, got.Reason}, []any{"a", int64(2), "user:e", "undo"})
}
