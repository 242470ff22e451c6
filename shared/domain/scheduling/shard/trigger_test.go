package shard_test

import (
	"strings"
	"testing"

	"github.com/hotaru/hotaru/contracts/spec"
	"github.com/hotaru/hotaru/shared/domain/fault"
	"github.com/hotaru/hotaru/shared/domain/job"
	"github.com/hotaru/hotaru/shared/domain/scheduling/shard"
	"github.com/hotaru/hotaru/shared/message"
)

func TestManualTriggerLaysItsParamsOverTheJobs(t *testing.T) {
	w := newWorld(t, native("a"))
	w.save(spec.Job{Params: map[string]string{"tenant": "primary", "day": "today"}, Overlap: spec.Overlap{Policy: "allow"}})
	outcome := w.do(shard.Request{Kind: shard.Trigger, Params: map[string]string{"day": "monday"}})
	first := w.take(message.Trigger)
	equal(t, "execution", outcome.Execution, first.Attempt.Execution)
	equal(t, "params", first.Work.Params, map[string]string{"tenant": "primary", "day": "monday"})
	equal(t, "cause and actor", w.oldest().Cause+" "+w.oldest().Actor, "manual ann")

	w.do(shard.Request{Kind: shard.Trigger})
	next := w.take(message.Trigger)
	equal(t, "params of the next", next.Work.Params["day"], "today")
	equal(t, "the two share a key", next.Work.Key == first.Work.Key, false)
}

func TestRefusedTriggerNamesItsCauseAndLeavesNoExecution(t *testing.T) {
	w := newWorld(t, native("a"))
	first := w.start(spec.Job{})
	w.expectRefusal(shard.Request{Kind: shard.Trigger}, fault.Conflict, first.Attempt.Execution.String())
	w.expectRefusal(shard.Request{Kind: shard.Trigger, Params: map[string]string{"big": strings.Repeat("x", job.MaxParamBytes)}}, fault.Invalid, "params")
	w.expectRefusal(shard.Request{Kind: shard.Trigger, Job: "unknown"}, fault.NotFound, "unknown")
	w.expect("0s dispatched")
}

func TestManualExecutionBlocksASlot(t *testing.T) {
	w := newWorld(t, native("a"))
	w.respond = running
	w.start(spec.Job{Schedule: every("10s")})
	w.runTo(10 * second)
	w.expect("0s running", "10s skipped overlap")
}
