// Package java_test runs the example Spring Boot application against Hotaru.
package java_test

import (
	"encoding/json"
	"net/http"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/hotaru/hotaru/contracts/api"
	"github.com/hotaru/hotaru/e2e/harness"
	"github.com/hotaru/hotaru/shared/database"
	"github.com/hotaru/hotaru/shared/testserver"
)

const (
	jobs        = "com.example.BillingJobs#"
	noWebServer = "spring.main.web-application-type=none"
	// farAhead keeps the daily slot from falling inside a test.
	farAhead = "billing.cron=0 0 2 29 2 *"
)

func TestMain(m *testing.M) { testserver.Main(m) }

func TestTheSpringExample(t *testing.T) {
	for _, boot := range []string{harness.Boot3, harness.Boot4} {
		t.Run(boot, func(t *testing.T) {
			t.Parallel()
			certs := testserver.NewCertificates(t)
			h, server := harness.Serve(t, database.Config{DataDir: t.TempDir()},
				"HOTARU_GATEWAY_CERT="+certs.ServerCert, "HOTARU_GATEWAY_KEY="+certs.ServerKey, "HOTARU_GATEWAY_CLIENT_CA="+certs.CA)
			mutualTLS := func(more ...string) []string {
				const bundle = "spring.ssl.bundle.pem.hotaru."
				return append(more, "hotaru.executor.ssl-bundle=hotaru", bundle+"truststore.certificate=file:"+certs.CA,
					bundle+"keystore.certificate=file:"+certs.ClientCert, bundle+"keystore.private-key=file:"+certs.ClientKey)
			}

			t.Run("a bad cron or zone stops the start and names the method", func(t *testing.T) {
				bad := h.During(t).LaunchSpringExample(boot, mutualTLS(noWebServer, "billing.cron=0 0 25 * * *", "billing.zone=Asia/Nowhere")...)
				code := bad.Wait()
				_, report, _ := strings.Cut(bad.Output(), "APPLICATION FAILED TO START")
				harness.Result{Stdout: report, Code: code}.Expect(t, false, "of "+harness.SpringJob+": schedule.cron", "Asia/Nowhere")
			})

			app := h.StartSpringExample(boot, mutualTLS(farAhead)...)
			t.Run("its jobs are created", func(t *testing.T) { jobsAreCreated(t, h.During(t), app, boot) })
			t.Run("its jobs run", func(t *testing.T) { jobsRun(t, h.During(t)) })
			t.Run("its health follows the gateway", func(t *testing.T) {
				awaitHealth(t, app, "UP")
				server.Stop()
				awaitHealth(t, app, "DOWN")
				server.Start()
				awaitHealth(t, app, "UP")
			})
			h.AwaitReady()
			terminate(t, app)

			t.Run("an operator's edit survives a restart with no web server", func(t *testing.T) {
				h := h.During(t)
				job := harness.Must(h.API.Job(t.Context(), harness.SpringJob))(t)
				job.Schedule.Cron = "0 30 4 29 2 *"
				harness.Must(h.API.PutJob(t.Context(), job, "later"))(t)
				again := h.StartSpringExample(boot, mutualTLS(farAhead, noWebServer)...)
				h.AwaitState(h.Trigger(harness.SpringJob), api.Succeeded)
				if after := harness.Must(h.API.Job(t.Context(), harness.SpringJob))(t); after.Schedule.Cron != job.Schedule.Cron {
					t.Errorf("the cron is %q again", after.Schedule.Cron)
				}
				terminate(t, again)
			})
		})
	}
}

func jobsAreCreated(t *testing.T, h *harness.Hotaru, app *harness.SpringExample, boot string) {
	if !strings.Contains(app.Output(), "(v"+boot+")") {
		t.Errorf("it does not run on Spring Boot %s", boot)
	}
	daily := harness.Must(h.API.Job(t.Context(), harness.SpringJob))(t)
	got := []any{daily.Name, daily.Group, daily.Executor, daily.Handler, daily.Schedule.Cron, daily.Schedule.Zone, daily.Params["tenant"], daily.Retry.Attempts}
	if want := []any{"Daily bills", "billing", harness.SpringExecutor, harness.SpringJob, "0 0 2 29 2 *", "Asia/Shanghai", "primary", 3}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
	for key, zone := range map[string]string{"eu": "Europe/Berlin", "us": "America/New_York"} {
		if job := harness.Must(h.API.Job(t.Context(), jobs+"remind:"+key))(t); job.Schedule.Zone != zone || job.Handler != jobs+"remind" {
			t.Errorf("the job with key %s is %+v", key, job)
		}
	}
	if settle := harness.Must(h.API.Job(t.Context(), jobs+"settle"))(t); !settle.Status.NextSlot.IsZero() {
		t.Errorf("a job with no cron has a slot at %s", settle.Status.NextSlot)
	}
}

func jobsRun(t *testing.T, h *harness.Hotaru) {
	// The ledger refuses to bill outside a transaction, so this succeeds only through the bean's proxy.
	billed := h.AwaitState(h.Trigger(harness.SpringJob), api.Succeeded)
	day := billed.ScheduledAt.In(time.FixedZone("Shanghai", 8*60*60)).AddDate(0, 0, -1).Format(time.DateOnly)
	if logs := h.Logs(billed.ID); !strings.Contains(logs, "made 25 bills for "+day) {
		t.Errorf("the log is %q", logs)
	}
	refused := h.AwaitState(h.Trigger(harness.SpringJob, "tenant", "nobody"), api.Failed)
	if len(refused.Attempts) != 1 || refused.Attempts[0].Error != "there is no tenant nobody" {
		t.Errorf("a permanent failure has the attempts %+v", refused.Attempts)
	}
	settled := h.AwaitState(h.Trigger(jobs+"settle"), api.Succeeded)
	if len(settled.Items) != 2 || settled.Items[0].Checkpoint == "" || strings.Count(h.Logs(settled.ID), "settled ") != 4 {
		t.Errorf("want two items of two batches each, got %+v and %q", settled.Items, h.Logs(settled.ID))
	}
}

func awaitHealth(t *testing.T, app *harness.SpringExample, status string) {
	t.Helper()
	harness.AwaitThat(t, "the indicator is "+status, func() bool {
		request := harness.Must(http.NewRequestWithContext(t.Context(), http.MethodGet, app.URL+"/actuator/health/hotaru", nil))(t)
		response, err := http.DefaultClient.Do(request)
		if err != nil {
			t.Fatal(err)
		}
		defer response.Body.Close()
		var health struct {
			Status string `json:"status"`
		}
		return json.NewDecoder(response.Body).Decode(&health) == nil && health.Status == status
	})
}

// terminate expects the status with which a JVM ends once its shutdown hooks have run.
func terminate(t *testing.T, app *harness.SpringExample) {
	t.Helper()
	app.Signal(syscall.SIGTERM)
	if code := app.Wait(); code != 128+int(syscall.SIGTERM) {
		t.Errorf("it ended with status %d after SIGTERM", code)
	}
}
