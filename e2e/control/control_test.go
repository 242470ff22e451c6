//go:build unix

package control_test

import (
	"fmt"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/hotaru/hotaru/contracts/api"
	"github.com/hotaru/hotaru/contracts/spec"
	"github.com/hotaru/hotaru/e2e/harness"
)

func TestExecutionsAreControlled(t *testing.T) {
	inEachShape(t, func(t *testing.T, h *harness.Hotaru) {
		for _, instance := range []string{"a", "b", "c"} {
			h.StartRecorder(instance)
		}
		for _, rule := range []struct {
			name string
			test func(*testing.T, *harness.Hotaru)
		}{
			{"routes, selectors and cordons", routes}, {"least-busy", leastBusy}, {"a full instance", overload}, {"broadcast", broadcast},
			{"dynamic allocation", dynamic}, {"a retry of failed items", retryFailedItems}, {"cancel and timeout", stop}, {"replace", replace},
			{"cycles and warnings", links}, {"calendars and spread", calendars}, {"logs", logs}, {"a log flood and a huge error", flood},
		} {
			t.Run(rule.name, func(t *testing.T) { rule.test(t, h.During(t)) })
		}
	})
}

func ranOn(h *harness.Hotaru, job string) string {
	return split(h.AwaitState(h.Trigger(job), api.Succeeded))
}

func routes(t *testing.T, h *harness.Hotaru) {
	h.Apply(spec.Job{ID: "first", Dispatch: spec.Dispatch{Route: "first"}}, spec.Job{ID: "last", Dispatch: spec.Dispatch{Route: "last"}},
		spec.Job{ID: "only-a", Dispatch: spec.Dispatch{Selector: map[string]string{"name": "a"}}})
	equal(t, "instances", ranOn(h, "first")+ranOn(h, "last")+ranOn(h, "only-a")+ranOn(h, "only-a"), "acaa")

	cordon := api.CordonRequest{Instance: "a"}
	if err := h.API.Cordon(t.Context(), "recorder", cordon); err != nil {
		t.Fatal(err)
	}
	equal(t, "the first that is not cordoned", ranOn(h, "first"), "b")
	id := h.Trigger("only-a")
	contains(t, h.AwaitState(id, api.Waiting).Detail, "cordoned")
	if err := h.API.Uncordon(t.Context(), "recorder", cordon); err != nil {
		t.Fatal(err)
	}
	h.AwaitState(id, api.Succeeded)
}

func leastBusy(t *testing.T, h *harness.Hotaru) {
	h.Apply(spec.Job{ID: "two-items", Dispatch: spec.Dispatch{Mode: "sharding", Items: 2}}, spec.Job{ID: "least-busy", Dispatch: spec.Dispatch{Route: "least-busy"}})
	gate := harness.NewGate(t)
	id := h.Trigger("two-items", "until", gate.Path)
	harness.AwaitThat(t, "the loads are known", func() bool {
		instances := harness.Must(harness.All(t.Context(), h.API.Executors()))(t)[0].Instances
		return instances[0].Load == 1 && instances[1].Load == 1 && instances[2].Load == 0
	})
	equal(t, "instance", ranOn(h, "least-busy"), "c")
	gate.Open()
	h.AwaitState(id, api.Succeeded)
}

func overload(t *testing.T, h *harness.Hotaru) {
	small := h.StartRecorderWith("0", "-concurrency", "1", "-queue", "-1")
	h.Apply(spec.Job{ID: "crowded", Dispatch: spec.Dispatch{Route: "first"}, Overlap: spec.Overlap{Policy: "allow"}})
	gate := harness.NewGate(t)
	equal(t, "the first", split(h.AwaitState(h.Trigger("crowded", "until", gate.Path), api.Running)), "0")
	moved := h.AwaitState(h.Trigger("crowded"), api.Succeeded)
	equal(t, "the second", fmt.Sprint(split(moved), len(moved.Attempts)), "a1")
	gate.Open()
	small.Stop()
	h.AwaitGone("0")
}

func broadcast(t *testing.T, h *harness.Hotaru) {
	h.Apply(spec.Job{ID: "everywhere", Dispatch: spec.Dispatch{Mode: "broadcast"}})
	equal(t, "instances", ranOn(h, "everywhere"), "abc")
	equal(t, "starts", len(h.Starts("everywhere")), 3)
}

