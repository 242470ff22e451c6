package console_test

import (
	"fmt"
	"os"
	"testing"
	"time"

	"github.com/chromedp/chromedp/kb"

	"github.com/hotaru/hotaru/contracts/api"
	"github.com/hotaru/hotaru/contracts/client"
	"github.com/hotaru/hotaru/contracts/spec"
	"github.com/hotaru/hotaru/e2e/harness"
)

func TestFromAnEmptyInstallationToACancelledExecution(t *testing.T) {
	h, _ := serve(t)
	b := openBrowser(t, h)
	b.open("/")
	b.logIn("admin", h.Password)
	b.see("#welcome", "Waiting for one to connect")
	h.StartRecorder("a")
	b.see("#welcome .done", "recorder")

	b.click("main a", "New job")
	b.fill("id", "com.example.Bills#run:每日")
	b.fill("name", markup)
	b.fill("executor", "recorder")
	b.click(".offers button", "work")
	b.addPair("params", "log", markup)
	b.choose("[name=schedule]", "every")
	b.fill("schedule.every", "1s")
	b.see("#preview", "Every second")
	b.click("button", "Create job")

	b.showsMarkupAsText(".head")
	b.see("#job .rows", "succeeded")
	b.click("nav a", "Jobs")
	b.showsMarkupAsText("#jobs")
	b.see(`.strip [data-state=succeeded]`, "")
	b.click("#jobs a", "com.example.Bills#run:每日")
	b.act("Pause", "Paused.")
	harness.AwaitThat(t, "the job rests", func() bool {
		return len(harness.Must(harness.All(t.Context(), h.API.Executions(client.ExecutionFilter{Unfinished: true})))(t)) == 0
	})

	// The attempt waits in the queue of a cordoned executor, so its log can only come after the page has loaded.
	if err := h.API.Cordon(t.Context(), "recorder", api.CordonRequest{}); err != nil {
		t.Fatal(err)
	}
	b.click("a", "Trigger")
	b.addPair("params", "until", harness.NewGate(t).Path)
	b.submit()
	b.see("#state", "waiting")
	b.holds(`(window.samePage = true) && !document.querySelector('.log').textContent`)
	if err := h.API.Uncordon(t.Context(), "recorder", api.CordonRequest{}); err != nil {
		t.Fatal(err)
	}
	b.see("#state", "running")
	b.see(".log", `<img src=x onerror=`)
	b.holds(`window.samePage && !document.querySelector('.log img')`)

	b.click("a", "Cancel execution")
	b.fill("reason", markup)
	b.submit()
	b.see("#state", "cancelled")
	b.see(".timeline", "was told to stop")
	b.open("/settings/audit?actor=user:admin")
	b.showsMarkupAsText("#entries")
	b.see("#entries", "execution.cancel")
}

func TestAClickSaysWhyAPausedSlotDidNotRunAndBackfillRunsIt(t *testing.T) {
	h, _ := serve(t)
	h.StartRecorder("a")
	h.Apply(spec.Job{ID: "bills", Schedule: spec.Schedule{Cron: "* * * * * *", Zone: "Asia/Shanghai"}})
	b := loggedIn(t, h, "admin", h.Password)
	b.open("/jobs/bills")
	b.click("a", "Pause")
	b.fill("reason", markup)
	b.submit()
	b.showsMarkupAsText("#notices")

	slot := harness.Must(h.API.Job(t.Context(), "bills"))(t).Status.Pause.At.Truncate(time.Second).Add(time.Second)
	b.open("/jobs/bills?at=" + slot.Format(time.RFC3339))
	b.click(".slots [data-state=paused]", "")
	b.see("dialog", "did not run: the job was paused by user:admin")
	b.showsMarkupAsText("dialog")
	local := slot.In(time.FixedZone("", 8*60*60))
	b.see("dialog", local.Format(time.DateTime)+" Asia/Shanghai")
	b.press(kb.Escape)

	// Browsers leave out seconds that are zero.
	typed := local.Format("2006-01-02T15:04:05")
	if local.Second() == 0 {
		typed = local.Format("2006-01-02T15:04")
	}
	b.click("a", "Backfill")
	b.choose("dialog [name=from]", typed)
	b.choose("dialog [name=to]", typed)
	b.click("dialog button", "Preview")
	b.click("dialog button", "Run 1 slot")
	b.see(".slots [data-repaired]", "")
	if starts := h.Starts("bills"); !starts[len(starts)-1].Slot.Equal(slot) {
		t.Errorf("the last start is %+v, not for %s", starts[len(starts)-1], slot)
	}

	b.open("/jobs/bills?at=" + slot.Add(time.Hour).Format(time.RFC3339))
	b.click(".slots [data-state=ahead]", "")
	b.see("dialog .badge", "ahead")
	b.open("/jobs/bills?at=" + slot.Format(time.RFC3339))
	b.choose("[name=zones]", "viewer")
	b.see("#slots h2", "Europe/Berlin")
	b.choose("[name=language]", "zh")
	b.see("#slots header", "现在")
	b.click(".slots [data-state=paused]", "")
	b.see("dialog .prose", "暂停")
	b.showsMarkupAsText("dialog")
}

