package upgrade_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/hotaru/hotaru/contracts/api"
	"github.com/hotaru/hotaru/contracts/client"
	"github.com/hotaru/hotaru/contracts/spec"
	"github.com/hotaru/hotaru/e2e/harness"
)

// populate gives a new installation some of everything that is stored. It runs only to record a release.
func populate(t *testing.T, h *harness.Hotaru) contents {
	was := contents{
		Renewal: map[string]string{
			"scheduler": `UPDATE audit SET made_at = made_at + $age; DELETE FROM requests WHERE outcome != ''`,
			"admin":     `UPDATE audit SET at = at + $age; UPDATE tokens SET expires_at = expires_at + $age`,
		},
		PersonalToken: addAccess(t, h),
		Recurring:     []string{"tick.cron", "tick.every", "tick.delay"},
	}
	addAlerts(t, h)
	stops := []func(){h.RunExecutor("billing", 1, billingKey, work), h.RunExecutor("billing", 2, billingKey, work)}
	addJobs(t, h)
	addHistory(t, h)
	was.RecordedAt, was.Tokens, was.Replies = time.Now().UTC(), shardTokens(t, h), readAll(t, h, was.Recurring)
	// An attempt that was left with one of these would hold up its job for the minute that it takes to be lost.
	for i, stop := range stops {
		stop()
		h.AwaitGone(fmt.Sprint("billing-", i+1))
	}
	was.Unfinished = addUnfinished(t, h)
	return was
}

func addAccess(t *testing.T, h *harness.Hotaru) (personalToken string) {
	ctx := t.Context()
	for name, roles := range map[string][]api.Grant{
		"liming": {{Group: "billing", Role: "operator"}, {Group: api.All, Role: "viewer"}},
		"former": {{Group: "billing", Role: "admin"}, {Group: "default", Role: "editor"}},
	} {
		harness.Must(h.API.CreateUser(ctx, api.UserRequest{Name: name, Password: userPassword, Roles: roles, Reason: "joined"}))(t)
	}
	harness.Must(h.API.DisableUser(ctx, "former", "left"))(t)
	harness.Must(h.API.CreateKey(ctx, api.KeyRequest{Name: "billing", Executors: []string{"billing"}, Groups: []string{"billing"}, Secret: retiredKey}))(t)
	harness.Must(h.API.RotateKey(ctx, "billing", api.RotateKeyRequest{Secret: billingKey, Overlap: "0s"}))(t)
	_, err := h.API.Login(ctx, "liming", "not the password")
	wantStatus(t, err, http.StatusUnauthorized)
	liming := &client.Client{URL: h.API.URL, Token: harness.Must(h.API.Login(ctx, "liming", userPassword))(t).Token}
	return harness.Must(liming.CreateToken(ctx, api.TokenRequest{Name: "ci"}))(t).Secret
}

// addAlerts makes channels that take no job's troubles, since their address is gone when the data is opened.
func addAlerts(t *testing.T, h *harness.Hotaru) {
	receiver := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {}))
	defer receiver.Close()
	host := receiver.Listener.Addr().String()
	harness.Must(h.API.AllowHost(t.Context(), host, "ours"))(t)
	for _, channel := range []api.Channel{
		{Name: "hook", Type: api.ChannelWebhook, URL: receiver.URL + "/alerts", Secret: "the-webhook's-signing-secret", Kinds: []api.TroubleKind{"failed", "deadline"}},
		{Name: "mail", Type: api.ChannelEmail, URL: "smtp://" + host, Username: "hotaru", Secret: "smtp-password", From: "hotaru@example.com", To: []string{"ops@example.com"}},
		{Name: "chat", Type: api.ChannelSlack, URL: receiver.URL + "/services/T0"},
	} {
		channel.Groups = []string{"unused"}
		harness.Must(h.API.PutChannel(t.Context(), channel, "on call"))(t)
	}
	harness.Must(h.API.TestChannel(t.Context(), "hook"))(t)
	harness.AwaitThat(t, "the notice is sent", func() bool {
		return harness.Must(harness.All(t.Context(), h.API.Deliveries(client.DeliveryFilter{})))(t)[0].State == api.DeliverySent
	})
}

func apply(h *harness.Hotaru, executor string, jobs ...spec.Job) {
	for i := range jobs {
		jobs[i].Executor, jobs[i].Handler = executor, "work"
	}
	h.Apply(jobs...)
}