func dynamic(t *testing.T, h *harness.Hotaru) {
	h.Apply(spec.Job{ID: "dynamic", Dispatch: spec.Dispatch{Mode: "sharding", Items: 12, Allocation: "dynamic"}})
	slow := h.StartRecorder("slow")
	slow.Signal(syscall.SIGSTOP)
	id := h.Trigger("dynamic")
	harness.AwaitThat(t, "the others have done all but its one item", func() bool { return len(h.Ends("dynamic")) == 11 })
	slow.Signal(syscall.SIGCONT)
	equal(t, "attempts", len(h.AwaitState(id, api.Succeeded).Attempts), 12)
	slow.Stop()
	h.AwaitGone("slow")
}

func retryFailedItems(t *testing.T, h *harness.Hotaru) {
	file := harness.NewGate(t)
	h.Apply(spec.Job{ID: "on-success"}, spec.Job{ID: "on-failure"}, spec.Job{
		ID: "partly", Dispatch: spec.Dispatch{Mode: "sharding", Items: 4, ItemParams: map[string]string{"2": file.Path}},
		Retry: spec.Retry{Attempts: 2, Backoff: "10ms"}, Then: spec.Then{Success: []string{"on-success"}, Failure: []string{"on-failure"}},
	})
	failed := h.AwaitState(h.Trigger("partly", "steps", "2"), api.Failed)
	contains(t, failed.Detail, "3 of 4 items succeeded; item 2: its file is missing")
	equal(t, "retries exhausted", failed.RetriesExhausted, true)
	equal(t, "the follow-up's time", followUp(h, failed.ID).ScheduledAt, failed.ScheduledAt)

	file.Open()
	harness.Must(h.API.Retry(t.Context(), failed.ID, "the file is there"))(t)
	h.AwaitState(failed.ID, api.Succeeded)
	starts := h.Starts("partly")
	if last := starts[len(starts)-1]; len(starts) != 6 || last.Item != 2 || last.Attempt != 3 || last.Step != 2 || !last.Slot.Equal(failed.ScheduledAt) {
		t.Errorf("got %+v", starts)
	}
	equal(t, "the second follow-up", followUp(h, failed.ID).Job, "on-success")
	equal(t, "follow-ups", len(h.Starts("on-failure"))+len(h.Starts("on-success")), 2)
}

func stop(t *testing.T, h *harness.Hotaru) {
	h.Apply(spec.Job{ID: "endless", Retry: spec.Retry{Attempts: 3}}, spec.Job{ID: "hasty", Timeout: "200ms"})
	timedOut := h.AwaitState(h.Trigger("hasty", "takes", "1h"), api.Failed)
	equal(t, "reason", timedOut.Reason, "timeout")
	contains(t, h.Ends("hasty")[0].Error, "stopped by Hotaru: timeout")

	id := h.AwaitState(h.Trigger("endless", "takes", "1h"), api.Running).ID
	harness.Must(h.API.Cancel(t.Context(), id, api.CancelRequest{Reason: "wrong tenant"}))(t)
	contains(t, h.AwaitState(id, api.Cancelled).Detail, "cancelled by user:admin: wrong tenant; the stop was confirmed")

	gate := harness.NewGate(t)
	defer gate.Open()
	id = h.AwaitState(h.Trigger("endless", "until", gate.Path, "deaf", "yes"), api.Running).ID
	equal(t, "state", harness.Must(h.API.Cancel(t.Context(), id, api.CancelRequest{}))(t).State, api.Stopping)
	_, err := h.API.Trigger(t.Context(), "endless", api.TriggerRequest{}, "")
	contains(t, fmt.Sprint(err), id+" is still stopping")
	forced := harness.Must(h.API.Cancel(t.Context(), id, api.CancelRequest{Force: true}))(t)
	equal(t, "state", forced.State, api.Cancelled)
	contains(t, forced.Detail, "the stop was not confirmed")
	equal(t, "starts", len(h.Starts("endless")), 2)
}

func replace(t *testing.T, h *harness.Hotaru) {
	h.Apply(spec.Job{ID: "replacing", Overlap: spec.Overlap{Policy: "replace"}})
	old := h.AwaitState(h.Trigger("replacing", "takes", "1h"), api.Running).ID
	h.AwaitState(h.Trigger("replacing"), api.Succeeded)
	equal(t, "reason", h.AwaitState(old, api.Cancelled).Reason, "replaced")
	equal(t, "they overlapped", h.Starts("replacing")[1].At.Before(h.Ends("replacing")[0].At), false)
}