func TestTheEditorBuildsACronNamesMistakesAndKeepsVersions(t *testing.T) {
	h, _ := serve(t)
	h.Apply(spec.Job{ID: "bills", Params: map[string]string{"key": "hunter2-hunter2"}, SecretParams: []string{"key"}, Schedule: spec.Schedule{Cron: "0 0 9 * * *", Zone: "Asia/Tokyo"}})
	b := loggedIn(t, h, "eddy", addUser(t, h, "eddy", "editor", "default"))
	b.excuse("status of 400", "status of 401", "status of 409")
	b.open("/jobs/bills/edit")
	b.holds(`pattern.value === 'daily' && !document.documentElement.outerHTML.includes('hunter2')`)
	b.choose("#pattern", "weekly")
	b.click("#weekdays label", "Sun")
	b.choose("#clock", "02:30")
	b.fill("schedule.zone", "Europe/Berln")
	b.see("#preview .cause", "did you mean Europe/Berlin?")
	b.fill("schedule.zone", "Europe/Berlin")
	b.see("#preview li", "02:30:00 Europe/Berlin")
	b.see("#preview .notice", "02:30")

	b.click("summary", "Script")
	b.fill("script.source", "echo "+markup+"\n")
	b.press("\t")
	b.click("summary", "Timeout and retries")
	b.fill("timeout", "soon")
	b.click("button", "Save")
	b.see("#about-timeout .cause", "is not a duration")
	b.holds(`document.activeElement.name === 'timeout'`)
	b.fill("timeout", "5m")
	b.click("button", "Save")
	b.see(".flash", "Saved as version 2")
	saved := harness.Must(h.API.Job(t.Context(), "bills"))(t)
	if saved.Schedule.Cron != "0 30 2 * * MON,SUN" || saved.Script.Source != "echo "+markup+"\n  " || saved.Timeout != "5m" {
		t.Errorf("saved %+v", saved.Job)
	}

	b.click("#tabs a", "Versions")
	b.see("del", "Asia/Tokyo")
	b.showsMarkupAsText("ins")
	b.act("Roll back to this", "Rolled back to version 1")
	b.see("ins", "Asia/Tokyo")

	b.click("a", "Edit")
	b.fill("name", "mine")
	h.Apply(spec.Job{ID: "bills", Name: "theirs", Params: map[string]string{"key": spec.Masked}, SecretParams: []string{"key"}})
	b.click("button", "Save")
	b.see("[role=alert]", `name: "theirs" → "mine"`)
	b.click("button", "Save")
	b.see(".head", "mine")
	b.click("a", "Duplicate")
	b.fill("id", "bills")
	b.click("button", "Create job")
	b.see("#about-id .cause", "exists already")

	harness.Must(h.API.DisableUser(t.Context(), "eddy", ""))(t)
	b.click("button", "Create job")
	b.see("[role=alert]", "Your session has ended")
	b.holds(`document.querySelector('[name=name]').value === 'mine'`)

	h.StartRecorder("a")
	h.AwaitState(h.Trigger("bills"), api.Succeeded)
	if got := h.Starts("bills")[0].Params["key"]; got != "hunter2-hunter2" {
		t.Errorf("after the edits the secret is %q", got)
	}
}

