package admin_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/hotaru/hotaru/contracts/api"
	"github.com/hotaru/hotaru/contracts/client"
	"github.com/hotaru/hotaru/contracts/spec"
	"github.com/hotaru/hotaru/shared/control"
	"github.com/hotaru/hotaru/shared/domain/fault"
)

func TestAnyJobIDSurvivesThePath(t *testing.T) {
	n, ctx := startOnSQLite(t), t.Context()
	for _, id := range []string{"com.example.BillingJobs#billingHandler:daily", "100%", "%41", "%2F", "a+b", "每日账单", "a?b=c&d;e", "pause"} {
		saved, err := n.admin.PutJob(ctx, api.Job{Job: spec.Job{ID: id, Executor: "e", Handler: "h"}}, "")
		check(t, err)
		equal(t, []any{saved.ID, saved.Group, saved.Outcome, saved.Warnings}, []any{id, "default", api.Created, []string{"take care"}})
		execution, err := n.admin.Trigger(ctx, id, api.TriggerRequest{}, "")
		check(t, err)
		equal(t, execution.Job, id)
		check(t, n.admin.DeleteJob(ctx, id, ""))
		_, err = n.admin.Job(ctx, id)
		wantProblem(t, err, http.StatusNotFound, fmt.Sprintf("no job %q", id))
	}
}

func TestAJobThatWasReadCanBeSentBack(t *testing.T) {
	n := startOnSQLite(t)
	const path = "/api/v1/jobs/a"
	created := send(t, n.admin, http.MethodPut, path, `{"executor": "e", "handler": "h"}`)
	equal(t, created.status, http.StatusCreated)
	read := func() string { return send(t, n.admin, http.MethodGet, path, "").body }
	equal(t, send(t, n.admin, http.MethodPut, path, created.body).status, http.StatusOK)
	equal(t, send(t, n.admin, http.MethodPut, path, read()).status, http.StatusOK)
	equal(t, send(t, n.admin, http.MethodPost, "/api/v1/apply", `{"jobs": [`+read()+`]}`).status, http.StatusOK)
}

func TestAStaleEditIsAConflictAndIsAudited(t *testing.T) {
	n, ctx := startOnSQLite(t), t.Context()
	read, err := n.admin.PutJob(ctx, api.Job{Job: spec.Job{ID: "a", Group: "billing"}}, "")
	check(t, err)
	check(t, errOf(n.admin.PutJob(ctx, read.Job, "first")))

	wantProblem(t, errOf(n.admin.PutJob(ctx, read.Job, "second")), http.StatusConflict, "edited since version 1")
	wantProblem(t, errOf(n.admin.Apply(ctx, api.ApplyRequest{Jobs: []api.Job{read.Job}, Reason: "third"})), http.StatusConflict, "edited since version 1")
	equal(t, summaries(auditLog(t, n.admin, client.AuditFilter{Group: "billing"})), []string{
		"user:admin job.save a (third) refused", "user:admin job.save a (second) refused",
	})
	check(t, errOf(n.admin.PutJob(ctx, api.Job{Job: read.Job.Job}, ""))) // It states no version.
}

