package shard_test

import (
	"maps"
	"testing"

	"github.com/hotaru/hotaru/contracts/spec"
	"github.com/hotaru/hotaru/shared/domain/fault"
	"github.com/hotaru/hotaru/shared/domain/job"
	"github.com/hotaru/hotaru/shared/domain/scheduling/shard"
	"github.com/hotaru/hotaru/shared/message"
)

func TestPausedSlotsAreAGapAndResumingRunsNone(t *testing.T) {
	w := newBusyWorld(t, spec.Job{Schedule: every("10s"), Misfire: spec.Misfire{Policy: "catch-up"}})
	w.runTo(15 * second)
	w.do(shard.Request{Kind: shard.Pause, Reason: "audit"})
	w.do(shard.Request{Kind: shard.Pause, Reason: "again"})
	w.crash(10 * second)
	w.do(shard.Request{Kind: shard.Trigger})
	w.runTo(41 * second)
	w.do(shard.Request{Kind: shard.Resume})
	w.runTo(50 * second)
	w.expect("10s succeeded", "25s succeeded", "50s succeeded")
	w.expectGaps("20s-40s 3 paused")
	equal(t, "who and why", w.store.gaps[0].Actor+" "+w.store.gaps[0].Detail, "ann audit")
}

func TestEditKeepsAPause(t *testing.T) {
	w := newBusyWorld(t, spec.Job{Schedule: every("10s")})
	w.do(shard.Request{Kind: shard.Pause})
	w.runTo(25 * second)
	w.save(spec.Job{Schedule: every("7s")})
	w.runTo(36 * second)
	w.do(shard.Request{Kind: shard.Resume})
	w.expect()
	w.expectGaps("10s-20s 2 paused", "28s-35s 2 paused")
}

func TestSaveSaysWhatItDid(t *testing.T) {
	w := newWorld(t)
	equal(t, "new", w.save(spec.Job{}), job.Created)
	equal(t, "the same", w.save(spec.Job{}), job.Unchanged)
	equal(t, "a default spelt out", w.save(spec.Job{Group: "default"}), job.Unchanged)
	createOnly := shard.Request{Kind: shard.Save, CreateOnly: true, Jobs: []spec.Job{newJob(spec.Job{Name: "new"})}}
	equal(t, "create only", w.do(createOnly).Saved, []job.SaveOutcome{job.Kept})
	equal(t, "changed", w.save(spec.Job{Name: "new"}), job.Updated)
	equal(t, "version", w.store.job(jobID).Version, 2)
}

func TestRefusedSaveChangesNoJob(t *testing.T) {
	w := newBusyWorld(t, spec.Job{})
	before, other := maps.Clone(w.store.jobs), newJob(spec.Job{ID: "other"})
	w.expectRefusal(shard.Request{Kind: shard.Save, Jobs: []spec.Job{other, newJob(spec.Job{Timeout: "soon"})}}, fault.Invalid, "timeout")
	w.expectRefusal(shard.Request{Kind: shard.Save, OnlyExecutor: "printer", Jobs: []spec.Job{other, newJob(spec.Job{})}}, fault.Conflict, executor)
	equal(t, "jobs", w.store.jobs, before)
}

func TestEditOfTheScheduleNeverFiresBackwards(t *testing.T) {
	w := newBusyWorld(t, spec.Job{Schedule: every("10s")})
	w.runTo(14 * second)
	w.save(spec.Job{Schedule: every("3s")})
	w.runTo(20 * second)
	w.expect("10s succeeded", "15s succeeded", "18s succeeded")
	w.expectGaps()
}

func TestEditRunsASlotThatWasDueUnderTheOldSchedule(t *testing.T) {
	w := newBusyWorld(t, spec.Job{Schedule: every("10s")})
	w.now = epoch.Add(10 * second)
	w.save(spec.Job{Schedule: every("5s")})
	w.runTo(15 * second)
	w.expect("10s succeeded", "15s succeeded")
}

func TestEditOfAnythingElseKeepsTheCursor(t *testing.T) {
	w := newBusyWorld(t, spec.Job{Schedule: spec.Schedule{Delay: "10s"}})
	w.runTo(7 * second)
	w.save(spec.Job{Schedule: spec.Schedule{Delay: "10s"}, Name: "new"})
	w.runTo(10 * second)
	w.expect("10s succeeded")
}

func TestExecutionUnderWayKeepsItsVersionAcrossAReload(t *testing.T) {
	w := newWorld(t, native("a"))
	w.report(w.start(spec.Job{Params: map[string]string{"v": "old"}, Retry: spec.Retry{Attempts: 2}}), message.Failed)
	w.save(spec.Job{Params: map[string]string{"v": "new"}})
	w.crash(second)
	equal(t, "params of the retry", w.take(message.Trigger).Work.Params["v"], "old")
}

func TestMendingTheHandlerFreesAWaitingExecution(t *testing.T) {
	w := newBusyWorld(t, spec.Job{Handler: "typo"})
	w.do(shard.Request{Kind: shard.Trigger})
	w.expect("0s waiting no-instance")
	w.save(spec.Job{})
	w.expect("0s succeeded")
}

func TestDeleteLetsAnAttemptFinishAndStartsNoOther(t *testing.T) {
	w := newWorld(t, native("a"))
	w.respond = running
	trigger := w.start(spec.Job{Schedule: every("10s"), Overlap: spec.Overlap{Policy: "queue"}, Retry: spec.Retry{Attempts: 3}})
	w.runTo(10 * second)
	w.do(shard.Request{Kind: shard.Delete})
	w.crash(0)
	w.expect("0s running", "10s cancelled job-deleted")
	w.report(trigger, message.Failed)
	w.runTo(minute)
	w.expect("0s failed handler-error", "10s cancelled job-deleted")
	for _, kind := range []shard.RequestKind{shard.Trigger, shard.Pause, shard.Resume, shard.Delete} {
		w.expectRefusal(shard.Request{Kind: kind}, fault.NotFound, jobID)
	}
	equal(t, "saved again", w.save(spec.Job{}), job.Created)
}

func TestSavingAJobUnchangedLeavesItDormant(t *testing.T) {
	w := newWorld(t)
	for range 2 {
		w.save(spec.Job{Schedule: every("1h")})
		equal(t, "it is to be woken ahead of its slot", w.shard.NextWake().Before(epoch.Add(hour)), true)
	}
}
