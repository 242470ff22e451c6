package query

import (
	"context"
	"fmt"
	"slices"

	"github.com/hotaru/hotaru/contracts/api"
	"github.com/hotaru/hotaru/scheduler-svc/internal/app/engine"
	"github.com/hotaru/hotaru/shared/control"
	"github.com/hotaru/hotaru/shared/domain/execution"
	"github.com/hotaru/hotaru/shared/domain/fault"
	"github.com/hotaru/hotaru/shared/domain/job"
)

// JobFinder reads the jobs that a caller names.
type JobFinder interface {
	// Jobs returns those of the jobs that exist.
	Jobs(ctx context.Context, ids []string) ([]job.Record, error)
	// JobsIncludingDeleted also returns those that are deleted and not yet purged.
	JobsIncludingDeleted(ctx context.Context, ids []string) ([]job.Record, error)
	// ListVersions sorts the superseded versions by number. The page must have a position.
	ListVersions(ctx context.Context, key job.Key, page Page) ([]job.Version, error)
}

// JobLister reads lists of jobs, and of what belongs to them.
type JobLister interface {
	// ListJobs sorts by creation in Unix microseconds, then key. An empty filter selects all.
	ListJobs(ctx context.Context, query control.JobQuery, page Page) ([]job.Record, error)
	// RecentExecutions returns the first executions of each of 1 to 100 jobs, as ListExecutions sorts them.
	RecentExecutions(ctx context.Context, keys []job.Key, limit int) (map[job.Key][]*execution.Execution, error)
	// ListGaps sorts by first slot in Unix microseconds.
	ListGaps(ctx context.Context, key job.Key, page Page) ([]job.Gap, error)
}

// Jobs reads jobs.
type Jobs struct {
	Finder     JobFinder
	Lister     JobLister
	RulesCache *engine.RulesCache
	Clock      *engine.Clock
}

// Get returns a job.
func (j Jobs) Get(ctx context.Context, id string) (api.Job, error) {
	record, err := FindJob(ctx, j.Finder.Jobs, id)
	if err != nil {
		return api.Job{}, err
	}
	return record.View(j.RulesCache.Calendars(), j.RulesCache.Zones()), nil
}

// FindJob returns the job that read finds, or a NotFound fault.
func FindJob(ctx context.Context, read func(context.Context, []string) ([]job.Record, error), id string) (*job.Record, error) {
	if !IsStorable(id) {
		return nil, job.NotFound(id)
	}
	records, err := read(ctx, []string{id})
	if err != nil {
		return nil, fmt.Errorf("read job %q: %w", id, err)
	}
	if len(records) == 0 {
		return nil, job.NotFound(id)
	}
	return &records[0], nil
}

// recentJobs is how many jobs have their latest executions read at once.
const recentJobs = 50

// List returns jobs, newest first.
func (j Jobs) List(ctx context.Context, query control.JobQuery) (api.Page[api.Job], error) {
	var faults fault.Fields
	if query.Recent < 0 || query.Recent > control.MaxRecent {
		faults.Add("recent", "recent-out-of-range", "%d is not between 0 and %d", query.Recent, control.MaxRecent)
	}
	if len(query.IDs) > control.MaxJobIDs {
		faults.AddMessage("ids", fault.TooMany(len(query.IDs), control.MaxJobIDs))
	}
	if err := faults.Err(); err != nil {
		return api.Page[api.Job]{}, err
	}
	query.IDs = slices.Clone(query.IDs)
	for i, id := range query.IDs {
		if !IsStorable(id) {
			query.IDs[i] = "" // No job has this one either.
		}
	}

	var keys []job.Key
	page, err := paginate(query.Paging, func(page Page) ([]job.Record, error) {
		if !allStorable(slices.Concat(query.Groups, []string{query.Executor, query.Search})) || len(query.Labels) > job.MaxLabels {
			return nil, nil
		}
		return j.Lister.ListJobs(ctx, query, page)
	}, func(record job.Record) (api.Job, Position) {
		keys = append(keys, record.Key)
		view := record.View(j.RulesCache.Calendars(), j.RulesCache.Zones())
		return view, Position{Major: record.CreatedAt.UnixMicro(), Minor: int64(record.Key)}
	})
	if err == nil && query.Recent > 0 {
		err = j.addRecent(ctx, page.Items, keys, query.Recent)
	}
	return page, err
}

func (j Jobs) addRecent(ctx context.Context, views []api.Job, keys []job.Key, limit int) error {
	for chunk := range slices.Chunk(keys, recentJobs) {
		recent, err := j.Lister.RecentExecutions(ctx, chunk, limit)
		if err != nil {
			return fmt.Errorf("read the jobs' latest executions: %w", err)
		}
		for i, key := range chunk {
			for _, found := range recent[key] {
				views[i].Status.Recent = append(views[i].Status.Recent, found.View())
			}
		}
		views = views[len(chunk):]
	}
	return nil
}

// Gaps returns a job's gaps, newest first, including the open gap of a job that is paused.
func (j Jobs) Gaps(ctx context.Context, query control.JobPaging) (api.Page[api.Gap], error) {
	record, err := FindJob(ctx, j.Finder.Jobs, query.Job)
	if err != nil {
		return api.Page[api.Gap]{}, err
	}
	return paginate(query.Paging, func(page Page) ([]job.Gap, error) {
		gaps, err := j.Lister.ListGaps(ctx, record.Key, page)
		open, paused := record.OpenGap(j.Clock.Now(), j.RulesCache.Zones())
		// The job may have been resumed since it was read, and its gap stored.
		if paused && query.After == "" && (len(gaps) == 0 || gaps[0].Last.Before(open.First)) {
			gaps = append([]job.Gap{open}, gaps...)
		}
		return gaps, err
	}, func(gap job.Gap) (api.Gap, Position) {
		return gap.View(), Position{Major: gap.First.UnixMicro()}
	})
}

// Versions returns a job's versions, newest first. A parameter that is secret in one is masked in all.
func (j Jobs) Versions(ctx context.Context, query control.JobPaging) (api.Page[api.JobVersion], error) {
	record, err := FindJob(ctx, j.Finder.Jobs, query.Job)
	if err != nil {
		return api.Page[api.JobVersion]{}, err
	}
	kept, err := ReadVersions(ctx, j.Finder, record)
	if err != nil {
		return api.Page[api.JobVersion]{}, err
	}
	var secrets []string
	for _, version := range kept.All {
		secrets = append(secrets, version.Job().SecretParams...)
	}
	return paginate(query.Paging, func(page Page) ([]job.Version, error) {
		rest := slices.DeleteFunc(kept.All, func(version job.Version) bool {
			return query.After != "" && version.Version >= page.After.Major
		})
		return rest[:min(len(rest), page.Limit)], nil
	}, func(version job.Version) (api.JobVersion, Position) {
		return version.View(secrets...), Position{Major: version.Version}
	})
}
