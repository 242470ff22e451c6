package safety_test

import (
	"fmt"
	"slices"
	"time"

	"github.com/hotaru/hotaru/contracts/api"
	"github.com/hotaru/hotaru/contracts/spec"
	"github.com/hotaru/hotaru/e2e/harness"
	"github.com/hotaru/hotaru/e2e/record"
)

// applyDue saves jobs that are all due at once, in a moment.
func (m team) applyDue(prefix string, count int, doc spec.Job) (jobs []spec.Job) {
	m.t.Helper()
	doc.Schedule.At, doc.Misfire.Grace = time.Now().Add(6*time.Second).Format(time.RFC3339), "1h"
	for i := range count {
		jobs = append(jobs, m.job(fmt.Sprint(prefix, i), doc))
	}
	m.Apply(jobs...)
	return jobs
}

func workThatHasNotBegunSurvivesItsInstance(m team) {
	const count, concurrency = 200, 64
	doomed, gate := m.start("-a"), harness.NewGate(m.t)
	jobs := m.applyDue(".", count, spec.Job{Params: until(gate)})
	m.awaitCounts("", map[string]int{"running ": concurrency, "dispatched no-room": count - concurrency})

	doomed.Kill()
	gate.Open()
	m.start("-b")
	m.awaitCounts("", map[string]int{"failed lost": concurrency, "succeeded ": count - concurrency})
	for _, job := range jobs {
		if starts := m.Starts(job.ID); len(starts) != 1 || starts[0].Attempt != 1 {
			m.t.Errorf("%s should have started once, as its first attempt: %+v", job.ID, starts)
		}
	}
}

func aNewcomerGetsTheWorkThatWaits(m team) {
	const concurrency, items = 4, 6
	m.start("-a", "-concurrency", fmt.Sprint(concurrency))
	gate := harness.NewGate(m.t)
	m.applyDue(".long", concurrency, spec.Job{Params: until(gate)})
	m.awaitCounts("", map[string]int{"running ": concurrency})
	sharded := m.job(".sharded", spec.Job{Dispatch: spec.Dispatch{Mode: "sharding", Items: items}})
	pinned, early := m.job(".pinned", spec.Job{Dispatch: spec.Dispatch{Route: "first"}}), m.job(".early", spec.Job{})
	m.Apply(sharded, pinned, early)
	shardedID, pinnedID, earlyID := m.Trigger(sharded.ID), m.Trigger(pinned.ID), m.Trigger(early.ID)
	m.awaitCounts("", map[string]int{"dispatched no-room": 3})

	// The gate stays shut, so whatever ends has run on the newcomer.
	m.start("-b", "-concurrency", fmt.Sprint(concurrency))
	m.AwaitState(shardedID, api.Succeeded)
	m.AwaitState(earlyID, api.Succeeded)
	m.applyDue(".late", 20, spec.Job{})
	m.awaitCounts("", map[string]int{"succeeded ": 2 + 20})
	m.wantStarts(sharded.ID, items)
	m.wantStarts(pinned.ID, 0)

	gate.Open()
	m.AwaitState(pinnedID, api.Succeeded)
	if !slices.ContainsFunc(m.Starts(pinned.ID), func(e record.Entry) bool { return e.Instance == m.executor+"-a" }) {
		m.t.Errorf("the pinned job has left its instance: %+v", m.Starts(pinned.ID))
	}
}

func slotsThatWaitForNewsOfALossAllRun(m team) {
	doomed, gate := m.start("-a"), harness.NewGate(m.t)
	job := m.job("", spec.Job{Schedule: spec.Schedule{Every: "1s"}, Overlap: spec.Overlap{Policy: "queue", Limit: 500}, Params: until(gate)})
	m.Apply(job)
	m.awaitCounts(job.ID, map[string]int{"running ": 1})
	doomed.Kill()
	gate.Open()
	m.start("-b")
	m.awaitCounts(job.ID, map[string]int{"failed lost": 1, "succeeded ": 13})

	executions := m.executions(job.ID)
	for i, e := range executions {
		if want := executions[0].ScheduledAt.Add(time.Duration(i) * time.Second); !e.ScheduledAt.Equal(want) || e.State == api.Skipped {
			m.t.Fatalf("the slot %s did not run; in its place is %+v", want, e)
		}
	}
}
