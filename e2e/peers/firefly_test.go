package peers_test

import (
	"encoding/json"
	"fmt"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/hotaru/hotaru/contracts/api"
	"github.com/hotaru/hotaru/contracts/client"
	"github.com/hotaru/hotaru/contracts/spec"
	"github.com/hotaru/hotaru/e2e/harness"
	"github.com/hotaru/hotaru/shared/database"
	"github.com/hotaru/hotaru/shared/domain/job"
)

// fireflyKey has the form of the keys that Firefly issues.
const fireflyKey = "ffk_0123456789-abcdefghijklmnopqrstuvwxyz_ABCDE"

// fireflyServe returns an installation that has been given a team's key.
func fireflyServe(t *testing.T) *harness.Hotaru {
	h, _ := harness.Serve(t, database.Config{DataDir: t.TempDir()})
	request := api.KeyRequest{Name: "team", Secret: fireflyKey, Executors: []string{"firefly"}, Groups: []string{"default", "billing-team"}}
	harness.Must(h.API.CreateKey(t.Context(), request))(t)
	return h
}

func fireflyID(key string) string { return harness.FireflyAttributes + ":" + key }

func fireflyDeclared(t *testing.T, clients ...*harness.Firefly) {
	t.Helper()
	for _, c := range clients {
		if !c.AwaitDeclared(t) {
			t.Fatal("the client could not declare its jobs")
		}
	}
}

// fireflyAwaitSessions waits until the executor has that many sessions, over all of its instances.
func fireflyAwaitSessions(t *testing.T, h *harness.Hotaru, want int) {
	t.Helper()
	harness.AwaitThat(t, fmt.Sprint("there are ", want, " sessions"), func() bool {
		sessions := 0
		for _, executor := range harness.Must(harness.All(t.Context(), h.API.Executors()))(t) {
			for _, instance := range executor.Instances {
				sessions += len(instance.Gateways)
			}
		}
		return sessions == want
	})
}

// fireflyStarts returns what follows the job's id in each line in which a client has started it.
func fireflyStarts(id string, clients ...*harness.Firefly) (starts []string) {
	for _, c := range clients {
		for _, match := range regexp.MustCompile(`(?m)^start `+regexp.QuoteMeta(id)+`(@.*)$`).FindAllStringSubmatch(c.Output(), -1) {
			starts = append(starts, match[1])
		}
	}
	slices.Sort(starts)
	return starts
}

// fireflyApply saves a job for the clients' handler.
func fireflyApply(h *harness.Hotaru, doc spec.Job) string {
	doc.Executor, doc.Handler = "firefly", harness.FireflyJob
	h.Apply(doc)
	return doc.ID
}

func fireflyEqual[T any](t *testing.T, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got  %+v\nwant %+v", got, want)
	}
}

