package govern_test

import (
	"strings"
	"testing"

	"github.com/hotaru/hotaru/contracts/api"
	"github.com/hotaru/hotaru/e2e/harness"
	"github.com/hotaru/hotaru/shared/database"
)

const (
	password  = "correct horse"
	firstFile = `calendars:
  - {name: office, weekend: [sat, sun]}
jobs:
  - id: billing.daily
    name: 每日账单处理
    group: billing
    executor: recorder
    handler: work
    params: {branch: 007, password: ` + password + `}
    secretParams: [password]
    schedule: {cron: "0 0 2 * * *", zone: Asia/Shanghai, calendar: office}
  - {id: billing.old, group: billing, executor: recorder, handler: work}
  - {id: orders.sweep, group: orders, executor: recorder, handler: work, schedule: {every: 24h}}
`
)

func TestJobsGoFromExportThroughPlanToApply(t *testing.T) {
	harness.OnBothStores(t, func(t *testing.T, store database.Config) {
		h, _ := harness.Serve(t, store)
		h.StartRecorder("a")
		admin := logIn(t, h, "admin", h.Password)
		admin.pipe(firstFile, "apply", "-f", "-").expect(ok, "4 created")

		for _, format := range [][]string{{"export"}, {"export", "--json"}} {
			admin.pipe(admin.run(format...).expect(ok).Stdout, "plan", "-f", "-", "--prune", "--all", "--exit-code").expect(ok, "0 to create, 0 to update, 4 unchanged, 0 to delete")
		}

		// It is edited on Windows: one job moves by an hour, and one is replaced.
		exported := admin.run("export", "--group", "billing").expect(ok, `"007"`).Stdout
		edited := "\uFEFF" + strings.NewReplacer("0 0 2 ", "0 0 3 ", "billing.old", "billing.new", "\n", "\r\n").Replace(exported)
		prune := []string{"-f", "-", "--prune", "--group", "billing"}
		plan := admin.pipe(edited, append([]string{"plan", "--exit-code"}, prune...)...).expect(findings,
			"update billing.daily", `~ schedule.cron: "0 0 2 * * *" -> "0 0 3 * * *"`, "gains", "T03:00:00+08:00", "loses", "T02:00:00+08:00",
			"create billing.new", "delete billing.old")

		admin.pipe(edited+"  - {id: bad, executor: e, handler: h, retry: {atempts: 2}}\r\n", append([]string{"apply"}, prune...)...).expect(invalid, "<stdin>:", "atempts", "Nothing was applied")
		equal(t, "the export after a plan and a refusal", []string{admin.run("export", "--group", "billing").Stdout}, []string{exported})

		admin.pipe(edited, "apply", "-f", "-").expect(ok, "1 created, 1 updated")
		admin.run("jobs", "show", "billing.old").expect(ok)
		admin.pipe(edited, append([]string{"apply", "--reason", "retired"}, prune...)...).expect(ok, "1 deleted from group billing")
		var ids []string
		for _, job := range read[[]api.Job](admin, "jobs") {
			ids = append(ids, job.ID)
		}
		equal(t, "jobs", ids, []string{"billing.daily", "billing.new", "orders.sweep"})

		// The mask that went round has kept the secret.
		ran := admin.run("trigger", "billing.daily", "--wait").expect(ok)
		if params := h.Starts("billing.daily")[0].Params; params["password"] != password || params["branch"] != "007" {
			t.Errorf("the handler was given %v", params)
		}
		for _, printed := range []string{exported, plan.Stdout, ran.Stdout, admin.run("audit", "--json", "--limit=0").expect(ok).Stdout} {
			if strings.Contains(printed, password) {
				t.Errorf("the secret is in:\n%s", printed)
			}
		}

		stale := admin.run("jobs", "show", "billing.daily", "--json").expect(ok).Stdout
		admin.run("jobs", "rollback", "billing.daily", "1").expect(ok, "as version 3", "T02:00:00+08:00")
		admin.pipe(stale, "apply", "-f", "-").expect(conflict)
		admin.expectAudited("user:admin job.update billing.daily", "user:admin job.delete billing.old retired", "user:admin job.rollback billing.daily")
	})
}
