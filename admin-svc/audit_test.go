package admin_test

import (
	"bytes"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	admin "github.com/hotaru/hotaru/admin-svc"
	"github.com/hotaru/hotaru/contracts/api"
	"github.com/hotaru/hotaru/contracts/client"
	"github.com/hotaru/hotaru/contracts/spec"
	"github.com/hotaru/hotaru/shared/control"
	"github.com/hotaru/hotaru/shared/database"
	"github.com/hotaru/hotaru/shared/testserver"
)

func summaries(entries []api.AuditEntry) (lines []string) {
	for _, entry := range entries {
		line := entry.Actor + " " + entry.Action + " " + entry.Subject
		if entry.Reason != "" {
			line += " (" + entry.Reason + ")"
		}
		if entry.Refusal != "" {
			line += " refused"
		}
		lines = append(lines, line)
	}
	return lines
}

func TestChangesOfAccessAreAuditedWithBeforeAndAfter(t *testing.T) {
	testserver.Databases(t, func(t *testing.T, db database.Config) {
		n, ctx := startReady(t, db), t.Context()
		check(t, errors.Join(
			errOf(n.admin.CreateUser(ctx, api.UserRequest{Name: "ada", Reason: "hired"})),
			errOf(n.admin.SetRoles(ctx, "ada", api.RolesRequest{Roles: []api.Grant{{Group: "billing", Role: "editor"}}, Reason: "on call"})),
			errOf(n.admin.ResetPassword(ctx, "ada", api.ResetPasswordRequest{Reason: "forgot"})),
			errOf(n.admin.DisableUser(ctx, "ada", "leave")),
			n.admin.DeleteUser(ctx, "ada", "left"),
			errOf(n.admin.CreateToken(ctx, api.TokenRequest{Name: "ci", Reason: "deploys"})),
			n.admin.RevokeToken(ctx, "", "ci", "unused"),
			errOf(n.admin.RotateKey(ctx, "default", api.RotateKeyRequest{Reason: "yearly"})),
			n.admin.RevokeKey(ctx, "default", "too wide"),
		))
		entries := auditLog(t, n.admin, client.AuditFilter{Actor: "user:admin"})
		slices.Reverse(entries)
		equal(t, summaries(entries), []string{
			"user:admin user.create ada (hired)", "user:admin user.set-roles ada (on call)", "user:admin user.reset-password ada (forgot)",
			"user:admin user.disable ada (leave)", "user:admin user.delete ada (left)",
			"user:admin token.create admin (deploys)", "user:admin token.revoke admin (unused)",
			"user:admin key.rotate default (yearly)", "user:admin key.revoke default (too wide)",
		})
		equal(t, []string{string(entries[1].Before), string(entries[1].After)}, []string{
			`{"disabled":false,"roles":[]}`, `{"disabled":false,"roles":[{"group":"billing","role":"editor"}]}`,
		})
		equal(t, []int{len(entries[0].Before), len(entries[4].After)}, []int{0, 0})
		equal(t, len(auditLog(t, n.admin, client.AuditFilter{Subject: "ada", Since: entries[3].At})), 2)
	})
}

func TestAChangeThatCannotBeAuditedIsNotMade(t *testing.T) {
	testserver.Databases(t, func(t *testing.T, db database.Config) {
		n, ctx := startReady(t, db), t.Context()
		n.exec(t, `ALTER TABLE audit RENAME TO audit_away`)
		wantProblem(t, errOf(n.admin.CreateUser(ctx, api.UserRequest{Name: "ada"})), http.StatusServiceUnavailable, "database")
		wantProblem(t, n.admin.RevokeKey(ctx, "default", ""), http.StatusServiceUnavailable, "database")
		wantProblem(t, errOf(n.admin.User(ctx, "ada")), http.StatusNotFound, "no user")
		equal(t, len(n.keysInForce(t, "default")), 1)
	})
}

func TestARefusalGoesToTheGroupOfItsJobWhereverItIsDecided(t *testing.T) {
	n, ctx := startOnSQLite(t), t.Context()
	n.scheduler.put("invoice", "billing")
	viewer, outsider := n.addUser(t, "v", "viewer", "billing"), n.addUser(t, "o", "editor", "orders")
	wantProblem(t, viewer.DeleteJob(ctx, "invoice", "tidy"), http.StatusForbidden, "may not edit")
	wantProblem(t, errOf(viewer.Retry(ctx, "invoice", "")), http.StatusForbidden, "may not operate")
	wantProblem(t, errOf(outsider.Pause(ctx, "invoice", api.PauseRequest{Reason: "noisy"})), http.StatusForbidden, "may not operate")
	wantProblem(t, errOf(outsider.Logs(ctx, "invoice", 0)), http.StatusForbidden, "may not read")
	wantProblem(t, send(t, n.admin, http.MethodPut, "/api/v1/jobs/invoice", `{"crn": 1}`).problem(t), http.StatusBadRequest, "unknown key")
	wantProblem(t, errOf(viewer.Users().Page(ctx, 0, "")), http.StatusForbidden, "may not administer")

	// A mistake in what changes nothing is no refusal.
	wantProblem(t, errOf(viewer.Job(ctx, "invoyce")), http.StatusNotFound, "no job")
	wantProblem(t, errOf(viewer.Preview(ctx, api.PreviewRequest{Count: -1})), http.StatusBadRequest, "count")
	wantProblem(t, errOf(outsider.BulkPause(ctx, api.BulkRequest{DryRun: true})), http.StatusBadRequest, "selector")

	equal(t, summaries(auditLog(t, viewer, client.AuditFilter{})), []string{
		"user:admin job.save invoice refused", "user:o execution.read invoice refused", "user:o job.pause invoice (noisy) refused",
		"user:v execution.retry invoice refused", "user:v job.delete invoice (tidy) refused",
	})
	equal(t, len(auditLog(t, outsider, client.AuditFilter{})), 0)
	equal(t, len(auditLog(t, n.admin, client.AuditFilter{Actor: "user:v"})), 3)
	equal(t, len(auditLog(t, n.admin, client.AuditFilter{Actor: "user:o"})), 2)
}

