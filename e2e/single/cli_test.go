package single_test

import (
	"encoding/json"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/hotaru/hotaru/contracts/api"
	"github.com/hotaru/hotaru/contracts/client"
	"github.com/hotaru/hotaru/e2e/harness"
	"github.com/hotaru/hotaru/shared/database"
	"github.com/hotaru/hotaru/shared/testserver"
)

const jobFile = `jobs:
  - id: com.example.BillingJobs#billingHandler:daily
    name: 每日账单处理
    executor: recorder
    handler: work
    params: {tenant: primary}
    schedule: {cron: "0 0 2 * * *", zone: Asia/Shanghai}
  - id: by-hand
    executor: recorder
    handler: work
`

func write(t *testing.T, content string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "jobs.yaml")
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func TestAnOperatorWorksThroughTheCommandLine(t *testing.T) {
	harness.OnBothStores(t, func(t *testing.T, store database.Config) {
		const daily = "com.example.BillingJobs#billingHandler:daily"
		h, _ := harness.Serve(t, store)
		h.StartRecorder("a")

		h.CLI("apply", "-f", write(t, strings.Replace(jobFile, "Asia/Shanghai", "CST", 1))).Expect(t, false, "schedule.zone", "CST")
		h.CLI("jobs", "show", "by-hand").Expect(t, false, "by-hand")
		h.CLI("apply", "-f", write(t, jobFile)).Expect(t, true, "created")
		h.CLI("jobs", "pause", daily, "--reason", "month end").Expect(t, true)
		h.CLI("apply", "-f", write(t, jobFile)).Expect(t, true, "unchanged")
		h.CLI("jobs").Expect(t, true, daily, "paused")
		h.CLI("executors").Expect(t, true, "recorder")

		var execution api.ExecutionDetail
		result := h.CLI("trigger", daily, "--param", "day=2026-01-01", "--wait", "--json")
		if err := json.Unmarshal([]byte(result.Stdout), &execution); err != nil || result.Code != 0 || execution.State != api.Succeeded {
			t.Fatalf("got %+v, %v", result, err)
		}
		start := h.Starts(daily)[0]
		if _, offset := start.Slot.Zone(); offset != 8*3600 || start.Params["tenant"] != "primary" || start.Params["day"] != "2026-01-01" {
			t.Errorf("the handler was given %+v", start)
		}
		h.CLI("trigger", "by-hand", "--param", "fail=ledger is closed", "--wait").Expect(t, false, "ledger is closed")
		h.CLI("executions").Expect(t, true, execution.ID, "succeeded", "failed")

		blocker := h.Trigger("by-hand", "until", harness.NewGate(t).Path)
		h.CLI("trigger", "by-hand").Expect(t, false, blocker)
	})
}

func TestSecretsAreGeneratedAndShownOnceAndTheFolderIsLocked(t *testing.T) {
	t.Parallel()
	program, folder, url := harness.Program(t, harness.HotaruProgram), t.TempDir(), testserver.FreeAddr(t)
	server := harness.Start(t, "serve", nil, program, "serve", "--data-dir", folder, "--api-addr", url, "--gateway-addr", testserver.FreeAddr(t))
	awaitReady := func() {
		harness.Await(t, func() error { return (&client.Client{URL: "http://" + url}).Ready(t.Context()) })
	}
	awaitReady()
	shown := regexp.MustCompile(`password of the user admin: (\S+)\n +integration key: \S+`).FindStringSubmatch(server.Output())
	if shown == nil {
		t.Fatal("the secrets were not shown")
	}
	harness.RunCLI(t, nil, "", "serve", "--data-dir", folder).Expect(t, false, "another hotaru is using")

	server.Stop()
	server.Start()
	awaitReady()
	if count := strings.Count(server.Output(), shown[1]); count != 1 {
		t.Errorf("the password was shown %d times", count)
	}
	env := []string{"HOTARU_URL=http://" + url, "XDG_CONFIG_HOME=" + t.TempDir()}
	harness.RunCLI(t, env, "", "jobs").Expect(t, false, "login")
	harness.RunCLI(t, env, shown[1]+"\n", "login", "--password-stdin").Expect(t, true)
	harness.RunCLI(t, env, "", "jobs").Expect(t, true)
}

func TestTheDemoShowsItsLoginAndExecutionsSucceeding(t *testing.T) {
	t.Parallel()
	url := testserver.FreeAddr(t)
	demo := harness.Start(t, "demo", []string{"HOTARU_API_ADDR=" + url, "HOTARU_GATEWAY_ADDR=" + testserver.FreeAddr(t)},
		harness.Program(t, "deployments/examples/demo"),
		"-hotaru", harness.Program(t, harness.HotaruProgram), "-billing", harness.Program(t, "deployments/examples/billing"))
	defer demo.Stop()
	harness.AwaitThat(t, "a sweep succeeds", func() bool { return regexp.MustCompile(`billing.sweepOrders +succeeded`).MatchString(demo.Output()) })

	if !regexp.MustCompile(`Console +http://127\.0\.0\.1:[1-9]`).MatchString(demo.Output()) {
		t.Error("the console's URL was not shown")
	}
	env := []string{"HOTARU_URL=http://" + url, "XDG_CONFIG_HOME=" + t.TempDir()}
	password := regexp.MustCompile(`admin / (\S+)`).FindStringSubmatch(demo.Output())[1]
	harness.RunCLI(t, env, password+"\n", "login", "--password-stdin").Expect(t, true)
	harness.RunCLI(t, env, "", "jobs", "show", "billing.generateBills:daily").Expect(t, true, "Asia/Shanghai")
	harness.RunCLI(t, env, "", "trigger", "billing.compensate", "--param", "order=A-1001", "--wait").Expect(t, true, "succeeded")
}
