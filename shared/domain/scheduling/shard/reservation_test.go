package shard_test

import (
	"testing"

	"github.com/hotaru/hotaru/contracts/api"
	"github.com/hotaru/hotaru/contracts/spec"
	"github.com/hotaru/hotaru/shared/domain/calendar"
	"github.com/hotaru/hotaru/shared/domain/fault"
	"github.com/hotaru/hotaru/shared/domain/job"
	"github.com/hotaru/hotaru/shared/domain/scheduling/shard"
)

func prepare(reservation shard.Reservation) shard.Request {
	return shard.Request{Kind: shard.Prepare, Reservation: &reservation}
}

func saving(doc spec.Job) shard.Request {
	return shard.Request{Kind: shard.Save, Jobs: []spec.Job{newJob(doc)}}
}

func TestAReservedJobFiresAndIsOperatedButNotEdited(t *testing.T) {
	w := newBusyWorld(t, spec.Job{Schedule: every("10s")})
	w.do(prepare(shard.Reservation{Change: "ours", Saves: []string{jobID}}))
	for _, edit := range []shard.Request{
		saving(spec.Job{Name: "theirs"}), {Kind: shard.Delete}, {Kind: shard.Save, Deletes: []string{jobID}},
		prepare(shard.Reservation{Change: "theirs", Deletes: []string{jobID}}),
	} {
		equal(t, "busy", w.do(edit).Busy, true)
	}
	equal(t, "another job", w.save(spec.Job{ID: "other"}), job.Created)
	w.runTo(11 * second)
	w.do(shard.Request{Kind: shard.Trigger})
	w.do(shard.Request{Kind: shard.Pause})
	w.expect("10s succeeded", "11s succeeded")
	equal(t, "paused", w.store.job(jobID).Pause != nil, true)
	equal(t, "version", w.store.job(jobID).Version, 1)

	finish := saving(spec.Job{Name: "ours"})
	finish.Reserved = "ours"
	equal(t, "its own change", w.do(finish).Saved, []job.SaveOutcome{job.Updated})
	equal(t, "afterwards", w.save(spec.Job{Name: "theirs"}), job.Updated)
}

func TestAPrepareRefusesWhatItsSaveWould(t *testing.T) {
	w := newBusyWorld(t, spec.Job{})
	request := prepare(shard.Reservation{Change: "ours", Saves: []string{jobID}})
	request.Versions = map[string]int64{jobID: api.Absent}
	w.expectRefusal(request, fault.Conflict, "already")
	request.Versions = nil
	request.Jobs = []spec.Job{newJob(spec.Job{Params: map[string]string{"key": spec.Masked}, SecretParams: []string{"key"}})}
	w.expectRefusal(request, fault.Invalid, "key")
	equal(t, "nothing is reserved", w.save(spec.Job{Name: "edited"}), job.Updated)
}

func TestOnlyDeclarationsThatAreTheSameShareAReservation(t *testing.T) {
	w := newWorld(t)
	declare := func(change, digest string) bool {
		return !w.do(prepare(shard.Reservation{Change: change, Saves: []string{jobID}, Digest: digest})).Busy
	}
	equal(t, "granted", []bool{declare("a", "old"), declare("b", "old"), declare("c", "new")}, []bool{true, true, false})
}

func TestACalendarIsEitherUsedOrDeleted(t *testing.T) {
	w := newWorld(t)
	w.applyRules(shard.Rules{Calendars: calendar.Set{"holidays": nil}})
	deletion := prepare(shard.Reservation{Change: "deletion", DeletesCalendar: "holidays"})
	use := saving(spec.Job{Schedule: spec.Schedule{Every: "1h", Calendar: "holidays"}})

	w.do(prepare(shard.Reservation{Change: "use", Saves: []string{"other"}, UsesCalendars: []string{"holidays"}}))
	equal(t, "the deletion waits", w.do(deletion).Busy, true)
	w.do(shard.Request{Kind: shard.ReleaseReservation, Reserved: "use"})
	equal(t, "and then goes on", w.do(deletion).Busy, false)
	equal(t, "the save waits", w.do(use).Busy, true)
	w.applyRules(shard.Rules{})
	w.do(shard.Request{Kind: shard.ReleaseReservation, Reserved: "deletion"})
	w.expectRefusal(use, fault.Conflict, "holidays")
}

func TestAReservationThatEndsBeforeItsCommitIsNeverStored(t *testing.T) {
	w := newWorld(t)
	w.shard.ApplyRequest(prepare(shard.Reservation{Change: "brief"}), w.now)
	w.shard.ApplyRequest(shard.Request{Kind: shard.ReleaseReservation, Reserved: "brief"}, w.now)
	changes := w.shard.TakeChanges(w.now, false)
	equal(t, "rows", len(changes.Reserved)+len(changes.Released), 0)
}

func TestARequestIsAppliedAndCommittedOnlyWithinItsDeadline(t *testing.T) {
	w := newBusyWorld(t, spec.Job{})
	equal(t, "the answer to a late one", w.ask(shard.Request{Kind: shard.Trigger, Deadline: w.now}), shard.RequestResult{})
	w.expect()

	w.shard.ApplyRequest(shard.Request{Kind: shard.RefreshRules, Deadline: w.now.Add(second)}, w.now)
	w.shard.ApplyRequest(shard.Request{Kind: shard.RefreshRules, Deadline: w.now.Add(minute)}, w.now)
	equal(t, "the commit's deadline", w.shard.TakeChanges(w.now, false).Deadline, w.now.Add(second+shard.CommitWindow))
}
