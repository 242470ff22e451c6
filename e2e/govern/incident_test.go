package govern_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/hotaru/hotaru/contracts/api"
	"github.com/hotaru/hotaru/e2e/harness"
	"github.com/hotaru/hotaru/shared/database"
)

// pager is a webhook that keeps what it is sent.
type pager struct {
	*httptest.Server
	mu      sync.Mutex
	notices []api.Notice
}

func startPager(t *testing.T) *pager {
	p := &pager{}
	p.Server = httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		var notice api.Notice
		if err := json.NewDecoder(r.Body).Decode(&notice); err != nil {
			t.Errorf("the webhook was sent no notice: %v", err)
		}
		p.mu.Lock()
		defer p.mu.Unlock()
		p.notices = append(p.notices, notice)
	}))
	t.Cleanup(p.Close)
	return p
}

// received returns a line for each notice: its type, and the kind and job of each trouble.
func (p *pager) received() (lines []string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, notice := range p.notices {
		line := string(notice.Type)
		for _, trouble := range notice.Troubles {
			line += fmt.Sprintf(" %s %s", trouble.Kind, trouble.Job)
		}
		lines = append(lines, line)
	}
	return lines
}

// billingWindow gives the job so many slots, a second apart, and none after them. The test
// thus decides which slots find the executor down, and only a repair can end the trouble.
func billingWindow(slots int) (file string, stamps []string) {
	start := time.Now().Add(5 * time.Second).Truncate(time.Second)
	for n := range slots {
		stamps = append(stamps, stamp(start.Add(time.Duration(n)*time.Second)))
	}
	return fmt.Sprintf(`jobs:
  - id: billing.daily
    group: billing
    executor: billing-executor
    handler: work
    schedule: {cron: "* * * * * *", zone: Asia/Shanghai, start: %s, end: %s}
    misfire: {policy: catch-up}
    overlap: {policy: allow}
    startWithin: 5s
    alerts: {deadline: 8s}
`, stamps[0], stamp(start.Add(time.Duration(slots)*time.Second-time.Millisecond))), stamps
}

func TestAnIncidentIsNoticedExplainedRepairedAndAudited(t *testing.T) {
	harness.OnBothStores(t, func(t *testing.T, store database.Config) {
		const job, alert, recovery = "billing.daily", "alert deadline billing.daily", "recovery deadline billing.daily"
		pager, began := startPager(t), time.Now()
		h, _ := harness.Serve(t, store)
		executor := h.StartRecorderWith("billing-1", "-name", "billing-executor")
		admin := logIn(t, h, "admin", h.Password)
		onCall := admin.addUser(h, "ada", "billing=operator")
		host := strings.TrimPrefix(pager.URL, "http://")
		admin.run("alerts", "allow", host).expect(ok)
		admin.pipe("a secret to sign with", "alerts", "channels", "add", "pager", "--address", pager.URL, "--secret-stdin", "--kind", "deadline").expect(ok)

		// All is well.
		file, good := billingWindow(2)
		admin.pipe(file, "apply", "-f", "-").expect(ok, "1 created")
		onCall.awaitSlots(job, began, len(good), "succeeded")
		onCall.run("why", job, "--at", good[0]).expect(ok, "succeeded", "billing-1", "after its slot")
		onCall.run("doctor").expect(ok, "Nothing is wrong")

		// The executor is down at the next slots, and nothing starts.
		executor.Stop()
		file, missed := billingWindow(3)
		admin.pipe(file, "apply", "-f", "-", "--reason", "next night").expect(ok, "1 updated")
		harness.AwaitThat(t, "the pager goes off", func() bool { return len(pager.received()) > 0 })
		equal(t, "notices", pager.received(), []string{alert})

		onCall.run("troubles").expect(ok, "deadline", job)
		onCall.run("doctor").expect(findings, "No instance of the executor billing-executor is connected", job)
		slots := onCall.awaitSlots(job, began, len(missed), "failed")
		equal(t, "slots", timesOf(slots, ""), slices.Concat(good, missed))
		onCall.run("why", job, "--at", missed[2]).expect(ok, "failed without being dispatched", "billing-executor")
		onCall.run("executions", slots[len(slots)-1].Execution).expect(ok, "no-instance", "not-dispatched")
		onCall.run("jobs", "delete", job).expect(notAuthorised)

		// It is back, and one slot is tried by hand before the rest.
		executor.Start()
		await(t, func() error { return onCall.run("doctor").check(ok) })
		trigger := []string{"trigger", job, "--for", missed[0], "--param", "log=bills are out", "--key", "first", "--reason", "try one", "--wait"}
		onCall.run(trigger...).expect(ok, "bills are out", "succeeded")
		onCall.run(trigger...).expect(ok, "succeeded")

		backfill := []string{"backfill", job, "--from", stamp(began), "--missing"}
		equal(t, "the dry run", timesOf(read[api.Backfill](onCall, append(backfill, "--dry-run")...).Slots, ""), missed[1:])
		if ran := started(h, job); len(ran) != len(good)+1 {
			t.Fatalf("before the backfill, handlers were started for %v", ran)
		}
		equal(t, "notices before the repair", pager.received(), []string{alert})
		onCall.run(append(backfill, "--wait", "--reason", "executor was down")...).expect(ok, "2 succeeded")
		equal(t, "slots that ran", slices.Sorted(slices.Values(started(h, job))), slices.Concat(good, missed))
		onCall.run(append(backfill, "--dry-run")...).expect(ok, "no slot that is missing")
		onCall.run("why", job, "--at", missed[2]).expect(ok, "a backfill of user:ada, succeeded")

		harness.AwaitThat(t, "the pager is told of the recovery", func() bool { return len(pager.received()) > 1 })
		equal(t, "notices", pager.received(), []string{alert, recovery})
		onCall.run("troubles").expect(ok, "Nothing needs a person")
		if deliveries := read[[]api.Delivery](admin, "alerts"); len(deliveries) != 2 {
			t.Errorf("deliveries: %+v", deliveries)
		}

		admin.expectAudited("user:admin user.create ada", "user:admin host.allow "+host, "user:admin channel.create pager", "user:ada job.backfill billing.daily executor was down")
		equal(t, "the job's audit log", admin.history("--job", job), []string{
			"user:admin job.create billing.daily",
			"user:admin job.update billing.daily next night",
			"user:ada job.delete billing.daily (refused)",
			"user:ada job.trigger billing.daily try one",
			"user:ada job.backfill billing.daily executor was down",
		})
		admin.run("audit", "--job", job, "--changes").expect(ok, "~ schedule.start:", missed[1], missed[2])
	})
}