func addJobs(t *testing.T, h *harness.Hotaru) {
	ctx := t.Context()
	check(t, h.API.PutCalendar(ctx, spec.Calendar{
		Name: "工作日", Description: "Working days", Weekend: []string{"sat", "sun"}, Excluded: []string{"2100-02-08..2100-02-12"}, Working: []string{"2100-02-13"},
	}, "the year's holidays"))
	check(t, h.API.Cordon(ctx, "billing", api.CordonRequest{Instance: "billing-9", Reason: "a bad disk"}))
	const ahead = "2100-01-01T00:00:00Z"
	full := spec.Job{
		ID: "billing.full", Name: "每日账单", Group: "billing", Labels: map[string]string{"db": "orders"},
		Params: map[string]string{"log": "第一版", "password": "s3cret"}, SecretParams: []string{"password"},
		Schedule: spec.Schedule{Cron: "0 0 2 * * *", Zone: "Asia/Shanghai", DST: "wall", Start: ahead, End: "2101-01-01T00:00:00Z", Calendar: "工作日", Spread: "5m"},
		Misfire:  spec.Misfire{Policy: "catch-up", Grace: "PT1M", Limit: 3}, Overlap: spec.Overlap{Policy: "queue", Limit: 2},
		Dispatch: spec.Dispatch{Route: "consistent-hash", Key: "${log}", Selector: map[string]string{"zone": "east"}},
		Retry:    spec.Retry{Attempts: 3, Backoff: "10ms", Factor: 1.5, MaxBackoff: "1s"}, OnLost: "fail", StartWithin: "2h", Timeout: "30m",
		Then: spec.Then{Success: []string{"billing.report"}, Failure: []string{"billing.report"}}, Script: spec.Script{Language: "sh", Source: "echo 萤火虫\n"},
		Alerts: spec.Alerts{Deadline: "04:00", Channels: []string{"hook"}, Mute: true}, Owner: "the billing team", Runbook: "https://wiki.example.com/billing",
	}
	apply(h, "billing", full,
		spec.Job{ID: "billing.report", Group: "billing"},
		spec.Job{ID: "com.example.Jobs#close:月", Schedule: spec.Schedule{Cron: "0 0 9 ? 2 FRI#3 *", Zone: "+08:00", Start: ahead}, Overlap: spec.Overlap{Policy: "replace"}},
		spec.Job{ID: "unix", Schedule: spec.Schedule{Cron: "30 2 * * 1-5", Zone: "America/New_York", Start: ahead}, Retention: "3660d"},
		spec.Job{ID: "once", Schedule: spec.Schedule{At: ahead}},
		spec.Job{ID: "sharded", Dispatch: spec.Dispatch{Mode: "sharding", Items: 3, ItemParams: map[string]string{"0": "北京"}, Allocation: "dynamic", PerInstance: 2}, Retry: spec.Retry{Attempts: 2, Backoff: "10ms"}},
		spec.Job{ID: "broadcast", Dispatch: spec.Dispatch{Mode: "broadcast", Complete: "quorum"}, Retry: spec.Retry{Scope: "all"}},
		spec.Job{ID: "slow", Timeout: "100ms"}, spec.Job{ID: "plain"}, spec.Job{ID: "deleted"}, spec.Job{ID: "paused", StartPaused: true},
		spec.Job{ID: "tick.cron", Schedule: spec.Schedule{Cron: "* * * * * *", Zone: "Europe/Berlin"}},
		spec.Job{ID: "tick.every", Schedule: spec.Schedule{Every: "1s"}, Misfire: spec.Misfire{Policy: "skip"}},
		spec.Job{ID: "tick.delay", Schedule: spec.Schedule{Delay: "1s"}},
	)
	full.Params["log"] = "第二版"
	apply(h, "billing", full)
	harness.Must(h.API.Rollback(ctx, full.ID, api.RollbackRequest{Version: 1, Reason: "as it was"}))(t)
	harness.Must(h.API.Pause(ctx, "once", api.PauseRequest{Reason: "until further notice"}))(t)
}

func addHistory(t *testing.T, h *harness.Hotaru) {
	ctx := t.Context()
	h.AwaitExecution(h.Trigger("billing.full", "stumble", "yes"), "it is followed up", func(e api.ExecutionDetail) bool {
		return len(e.FollowUps) > 0 && e.FollowUps[0].Execution != "" && h.AwaitState(e.FollowUps[0].Execution, api.Succeeded).ID != ""
	})
	h.AwaitState(h.Trigger("sharded", "log", "分片", "stumble", "yes"), api.Succeeded)
	h.AwaitState(h.Trigger("broadcast", "log", "hello"), api.Succeeded)
	h.AwaitState(h.Trigger("slow", "hang", "yes"), api.Failed)
	h.AwaitState(h.Trigger("deleted"), api.Succeeded)
	check(t, h.API.DeleteJob(ctx, "deleted", "no longer needed"))
	hanging := h.AwaitState(h.Trigger("plain", "hang", "yes"), api.Running).ID
	harness.Must(h.API.Cancel(ctx, hanging, api.CancelRequest{Reason: "by mistake"}))(t)
	h.AwaitState(hanging, api.Cancelled)
	failed := h.AwaitState(h.Trigger("plain", "fail", "账本已关闭"), api.Failed).ID
	harness.Must(h.API.Retry(ctx, failed, "once more"))(t)
	h.AwaitState(failed, api.Failed)

	// Each of these has two slots, so that its gap does not grow afterwards.
	first := time.Now().Truncate(time.Second).Add(3 * time.Second)
	last := first.Add(time.Second)
	brief := spec.Schedule{Every: "1s", Start: first.Format(time.RFC3339), End: last.Format(time.RFC3339)}
	excluded := brief
	excluded.Calendar, excluded.Zone = "closed", "UTC"
	check(t, h.API.PutCalendar(ctx, spec.Calendar{Name: "closed", Excluded: []string{first.UTC().Format(time.DateOnly) + ".." + last.UTC().Format(time.DateOnly)}}, ""))
	apply(h, "billing", spec.Job{ID: "gap.paused", Schedule: brief, StartPaused: true}, spec.Job{ID: "gap.calendar", Schedule: excluded},
		spec.Job{ID: "overlapping", Schedule: brief, Params: map[string]string{"hang": "yes"}, Timeout: "2500ms"})
	harness.AwaitThat(t, "one slot has timed out and one is skipped", func() bool {
		both := harness.Must(harness.All(ctx, h.API.Executions(client.ExecutionFilter{Job: "overlapping"})))(t)
		return len(both) == 2 && both[0].State == api.Skipped && both[1].State == api.Failed
	})
	harness.Must(h.API.Resume(ctx, "gap.paused", "go on"))(t)
	h.AwaitState(harness.Must(h.API.Backfill(ctx, "gap.paused", api.BackfillRequest{From: first, To: first, Missing: true}, ""))(t).Executions[0], api.Succeeded)
}

