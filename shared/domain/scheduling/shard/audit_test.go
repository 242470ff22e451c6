package shard_test

import (
	"encoding/json"
	"strings"
	"testing"
	"time"

	"github.com/hotaru/hotaru/contracts/spec"
	"github.com/hotaru/hotaru/shared/domain/fault"
	"github.com/hotaru/hotaru/shared/domain/job"
	"github.com/hotaru/hotaru/shared/domain/scheduling/shard"
	"github.com/hotaru/hotaru/shared/domain/tzdb"
	"github.com/hotaru/hotaru/shared/message"
)

func (w *world) expectAudit(want ...string) {
	w.t.Helper()
	var got []string
	for _, entry := range w.store.audit {
		got = append(got, strings.TrimSpace(entry.Actor+" "+entry.Action+" "+entry.Reason))
	}
	equal(w.t, "audit", got, want)
}

func TestEachChangeIsAuditedAndNothingElse(t *testing.T) {
	w := newWorld(t)
	w.save(spec.Job{Name: "old"})
	w.save(spec.Job{Name: "old"})
	w.save(spec.Job{Name: "new"})
	w.do(shard.Request{Kind: shard.Pause, Reason: "stocktaking"})
	w.do(shard.Request{Kind: shard.Resume})
	w.do(shard.Request{Kind: shard.Trigger})
	w.expectRefusal(shard.Request{Kind: shard.Trigger}, fault.Conflict, "")
	w.do(w.aboutOldest(shard.Cancel))
	w.do(w.aboutOldest(shard.Retry))
	w.do(shard.Request{Kind: shard.Delete})
	w.expectAudit("ann job.create", "ann job.update", "ann job.pause stocktaking", "ann job.resume",
		"ann job.trigger", "ann execution.cancel", "ann execution.retry", "ann job.delete")
	edit := w.store.audit[1]
	equal(t, "before and after", strings.Contains(string(edit.Before), `"old"`) && strings.Contains(string(edit.After), `"new"`), true)
}

func TestStaleEditAndEditOfAnotherGroupAreRefused(t *testing.T) {
	w := newWorld(t)
	w.save(spec.Job{Group: "billing"})
	edit := shard.Request{Kind: shard.Save, Jobs: []spec.Job{newJob(spec.Job{Group: "billing", Name: "mine"})}, Versions: map[string]int64{jobID: 1}}
	w.do(edit)
	w.expectRefusal(edit, fault.Conflict, "edited by ann since version 1")
	w.expectRefusal(shard.Request{Kind: shard.Save, Jobs: []spec.Job{newJob(spec.Job{Group: "reports"})}, OnlyGroups: []string{"reports"}}, fault.Forbidden, jobID)
	w.do(shard.Request{Kind: shard.Delete})
	w.expectRefusal(edit, fault.Conflict, "deleted")
	for _, createOnly := range []bool{false, true} {
		reuse := shard.Request{Kind: shard.Save, Jobs: []spec.Job{newJob(spec.Job{Group: "reports"})}, OnlyGroups: []string{"reports"}, CreateOnly: createOnly}
		w.expectRefusal(reuse, fault.Forbidden, "deleted job of another group")
	}
}

func TestAMoveIsAuditedInBothGroups(t *testing.T) {
	w := newWorld(t)
	w.save(spec.Job{Group: "billing"})
	w.save(spec.Job{Group: "reports"})
	w.expectAudit("ann job.create", "ann job.update", "ann job.move")
	equal(t, "groups", []string{w.store.audit[1].Group, w.store.audit[2].Group}, []string{"reports", "billing"})
}

func TestAFollowUpRunsOnlyInAGroupThatItsAuthorCouldTrigger(t *testing.T) {
	for group, want := range map[string]string{"orders": "0s succeeded", "billing": "0s skipped not-allowed"} {
		w := newWorld(t, native("a"))
		w.respond = succeeding
		lead := newJob(spec.Job{Group: "orders", Then: spec.Then{Success: []string{"report"}}})
		w.do(shard.Request{Kind: shard.Save, Jobs: []spec.Job{lead}, AllowedGroups: job.EncodeAllowedGroups([]string{"mail", "orders"})})
		w.save(spec.Job{ID: "report", Group: group})
		w.crash(0)
		w.do(shard.Request{Kind: shard.Trigger})
		w.do(w.store.followUps[0])
		w.expect("0s succeeded", want)
	}
}

func TestSecretReachesTheHandlerAndNoReplyEventOrAuditEntry(t *testing.T) {
	w := newWorld(t, native("a"))
	w.save(spec.Job{Params: map[string]string{"token": "hunter2"}, SecretParams: []string{"token"}})
	w.save(spec.Job{Params: map[string]string{"token": spec.Masked}, SecretParams: []string{"token"}, Overlap: spec.Overlap{Policy: "allow"}})
	for _, params := range []map[string]string{nil, {"token": "hunter3"}} {
		w.do(shard.Request{Kind: shard.Trigger, Params: params})
		trigger := w.take(message.Trigger)
		secret := trigger.Work.Params["token"]
		equal(t, "the handler has it", strings.HasPrefix(secret, "hunter"), true)
		w.report(trigger, message.Failed, func(r *message.Report) { r.Error = "the bank refused " + secret })
	}
	w.do(shard.Request{Kind: shard.Delete})
	record := w.store.job(jobID)
	shown, err := json.Marshal([]any{record.View(nil, tzdb.BuiltIn()), w.store.audit, w.store.events, w.store.troubles, w.oldest(), w.store.all()[1].DetailView()})
	if err != nil || strings.Contains(string(shown), "hunter") || !strings.Contains(string(shown), "the bank refused "+spec.Masked) {
		t.Errorf("%s: %v", shown, err)
	}
}

func TestStartPausedPausesOnlyTheJobThatItCreates(t *testing.T) {
	w := newWorld(t)
	doc := spec.Job{StartPaused: true, Schedule: spec.Schedule{Every: "1s"}}
	w.save(doc)
	w.run(3 * time.Second)
	equal(t, "executions", len(w.store.all()), 0)
	w.do(shard.Request{Kind: shard.Resume})
	equal(t, "saving it again", w.save(doc), job.Unchanged)
	doc.Name = "edited"
	w.save(doc)
	w.run(time.Second)
	equal(t, "executions", len(w.store.all()), 1)
	w.expectAudit("ann job.create", "ann job.pause", "ann job.resume", "ann job.update")
}