func TestAFloodOfRefusalsIsCounted(t *testing.T) {
	n := startOnSQLite(t)
	const calls = 300
	for range calls {
		wantProblem(t, errOf(n.with("nonsense").Me(t.Context())), http.StatusUnauthorized, "log in again")
	}
	n.stop()
	written, counted := 0, 0
	for _, entry := range auditLog(t, startReady(t, n.database).admin, client.AuditFilter{Actor: "anonymous"}) {
		if entry.Action != "audit.overflow" {
			written++
			continue
		}
		more, err := strconv.Atoi(strings.Fields(entry.Refusal)[0])
		check(t, err)
		counted += more
	}
	if counted == 0 || written+counted != calls {
		t.Errorf("%d were written and %d counted", written, counted)
	}
}

func TestTheAuditLogOfBothServicesIsPagedAsOne(t *testing.T) {
	testserver.Databases(t, func(t *testing.T, db database.Config) {
		n := startReady(t, db)
		for i := range 4 {
			n.scheduler.addAuditEntry("job.create", fmt.Sprint("job-", i), "billing")
			check(t, errOf(n.admin.CreateToken(t.Context(), api.TokenRequest{Name: fmt.Sprint("token-", i)})))
		}
		whole := auditLog(t, n.admin, client.AuditFilter{})
		equal(t, len(whole), 10) // The first start makes two.
		equal(t, slices.IsSortedFunc(whole, func(a, b api.AuditEntry) int { return b.At.Compare(a.At) }), true)

		var paged []api.AuditEntry
		next := ""
		for range 5 {
			page, err := n.admin.Audit(client.AuditFilter{}).Page(t.Context(), 2, next)
			check(t, err)
			paged, next = append(paged, page.Items...), page.Next
		}
		equal(t, paged, whole)
		equal(t, next, "")
	})
}

func TestNoSecretIsInALaterReplyTheAuditLogTheLogOrTheDatabase(t *testing.T) {
	var log bytes.Buffer
	folder, ctx := t.TempDir(), t.Context()
	n := start(t, admin.Config{
		Database: database.Config{DataDir: folder}, AdminPassword: password, IntegrationKey: integrationKey,
		Log: slog.New(slog.NewTextHandler(&log, &slog.HandlerOptions{Level: slog.LevelDebug})),
	})
	n.admin = n.login(t, "admin", password)
	user, err := n.admin.CreateUser(ctx, api.UserRequest{Name: "ada", Roles: []api.Grant{{Group: "orders", Role: "editor"}}})
	check(t, err)
	token, err := n.admin.CreateToken(ctx, api.TokenRequest{Name: "ci"})
	check(t, err)
	key, err := n.admin.RotateKey(ctx, "default", api.RotateKeyRequest{})
	check(t, err)

	const param = "hunter2"
	ada, params := n.login(t, "ada", user.Password), map[string]string{"token": param}
	n.scheduler.put("invoice", "billing")
	var shown []string
	for _, err := range []error{
		errOf(ada.PutJob(ctx, api.Job{Job: spec.Job{ID: "invoice", Params: params, SecretParams: []string{"token"}}}, "")),
		errOf(ada.Trigger(ctx, "invoice", api.TriggerRequest{Params: params}, "")),
		send(t, ada, http.MethodPut, "/api/v1/jobs/a", `{"params": "token=`+param+`"}`).problem(t),
		errOf(ada.Login(ctx, user.Password, "ada")),
		errOf(n.admin.CreateUser(ctx, api.UserRequest{Name: "bob", Password: param})),
		errOf(n.admin.CreateKey(ctx, api.KeyRequest{Name: "twin", Executors: []string{"e"}, Secret: key.Secret})),
	} {
		if err == nil {
			t.Fatalf("call %d was not refused", len(shown))
		}
		shown = append(shown, err.Error())
	}
	for _, path := range []string{"audit", "users", "me", "tokens", "keys"} {
		got := send(t, n.admin, http.MethodGet, "/api/v1/"+path, "")
		if got.status != http.StatusOK || strings.Contains(got.body, "argon2") || strings.Contains(got.body, control.HashKey(key.Secret)) {
			t.Errorf("%s: %+v", path, got)
		}
		shown = append(shown, got.body)
	}
	n.stop()
	files, err := filepath.Glob(filepath.Join(folder, "admin.db*"))
	if err != nil || len(files) == 0 {
		t.Fatalf("no database: %v", err)
	}
	for _, file := range files {
		data, err := os.ReadFile(file)
		check(t, err)
		shown = append(shown, string(data))
	}
	for i, text := range append(shown, log.String()) {
		for _, secret := range []string{password, user.Password, token.Secret, key.Secret, param} {
			if strings.Contains(text, secret) {
				t.Errorf("text %d has %q", i, secret)
			}
		}
	}
}