func TestFireflyReplicasDeclareEveryAttributeAndRunTheirJobs(t *testing.T) {
	t.Parallel()
	h := fireflyServe(t)
	one := h.StartFirefly(harness.FireflyConfig{Instance: "one", Key: fireflyKey, Attributes: true})
	two := h.StartFirefly(harness.FireflyConfig{Instance: "two", Key: fireflyKey, Attributes: true, UpdateExisting: true})
	fireflyDeclared(t, one, two)
	fireflyAwaitSessions(t, h, 2)
	run := func(name string, test func(*testing.T, *harness.Hotaru)) {
		t.Run(name, func(t *testing.T) { test(t, h.During(t)) })
	}

	// Its 30 seconds pass while the others run.
	cancelled := h.Trigger(harness.FireflyJob, "await", harness.NewGate(t).Path)
	harness.AwaitThat(t, "the handler has started", func() bool { return len(fireflyStarts(harness.FireflyJob, one, two)) == 1 })
	harness.Must(h.API.Cancel(t.Context(), cancelled, api.CancelRequest{}))(t)

	run("each job is created once, as annotated", func(t *testing.T, h *harness.Hotaru) {
		leapDay := spec.Schedule{Cron: "0 0 0 29 2 *", Zone: "UTC"}
		for key, want := range map[string]spec.Job{
			"ticking": {Schedule: spec.Schedule{Cron: "* * * * * ?", Zone: "UTC"}},
			"named": {
				Name: `月结 "bills"`, Group: "billing-team", Schedule: spec.Schedule{Cron: "0 0 2 L 2 ?", Zone: "+08:00"}, Retry: spec.Retry{Attempts: 3},
				Params: map[string]string{"query": "a=b", "columns": "x\ty\\z"}, Dispatch: spec.Dispatch{Route: "consistent-hash", Key: "tenant-1"},
			},
			"disabled":  {Schedule: spec.Schedule{Cron: "0 0 9 ? 2 FRI#3", Zone: "Asia/Shanghai"}, Dispatch: spec.Dispatch{Route: "random"}},
			"sharded":   {Schedule: leapDay, Dispatch: spec.Dispatch{Mode: "sharding", Items: 4, Complete: "quorum"}, Retry: spec.Retry{Scope: "all"}, OnLost: "retry"},
			"broadcast": {Schedule: leapDay, Dispatch: spec.Dispatch{Mode: "broadcast", Complete: "any"}},
		} {
			want.ID, want.Executor, want.Handler, want.Timeout, want.Schedule.Dialect = fireflyID(key), "firefly", harness.FireflyAttributes, "24h", "spring"
			got := harness.Must(h.API.Job(t.Context(), want.ID))(t)
			fireflyEqual(t, got.Job, job.WithDefaults(want))
			fireflyEqual(t, []any{key, got.Status.Version, got.Status.Pause != nil}, []any{key, int64(1), key == "disabled"})
		}
	})
	run("a schedule fires", func(t *testing.T, h *harness.Hotaru) {
		harness.AwaitThat(t, "a slot has succeeded", func() bool {
			page := harness.Must(h.API.Executions(client.ExecutionFilter{Job: fireflyID("ticking"), State: api.Succeeded}).Page(t.Context(), 1, ""))(t)
			return len(page.Items) == 1
		})
		harness.Must(h.API.Pause(t.Context(), fireflyID("ticking"), api.PauseRequest{}))(t)
	})
	run("a retry gets past the cached failure, under the same key", func(t *testing.T, h *harness.Hotaru) {
		execution := h.AwaitState(h.Trigger(fireflyID("named"), "failures", "1"), api.Succeeded)
		if a := execution.Attempts; len(a) != 2 || a[0].Error != "failure 0" || a[0].Instance != a[1].Instance {
			t.Fatalf("want a failure and a success on one instance: %+v", a)
		}
		starts := fireflyStarts(fireflyID("named"), one, two)
		key, _, _ := strings.Cut(starts[0], " ")
		const params = " {columns=x\ty\\z, failures=1, query=a=b}"
		fireflyEqual(t, starts, []string{key + " 0" + params, key + " 1" + params})
	})
	run("each shard runs once, under the key of the firing", func(t *testing.T, h *harness.Hotaru) {
		id := h.AwaitState(h.Trigger(fireflyID("sharded")), api.Succeeded).ID
		starts := fireflyStarts(fireflyID("sharded"), one, two)
		fireflyEqual(t, []int{len(starts), len(fireflyStarts(fireflyID("sharded"), one))}, []int{4, 2})
		for i, start := range starts {
			fireflyEqual(t, start, fmt.Sprintf("@manual:%s 0 {firefly.shard.index=%d, firefly.shard.param=, firefly.shard.total=4}", id, i))
		}
	})
	run("a trigger is sent only if the client can read it", func(t *testing.T, h *harness.Hotaru) {
		id := fireflyApply(h, spec.Job{ID: "large"})
		// Quotes take two bytes each in a frame.
		h.AwaitState(h.Trigger(id, "text", strings.Repeat(`"`, 32_000)), api.Succeeded)
		tooLarge := h.Trigger(id, "text", strings.Repeat(`"`, 32_700))
		h.AwaitExecution(tooLarge, "it names the limit", func(e api.ExecutionDetail) bool {
			return strings.Contains(string(harness.Must(json.Marshal(e))(t)), "a Firefly client reads 65536")
		})
		fireflyEqual(t, len(fireflyStarts(id, one, two)), 1)
		harness.Must(h.API.Cancel(t.Context(), tooLarge, api.CancelRequest{Force: true}))(t)
	})
	run("a broadcast runs on each instance, as no shard", func(t *testing.T, h *harness.Hotaru) {
		want := []string{"@manual:" + h.AwaitState(h.Trigger(fireflyID("broadcast")), api.Succeeded).ID + " 0 {}"}
		fireflyEqual(t, fireflyStarts(fireflyID("broadcast"), one), want)
		fireflyEqual(t, fireflyStarts(fireflyID("broadcast"), two), want)
	})
	run("a cancel interrupts the handler, and ends unconfirmed", func(t *testing.T, h *harness.Hotaru) {
		execution := h.AwaitState(cancelled, api.Cancelled)
		if !strings.Contains(one.Output()+two.Output(), "interrupted "+harness.FireflyJob) || !strings.Contains(execution.Detail, "not confirmed") {
			t.Errorf("want an interrupt and no confirmation: %+v", execution)
		}
		fireflyEqual(t, len(fireflyStarts(harness.FireflyJob, one, two)), 1)
	})
}

