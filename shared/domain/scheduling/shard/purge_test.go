package shard_test

import (
	"fmt"
	"testing"

	"github.com/hotaru/hotaru/contracts/spec"
	"github.com/hotaru/hotaru/shared/domain/job"
	"github.com/hotaru/hotaru/shared/domain/scheduling/shard"
	"github.com/hotaru/hotaru/shared/message"
)

func TestDeletedJobIsPurgedWithItsVersionsAfterRetention(t *testing.T) {
	w := newBusyWorld(t, spec.Job{})
	w.retention = hour
	w.save(spec.Job{Name: "edited"})
	w.do(shard.Request{Kind: shard.Delete})
	w.crash(hour - second)
	equal(t, "jobs and versions", []int{len(w.store.jobs), len(w.store.superseded)}, []int{1, 1})
	w.run(second)
	equal(t, "jobs and versions", []int{len(w.store.jobs), len(w.store.superseded)}, []int{0, 0})
	equal(t, "saved again", w.save(spec.Job{}), job.Created)
}

func TestJobThatIsAtWorkOrSavedAgainIsNotPurged(t *testing.T) {
	w := newWorld(t, native("a"))
	w.respond, w.retention = running, minute
	trigger := w.start(spec.Job{})
	w.do(shard.Request{Kind: shard.Delete})
	w.crash(2 * minute)
	equal(t, "jobs", len(w.store.jobs), 1)
	w.report(trigger, message.Succeeded)

	w.now = w.now.Add(hour)
	w.shard.Advance(w.now, 100) // The purge is decided, and not yet committed.
	w.save(spec.Job{})
	w.crash(hour)
	w.do(shard.Request{Kind: shard.Trigger})
}

func TestOldVersionsExpireOnceNothingRunsUnderThem(t *testing.T) {
	w := newWorld(t, native("a"))
	w.respond = running
	trigger := w.start(spec.Job{})
	for n := range job.KeptVersions + 5 {
		w.save(spec.Job{Name: fmt.Sprint(n)})
	}
	w.crash(0)
	equal(t, "oldest versions", []int64{w.store.superseded[0].Version, w.store.superseded[1].Version}, []int64{1, 6})
	w.report(trigger, message.Succeeded)
	equal(t, "versions", len(w.store.superseded), job.KeptVersions)
}
