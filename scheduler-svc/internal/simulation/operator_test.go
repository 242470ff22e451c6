package simulation_test

import (
	"fmt"
	"strconv"
	"time"

	"github.com/hotaru/hotaru/contracts/spec"
	"github.com/hotaru/hotaru/shared/domain/ident"
	"github.com/hotaru/hotaru/shared/domain/scheduling/shard"
)

// zoneTransition is a moment at which a zone's clocks change, or on an ordinary day do not.
type zoneTransition struct {
	zone string
	at   time.Time
	// hours has the local hours around it.
	hours []int
}

var zoneTransitions = []zoneTransition{
	{"America/New_York", time.Date(2027, 3, 14, 7, 0, 0, 0, time.UTC), []int{1, 2, 3}},
	{"America/New_York", time.Date(2027, 11, 7, 6, 0, 0, 0, time.UTC), []int{1, 2}},
	{"Europe/London", time.Date(2027, 3, 28, 1, 0, 0, 0, time.UTC), []int{0, 1, 2}},
	{"Australia/Lord_Howe", time.Date(2027, 4, 3, 15, 0, 0, 0, time.UTC), []int{1, 2}},
	{"Australia/Lord_Howe", time.Date(2027, 10, 2, 15, 30, 0, 0, time.UTC), []int{1, 2}},
	{"America/Santiago", time.Date(2027, 9, 5, 4, 0, 0, 0, time.UTC), []int{23, 0, 1}},
	{"Asia/Kathmandu", time.Date(2027, 1, 1, 0, 15, 0, 0, time.UTC), []int{5, 6}},
}

// timeout and delay are those of every job that has one.
const timeout, delay = 8 * second, 4 * second

// jobIDs hash to both shards.
var jobIDs = []string{"bills", "mail", "ledger", "report"}

// operator makes requests, as people and programs do through the API.
type operator struct {
	w          *world
	transition zoneTransition
	docs       map[string]spec.Job
	serial     int
}

func (o *operator) begin() {
	w := o.w
	o.docs = map[string]spec.Job{}
	for _, id := range jobIDs[:2+w.random.IntN(len(jobIDs)-1)] {
		o.save(o.newJob(id))
	}
	for range oneOf(w, 0, 4, 15) {
		w.after(w.between(second, w.faultsUntil), o.submitRandomRequest)
	}
}

func (o *operator) newJob(id string) spec.Job {
	w := o.w
	doc := spec.Job{
		ID: id, Executor: executorName, Handler: handlerName, Schedule: o.newSchedule(),
		Misfire:     spec.Misfire{Policy: oneOf(w, "fire-once", "skip", "catch-up")},
		Overlap:     spec.Overlap{Policy: oneOf(w, "skip", "allow", "queue", "replace")},
		Retry:       spec.Retry{Attempts: oneOf(w, 1, 1, 3), Backoff: oneOf[spec.Duration](w, "0s", "1s")},
		OnLost:      oneOf(w, "retry", "failover", "fail"),
		LostAfter:   oneOf[spec.Duration](w, "", "15s", "15s"),
		StartWithin: oneOf[spec.Duration](w, "", "20s"),
		Timeout:     oneOf[spec.Duration](w, "", "", spec.DurationOf(timeout)),
		Dispatch: oneOf(w, spec.Dispatch{}, spec.Dispatch{}, spec.Dispatch{Route: oneOf(w, "first", "failover", "least-busy", "random")},
			spec.Dispatch{Mode: "broadcast"}, spec.Dispatch{Mode: "sharding", Items: 3, Allocation: oneOf(w, "contiguous", "dynamic")}),
	}
	if id == jobIDs[0] && w.chance(30) {
		doc.Then = spec.Then{Success: jobIDs[1:2], Failure: jobIDs[1:2]}
	}
	return doc
}

// newSchedule returns one that differs from every other, if only by an end that is far ahead.
func (o *operator) newSchedule() spec.Schedule {
	w := o.w
	cron := fmt.Sprintf("*/%d * %s * * *", oneOf(w, 4, 7, 15),
		oneOf(w, "*", strconv.Itoa(oneOf(w, o.transition.hours...)), strconv.Itoa(oneOf(w, o.transition.hours...))))
	schedule := oneOf(w,
		spec.Schedule{Cron: cron, Zone: o.transition.zone, DST: "once"}, spec.Schedule{Cron: cron, Zone: o.transition.zone, DST: "wall"},
		spec.Schedule{Every: oneOf[spec.Duration](w, "2500ms", "6s", "11s")}, spec.Schedule{Every: "5s"}, spec.Schedule{Delay: spec.DurationOf(delay)})
	o.serial++
	schedule.Spread, schedule.End = oneOf[spec.Duration](w, "", "", "3s"), o.transition.at.AddDate(1, 0, o.serial).Format(time.RFC3339)
	return schedule
}

func (o *operator) submitRandomRequest() {
	w := o.w
	id := oneOf(w, jobIDs[:len(o.docs)]...)
	switch kind := oneOf(w, shard.Save, shard.Save, shard.Save, shard.Pause, shard.Resume, shard.Delete, shard.Trigger, shard.Cancel, shard.Retry); kind {
	case shard.Save:
		doc := o.newJob(id)
		if w.chance(30) {
			doc.Schedule = o.docs[id].Schedule
		}
		o.save(doc)
	case shard.Pause:
		o.submit(shard.Request{Kind: kind, Job: id, Until: oneOf(w, time.Time{}, w.clock.now().Add(w.between(second, 30*second)))})
	case shard.Cancel, shard.Retry:
		if recent := w.checker.order[max(len(w.checker.order)-5, 0):]; len(recent) > 0 {
			o.submit(shard.Request{Kind: kind, Execution: oneOf(w, recent...), Force: w.chance(30)})
		}
	default:
		o.submit(shard.Request{Kind: kind, Job: id})
	}
}

func (o *operator) save(doc spec.Job) {
	o.docs[doc.ID] = doc
	o.submit(shard.Request{Kind: shard.Save, Jobs: []spec.Job{doc}, Job: doc.ID})
}

func (o *operator) submit(request shard.Request) {
	w := o.w
	if w.now < w.databaseDownUntil {
		return
	}
	o.serial++
	request.Key, request.Actor, request.At, request.Shard = strconv.Itoa(o.serial), "operator", w.clock.now(), ident.JobShard(request.Job, shards)
	if request.Execution != 0 {
		request.Shard = request.Execution.Shard()
	}
	w.record("asked to "+string(request.Kind), request.Key, request.Job, request.Execution)
	must(0, w.store.Submit(w.ctx, []shard.Request{request}, request.At.Add(20*second)))
}

// endSchedules leaves each job as it is, but with no schedule, so that all of its slots must be accounted for.
func (o *operator) endSchedules() {
	for _, id := range jobIDs {
		if j := o.w.checker.jobs[id]; j != nil && !j.record.Deleted() {
			doc := j.record.Current().Job()
			doc.Schedule = spec.Schedule{}
			o.save(doc)
		}
	}
}