func TestFireflyRestartsRespectWhatOperatorsHaveDone(t *testing.T) {
	t.Parallel()
	h, ctx := fireflyServe(t), t.Context()
	restart := func(update bool) {
		c := h.StartFirefly(harness.FireflyConfig{Key: fireflyKey, Attributes: true, UpdateExisting: update})
		fireflyDeclared(t, c)
		c.Kill()
	}
	get := func(key string) api.Job { return harness.Must(h.API.Job(ctx, fireflyID(key)))(t) }
	restart(false)
	declared, edited := get("named").Job, get("named").Job
	edited.Schedule, edited.Timeout, edited.Owner = spec.Schedule{Every: "30d"}, "2h", "ada"
	edited.Params["query"], edited.Params["added"] = "edited", "by hand"
	h.Apply(edited)
	harness.Must(h.API.Pause(ctx, fireflyID("named"), api.PauseRequest{Reason: "incident"}))(t)
	harness.Must(h.API.Resume(ctx, fireflyID("disabled"), ""))(t)

	restart(false)
	fireflyEqual(t, get("named").Job, edited)
	fireflyEqual(t, get("disabled").Status.Pause, nil)

	restart(true)
	declared.Timeout, declared.Owner, declared.Params["added"] = "2h", "ada", "by hand"
	fireflyEqual(t, get("named").Job, declared)
	if paused, disabled := get("named").Status.Pause, get("disabled").Status.Pause; paused == nil || paused.Reason != "incident" || disabled == nil {
		t.Errorf("the pauses are %+v and %+v", paused, disabled)
	}
	fireflyEqual(t, get("sharded").Status.Version, 1)
}

func TestFireflyWithAWrongKeyGetsNowhere(t *testing.T) {
	t.Parallel()
	h := fireflyServe(t)
	c := h.StartFirefly(harness.FireflyConfig{Key: fireflyKey + "x"})
	if c.AwaitDeclared(t) || !strings.Contains(c.Output(), "HTTP 401") {
		t.Error("the client was not told 401")
	}
	harness.AwaitThat(t, "the gateway has refused the key", func() bool {
		return strings.Contains(string(harness.Must(json.Marshal(harness.Must(h.API.Cluster(t.Context()))(t)))(t)), "wrong or revoked")
	})
	fireflyAwaitSessions(t, h, 0)
	fireflyEqual(t, len(harness.Must(harness.All(t.Context(), h.API.Jobs(client.JobFilter{})))(t)), 0)
}

func TestFireflyOnTwoGatewaysStartsEachAttemptOnce(t *testing.T) {
	t.Parallel()
	cluster := harness.StartCluster(t, harness.SharedBacking(t), 2)
	links := []*harness.Proxy{harness.StartProxy(t, cluster.Gateways[0]), harness.StartProxy(t, cluster.Gateways[1])}
	c := cluster.StartFirefly(harness.FireflyConfig{Gateways: []string{links[0].Addr, links[1].Addr}})
	fireflyDeclared(t, c)
	fireflyAwaitSessions(t, cluster.Hotaru, 2)

	t.Run("a result that is lost with its link is recovered", func(t *testing.T) {
		h := cluster.Hotaru.During(t)
		gate := harness.NewGate(t)
		id := h.Trigger(harness.FireflyJob, "await", gate.Path)
		h.AwaitState(id, api.Running)
		links[0].Lose("REPORT_RESULT", 1)
		links[1].Lose("REPORT_RESULT", 1)
		gate.Open()
		harness.AwaitThat(t, "the result is lost", func() bool { return links[0].HasLost("REPORT_RESULT") || links[1].HasLost("REPORT_RESULT") })
		for _, link := range links {
			link.Lose("REPORT_RESULT", 0)
			link.Cut()
		}
		fireflyEqual(t, []int{len(h.AwaitState(id, api.Succeeded).Attempts), len(fireflyStarts(harness.FireflyJob, c))}, []int{1, 1})
	})
	t.Run("what an overloaded client refuses runs later, at no cost", func(t *testing.T) {
		h := cluster.Hotaru.During(t)
		// Two executions are more than the client's two workers and queue of 1,024 hold.
		const items = 520
		id := fireflyApply(h, spec.Job{ID: "flood", Dispatch: spec.Dispatch{Mode: "sharding", Items: items}, Overlap: spec.Overlap{Policy: "allow"}, OnLost: "retry"})
		gate := harness.NewGate(t)
		first := h.Trigger(id, "await", gate.Path)
		h.AwaitExecution(first, "the client has every item", func(e api.ExecutionDetail) bool {
			return len(e.Items) == items && !slices.ContainsFunc(e.Items, func(item api.Item) bool { return item.State != api.Running })
		})
		second := h.Trigger(id, "await", gate.Path)
		h.AwaitExecution(second, "an item is refused", func(e api.ExecutionDetail) bool {
			// Version 1.0.0 has no limit, and starts them all.
			return c.Real && len(fireflyStarts(id, c)) == 2*items ||
				slices.ContainsFunc(e.Items, func(item api.Item) bool { return strings.Contains(item.Detail, "executor_overloaded") })
		})
		gate.Open()
		h.AwaitState(first, api.Succeeded)
		h.AwaitState(second, api.Succeeded)
		starts := fireflyStarts(id, c)
		fireflyEqual(t, []int{len(starts), len(slices.Compact(starts))}, []int{2 * items, 2 * items})
	})
}
