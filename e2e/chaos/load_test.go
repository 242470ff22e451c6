//go:build linux

package chaos_test

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/hotaru/hotaru/contracts/api"
	"github.com/hotaru/hotaru/contracts/client"
	"github.com/hotaru/hotaru/contracts/spec"
	"github.com/hotaru/hotaru/e2e/chaos"
	"github.com/hotaru/hotaru/e2e/harness"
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
	{ID: "failover-alone", Params: takes("700ms"), OnLost: "failover"},
	{ID: "queued-slow", Params: takes("1200ms"), Overlap: spec.Overlap{Policy: "queue", Limit: 2}},
	{ID: "failing", Params: map[string]string{"fail": "as planned"}, Overlap: allow, Retry: spec.Retry{Attempts: 2, Backoff: "100ms"}},
}

// slowJobs returns the jobs whose handlers take seconds. Their number does not grow with the rate.
func slowJobs(longest time.Duration) (jobs []spec.Job) {
	deaf := func(d string) map[string]string { return map[string]string{"takes": d, "deaf": "yes"} }
	on := func(instance string) spec.Dispatch {
		return spec.Dispatch{Selector: map[string]string{"name": instance}}
	}
	// Each comes twice, once with each lostAfter.
	for _, job := range []spec.Job{
		{ID: "long", Params: takes(longest.String())},
		{ID: "long-retried", Params: takes(longest.String()), Retry: spec.Retry{Attempts: 2}},
		{ID: "timed-out", Params: takes("3s"), Timeout: "1s"},
		{ID: "ignores-timeout", Params: deaf(longest.String()), Timeout: "1s"},
		{ID: "ignores-timeout-remote", Params: deaf(longest.String()), Timeout: "1s", Dispatch: on(remote)},
		{ID: "ignores-stop", Params: deaf("2500ms"), Overlap: spec.Overlap{Policy: "replace"}},
	} {
		jobs = append(jobs, job, job)
	}
	// These want five times the places that their executor has. Their lengths differ, so that places come free one by one.
	for i := range 10 * smallPlaces {
		length := 1500*time.Millisecond + time.Duration(i)*37*time.Millisecond
		jobs = append(jobs, spec.Job{ID: "held", Executor: smallExecutor, Handler: "work", Params: takes(length.String())})
	}
	return jobs
}

// shortLostAfter lets the longest silences end in a loss. The default never does.
const shortLostAfter = "15s"

// load is jobs that each fire every second, and clients of the API that each trigger one more.
type load struct {
	*rig
	// scheduled and triggered have their slots once the load has stopped.
	scheduled, triggered []chaos.History
	// phases has how far into each second a scheduled job fires.
	phases map[string]time.Duration
	// forced has the executions that were ended by force.
	forced []string

	clients     []*apiClient
	stopClients context.CancelFunc
	running     sync.WaitGroup
	// answers counts the clients' calls by outcome, once the load has stopped.
	answers map[string]int
}

// startLoad has half of the jobs fire together on the second, and spreads the others over it.
func startLoad(r *rig, size size) *load {
	l := &load{rig: r, phases: map[string]time.Duration{}, answers: map[string]int{}}
	jobs := slowJobs(size.longest)
	for i := range size.rate {
		jobs = append(jobs, kinds[i%len(kinds)])
	}
	origin := time.Now().Truncate(time.Second).Add(-time.Second)
	for i := range jobs {
		job := &jobs[i]
		job.ID = fmt.Sprint(job.ID, "-", i)
		job.Schedule, l.phases[job.ID] = spec.Schedule{Cron: "* * * * * *", Zone: "Asia/Shanghai"}, 0
		if i%2 == 1 {
			l.phases[job.ID] = time.Duration(1000*i/len(jobs)) * time.Millisecond
			job.Schedule = spec.Schedule{Every: "1s", Start: origin.Add(l.phases[job.ID]).Format(time.RFC3339Nano)}
		}
		// In every four jobs, each lostAfter comes with each kind of schedule.
		if i%4 == 1 || i%4 == 2 {
			job.LostAfter = shortLostAfter
		}
		l.scheduled = append(l.scheduled, chaos.History{Job: *job})
	}
	for i := range size.clients {
		job := spec.Job{ID: fmt.Sprint("manual-", i), Overlap: allow}
		jobs = append(jobs, job)
		l.triggered = append(l.triggered, chaos.History{Job: job})
		l.clients = append(l.clients, newAPIClient(r, job.ID))
	}
	r.Apply(jobs...)

	ctx, stop := context.WithCancel(r.t.Context())
	l.stopClients = stop
	for _, c := range l.clients {
		l.running.Go(func() { c.run(ctx) })
	}
	return l
}

