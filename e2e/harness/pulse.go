package harness

import (
	"crypto/rand"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/hotaru/hotaru/contracts/api"
	"github.com/hotaru/hotaru/contracts/client"
	"github.com/hotaru/hotaru/contracts/spec"
	"github.com/hotaru/hotaru/e2e/record"
)

// Pulse is a set of jobs that fire every second and catch up on every slot.
type Pulse struct {
	Jobs []string
	h    *Hotaru
	// first has each job's first slot.
	first map[string]time.Time
	// serial has the jobs that may not overlap.
	serial map[string]bool
}

// StartPulse saves count jobs, each made from a template by adjust, and returns once all have fired.
func (h *Hotaru) StartPulse(count int, adjust func(i int, job *spec.Job)) *Pulse {
	h.t.Helper()
	p := &Pulse{h: h, first: map[string]time.Time{}, serial: map[string]bool{}}
	name := strings.ToLower(rand.Text()[:6])
	jobs := make([]spec.Job, count)
	for i := range jobs {
		jobs[i] = spec.Job{
			ID:       fmt.Sprintf("pulse-%s-%d", name, i),
			Schedule: spec.Schedule{Cron: "* * * * * *", Zone: "Asia/Shanghai"},
			Misfire:  spec.Misfire{Policy: "catch-up", Limit: 10_000},
		}
		adjust(i, &jobs[i])
		p.Jobs, p.serial[jobs[i].ID] = append(p.Jobs, jobs[i].ID), jobs[i].Overlap.Policy != "allow"
	}
	h.Apply(jobs...)
	for _, id := range p.Jobs {
		p.first[id] = Must(h.API.Job(h.t.Context(), id))(h.t).Status.CreatedAt.Truncate(time.Second).Add(time.Second)
	}
	p.AwaitFiring()
	return p
}

// AwaitFiring returns once every job has started a slot that is still ahead now.
func (p *Pulse) AwaitFiring() {
	p.h.t.Helper()
	p.h.AwaitFiring(p.Jobs)
}

// WorstDelay returns how late the latest start was, among the slots from that time on.
func (p *Pulse) WorstDelay(from time.Time) (worst time.Duration) {
	for _, start := range p.h.Starts("") {
		if _, own := p.first[start.Job]; own && !start.Slot.Before(from) {
			worst = max(worst, start.At.Sub(start.Slot))
		}
	}
	return worst
}

// Audit pauses the jobs, and checks that each slot up to then was started exactly
// once, not early and with a token of its own, and that each execution succeeded.
// A slot may be skipped only if the executors' record shows that it did overlap.
func (p *Pulse) Audit() {
	t, h := p.h.t, p.h
	t.Helper()
	p.AwaitFiring()
	pausedAt := map[string]time.Time{}
	for _, id := range p.Jobs {
		pausedAt[id] = Must(h.API.Pause(t.Context(), id, api.PauseRequest{Reason: "audit"}))(t).Status.Pause.At
	}
	for _, id := range p.Jobs {
		executions := p.awaitEnded(id)
		starts := h.Starts(id)
		slices.SortFunc(starts, func(a, b record.Entry) int { return a.Slot.Compare(b.Slot) })
		slots := int(pausedAt[id].Sub(p.first[id])/time.Second) + 1
		slices.Reverse(executions)
		for i, e := range executions {
			if slot := p.first[id].Add(time.Duration(i) * time.Second); !e.ScheduledAt.Equal(slot) {
				t.Errorf("%s: the execution for the slot %s is %+v", id, slot, e)
				break
			}
		}
		fired := len(executions)
		executions = slices.DeleteFunc(executions, p.overlapped)
		if fired != slots || len(starts) != len(executions) {
			t.Errorf("%s: %d slots were due, and there are %d executions, of which %d were to start and %d did", id, slots, fired, len(executions), len(starts))
		}
		for _, e := range executions {
			if e.State != api.Succeeded {
				t.Errorf("%s: the slot %s is %s: %s: %s", id, e.ScheduledAt, e.State, e.Reason, e.Detail)
			}
		}
		tokens := map[int64]bool{}
		for i, start := range starts[:min(len(starts), len(executions))] {
			slot := executions[i].ScheduledAt
			if !start.Slot.Equal(slot) || start.Execution != executions[i].ID || start.Attempt != 1 ||
				start.At.Before(slot) || tokens[start.Token] {
				t.Errorf("%s: the start for the slot %s is %+v", id, slot, start)
				break
			}
			tokens[start.Token] = true
		}
	}
}

// overlapped reports whether an execution was skipped for a handler that a busy machine had held up
// until about its slot. One that an outage had only kept from being heard ended long before.
func (p *Pulse) overlapped(e api.Execution) bool {
	const about = 500 * time.Millisecond
	return e.State == api.Skipped && slices.ContainsFunc(p.h.Record(), func(entry record.Entry) bool {
		return entry.Execution == e.Blocker && entry.Ended && e.ScheduledAt.Sub(entry.At) < about
	})
}

func (p *Pulse) awaitEnded(job string) (executions []api.Execution) {
	p.h.t.Helper()
	Await(p.h.t, func() (err error) {
		executions, err = All(p.h.t.Context(), p.h.API.Executions(client.ExecutionFilter{Job: job}))
		if i := slices.IndexFunc(executions, func(e api.Execution) bool { return !e.State.Finished() }); i >= 0 {
			return fmt.Errorf("an execution has not ended: %+v", executions[i])
		}
		return err
	})
	return executions
}

// AwaitCaughtUp returns once every slot that is due now has started, or been skipped.
func (p *Pulse) AwaitCaughtUp() {
	p.h.t.Helper()
	now := time.Now()
	AwaitThat(p.h.t, "every slot up to "+now.String()+" has started", func() bool {
		started, passed := map[string]int{}, map[string]bool{}
		for _, start := range p.h.Starts("") {
			if !start.Slot.After(now) {
				started[start.Job]++
			} else if p.serial[start.Job] {
				passed[start.Job] = true
			}
		}
		return !slices.ContainsFunc(p.Jobs, func(id string) bool { return !passed[id] && started[id] <= int(now.Sub(p.first[id])/time.Second) })
	})
}
