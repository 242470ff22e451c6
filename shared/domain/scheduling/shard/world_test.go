package shard_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/hotaru/hotaru/contracts/spec"
	"github.com/hotaru/hotaru/shared/domain/job"
	"github.com/hotaru/hotaru/shared/domain/scheduling/shard"
	"github.com/hotaru/hotaru/shared/message"
)

// epoch is when every test begins. Tests state times as offsets from it.
var epoch = time.Date(2026, 3, 2, 0, 0, 0, 0, time.UTC)

const (
	ms     = time.Millisecond
	second = time.Second
	minute = time.Minute
	hour   = time.Hour
)

// world is one shard with its clock, store and gateways. Each input is followed
// by whatever it makes due, and by a commit.
type world struct {
	t      *testing.T
	now    time.Time
	random *rand.Rand
	store  *memory
	shard  *shard.Shard
	gateways

	// rules and retention outlive a crash.
	rules     *shard.Rules
	retention time.Duration

	corruptJobs []shard.CorruptJob
	requests    int
	// burst has fires go to the journal.
	burst bool
}

// newWorld returns an empty shard that sees those instances. It is not the
// shard's first owner, to whom every roster is complete.
func newWorld(t *testing.T, instances ...message.Instance) *world {
	w := &world{t: t, now: epoch, random: rand.New(rand.NewPCG(1, 2)), store: newMemory(t), rules: &shard.Rules{}}
	w.instances = instances
	w.load(2)
	return w
}

func (w *world) load(token int64) {
	snapshot := w.store.snapshot(shard.Lease{Shard: 3, Token: token})
	snapshot.Retention = w.retention
	w.shard, w.corruptJobs = shard.Load(snapshot, w.random.Uint64, w.now), nil
	w.shard.ApplyRules(w.rules, w.now)
	w.shard.ApplyZones(w.now)
	w.heartbeat()
	w.settle()
}

func (w *world) applyRules(rules shard.Rules) {
	w.rules = &rules
	w.shard.ApplyRules(w.rules, w.now)
	w.shard.ApplyZones(w.now)
	w.settle()
}

// crash drops the shard's memory, and loads it again after downtime.
func (w *world) crash(downtime time.Duration) {
	w.now = w.now.Add(downtime)
	w.load(w.shard.Lease().Token + 1)
}

// runTo moves the clock to an offset. On the way it stops only for the gateways'
// heartbeats and where the shard asks to be woken.
func (w *world) runTo(offset time.Duration) {
	for end := epoch.Add(offset); w.now.Before(end); {
		beat := w.now.Truncate(message.RosterInterval).Add(message.RosterInterval)
		stops := []time.Time{end, beat}
		if wake := w.shard.NextWake(); !wake.IsZero() {
			stops = append(stops, wake)
		}
		w.now = slices.MinFunc(stops, time.Time.Compare)
		if w.now.Equal(beat) {
			w.heartbeat()
		}
		w.settle()
	}
}

func (w *world) run(d time.Duration) { w.runTo(w.now.Sub(epoch) + d) }

// settle advances and commits until nothing is due.
func (w *world) settle() {
	for range 1000 {
		steps := w.shard.Advance(w.now, 100)
		w.corruptJobs = append(w.corruptJobs, w.shard.TakeCorruptJobs()...)
		if w.shard.Urgency() != shard.NoChanges {
			changes := w.shard.TakeChanges(w.now, w.burst)
			w.store.commit(changes, w.now)
			w.deliver(slices.Concat(changes.Transient, changes.Commands))
		} else if steps == 0 {
			return
		}
	}
	w.t.Fatalf("the shard never comes to rest at %v", w.now.Sub(epoch))
}

const jobID = "bills"

// newJob fills in what doc leaves out of id, executor and handler.
func newJob(doc spec.Job) spec.Job {
	for field, value := range map[*string]string{&doc.ID: jobID, &doc.Executor: executor, &doc.Handler: handler} {
		if *field == "" {
			*field = value
		}
	}
	return doc
}

func every(interval spec.Duration) spec.Schedule { return spec.Schedule{Every: interval} }

// ask returns the stored answer to a request, which is about jobID unless it says otherwise.
func (w *world) ask(request shard.Request) shard.RequestResult {
	w.requests++
	request.Key, request.Actor, request.At = fmt.Sprint(w.requests), "ann", w.now
	if request.Job == "" {
		request.Job = jobID
	}
	w.shard.ApplyRequest(request, w.now)
	w.settle()
	return w.store.outcomes[request.Key]
}

// do is ask for a request that must be granted.
func (w *world) do(request shard.Request) shard.RequestResult {
	w.t.Helper()
	outcome := w.ask(request)
	if outcome.Key == "" || outcome.Fault != nil {
		w.t.Fatalf("%s was not granted: %+v", request.Kind, outcome)
	}
	return outcome
}

func (w *world) save(doc spec.Job) job.SaveOutcome {
	w.t.Helper()
	return w.do(shard.Request{Kind: shard.Save, Jobs: []spec.Job{newJob(doc)}}).Saved[0]
}

// launch saves a job and triggers it by hand.
func (w *world) launch(doc spec.Job) {
	w.t.Helper()
	w.save(doc)
	w.do(shard.Request{Kind: shard.Trigger})
}

// aboutOldest returns a request about the oldest execution, with what history has of it.
func (w *world) aboutOldest(kind shard.RequestKind) shard.Request {
	e := w.store.all()[0]
	request := shard.Request{Kind: kind, Execution: e.ID}
	if e.State.Finished() {
		request.Finished = e
	}
	return request
}

// start saves a job, triggers it by hand, and returns the command that was sent.
func (w *world) start(doc spec.Job) message.Command {
	w.t.Helper()
	w.launch(doc)
	return w.take(message.Trigger)
}
