package shard_test

import (
	"testing"

	"github.com/hotaru/hotaru/contracts/spec"
	"github.com/hotaru/hotaru/shared/domain/fault"
	"github.com/hotaru/hotaru/shared/domain/scheduling/shard"
	"github.com/hotaru/hotaru/shared/message"
)

func TestAJobIsChangedOnlyWithinTheCallersGroups(t *testing.T) {
	w := newBusyWorld(t, spec.Job{Group: "billing"})
	for _, kind := range []shard.RequestKind{shard.Trigger, shard.Backfill, shard.Pause, shard.Resume, shard.Delete} {
		w.expectRefusal(shard.Request{Kind: kind, OnlyGroups: []string{"orders"}}, fault.Forbidden, jobID)
		w.do(shard.Request{Kind: kind, OnlyGroups: []string{"orders", "billing"}})
	}
}

func TestACancelNeedsTheExecutionsGroupAndARetryAlsoTheJobs(t *testing.T) {
	w := newWorld(t, native("a"))
	trigger := w.start(spec.Job{Group: "before"})
	w.save(spec.Job{Group: "after"})
	within := func(kind shard.RequestKind, groups ...string) shard.Request {
		request := w.aboutOldest(kind)
		request.OnlyGroups = groups
		return request
	}
	w.expectRefusal(within(shard.Cancel, "after"), fault.Forbidden, "execution")
	w.do(within(shard.Cancel, "before"))
	w.report(trigger, message.Failed)
	w.expectRefusal(within(shard.Retry, "after"), fault.Forbidden, "execution")
	w.expectRefusal(within(shard.Retry, "before"), fault.Forbidden, jobID)
	w.do(within(shard.Retry, "before", "after"))
}

func TestADeletionOfAnotherVersionIsRefused(t *testing.T) {
	w := newBusyWorld(t, spec.Job{})
	w.save(spec.Job{Name: "edited"})
	w.expectRefusal(shard.Request{Kind: shard.Delete, Versions: map[string]int64{jobID: 1}}, fault.Conflict, "now version 2")
	w.do(shard.Request{Kind: shard.Delete, Versions: map[string]int64{jobID: 2}})
}