// readAll returns every reply that is to stay as it is.
func readAll(t *testing.T, h *harness.Hotaru, recurring []string) map[string]any {
	paths := strings.Fields("users tokens?user=liming keys calendars cordons troubles alerts/channels alerts/hosts alerts/deliveries audit?limit=1000")
	for _, job := range harness.Must(harness.All(t.Context(), h.API.Jobs(client.JobFilter{})))(t) {
		own := "jobs/" + url.PathEscape(job.ID)
		paths = append(paths, own, own+"/versions")
		if slices.Contains(recurring, job.ID) {
			continue
		}
		paths = append(paths, "executions?job="+url.QueryEscape(job.ID))
		for _, gap := range harness.Must(harness.All(t.Context(), h.API.Gaps(job.ID)))(t) {
			first := gap.First.Format(time.RFC3339)
			paths = append(paths, own+"/gaps", own+"/why?at="+first, own+"/slots?from="+first)
		}
	}
	for _, execution := range harness.Must(harness.All(t.Context(), h.API.Executions(client.ExecutionFilter{})))(t) {
		if execution.State.Finished() {
			h.Logs(execution.ID)
			paths = append(paths, "executions/"+execution.ID, "executions/"+execution.ID+"/logs")
		}
	}
	replies := map[string]any{}
	for _, path := range paths {
		reply := get(t, h, "/api/v1/"+path)
		if id, _ := strings.CutPrefix(path, "jobs/"); slices.Contains(recurring, id) {
			delete(reply.(map[string]any)["status"].(map[string]any), "nextSlot")
		}
		replies["/api/v1/"+path] = rewrite("", reply, func(path string, leaf any) any {
			if prose.MatchString(path) {
				return anyText
			}
			return leaf
		})
	}
	return replies
}

// addUnfinished leaves work at each stage, and returns how it is to end.
func addUnfinished(t *testing.T, h *harness.Hotaru) map[string]string {
	endings := map[string]string{}
	apply(h, "returning", spec.Job{ID: "waiting", Overlap: spec.Overlap{Policy: "queue"}}, spec.Job{ID: "retrying", Retry: spec.Retry{Attempts: 2, Backoff: "3s"}})
	stop := h.RunExecutor("returning", 1, firstKey, work)
	retrying := h.Trigger("retrying", "stumble", "yes")
	h.AwaitExecution(retrying, "it waits to try again", func(e api.ExecutionDetail) bool { return e.State == api.Waiting && len(e.Attempts) == 1 })
	stop()
	h.AwaitGone("returning-1")
	endings[retrying] = "failed on returning-1, succeeded on returning-2, checkpoint row 42"
	endings[h.Trigger("waiting")] = "succeeded on returning-2"
	endings[h.Trigger("waiting")] = "succeeded on returning-2"

	survivor := h.Register(h.Registration("survivor"))
	apply(h, "survivor", spec.Job{ID: "running"})
	endings[h.Trigger("running")] = "succeeded on survivor-1, checkpoint page 7"
	attempt := survivor.Expect("TRIGGER_JOB").Payload["executionId"]
	survivor.Send(harness.NewFrame("ACK_JOB", "executionId", attempt, "startedAgo", "0", "checkpoint", "page 7", "sequence", "1").Line())
	survivor.Expect("CHECKPOINTED")

	// A burst is stored in a form of its own, the journal.
	burst, due := make([]spec.Job, 150), time.Now().Add(3*time.Second).Format(time.RFC3339)
	for i := range burst {
		burst[i] = spec.Job{ID: fmt.Sprint("burst.", i), Schedule: spec.Schedule{At: due}}
	}
	apply(h, "survivor", burst...)
	for range burst {
		endings[survivor.Expect("TRIGGER_JOB").Payload["parentExecutionId"]] = "succeeded on survivor-1"
	}
	return endings
}