func TestBadRequestsAreProblemsThatNameTheCauseAndChangeNothing(t *testing.T) {
	n := startOnSQLite(t)
	n.scheduler.put("a", "default")
	for _, c := range []struct {
		request, body string
		status        int
		detail        string
	}{
		{"GET /nothing", "", 404, "there is no route"},
		{"GET /jobs/a/", "", 404, "there is no route"},
		{"GET /jobs/a%2Fgaps", "", 404, `no job "a/gaps"`},
		{"GET /jobs/%FF", "", 400, "id: is not percent-encoded UTF-8"},
		{"GET /apply", "", 405, "takes POST, not GET"},
		{"GET /jobs?limit=0", "", 400, `limit: "0" is not a whole number between 1 and 1000`},
		{"GET /jobs?limit=1001", "", 400, "limit: "},
		{"GET /jobs?limit=ten", "", 400, "limit: "},
		{"GET /jobs?group=a&group=b", "", 400, "group: is given more than once"},
		{"GET /jobs?group=%", "", 400, "the query cannot be read"},
		{"GET /executions?jobs=a", "", 400, `jobs: unknown parameter; did you mean "job"?`},
		{"GET /executions?state=faild", "", 400, `state: "faild" is unknown; did you mean "failed"?`},
		{"GET /jobs?label=db", "", 400, `label: "db" is not name=value`},
		{"GET /jobs?label=db=a&label=db=b", "", 400, `label: "db" is given more than once`},
		{"GET /jobs?paused=yes", "", 400, "paused: must be true or false"},
		{"GET /jobs?search=%FF", "", 400, "search: is not percent-encoded UTF-8"},
		{"GET /jobs/a/why", "", 400, "at: is required"},
		{"GET /jobs/a/why?at=02:00", "", 400, `at: "02:00" is not a time`},
		{"GET /jobs/a/slots?from=9999-12-31T23:00:00-08:00", "", 400, "from: "},
		{"GET /audit?after=x", "", 400, "after: is not the next of a page"},
		{"GET /audit?subject=%00", "", 400, "subject: "},
		{"POST /jobs/a/rollback", `{}`, 400, "version: is required"},
		{"POST /jobs/a/backfill", `{}`, 400, "from: is required"},
		{"POST /bulk/pause", `{}`, 400, "selector: is empty"},
		{"POST /bulk/retry", `{"selector": {"group": "default"}}`, 400, "since: is required"},
		{"POST /bulk/resume", `{"selector": {"group": "default"}, "force": true}`, 400, "force: is only for cancel"},
		{"POST /users", `{"name": "u", "password": "short"}`, 400, "password: must have 12"},
		{"POST /users", `{"name": "u", "roles": [{"group": "g", "role": "boss"}]}`, 400, "roles[0].role: "},
		{"POST /users", `{"name": "admin"}`, 409, "already a user"},
		{"PUT /users/admin/roles", `{}`, 400, "roles: is required"},
		{"DELETE /users/nobody", "", 404, "no user"},
		{"POST /tokens", `{"name": "t", "expiresIn": "400d"}`, 400, "expiresIn: "},
		{"POST /keys", `{"name": "k"}`, 400, "executors: is required"},
		{"POST /keys", `{"name": "k", "executors": ["*", "e"]}`, 400, "must stand alone"},
		{"POST /keys/none/rotate", "", 404, "no key"},
		{"PUT /jobs/a", "", 400, "is empty"},
		{"PUT /jobs/a", `{"id": "b"}`, 400, `id: "b" is not the id in the path`},
		{"PUT /jobs/a", `{"schedule": {"crn": "x"}}`, 400, `schedule.crn: unknown key; did you mean "cron"?`},
		{"PUT /jobs/a", strings.Repeat(" ", 1<<20+1), 413, "larger than 1 MiB"},
		{"POST /login", strings.Repeat(" ", 16<<10+1), 413, "larger than 16 KiB"},
		{"POST /login", `{"username": "admin"}`, 400, "password: is required"},
		{"POST /apply", `{}`, 400, "jobs: is required"},
		{"POST /apply", `{"jobs": [{}, {"retry": {"attempts": "x"}}]}`, 400, "jobs[1].retry.attempts: must be a whole number"},
		{"POST /apply", `{"jobs": [{}` + strings.Repeat(",{}", 10_000) + `]}`, 400, "jobs: has 10001 items"},
		{"POST /jobs/a/pause", `reason=x`, 400, "not JSON"},
		{"POST /schedules/preview", `{"schedule": {"cron": "0 2 * * *"}}`, 400, "schedule.zone: "},
		{"POST /schedules/preview", `{"schedule": {"every": "1h"}, "count": 1001}`, 400, "count: 1001 is not between"},
		{"POST /schedules/preview", `{"schedule": {"every": "1h"}, "count": -1}`, 400, "count: -1 is not between"},
	} {
		t.Run(c.request, func(t *testing.T) {
			method, path, _ := strings.Cut(c.request, " ")
			wantProblem(t, send(t, n.admin, method, "/api/v1"+path, c.body).problem(t), c.status, c.detail)
		})
	}
	equal(t, n.scheduler.changeCount(), 0)
}