func TestSearchPagingAndBulkActionsWorkByKeyboardAndSurviveUpdates(t *testing.T) {
	h, _ := serve(t)
	var jobs []spec.Job
	for i := range 60 {
		jobs = append(jobs, spec.Job{ID: fmt.Sprintf("bills.%02d", i), Group: fmt.Sprint("team-", i%2), Schedule: spec.Schedule{Every: "24h"}})
	}
	h.Apply(jobs...)
	b := loggedIn(t, h, "admin", h.Password)
	rows := func(count int) {
		t.Helper()
		b.holds(fmt.Sprintf(`document.querySelectorAll('#jobs tbody tr').length === %d`, count))
	}
	paused := func() int {
		return len(harness.Must(harness.All(t.Context(), h.API.Jobs(client.JobFilter{Paused: true})))(t))
	}
	b.open("/jobs")
	rows(50)
	b.click("a", "Next page")
	rows(10)

	b.press("/")
	b.holds(`document.activeElement.name === 'search'`)
	b.fill("search", "BILLS.0")
	b.holds(`location.search === '?search=BILLS.0' && !document.querySelector('#pager')`)
	rows(10)
	b.click("[data-tick-all]", "")
	h.Apply(spec.Job{ID: "bills.0x"})
	rows(11)
	b.click(".bulk button", "Pause")
	b.see("dialog", "10 jobs")
	b.press("maintenance" + kb.Enter)
	b.see(".flash", "Done for 10 jobs")
	b.holds(`document.querySelector('[name=search]').value === 'BILLS.0'`)
	if paused() != 10 {
		t.Errorf("%d are paused", paused())
	}

	b.open("/jobs?group=team-1")
	b.click("[name=job]", "")
	b.click(".bulk label", "All that the filters match")
	b.click(".bulk button", "Resume")
	b.submit()
	b.see("dialog", "Some jobs were not changed")
	if paused() != 5 {
		t.Errorf("%d are paused", paused())
	}
	b.open("/")
	b.see("#concerns-paused", "maintenance")
	b.see("#concerns-offline", "recorder")
}

func TestFailedItemsAreFoundFromTheOverviewAndRetried(t *testing.T) {
	h, server := serve(t)
	h.StartRecorder("a")
	file := harness.NewGate(t).Path
	h.Apply(spec.Job{ID: "orders", Params: map[string]string{"steps": "2"}, Dispatch: spec.Dispatch{Mode: "sharding", Items: 3, ItemParams: map[string]string{"1": file}}})
	h.Apply(spec.Job{ID: "broken", Params: map[string]string{"fail": markup}})
	b := loggedIn(t, h, "admin", h.Password)
	b.see("#attention", "Nothing needs attention")
	h.AwaitState(h.Trigger("orders"), api.Failed)
	h.AwaitState(h.Trigger("broken"), api.Failed)
	b.showsMarkupAsText("#concerns-failed")
	b.see(".chart", "2 failed")
	b.click("#concerns-failed a", "orders")
	b.see("#items", "2 of 3 succeeded")
	b.see(".items a", "2 / 2")
	b.holds(`(document.querySelector('.items').focus(), true)`)
	b.press(kb.ArrowRight + kb.ArrowRight + kb.Enter)
	b.see("#items .facts", "its file is missing")

	if err := os.WriteFile(file, nil, 0o600); err != nil {
		t.Fatal(err)
	}
	b.act("Retry failed items", "It is being retried")
	b.see("#state", "succeeded")
	if starts := h.Starts("orders"); len(starts) != 4 {
		t.Errorf("%d starts", len(starts))
	}

	if err := h.API.DeleteJob(t.Context(), "broken", ""); err != nil {
		t.Fatal(err)
	}
	b.open("/jobs/broken")
	b.see("h1", "deleted")
	b.click("td a", "Europe/Berlin")
	b.showsMarkupAsText("#attempts")
	b.holds(`!document.querySelector('a[href$=retry]')`)

	b.open("/executions?state=failed")
	b.showsMarkupAsText("#executions")
	b.excuse("net::ERR_")
	server.Stop()
	b.see("#stale", "cannot be reached")
	server.Start()
	b.holds(`stale.hidden`)
}
