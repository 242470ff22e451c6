package admin_test

import (
	"fmt"
	"net/http"
	"testing"
	"time"

	"github.com/hotaru/hotaru/contracts/api"
	"github.com/hotaru/hotaru/contracts/client"
	"github.com/hotaru/hotaru/shared/control"
)

func TestActivityIsAskedForTheCallersGroupsOnly(t *testing.T) {
	n, ctx := startOnSQLite(t), t.Context()
	check(t, errOf(n.admin.Activity(ctx)))
	equal(t, lastCall[control.ActivityQuery](t, n.scheduler).Groups, nil)
	activity, err := n.addUser(t, "v", "viewer", "billing").Activity(ctx)
	check(t, err)
	equal(t, lastCall[control.ActivityQuery](t, n.scheduler).Groups, []string{"billing"})
	equal(t, activity.Past, []api.PastHour{{Succeeded: 7}})
}

func TestAJobsRecentExecutionsAreThoseThatTheCallerMayReadAndCanBeSentBack(t *testing.T) {
	n, ctx := startOnSQLite(t), t.Context()
	editor := n.addUser(t, "e", "editor", "orders")
	n.scheduler.put("moved", "billing")
	n.scheduler.move("moved", "orders")
	n.scheduler.put("own", "orders")
	for as, want := range map[*client.Client]map[string]int{n.admin: {"moved": 1, "own": 1}, editor: {"moved": 0, "own": 1}} {
		page, err := as.Jobs(client.JobFilter{Recent: 10}).Page(ctx, 0, "")
		check(t, err)
		equal(t, lastCall[control.JobQuery](t, n.scheduler).Recent, 10)
		got := map[string]int{}
		for _, found := range page.Items {
			got[found.ID] = len(found.Status.Recent)
			if found.ID == "own" {
				check(t, errOf(as.PutJob(ctx, found, "")))
			}
		}
		equal(t, got, want)
	}
	wantProblem(t, errOf(editor.Jobs(client.JobFilter{Recent: 21}).Page(ctx, 0, "")), http.StatusBadRequest, "between 0 and 20")
}

func TestExecutionsAreAskedForInAPeriod(t *testing.T) {
	n, since := startOnSQLite(t), time.Date(2030, 1, 1, 18, 0, 0, 0, time.UTC)
	check(t, errOf(n.admin.Executions(client.ExecutionFilter{Since: since, Before: since.Add(time.Hour)}).Page(t.Context(), 0, "")))
	equal(t, lastCall[control.ExecutionQuery](t, n.scheduler), control.ExecutionQuery{Since: since, Before: since.Add(time.Hour)})
}

func TestABulkActionByIDAnswersForEachAndDoesNotTellHiddenFromUnknown(t *testing.T) {
	n, ctx := startOnSQLite(t), t.Context()
	operator := n.addUser(t, "o", "operator", "billing")
	n.scheduler.put("own", "billing")
	n.scheduler.put("unnamed", "billing")
	n.scheduler.put("hidden", "payroll")
	request := api.BulkRequest{Selector: api.Selector{Jobs: []string{"unknown", "own", "hidden", "own"}}}
	paused, err := operator.BulkPause(ctx, request)
	check(t, err)
	cancelled, err := operator.BulkCancel(ctx, request)
	check(t, err)
	refused := func(id string) api.BulkResult {
		return api.BulkResult{
			Job: id, Outcome: api.BulkRefused, Error: "no job that the caller may read has this id and matches the selector",
			Coded: api.Coded{Code: "bulk-job-unmatched"},
		}
	}
	equal(t, paused.Results, []api.BulkResult{refused("hidden"), {Job: "own", Outcome: api.BulkDone}, refused("unknown")})
	equal(t, cancelled.Results, []api.BulkResult{refused("hidden"), {Job: "own", Execution: "own", Outcome: api.BulkDone}, refused("unknown")})
	equal(t, n.scheduler.changeCount(), 2)
	equal(t, len(auditLog(t, n.admin, client.AuditFilter{Actor: "user:o", Subject: "4 jobs by id"})), 2)

	many := []string{"own"}
	for i := range api.MaxBulk - 1 {
		many = append(many, fmt.Sprint("absent-", i))
	}
	planned, err := operator.BulkPause(ctx, api.BulkRequest{Selector: api.Selector{Jobs: many}, DryRun: true})
	check(t, err)
	equal(t, planned.Results[api.MaxBulk-1:], []api.BulkResult{{Job: "own", Outcome: api.BulkPlanned}})
	equal(t, len(lastCall[control.JobQuery](t, n.scheduler).IDs), control.MaxJobIDs)
	for _, ids := range [][]string{{}, append(many, "one-more")} {
		wantProblem(t, errOf(operator.BulkPause(ctx, api.BulkRequest{Selector: api.Selector{Group: "billing", Jobs: ids}})), http.StatusBadRequest, "selector.jobs: ")
	}
	equal(t, n.scheduler.changeCount(), 2)
}
