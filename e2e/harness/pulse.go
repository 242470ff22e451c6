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
}

// StartPulse saves count jobs, each made from a template by adjust, and returns once all have fired.
func (h *Hotaru) StartPulse(count int, adjust func(i int, job *spec.Job)) *Pulse {
	h.t.Helper()
	p := &Pulse{h: h, first: map[string]time.Time{}}
	name := strings.ToLower(rand.Text()[:6])
	jobs := make([]spec.Job, count)
	for i := range jobs {
		jobs[i] = spec.Job{
			ID:       fmt.Sprintf("pulse-%s-%d", name, i),
			Schedule: spec.Schedule{Cron: "* * * * * *", Zone: "Asia/Shanghai"},
			Misfire:  spec.Misfire{Policy: "catch-up", Limit: 10_000},
		}
		adjust(i, &jobs[i])
		p.Jobs = append(p.Jobs, jobs[i].ID)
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
func (p *Pulse) Audit() {
	t, h := p.h.t, p.h
	t.Helper()
	p.AwaitFiring()
	pausedAt := map[string]time.Time{}
	for _, id := range p.Jobs {
		pausedAt[id] = Must(h.API.Pause(t.Context(), id, "audit"))(t).Status.Pause.At
	}
	for _, id := range p.Jobs {
		executions := p.awaitEnded(id)
		starts := h.Starts(id)
		slices.SortFunc(starts, func(a, b record.Entry) int { return a.Slot.Compare(b.Slot) })
		slots := int(pausedAt[id].Sub(p.first[id])/time.Second) + 1
		if len(starts) != slots || len(executions) != slots {
			t.Errorf("%s: %d slots were due, and there are %d starts and %d executions", id, slots, len(starts), len(executions))
		}
		for _, e := range executions {
			if e.State != api.Succeeded {
				t.Errorf("%s: the slot %s is %s: %s: %s", id, e.ScheduledAt, e.State, e.Reason, e.Detail)
			}
		}
		tokens := map[int64]bool{}
		for i, start := range starts[:min(len(starts), len(executions))] {
			slot := p.first[id].Add(time.Duration(i) * time.Second)
			if !start.Slot.Equal(slot) || start.Execution != executions[len(executions)-1-i].ID || start.Attempt != 1 ||
				start.At.Before(slot) || tokens[start.Token] {
				t.Errorf("%s: the start for the slot %s is %+v", id, slot, start)
				break
			}
			tokens[start.Token] = true
		}
	}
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

// AwaitCaughtUp returns once every slot that is due now has started.
func (p *Pulse) AwaitCaughtUp() {
	p.h.t.Helper()
	now := time.Now()
	AwaitThat(p.h.t, "every slot up to "+now.String()+" has started", func() bool {
		started := map[string]int{}
		for _, start := range p.h.Starts("") {
			if !start.Slot.After(now) {
				started[start.Job]++
			}
		}
		return !slices.ContainsFunc(p.Jobs, func(id string) bool { return started[id] <= int(now.Sub(p.first[id])/time.Second) })
	})
}
