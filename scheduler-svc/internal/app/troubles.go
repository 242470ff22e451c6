package app

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/hotaru/hotaru/contracts/api"
	"github.com/hotaru/hotaru/shared/control"
	"github.com/hotaru/hotaru/shared/domain/ident"
	"github.com/hotaru/hotaru/shared/domain/job"
	"github.com/hotaru/hotaru/shared/domain/scheduling/shard"
)

const (
	maxTroubles = 10_000
	// Which executors are needed takes a scan of every job. The answer is kept for demandLife,
	// or for demandRest times as long as the scan took.
	demandLife = 10 * time.Second
	demandRest = 200
)

// Demand is the active jobs of one group that need the same of one executor.
type Demand struct {
	Executor, Group string
	Needs           job.Requirements
	Jobs            int64
	// Example is the id of one of them.
	Example string
}

// Symptoms finds the jobs that may need a person.
type Symptoms interface {
	// Troubles returns those that last, and then those that were resolved since a time.
	Troubles(ctx context.Context, resolvedSince time.Time, limit int) ([]shard.Trouble, error)
	// JobsByKey finds deleted jobs too.
	JobsByKey(ctx context.Context, keys []job.Key) ([]job.Record, error)
	JobsWithDeadline(ctx context.Context) ([]job.Record, error)
	// OverdueJobs returns the active jobs whose cursor is before a time, or missing.
	OverdueJobs(ctx context.Context, before time.Time, limit int) ([]job.Record, error)
	// Demand sorts by executor and group. It leaves out a job that has had its last slot and has nothing
	// unfinished, unless withTroubled is set and the job has an open trouble, which a repair may end.
	Demand(ctx context.Context, withTroubled bool) ([]Demand, error)
}

// Watch says what is wrong. Any node can, whether or not the shards have owners.
type Watch struct {
	Symptoms Symptoms
	Ledger   Ledger
	Node     *Node
	Vacuum   *VacuumWatch

	mu          sync.Mutex
	deadlines   map[job.Key]*deadlineWatch
	demand      []Demand
	demandUntil time.Time
}

// Troubles returns what needs a person.
func (w *Watch) Troubles(ctx context.Context, query control.TroubleQuery) (control.Troubles, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	now, found := w.Node.clock.Now(), control.Troubles{Items: []api.Trouble{}}
	if err := w.addRecorded(ctx, &found, now.Add(-query.ResolvedWithin)); err != nil {
		return found, fmt.Errorf("read troubles: %w", err)
	}
	if err := w.addDeadlines(ctx, &found, now); err != nil {
		return found, fmt.Errorf("check deadlines: %w", err)
	}
	if began := time.Now(); began.After(w.demandUntil) {
		demand, err := w.Symptoms.Demand(ctx, false)
		if err != nil {
			return found, fmt.Errorf("read which executors are needed: %w", err)
		}
		w.demand, w.demandUntil = demand, began.Add(min(max(demandLife, demandRest*time.Since(began)), 5*time.Minute))
	}
	offline, sure := w.offline(w.demand, now)
	found.Items = append(found.Items, offline...)
	if !sure {
		found.Unsure = append(found.Unsure, api.TroubleOffline)
	}
	return found, nil
}

func troubleOf(record *job.Record, kind api.TroubleKind) api.Trouble {
	doc := record.Current().Job()
	return api.Trouble{
		Kind: kind, Job: record.ID, Executor: record.Executor, Groups: []string{record.Group},
		Owner: doc.Owner, Runbook: doc.Runbook, Channels: doc.Alerts.Channels, Muted: doc.Alerts.Mute,
	}
}

func (w *Watch) addRecorded(ctx context.Context, found *control.Troubles, resolvedSince time.Time) error {
	recorded, err := w.Symptoms.Troubles(ctx, resolvedSince, maxTroubles)
	if err != nil {
		return err
	}
	if len(recorded) == maxTroubles {
		found.Unsure = append(found.Unsure, api.TroubleFailed, api.TroubleMissed, api.TroubleUnstopped, api.TroubleSilent)
	}
	jobs := map[job.Key]*job.Record{}
	for _, t := range recorded {
		jobs[t.Job] = nil
	}
	records, err := w.Symptoms.JobsByKey(ctx, slices.Collect(maps.Keys(jobs)))
	for i := range records {
		jobs[records[i].Key] = &records[i]
	}
	for _, t := range recorded {
		if jobs[t.Job] == nil {
			continue
		}
		view := troubleOf(jobs[t.Job], t.Kind)
		view.ID, view.Since, view.ResolvedAt, view.Count, view.Detail = string(t.Kind)+":"+ident.Execution(t.ID).String(), t.Since, t.ResolvedAt, t.Count, t.Detail
		if t.Execution != 0 {
			view.Execution = t.Execution.String()
		}
		found.Items = append(found.Items, view)
	}
	return err
}

// offline returns the needed executors that have no instance, and whether every roster
// could be trusted. One is muted if all of its jobs are.
func (w *Watch) offline(demand []Demand, now time.Time) (troubles []api.Trouble, sure bool) {
	sure = true
	for _, d := range demand {
		roster := w.Node.rosters.fresh(ident.GatewayShard(d.Executor), now)
		switch {
		case roster != nil && len(roster.Executors[d.Executor]) > 0:
			continue
		case roster == nil || now.Before(roster.CompleteFrom):
			sure = false
			continue
		case len(troubles) == 0 || troubles[len(troubles)-1].Executor != d.Executor:
			troubles = append(troubles, api.Trouble{
				ID: "offline:" + d.Executor, Kind: api.TroubleOffline, Executor: d.Executor, Muted: true,
				Detail: fmt.Sprintf("No instance of the executor %s is connected.", d.Executor),
			})
		}
		last := &troubles[len(troubles)-1]
		last.Groups, last.Count = union(last.Groups, d.Group), last.Count+d.Jobs
		if !d.Needs.Mute {
			last.Channels, last.Muted = union(last.Channels, d.Needs.Channels...), false
		}
	}
	return troubles, sure
}

func union[T ~string](names []T, more ...T) []T {
	return slices.Compact(slices.Sorted(slices.Values(append(names, more...))))
}
