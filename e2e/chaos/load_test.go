//go:build linux

package chaos_test

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/hotaru/hotaru/contracts/api"
	"github.com/hotaru/hotaru/contracts/client"
	"github.com/hotaru/hotaru/contracts/spec"
	"github.com/hotaru/hotaru/e2e/chaos"
	"github.com/hotaru/hotaru/e2e/harness"
	"github.com/hotaru/hotaru/shared/loop"
)

var (
	catchUp = spec.Misfire{Policy: "catch-up", Limit: 10_000}
	allow   = spec.Overlap{Policy: "allow"}
)

func takes(d string) map[string]string { return map[string]string{"takes": d} }

// kinds are what the jobs are, in turn. Their number is odd, so each comes with both kinds of schedule.
var kinds = []spec.Job{
	{ID: "defaults", Params: takes("300ms")},
	{ID: "catch-up", Misfire: catchUp, Overlap: allow, Retry: spec.Retry{Attempts: 3}},
	{ID: "in-order", Misfire: catchUp},
	{ID: "at-most-once", Params: takes("1500ms"), Misfire: spec.Misfire{Policy: "skip"}, Overlap: allow, OnLost: "fail", Retry: spec.Retry{Attempts: 3}},
	{ID: "failover", Params: takes("1500ms"), Misfire: catchUp, Overlap: allow, OnLost: "failover"},
	{ID: "slow", Params: takes("1200ms")},
	{ID: "queued", Params: takes("100ms"), Overlap: spec.Overlap{Policy: "queue", Limit: 5}, Retry: spec.Retry{Attempts: 2}},
	{ID: "sharded", Params: map[string]string{"steps": "2"}, Overlap: allow, OnLost: "failover", Dispatch: spec.Dispatch{Mode: "sharding", Items: 3}},
	{ID: "failing", Params: map[string]string{"fail": "as planned"}, Overlap: allow, Retry: spec.Retry{Attempts: 2, Backoff: "100ms"}},
}

// load is jobs that each fire every second, and an operator who triggers one more by hand.
type load struct {
	*rig
	// jobs have their slots once the load has stopped.
	jobs []chaos.History
	// phases has how far into each second a scheduled job fires.
	phases map[string]time.Duration

	dismiss   context.CancelFunc
	triggered chan []time.Time
}

// startLoad has half of the jobs fire together on the second, and spreads the others over it.
func startLoad(r *rig, rate int) *load {
	l := &load{rig: r, phases: map[string]time.Duration{}, triggered: make(chan []time.Time, 1)}
	jobs := []spec.Job{{ID: "manual", Overlap: allow}}
	origin := time.Now().Truncate(time.Second).Add(-time.Second)
	for i := range rate {
		job := kinds[i%len(kinds)]
		job.ID = fmt.Sprint(job.ID, "-", i)
		job.Schedule, l.phases[job.ID] = spec.Schedule{Cron: "* * * * * *", Zone: "Asia/Shanghai"}, 0
		if i%2 == 1 {
			l.phases[job.ID] = time.Duration(1000*i/rate) * time.Millisecond
			job.Schedule = spec.Schedule{Every: "1s", Start: origin.Add(l.phases[job.ID]).Format(time.RFC3339Nano)}
		}
		jobs = append(jobs, job)
	}
	r.Apply(jobs...)
	for _, job := range jobs {
		l.jobs = append(l.jobs, chaos.History{Job: job})
	}
	ctx, dismiss := context.WithCancel(r.t.Context())
	l.dismiss = dismiss
	go func() { l.triggered <- l.operate(ctx) }()
	return l
}

