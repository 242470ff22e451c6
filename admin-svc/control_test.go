package admin_test

import (
	"net/http"
	"testing"
	"time"

	"github.com/hotaru/hotaru/contracts/api"
	"github.com/hotaru/hotaru/contracts/client"
	"github.com/hotaru/hotaru/contracts/spec"
	"github.com/hotaru/hotaru/shared/control"
)

func TestCancelsAndRetriesCarryWhatWasAsked(t *testing.T) {
	n, ctx := startOnSQLite(t), t.Context()
	n.scheduler.put("a", "default")
	wantChange := func(reason string, force bool) {
		t.Helper()
		got := lastCall[control.ExecutionChange](t, n.scheduler)
		equal(t, []any{got.Execution, got.Actor, got.Reason, got.Force, got.Key != ""}, []any{"a", "user:admin", reason, force, true})
	}
	_, err := n.admin.Cancel(ctx, "a", api.CancelRequest{Reason: "stuck", Force: true})
	check(t, err)
	wantChange("stuck", true)
	_, err = n.admin.Retry(ctx, "a", "mended")
	check(t, err)
	wantChange("mended", false)
	_, err = n.admin.Cancel(ctx, "unknown", api.CancelRequest{})
	wantProblem(t, err, http.StatusNotFound, "unknown")
}

func TestARetryNeedsTheGroupThatItsJobHasMovedTo(t *testing.T) {
	n, ctx := startOnSQLite(t), t.Context()
	operator := n.addUser(t, "o", "operator", "billing")
	n.scheduler.put("a", "billing")
	n.scheduler.move("a", "orders")
	_, err := operator.Retry(ctx, "a", "")
	wantProblem(t, err, http.StatusForbidden, `may not operate job "a"`)
	equal(t, n.scheduler.changeCount(), 0)
	_, err = operator.Cancel(ctx, "a", api.CancelRequest{})
	check(t, err)
}

func TestLogsAndVersionsAreReadFromAPosition(t *testing.T) {
	n, ctx := startOnSQLite(t), t.Context()
	n.scheduler.put("a", "default")
	logs, err := n.admin.Logs(ctx, "a", 7)
	check(t, err)
	equal(t, logs, api.Logs{Chunks: []api.LogChunk{{Text: "a line of a"}}, Next: 8})
	for _, after := range []string{"-1", "x", "2147483648"} {
		wantProblem(t, send(t, n.admin, http.MethodGet, "/api/v1/executions/a/logs?after="+after, "").problem(t), http.StatusBadRequest, "after: ")
	}

	page, err := n.admin.Versions("a").Page(ctx, 7, "x.y")
	check(t, err)
	equal(t, len(page.Items), 2)
	equal(t, lastCall[control.JobPaging](t, n.scheduler), control.JobPaging{Paging: control.Paging{Limit: 7, After: "x.y"}, Job: "a"})
}

func TestCalendarsAreReadAndChangedByName(t *testing.T) {
	n, ctx := startOnSQLite(t), t.Context()
	page, err := n.admin.Calendars().Page(ctx, 1, "")
	check(t, err)
	equal(t, page, api.Page[spec.Calendar]{Items: []spec.Calendar{{Name: "audit"}}, Next: "audit"})
	doc, err := n.admin.Calendar(ctx, "holidays")
	check(t, err)
	equal(t, doc.Excluded, []string{"2030-01-02"})
	_, err = n.admin.Calendar(ctx, "节日")
	wantProblem(t, err, http.StatusNotFound, "节日")

	const path = "/api/v1/calendars/a%23b"
	wantProblem(t, send(t, n.admin, http.MethodPut, path, `{"name": "c"}`).problem(t), http.StatusBadRequest, `name: "c" is not the name in the path`)
	wantProblem(t, send(t, n.admin, http.MethodPut, path, `{"exclude": []}`).problem(t), http.StatusBadRequest, `did you mean "excluded"?`)
	equal(t, n.scheduler.changeCount(), 0)
	equal(t, send(t, n.admin, http.MethodPut, path, `{"weekend": ["sun"]}`).status, http.StatusOK)
	equal(t, lastCall[control.CalendarChange](t, n.scheduler).Calendar, spec.Calendar{Name: "a#b", Weekend: []string{"sun"}})
	check(t, n.admin.DeleteCalendar(ctx, "a#b", ""))
	equal(t, lastCall[control.CalendarChange](t, n.scheduler).Calendar, spec.Calendar{Name: "a#b"})
}

