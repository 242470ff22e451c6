package shard_test

import (
	"testing"

	"github.com/hotaru/hotaru/contracts/spec"
	"github.com/hotaru/hotaru/shared/domain/fault"
	"github.com/hotaru/hotaru/shared/domain/job"
	"github.com/hotaru/hotaru/shared/domain/scheduling/shard"
	"github.com/hotaru/hotaru/shared/message"
)

func (w *world) corruptJob() {
	record := w.store.job(jobID)
	record.Document = `{"id`
	w.store.jobs[record.Key] = record
}

func TestCorruptJobFiresNothingUntilItIsSavedAgain(t *testing.T) {
	w := newBusyWorld(t, spec.Job{Schedule: every("10s")})
	w.save(spec.Job{ID: "sound", Schedule: every("24s")})
	w.corruptJob()
	w.crash(0)
	if len(w.corruptJobs) != 1 || w.corruptJobs[0].Job != jobID || w.corruptJobs[0].Cause == nil {
		t.Fatalf("corrupt jobs: %v", w.corruptJobs)
	}
	w.runTo(25 * second)
	w.expectRefusal(shard.Request{Kind: shard.Trigger}, fault.Conflict, "corrupt")

	equal(t, "saved again", w.save(spec.Job{Schedule: every("10s")}), job.Updated)
	w.runTo(30 * second)
	w.expect("24s succeeded", "30s succeeded")
	w.expectGaps("10s-20s 2 corrupt")
}

func TestAttemptOfACorruptJobIsFollowedToItsEnd(t *testing.T) {
	w := newWorld(t, native("a"))
	w.start(spec.Job{})
	w.corruptJob()
	w.crash(0)
	w.report(w.take(message.Query), message.Succeeded)
	w.expect("0s succeeded")
	w.expectNo(message.Trigger)
}

func TestCorruptExecutionFailsAndFreesItsJob(t *testing.T) {
	w := newWorld(t, native("a"))
	id := w.start(spec.Job{Schedule: every("10s")}).Attempt.Execution
	damaged := w.store.executions[id]
	damaged.body = []byte("{}")
	w.store.executions[id] = damaged
	w.crash(0)
	w.runTo(10 * second)
	w.expect("0s failed corrupt", "10s dispatched")
	equal(t, "job", w.oldest().Job, jobID)
}

func TestExecutionWhoseJobIsGoneFailsAndStillTakesItsResult(t *testing.T) {
	w := newWorld(t, native("a"))
	trigger := w.start(spec.Job{})
	clear(w.store.jobs)
	w.crash(0)
	w.expect("0s failed corrupt")
	w.report(trigger, message.Succeeded)
	w.expect("0s succeeded")
}
