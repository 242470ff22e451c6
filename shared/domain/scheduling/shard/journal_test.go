package shard_test

import (
	"fmt"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/hotaru/hotaru/contracts/spec"
	"github.com/hotaru/hotaru/shared/domain/execution"
	"github.com/hotaru/hotaru/shared/domain/ident"
	"github.com/hotaru/hotaru/shared/domain/job"
	"github.com/hotaru/hotaru/shared/domain/scheduling/shard"
	"github.com/hotaru/hotaru/shared/message"
)

// newJournaledWorld has just fired a slot that is in no table.
func newJournaledWorld(t *testing.T) (*world, message.Command) {
	w := newWorld(t, native("a"))
	w.burst = true
	w.save(spec.Job{Schedule: every("1h")})
	w.runTo(hour)
	w.expect()
	equal(t, "entries", len(w.store.journal), 1)
	return w, w.take(message.Trigger)
}

func TestJournaledFireGoesStraightToHistoryWithBothEvents(t *testing.T) {
	w, trigger := newJournaledWorld(t)
	w.report(trigger, message.Succeeded)
	w.expect("1h0m0s succeeded")
	equal(t, "entries", len(w.store.journal), 0)
	equal(t, "cursor", w.store.job(jobID).Cursor.Next, epoch.Add(2*hour))
	var got []string
	for _, e := range w.store.events {
		got = append(got, fmt.Sprint(e.Data.Revision, " ", e.Data.State))
	}
	equal(t, "events", got, []string{"1 dispatched", "2 succeeded"})
}

func TestAStartThatWaitedOutABurstIsNoEvidenceOfOverlap(t *testing.T) {
	w := newWorld(t, native("a"))
	w.burst = true
	w.save(spec.Job{Schedule: every("2s")})
	w.runTo(2 * second)
	trigger := w.take(message.Trigger)
	waiting := message.ReportBatch{Reports: []message.Report{w.newReport(trigger, message.Started)}, Drained: true}
	w.now = w.now.Add(3 * second)
	w.shard.ApplyReports(waiting, nil, waiting.Reports[0].At, w.now)
	w.settle()
	w.report(trigger, message.Succeeded, happenedAt(2100*ms))
	w.expect("2s succeeded", "4s dispatched")
}

func TestJournaledFireOfAJobThatLostItsCursorStopsNoCommit(t *testing.T) {
	w, _ := newJournaledWorld(t)
	record := w.store.job(jobID)
	record.Cursor, record.NoCursor = job.Cursor{}, true
	w.store.jobs[record.Key] = record
	w.crash(second)
	equal(t, "cursor", w.store.job(jobID).Cursor, job.Cursor{})
	equal(t, "executions", len(w.store.all()), 1)
}

func TestJournaledFireSurvivesACrashAsTheSameAttempt(t *testing.T) {
	w, trigger := newJournaledWorld(t)
	w.crash(second)
	w.expect("1h0m0s dispatched")
	repeat := w.take(message.Trigger)
	equal(t, "attempt", repeat.Attempt, trigger.Attempt)
	equal(t, "work", repeat.Work, trigger.Work)
}

func TestJournaledFireBecomesVisibleWithoutAnAnswer(t *testing.T) {
	for name, happen := range map[string]func(*world){
		"no report can be read": func(w *world) {
			w.reportsUnread = true
			w.run(25 * second)
		},
		"silence": func(w *world) { w.run(4 * second) },
		"outage":  func(w *world) { w.rostersStopped, w.reportsUnread = true, true; w.run(10 * second) },
		"an edit": func(w *world) { w.save(spec.Job{Schedule: every("2h")}) },
	} {
		t.Run(name, func(t *testing.T) {
			w, _ := newJournaledWorld(t)
			happen(w)
			w.expect("1h0m0s dispatched")
		})
	}
}

func TestTheJournalLosesAndDoublesNoSlot(t *testing.T) {
	for seed := range uint64(30) {
		random := rand.New(rand.NewPCG(seed, 0))
		w := newWorld(t, native("a"))
		w.burst = true
		doc := func(n, edit int) spec.Job {
			return spec.Job{
				ID: fmt.Sprint(n), Name: fmt.Sprint(edit), Schedule: every("1s"),
				Overlap: spec.Overlap{Policy: "allow"}, Misfire: spec.Misfire{Policy: "catch-up", Limit: 100},
			}
		}
		for n := range 4 {
			w.save(doc(n, 0))
		}
		started := map[string]ident.Attempt{}
		answerSome := func(odds int) {
			for _, trigger := range w.takeAll(message.Trigger) {
				if first, again := started[trigger.Work.Key]; again && first != trigger.Attempt {
					t.Fatalf("seed %d: %s has two attempts", seed, trigger.Work.Key)
				}
				started[trigger.Work.Key] = trigger.Attempt
				if random.IntN(odds) == 0 {
					w.report(trigger, message.Succeeded)
				}
			}
		}
		for step := range 40 {
			switch random.IntN(6) {
			case 0:
				w.crash(time.Duration(random.IntN(1500)) * ms)
			case 1:
				w.save(doc(random.IntN(4), step+1))
			default:
				w.run(time.Duration(random.IntN(1500)) * ms)
			}
			answerSome(3)
		}
		slots := int(w.now.Sub(epoch) / second)
		for n := range 4 {
			w.do(shard.Request{Kind: shard.Pause, Job: fmt.Sprint(n)})
		}
		w.crash(0)
		answerSome(1)
		equal(t, fmt.Sprint("seed ", seed, ": starts, executions and entries"),
			[]int{len(started), len(w.store.all()), len(w.store.journal)}, []int{4 * slots, 4 * slots, 0})
		for _, e := range w.store.all() {
			equal(t, "state", e.State, execution.Succeeded)
		}
	}
}

func TestDormantJobFiresOnTimeAndCanBeTriggered(t *testing.T) {
	w := newBusyWorld(t, spec.Job{Schedule: every("1h")})
	w.runTo(10 * minute)
	w.do(shard.Request{Kind: shard.Trigger})
	w.crash(0)
	w.runTo(hour - ms)
	w.expect("10m0s succeeded")
	w.runTo(2 * hour)
	w.expect("10m0s succeeded", "1h0m0s succeeded", "2h0m0s succeeded")
}