func TestTheSchedulersRefusalsKeepTheirMeaning(t *testing.T) {
	n, ctx := startOnSQLite(t), t.Context()
	for kind, status := range map[fault.Kind]int{fault.Conflict: 409, fault.NotFound: 404, fault.Unavailable: 503} {
		n.scheduler.refuse(fault.New(kind, "test", "the cause"))
		_, err := n.admin.Trigger(ctx, "a", api.TriggerRequest{}, "")
		wantProblem(t, err, status, "the cause")
	}

	n.scheduler.refuse(&fault.Error{Kind: fault.Invalid, Fields: []fault.Field{{Path: "jobs[0].schedule.zone", Cause: "is required"}}})
	_, err := n.admin.PutJob(ctx, api.Job{Job: spec.Job{ID: "a"}}, "")
	equal(t, wantProblem(t, err, 400, ""), api.Problem{
		Title: "Bad Request", Status: 400, Detail: "schedule.zone: is required", Errors: []api.FieldError{{Path: "schedule.zone", Cause: "is required"}},
		Coded: api.Coded{Code: "invalid-fields", Args: []api.Message{{Text: "schedule.zone: is required"}}},
	})
	_, err = n.admin.Apply(ctx, api.NewApplyRequest([]spec.Job{{ID: "a"}}...))
	wantProblem(t, err, 400, "jobs[0].schedule.zone: is required")
}

func TestOneApplyTakesTenThousandJobs(t *testing.T) {
	n := startOnSQLite(t)
	jobs := make([]spec.Job, control.MaxJobsPerSave)
	for i := range jobs {
		jobs[i] = spec.Job{ID: fmt.Sprint("job-", i), Executor: "e", Handler: "h", Runbook: strings.Repeat("x", 100)}
	}
	applied, err := n.admin.Apply(t.Context(), api.NewApplyRequest(jobs...))
	check(t, err)
	equal(t, len(applied.Jobs), len(jobs))
	equal(t, lastCall[control.Save](t, n.scheduler).Jobs[9999], jobs[9999])
}

func TestChangesCarryTheirActorAndReason(t *testing.T) {
	n, ctx := startOnSQLite(t), t.Context()
	n.scheduler.put("a", "default")
	wantOrigin := func(got control.Origin, reason string) {
		t.Helper()
		if got.Actor != "user:admin" || got.Reason != reason || got.Key == "" {
			t.Errorf("origin %+v, want the reason %q", got, reason)
		}
	}
	_, err := n.admin.Pause(ctx, "a", api.PauseRequest{Reason: "incident"})
	check(t, err)
	wantOrigin(lastCall[control.JobChange](t, n.scheduler).Origin, "incident")
	_, err = n.admin.Resume(ctx, "a", "over")
	check(t, err)
	wantOrigin(lastCall[control.JobChange](t, n.scheduler).Origin, "over")
	check(t, n.admin.ConfirmClock(ctx, "ntp"))
	wantOrigin(lastCall[control.Origin](t, n.scheduler), "ntp")
	_, err = n.admin.Trigger(ctx, "a", api.TriggerRequest{Reason: "rerun", Params: map[string]string{"day": "1"}}, "")
	check(t, err)
	trigger := lastCall[control.Trigger](t, n.scheduler)
	wantOrigin(trigger.Origin, "rerun")
	equal(t, trigger.Params, map[string]string{"day": "1"})
}

