package admin_test

import (
	"net/http"
	"testing"
	"time"

	"github.com/hotaru/hotaru/contracts/api"
	"github.com/hotaru/hotaru/contracts/client"
	"github.com/hotaru/hotaru/contracts/spec"
	"github.com/hotaru/hotaru/shared/control"
	"github.com/hotaru/hotaru/shared/domain/fault"
)

func TestRepairsCarryWhatWasAsked(t *testing.T) {
	n, ctx := startOnSQLite(t), t.Context()
	n.scheduler.put("a", "default")
	from := time.Date(2030, 1, 1, 18, 0, 0, 0, time.UTC)
	to := from.Add(time.Hour)

	// As curl sends it, with the + unescaped.
	equal(t, send(t, n.admin, http.MethodGet, "/api/v1/jobs/a/why?at=2030-01-02T02:00:00+08:00", "").status, http.StatusOK)
	equal(t, lastCall[control.Period](t, n.scheduler), control.Period{Job: "a", From: from})
	check(t, errOf(n.admin.Slots(ctx, "a", from, to, 7)))
	equal(t, lastCall[control.Period](t, n.scheduler), control.Period{Job: "a", From: from, To: to, Limit: 7})
	check(t, errOf(n.admin.Trigger(ctx, "a", api.TriggerRequest{For: from}, "")))
	equal(t, lastCall[control.Trigger](t, n.scheduler).For, from)
	check(t, errOf(n.admin.Pause(ctx, "a", api.PauseRequest{Until: to})))
	equal(t, lastCall[control.JobChange](t, n.scheduler).Until, to)
	check(t, n.admin.ReleaseFiring(ctx, "restored"))
	equal(t, lastCall[control.Origin](t, n.scheduler).Reason, "restored")

	keyOf := func(dryRun bool) string {
		request := api.BackfillRequest{From: from, To: to, Missing: true, DryRun: dryRun}
		check(t, errOf(n.admin.Backfill(ctx, "a", request, "k")))
		got := lastCall[control.Backfill](t, n.scheduler)
		equal(t, got.Request, request)
		return got.Key
	}
	if dry, first, repeat := keyOf(true), keyOf(false), keyOf(false); dry == first || first != repeat {
		t.Errorf("the keys of a dry run, a backfill and its repeat: %s, %s, %s", dry, first, repeat)
	}
}

func TestABulkActionTakesOnlyTheSelectedJobsThatTheCallerMayOperate(t *testing.T) {
	n, ctx := startOnSQLite(t), t.Context()
	n.scheduler.put("own", "billing")
	n.scheduler.put("read-only", "orders")
	n.scheduler.put("hidden", "payroll")
	check(t, errOf(n.admin.PutJob(ctx, api.Job{Job: spec.Job{ID: "unlabelled", Group: "billing"}}, "")))
	user := n.addUser(t, "u", "", "")
	check(t, errOf(n.admin.SetRoles(ctx, "u", api.RolesRequest{Roles: []api.Grant{{Group: "billing", Role: "operator"}, {Group: "orders", Role: "viewer"}}})))

	for name, act := range map[string]func(api.BulkRequest) (api.Bulk, error){
		"pause":   func(request api.BulkRequest) (api.Bulk, error) { return user.BulkPause(ctx, request) },
		"trigger": func(request api.BulkRequest) (api.Bulk, error) { return user.BulkTrigger(ctx, request, "k") },
		"cancel":  func(request api.BulkRequest) (api.Bulk, error) { return user.BulkCancel(ctx, request) },
		"retry": func(request api.BulkRequest) (api.Bulk, error) {
			request.Since = time.Now()
			return user.BulkRetry(ctx, request)
		},
	} {
		for changes, outcome := range []api.BulkOutcome{api.BulkPlanned, api.BulkDone} {
			before := n.scheduler.changeCount()
			bulk, err := act(api.BulkRequest{Selector: api.Selector{Labels: map[string]string{"db": "main"}}, DryRun: outcome == api.BulkPlanned})
			check(t, err)
			got := []any{name, n.scheduler.changeCount() - before}
			for _, result := range bulk.Results {
				got = append(got, result.Job, result.Outcome)
			}
			equal(t, got, []any{name, changes, "own", outcome, "read-only", api.BulkRefused})
		}
	}
	equal(t, len(auditLog(t, n.admin, client.AuditFilter{Actor: "user:u", Subject: "read-only"})), 4)

	bulk, err := user.BulkResume(ctx, api.BulkRequest{Selector: api.Selector{Group: "billing", Labels: map[string]string{"db": "main"}}})
	check(t, err)
	equal(t, bulk.Results[0], api.BulkResult{Job: "own", Outcome: api.BulkUnchanged})
}

func TestToTheDoctorASchedulerThatIsDownIsAFinding(t *testing.T) {
	n := startOnSQLite(t)
	equal(t, send(t, n.admin, http.MethodGet, "/api/v1/doctor", "").body, `{"findings":[]}`+"\n")
	n.scheduler.refuse(fault.New(fault.Unavailable, "test", "no lease"))
	diagnosis, err := n.admin.Doctor(t.Context())
	check(t, err)
	var checks []string
	for _, finding := range diagnosis.Findings {
		checks = append(checks, finding.Check)
	}
	equal(t, checks, []string{"readiness", "scheduler"})
}