func TestPreviewLeavesOutTheDaysOfItsCalendar(t *testing.T) {
	n := startOnSQLite(t)
	noon := time.Date(2030, 1, 1, 12, 0, 0, 0, time.UTC)
	request := api.PreviewRequest{Schedule: spec.Schedule{Cron: "0 0 12 * * *", Zone: "UTC", Calendar: "holidays"}, After: noon.Add(-time.Hour), Count: 2}
	preview, err := n.admin.Preview(t.Context(), request)
	check(t, err)
	equal(t, preview.Times, []time.Time{noon, noon.AddDate(0, 0, 2)})

	request.Schedule.Calendar = "unknown"
	_, err = n.admin.Preview(t.Context(), request)
	wantProblem(t, err, http.StatusBadRequest, "schedule.calendar: ")
}

func TestCordonsAreSetLiftedAndPagedByExecutorAndInstance(t *testing.T) {
	n, ctx := startOnSQLite(t), t.Context()
	wantChange := func(want ...any) {
		t.Helper()
		got := lastCall[control.CordonChange](t, n.scheduler)
		equal(t, []any{got.Executor, got.Instance, got.Reason, got.Cordoned}, want)
	}
	check(t, n.admin.Cordon(ctx, "账单", api.CordonRequest{Instance: "host-1", Reason: "disk"}))
	wantChange("账单", "host-1", "disk", true)
	check(t, n.admin.Uncordon(ctx, "账单", api.CordonRequest{}))
	wantChange("账单", "", "", false)

	next := ""
	for _, want := range []api.Cordon{{Executor: "a"}, {Executor: "a", Instance: "1"}, {Executor: "b"}} {
		page, err := n.admin.Cordons().Page(ctx, 1, next)
		check(t, err)
		equal(t, page.Items, []api.Cordon{want})
		next = page.Next
	}
	equal(t, next, "")
}

func TestAFollowUpNeedsThePermissionToTriggerIt(t *testing.T) {
	n, ctx := startOnSQLite(t), t.Context()
	editor := n.addUser(t, "e", "editor", "orders")
	n.scheduler.put("theirs", "billing")
	n.scheduler.put("ours", "orders")
	leader := func(then spec.Then) spec.Job { return spec.Job{ID: "leader", Group: "orders", Then: then} }
	theirs, absent := leader(spec.Then{Success: []string{"ours"}, Failure: []string{"theirs"}}), leader(spec.Then{Success: []string{"absent"}})

	_, err := editor.PutJob(ctx, api.Job{Job: theirs}, "")
	wantProblem(t, err, http.StatusForbidden, `may not operate job "theirs"`)
	_, err = editor.Apply(ctx, api.NewApplyRequest([]spec.Job{theirs, {ID: "theirs", Group: "orders"}}...))
	wantProblem(t, err, http.StatusForbidden, `may not edit job "theirs"`)
	_, err = editor.PutJob(ctx, api.Job{Job: absent}, "")
	wantProblem(t, err, http.StatusForbidden, `the follow-up "absent", which does not exist`)
	equal(t, n.scheduler.changeCount(), 0)

	_, err = n.admin.PutJob(ctx, api.Job{Job: absent}, "")
	check(t, err)
	_, err = editor.Apply(ctx, api.NewApplyRequest([]spec.Job{absent, {ID: "absent", Group: "orders"}}...))
	check(t, err)
	check(t, errOf(n.admin.SetRoles(ctx, "e", api.RolesRequest{Roles: []api.Grant{{Group: "orders", Role: "editor"}, {Group: "billing", Role: "operator"}}})))
	_, err = editor.PutJob(ctx, api.Job{Job: theirs}, "")
	check(t, err)
}

func TestOnlyAReaderOfAllGroupsIsToldWhoBlocksVacuum(t *testing.T) {
	n := startOnSQLite(t)
	n.scheduler.set(func() { n.scheduler.findings = []api.Finding{{Check: "vacuum", Detail: "user reports"}} })
	for as, want := range map[*client.Client]int{n.admin: 1, n.addUser(t, "ada", "viewer", "billing"): 0} {
		diagnosis, err := as.Doctor(t.Context())
		check(t, err)
		equal(t, len(diagnosis.Findings), want)
	}
}