func TestAnIdempotencyKeyIsScopedByUserAndJob(t *testing.T) {
	n := startOnSQLite(t)
	n.scheduler.put("a", "default")
	n.scheduler.put("b", "default")
	other := n.addUser(t, "other", "operator", "default")
	key := func(as *client.Client, job, given string) string {
		_, err := as.Trigger(t.Context(), job, api.TriggerRequest{}, given)
		check(t, err)
		return lastCall[control.Trigger](t, n.scheduler).Key
	}
	first := key(n.admin, "a", "k")
	equal(t, key(n.admin, "a", "k"), first)
	distinct := map[string]bool{
		first: true, key(n.admin, "a", "k2"): true, key(n.admin, "b", "k"): true, key(other, "a", "k"): true,
		key(n.admin, "a", ""): true, key(n.admin, "a", ""): true,
	}
	equal(t, len(distinct), 6)
}

func TestListsPassOnTheirFiltersAndPaging(t *testing.T) {
	n, ctx := startOnSQLite(t), t.Context()
	paging := control.Paging{Limit: 7, After: "x.y"}
	labels, since := map[string]string{"db": "a=b", "tier": ""}, time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)
	_, err := n.admin.Jobs(client.JobFilter{Group: "账单", Executor: "a+b", Labels: labels, Search: "bill", Paused: true}).Page(ctx, 7, "x.y")
	check(t, err)
	equal(t, lastCall[control.JobQuery](t, n.scheduler), control.JobQuery{
		Paging: paging, Groups: []string{"账单"}, Executor: "a+b", Labels: labels, Search: "bill", Paused: true,
	})
	_, err = n.admin.Executions(client.ExecutionFilter{Job: "a#b", Group: "g", State: api.Failed, Unfinished: true, Since: since}).Page(ctx, 7, "x.y")
	check(t, err)
	equal(t, lastCall[control.ExecutionQuery](t, n.scheduler), control.ExecutionQuery{
		Paging: paging, Job: "a#b", Groups: []string{"g"}, State: api.Failed, Unfinished: true, Since: since,
	})
	_, err = n.admin.Gaps("a#b").Page(ctx, 7, "x.y")
	check(t, err)
	equal(t, lastCall[control.JobPaging](t, n.scheduler), control.JobPaging{Paging: paging, Job: "a#b"})
	equal(t, send(t, n.admin, http.MethodGet, "/api/v1/executions?job=&limit=", "").body, `{"items":[]}`+"\n")
}

func TestExecutorsArePagedByName(t *testing.T) {
	executors := startOnSQLite(t).admin.Executors()
	page, err := executors.Page(t.Context(), 2, "")
	check(t, err)
	equal(t, page, api.Page[api.Executor]{Items: []api.Executor{{Name: "a"}, {Name: "b"}}, Next: "b"})
	page, err = executors.Page(t.Context(), 1, page.Next)
	check(t, err)
	equal(t, page, api.Page[api.Executor]{Items: []api.Executor{{Name: "c"}}})
}

func TestPreviewGivesSlotsStrictlyAfterTheTime(t *testing.T) {
	n := startOnSQLite(t)
	daily := spec.Schedule{Cron: "0 0 2 * * *", Zone: "Asia/Shanghai"}
	slot := time.Date(2030, 1, 1, 18, 0, 0, 0, time.UTC)
	preview, err := n.admin.Preview(t.Context(), api.PreviewRequest{Schedule: daily, After: slot, Count: 2})
	check(t, err)
	equal(t, preview.Times, []time.Time{slot.AddDate(0, 0, 1), slot.AddDate(0, 0, 2)})

	before := time.Now()
	preview, err = n.admin.Preview(t.Context(), api.PreviewRequest{Schedule: daily})
	check(t, err)
	if len(preview.Times) != 5 || !preview.Times[0].After(before) || preview.Description == "" {
		t.Errorf("with the defaults: %+v", preview)
	}

	never := send(t, n.admin, http.MethodPost, "/api/v1/schedules/preview", `{"schedule": {"cron": "0 0 30 2 *", "zone": "UTC"}}`)
	if never.status != http.StatusOK || !strings.Contains(never.body, `"times":[]`) {
		t.Errorf("30 February: %+v", never)
	}
}