// awaitHeldWork waits until more attempts have long been on hold at the instance than it has places.
func (l *load) awaitHeldWork(instance string) {
	harness.Await(l.t, func() error {
		unfinished, err := harness.All(l.t.Context(), l.API.Executions(client.ExecutionFilter{Unfinished: true}))
		held := 0
		for _, e := range unfinished {
			if e.Reason == "no-room" && strings.HasSuffix(e.Detail, " "+instance) && time.Since(e.CreatedAt) > 2*time.Second {
				held++
			}
		}
		if held <= smallPlaces {
			return errors.Join(err, fmt.Errorf("%d attempts wait at %s", held, instance))
		}
		return nil
	})
}

// forceOrphans does what an operator would for executions that wait out the default lostAfter
// for a process that is known to have exited. The judge asks why Hotaru did not see it exit.
func (l *load) forceOrphans(harms []chaos.Harm) error {
	ctx := l.t.Context()
	unfinished, err := harness.All(ctx, l.API.Executions(client.ExecutionFilter{Unfinished: true}))
	if err != nil {
		return err
	}
	for _, e := range unfinished {
		if !strings.Contains(e.Detail, "is silent") || l.hasShortLostAfter(e.Job) {
			continue
		}
		detail, err := l.API.Execution(ctx, e.ID)
		if err != nil {
			return err
		}
		last := detail.Attempts[len(detail.Attempts)-1]
		if !slices.ContainsFunc(harms, func(h chaos.Harm) bool {
			return h.Effect == chaos.Exit && h.Target == last.Instance && last.DispatchedAt.Before(h.To)
		}) {
			continue
		}
		l.forced = append(l.forced, e.ID)
		if _, err := l.API.Cancel(ctx, e.ID, api.CancelRequest{Force: true, Reason: "its process has exited"}); err != nil {
			return err
		}
	}
	return nil
}

func (l *load) hasShortLostAfter(id string) bool {
	return slices.ContainsFunc(l.scheduled, func(job chaos.History) bool { return job.ID == id && job.LostAfter == shortLostAfter })
}

// awaitRecovery waits until the cluster is whole, the work from before now has ended, and every job has started a later slot.
func (l *load) awaitRecovery(harms []chaos.Harm) {
	healed, read := time.Now(), 0
	silent := map[string]bool{}
	for _, job := range slices.Concat(l.scheduled, l.triggered) {
		silent[job.ID] = true
	}
	patiently(l.t, "stuck after the faults were healed", func() error {
		if err := l.forceOrphans(harms); err != nil {
			return err
		}
		for _, entry := range l.Record()[read:] {
			read++
			if entry.Slot.After(healed) {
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
	l.stopClients()
	stopped := make(chan struct{})
	go func() {
		l.running.Wait()
		close(stopped)
	}()
	select {
	case <-stopped:
	case <-time.After(harness.Patience):
		l.t.Fatal("stuck: a trigger gets no answer")
	}
	for i, c := range l.clients {
		l.triggered[i].Slots = c.triggered
		for outcome, count := range c.answers {
			l.answers[outcome] += count
		}
	}
	for i := range l.scheduled {
		job := &l.scheduled[i]
		status := harness.Must(l.API.Pause(l.t.Context(), job.ID, api.PauseRequest{Reason: "the run is over"}))(l.t).Status
		for slot := status.CreatedAt.Truncate(time.Second).Add(l.phases[job.ID]); !slot.After(status.Pause.At); slot = slot.Add(time.Second) {
			if slot.After(status.CreatedAt) {
				job.Slots = append(job.Slots, slot)
			}
		}
	}
}

// evidence reads the executors' record and Hotaru's account, once the load has stopped.
func (l *load) evidence(harms []chaos.Harm) chaos.Evidence {
	evidence := chaos.Evidence{Jobs: slices.Concat(l.scheduled, l.triggered), Record: l.Record(), Harms: harms, Forced: l.forced}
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
