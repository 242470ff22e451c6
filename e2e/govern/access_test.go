package govern_test

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/hotaru/hotaru/e2e/harness"
	"github.com/hotaru/hotaru/shared/database"
)

func TestALostPasswordIsResetFromTheHostWhileTheServerRuns(t *testing.T) {
	harness.OnBothStores(t, func(t *testing.T, store database.Config) {
		h, _ := harness.Serve(t, store)
		former, host := logIn(t, h, "admin", h.Password), onHost(t, store)
		script := openTerminal(t, h, "HOTARU_TOKEN="+former.run("tokens", "create", "ci").expect(ok).Stdout)
		script.run("whoami").expect(ok, "admin")

		host.run("reset-password", "nobody").expect(notFound, "nobody")
		admin := logIn(t, h, "admin", host.run("reset-password").expect(ok).Stdout)

		openTerminal(t, h).pipe(h.Password, "login", "--password-stdin").expect(notAuthorised)
		await(t, func() error { return former.run("jobs").check(notAuthorised) })
		await(t, func() error { return script.run("jobs").check(notAuthorised) })
		admin.expectAudited("user:admin token.create admin", "host user.reset-password admin")
	})
}

func TestRolesApplyAtOnceAndTheLastAdminStays(t *testing.T) {
	t.Parallel()
	h, _ := harness.Serve(t, database.Config{DataDir: t.TempDir()})
	admin := logIn(t, h, "admin", h.Password)
	admin.pipe("[{id: bill, group: billing, executor: e, handler: h}, {id: ship, group: orders, executor: e, handler: h}]", "apply", "-f", "-").expect(ok)
	ada := admin.addUser(h, "ada", "billing=viewer")
	if listed := ada.run("jobs").expect(ok, "bill").Stdout; strings.Contains(listed, "ship") {
		t.Errorf("another group's job is listed:\n%s", listed)
	}
	ada.run("jobs", "pause", "bill").expect(notAuthorised)
	admin.run("users", "grant", "ada", "billing=operator").expect(ok)
	ada.run("jobs", "pause", "bill").expect(ok)
	admin.run("users", "disable", "ada").expect(ok)
	ada.run("jobs").expect(notAuthorised)
	admin.run("users", "delete", "admin").expect(conflict, "last admin")
}

func TestARevokedKeyEndsItsSessionsAndNoOthers(t *testing.T) {
	t.Parallel()
	h, _ := harness.Serve(t, database.Config{DataDir: t.TempDir()})
	admin := logIn(t, h, "admin", h.Password)
	start := func(instance, secret string) {
		h.StartExecutor(instance, []string{"HOTARU_INTEGRATION_KEY=" + strings.TrimSpace(secret)}, harness.RecorderProgram,
			"-name", "billing-executor", "-record", filepath.Join(t.TempDir(), "record"))
	}
	h.StartRecorder("bystander")
	start("billing-old", admin.run("keys", "create", "billing", "--executor", "billing-executor").expect(ok).Stdout)
	start("billing-new", admin.run("keys", "rotate", "billing", "--overlap", "1h").expect(ok).Stdout)
	admin.run("executors").expect(ok, "billing-old", "billing-new")

	admin.run("keys", "revoke", "billing", "--reason", "leaked").expect(ok)
	revoked := time.Now()
	await(t, func() error {
		// Timed from before the command, so that a slow start of it is not held against the server.
		waited := time.Since(revoked)
		if listed, _, _ := strings.Cut(admin.run("executors").expect(ok, "bystander").Stdout, "REFUSED"); !strings.Contains(listed, "billing-") {
			return nil
		} else if waited > 5*time.Second {
			t.Fatalf("%s after the revocation:\n%s", waited, listed)
		}
		return fmt.Errorf("the sessions last after %s", waited)
	})
	h.AwaitRefused("billing-executor", "revoked")
	admin.expectAudited("user:admin key.create billing", "user:admin key.rotate billing", "user:admin key.revoke billing leaked")
}

func TestAnEditorGetsNoHoldOnAnotherGroupThroughAnId(t *testing.T) {
	t.Parallel()
	h, _ := harness.Serve(t, database.Config{DataDir: t.TempDir()})
	h.StartRecorder("a")
	admin := logIn(t, h, "admin", h.Password)
	editor := admin.addUser(h, "oz", "orders=editor")
	job := func(id, group, more string) string {
		return fmt.Sprintf("---\n{id: %s, group: %s, executor: recorder, handler: work, %s}\n", id, group, more)
	}

	editor.pipe(job("lead", "orders", "then: {success: [report]}")+job("report", "orders", ""), "apply", "-f", "-").expect(ok)
	editor.run("jobs", "delete", "report").expect(ok)
	admin.pipe(job("report", "billing", "params: {token: x}, secretParams: [tokn]"), "apply", "-f", "-").expect(ok, `Did you mean "token"?`)
	editor.run("trigger", "lead", "--wait").expect(ok)
	await(t, func() error { return admin.run("executions", "--job", "report").check(ok, "not-allowed") })

	admin.addUser(h, "vi", "billing=viewer").run("jobs", "pause", "report", "--reason", "looks odd").expect(notAuthorised)
	admin.expectAudited("user:vi job.pause report looks odd (refused)")

	admin.run("jobs", "delete", "report").expect(ok)
	editor.pipe(job("report", "orders", ""), "apply", "-f", "-").expect(notAuthorised, "deleted job of another group")
}