func links(t *testing.T, h *harness.Hotaru) {
	saved := harness.Must(h.API.PutJob(t.Context(), api.Job{Job: spec.Job{ID: "egg", Executor: "recorder", Handler: "worl", Then: spec.Then{Success: []string{"hen"}}}}, ""))(t)
	equal(t, "warnings", strings.Join(saved.Warnings, " "),
		`The follow-up "hen" does not exist. No instance of "recorder" offers the handler "worl". Did you mean "work"?`)
	_, err := h.API.PutJob(t.Context(), api.Job{Job: spec.Job{ID: "hen", Executor: "recorder", Handler: "work", Then: spec.Then{Failure: []string{"egg"}}}}, "")
	contains(t, fmt.Sprint(err), "hen → egg → hen")
	_, err = h.API.PutJob(t.Context(), api.Job{Job: spec.Job{ID: "hen", Executor: "e", Handler: "h", Schedule: spec.Schedule{Every: "1h", Zone: "UTC", Calendar: "nowhere"}}}, "")
	contains(t, fmt.Sprint(err), `schedule.calendar: there is no calendar "nowhere"`)
}

func calendars(t *testing.T, h *harness.Hotaru) {
	days := time.Now().UTC().Format(time.DateOnly) + ".." + time.Now().UTC().AddDate(0, 0, 1).Format(time.DateOnly)
	put := func(calendar spec.Calendar) {
		if err := h.API.PutCalendar(t.Context(), calendar, ""); err != nil {
			t.Fatal(err)
		}
	}
	put(spec.Calendar{Name: "bank", Excluded: []string{days}})
	h.Apply(spec.Job{ID: "banking", Schedule: spec.Schedule{Cron: "* * * * * *", Zone: "UTC", Calendar: "bank", Spread: "900ms"}})
	harness.AwaitThat(t, "two slots are one gap", func() bool {
		gaps := harness.Must(harness.All(t.Context(), h.API.Gaps("banking")))(t)
		return len(gaps) == 1 && gaps[0].Reason == "calendar" && gaps[0].Slots > 1
	})
	contains(t, fmt.Sprint(h.API.DeleteCalendar(t.Context(), "bank", "")), `job "banking" uses`)
	equal(t, "starts", len(h.Starts("banking")), 0)

	put(spec.Calendar{Name: "bank", Excluded: []string{days}, Working: []string{days}})
	harness.AwaitThat(t, "it runs on an extra working day", func() bool { return len(h.Starts("banking")) > 0 })
	if start := h.Starts("banking")[0]; start.Slot.Nanosecond() != 0 || start.At.Sub(start.Slot) < 460*time.Millisecond {
		t.Errorf("got %+v", start)
	}
	if err := h.API.DeleteJob(t.Context(), "banking", ""); err != nil {
		t.Fatal(err)
	}
}

func logs(t *testing.T, h *harness.Hotaru) {
	mortal := h.StartRecorder("mortal")
	h.Apply(spec.Job{ID: "talker", Dispatch: spec.Dispatch{Selector: map[string]string{"name": "mortal"}}})
	id := h.Trigger("talker", "log", "last words", "takes", "1h")
	harness.AwaitThat(t, "the line can be read while it runs", func() bool { return len(harness.Must(h.API.Logs(t.Context(), id, 0))(t).Chunks) > 0 })
	mortal.Kill()
	h.AwaitGone("mortal")
	harness.Must(h.API.Cancel(t.Context(), id, api.CancelRequest{Force: true}))(t)
	contains(t, h.Logs(id), `level=INFO msg="last words"`)
}

func flood(t *testing.T, h *harness.Hotaru) {
	h.Apply(spec.Job{ID: "flood", Dispatch: spec.Dispatch{Mode: "sharding", Items: 3}})
	failed := h.AwaitState(h.Trigger("flood", "flood", "100000", "fail", "坏\x00", "times", "1000000"), api.Failed)
	if cause := failed.Attempts[0].Error; len(failed.Attempts) != 3 || len(cause) > 4096 || !strings.HasPrefix(cause, "坏\uFFFD坏") || !strings.HasSuffix(cause, "[cut]") {
		t.Errorf("got %d attempts, and the error %.50q of %d bytes", len(failed.Attempts), cause, len(cause))
	}
	text := h.Logs(failed.ID)
	equal(t, "markers", strings.Count(text, "[the log is cut here"), 3)
	equal(t, "KiB", len(text)>>10, 3<<10)
	contains(t, text, "萤火虫 \uFFFD\uFFFD and the rest")
}
