package diagnostics

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/hotaru/hotaru/contracts/api"
	"github.com/hotaru/hotaru/scheduler-svc/internal/app/engine"
	"github.com/hotaru/hotaru/scheduler-svc/internal/app/query"
	"github.com/hotaru/hotaru/shared/control"
	"github.com/hotaru/hotaru/shared/domain/ident"
	"github.com/hotaru/hotaru/shared/domain/job"
	"github.com/hotaru/hotaru/shared/domain/scheduling/shard"
	"github.com/hotaru/hotaru/shared/domain/text"
)

const (
	maxTroubles = 10_000
	// Which executors are needed takes a scan of every job. The answer is kept for minDemandTTL,
	// or for demandTTLFactor times as long as the scan took.
	minDemandTTL    = 10 * time.Second
	demandTTLFactor = 200
)

// Demand is the active jobs of one group that need the same of one executor.
type Demand struct {
	Executor, Group string
	Needs           job.Requirements
	Jobs            int64
	// Example is the id of one of them.
	Example string
}

// TroubleReader reads the troubles that shards have recorded.
type TroubleReader interface {
	// Troubles returns those that are open, and then those that were resolved since a time.
	Troubles(ctx context.Context, resolvedSince time.Time, limit int) ([]shard.TroubleRecord, error)
	// JobsByKey finds deleted jobs too.
	JobsByKey(ctx context.Context, keys []job.Key) ([]job.Record, error)
}

// JobScanner searches all jobs for those that may need a person.
type JobScanner interface {
	JobsWithDeadline(ctx context.Context) ([]job.Record, error)
	// OverdueJobs returns the active jobs whose cursor is before a time, or missing.
	OverdueJobs(ctx context.Context, before time.Time, limit int) ([]job.Record, error)
	// Demand sorts by executor and group. It leaves out a job that has had its last slot and has nothing
	// unfinished, unless withTroubled is set and the job has an open trouble, which a repair may end.
	Demand(ctx context.Context, withTroubled bool) ([]Demand, error)
}

// Troubles finds what needs a person: the troubles that shards have recorded, missed deadlines, and offline executors.
type Troubles struct {
	Store   TroubleReader
	Jobs    JobScanner
	Slots   query.Slots
	Rosters *engine.RosterSet

	mu          sync.Mutex
	deadlines   map[job.Key]*deadlineTracker
	demand      []Demand
	demandUntil time.Time
}

// List returns the open troubles, and those that were resolved lately.
func (t *Troubles) List(ctx context.Context, filter control.TroubleQuery) (control.Troubles, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	now, found := t.Slots.Clock.Now(), control.Troubles{Items: []api.Trouble{}}
	if err := addRecorded(ctx, t.Store, &found, now.Add(-filter.ResolvedWithin)); err != nil {
		return found, fmt.Errorf("read troubles: %w", err)
	}
	if err := t.addDeadlines(ctx, &found, now); err != nil {
		return found, fmt.Errorf("check deadlines: %w", err)
	}
	if began := time.Now(); began.After(t.demandUntil) {
		demand, err := t.Jobs.Demand(ctx, false)
		if err != nil {
			return found, fmt.Errorf("read which executors are needed: %w", err)
		}
		t.demand = demand
		t.demandUntil = began.Add(min(max(minDemandTTL, demandTTLFactor*time.Since(began)), 5*time.Minute))
	}
	offline, sure := t.offline(t.demand, now)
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

// addRecorded adds the troubles that shards have recorded.
func addRecorded(ctx context.Context, store TroubleReader, found *control.Troubles, resolvedSince time.Time) error {
	recorded, err := store.Troubles(ctx, resolvedSince, maxTroubles)
	if err != nil {
		return err
	}
	if len(recorded) == maxTroubles {
		found.Unsure = append(found.Unsure, api.TroubleFailed, api.TroubleMissed, api.TroubleUnstopped, api.TroubleSilent)
	}
	jobs := map[job.Key]*job.Record{}
	for _, trouble := range recorded {
		jobs[trouble.Job] = nil
	}
	records, err := store.JobsByKey(ctx, slices.Collect(maps.Keys(jobs)))
	for i := range records {
		jobs[records[i].Key] = &records[i]
	}
	for _, trouble := range recorded {
		if jobs[trouble.Job] == nil {
			continue
		}
		view := troubleOf(jobs[trouble.Job], api.TroubleKind(trouble.Kind))
		view.ID = string(trouble.Kind) + ":" + ident.Execution(trouble.ID).String()
		view.Since, view.ResolvedAt, view.Count, view.Detail = trouble.Since, trouble.ResolvedAt, trouble.Count, trouble.Detail
		view.Coded = trouble.Coded.View()
		if trouble.Execution != 0 {
			view.Execution = trouble.Execution.String()
		}
		found.Items = append(found.Items, view)
	}
	return err
}

// offline returns the needed executors that have no instance, and whether every roster
// could be trusted. One is muted if all of its jobs are.
func (t *Troubles) offline(demand []Demand, now time.Time) (troubles []api.Trouble, sure bool) {
	sure = true
	for _, d := range demand {
		roster := t.Rosters.Fresh(ident.GatewayShard(d.Executor), now)
		switch {
		case roster != nil && len(roster.Executors[d.Executor]) > 0:
			continue
		case roster == nil || now.Before(roster.CompleteFrom):
			sure = false
			continue
		case len(troubles) == 0 || troubles[len(troubles)-1].Executor != d.Executor:
			detail := executorOffline(d.Executor)
			troubles = append(troubles, api.Trouble{
				ID: "offline:" + d.Executor, Kind: api.TroubleOffline, Executor: d.Executor, Muted: true,
				Detail: detail.Text, Coded: detail.Coded.View(),
			})
		}
		last := &troubles[len(troubles)-1]
		last.Groups = union(last.Groups, d.Group)
		last.Count += d.Jobs
		if !d.Needs.Mute {
			last.Channels = union(last.Channels, d.Needs.Channels...)
			last.Muted = false
		}
	}
	return troubles, sure
}

func executorOffline(executor string) text.Message {
	return text.New("executor-offline", "No instance of the executor %s is connected.", executor)
}

func union[T ~string](names []T, more ...T) []T {
	return slices.Compact(slices.Sorted(slices.Values(append(names, more...))))
}