// operate triggers the manual job until ctx ends, and returns the times of the executions that it was
// told of. A call that fails is repeated with its key at the other admin, so there must be no others.
func (l *load) operate(ctx context.Context) (times []time.Time) {
	const timeout, pause = 3 * time.Second, 500 * time.Millisecond
	for call, inDoubt := 0, false; ctx.Err() == nil || inDoubt; call++ {
		admin := client.Client{URL: l.Admins[call%len(l.Admins)].URL, Token: l.API.Token}
		callCtx, cancel := context.WithTimeout(l.t.Context(), timeout)
		execution, err := admin.Trigger(callCtx, "manual", api.TriggerRequest{}, fmt.Sprint("trigger-", len(times)))
		cancel()
		if inDoubt = err != nil; !inDoubt {
			times = append(times, execution.ScheduledAt)
		}
		if !loop.Pause(l.t.Context(), pause) {
			break
		}
	}
	return times
}

// awaitRecovery waits until the cluster is whole, the work from before now has ended, and every job has started a later slot.
func (l *load) awaitRecovery() {
	healed, read := time.Now(), 0
	silent := map[string]bool{}
	for _, job := range l.jobs {
		silent[job.ID] = true
	}
	patiently(l.t, "stuck after the faults were healed", func() error {
		for _, entry := range l.Record()[read:] {
			if read++; entry.Slot.After(healed) {
				delete(silent, entry.Job)
			}
		}
		if len(silent) > 0 {
			return errors.Join(fmt.Errorf("%q have started no new slot", slices.Sorted(maps.Keys(silent))), l.whole())
		}
		return errors.Join(l.ended(client.ExecutionFilter{Before: healed}), l.whole())
	})
	l.note("the wait for recovery took %s", time.Since(healed).Round(time.Second))
}

// stop pauses the jobs, and works out which slots they have had.
func (l *load) stop() {
	l.dismiss()
	select {
	case l.jobs[0].Slots = <-l.triggered:
	case <-time.After(harness.Patience):
		l.t.Fatal("stuck: a trigger gets no answer")
	}
	for i := 1; i < len(l.jobs); i++ {
		job := &l.jobs[i]
		status := harness.Must(l.API.Pause(l.t.Context(), job.ID, "the run is over"))(l.t).Status
		for slot := status.CreatedAt.Truncate(time.Second).Add(l.phases[job.ID]); !slot.After(status.Pause.At); slot = slot.Add(time.Second) {
			if slot.After(status.CreatedAt) {
				job.Slots = append(job.Slots, slot)
			}
		}
	}
}

// evidence reads the executors' record and Hotaru's account, once the load has stopped.
func (l *load) evidence(harms []chaos.Harm) chaos.Evidence {
	evidence := chaos.Evidence{Jobs: slices.Clone(l.jobs), Record: l.Record(), Harms: harms, Killed: []string{mortal}}
	tries := chaos.Tries(evidence.Record)
	readers, ctx := errgroup.WithContext(l.t.Context())
	readers.SetLimit(2) // As many connections as the client keeps.
	for i := range evidence.Jobs {
		readers.Go(func() error { return l.readAccount(ctx, &evidence, &evidence.Jobs[i], tries) })
	}
	if err := readers.Wait(); err != nil {
		l.t.Fatal(err)
	}
	return evidence
}

func (l *load) readAccount(ctx context.Context, evidence *chaos.Evidence, job *chaos.History, tries map[string][]chaos.Try) error {
	for e, err := range l.API.Executions(client.ExecutionFilter{Job: job.ID}).All(ctx) {
		detail := api.ExecutionDetail{Execution: e}
		if err == nil && !evidence.Plain(e, tries[e.ID]) {
			detail, err = l.API.Execution(ctx, e.ID)
		}
		if err != nil {
			return fmt.Errorf("read the executions of %s: %w", job.ID, err)
		}
		job.Executions = append(job.Executions, detail)
	}
	gaps, err := harness.All(ctx, l.API.Gaps(job.ID))
	job.Gaps = slices.DeleteFunc(gaps, func(gap api.Gap) bool { return gap.Reason == "paused" && gap.First.After(job.Slots[len(job.Slots)-1]) })
	return err
}
