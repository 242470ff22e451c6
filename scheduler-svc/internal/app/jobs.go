package app

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/hotaru/hotaru/contracts/api"
	"github.com/hotaru/hotaru/shared/control"
	"github.com/hotaru/hotaru/shared/domain/fault"
	"github.com/hotaru/hotaru/shared/domain/ident"
	"github.com/hotaru/hotaru/shared/domain/job"
	"github.com/hotaru/hotaru/shared/domain/scheduling/shard"
)

// Jobs reads and changes jobs.
type Jobs struct {
	Reader JobReader
	Coordinator
	Rulings *Rulings
	// Executors lists those that are connected.
	Executors func() api.Page[api.Executor]
}

// Get returns a job.
func (j Jobs) Get(ctx context.Context, id string) (api.Job, error) {
	record, err := findJob(ctx, j.Reader.Jobs, id)
	if err != nil {
		return api.Job{}, err
	}
	return record.View(j.Rulings.Calendars(), j.Rulings.Zones()), nil
}

// findJob returns the job that read finds, or else a fault.
func findJob(ctx context.Context, read func(context.Context, []string) ([]job.Record, error), id string) (*job.Record, error) {
	if !storable(id) {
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

// storable reports whether text from a caller could be the name of anything.
// PostgreSQL would refuse even to compare other text.
func storable(text string) bool { return job.CheckText("", text) == nil }

func allStorable(texts []string) bool {
	return !slices.ContainsFunc(texts, func(text string) bool { return !storable(text) })
}

// recentJobs is how many jobs have their latest executions read at once.
const recentJobs = 50

// List returns jobs, newest first.
func (j Jobs) List(ctx context.Context, query control.JobQuery) (api.Page[api.Job], error) {
	var faults fault.Fields
	if query.Recent < 0 || query.Recent > control.MaxRecent {
		faults.Add("recent", "%d is not between 0 and %d", query.Recent, control.MaxRecent)
	}
	if len(query.IDs) > control.MaxJobIDs {
		faults.Add("ids", "there are %d; the most is %d", len(query.IDs), control.MaxJobIDs)
	}
	if err := faults.Err(); err != nil {
		return api.Page[api.Job]{}, err
	}
	query.IDs = slices.Clone(query.IDs)
	for i, id := range query.IDs {
		if !storable(id) {
			query.IDs[i] = "" // No job has this one either.
		}
	}

	var keys []job.Key
	page, err := paginate(query.Paging, func(page Page) ([]job.Record, error) {
		if !allStorable(slices.Concat(query.Groups, []string{query.Executor, query.Search})) || len(query.Labels) > job.MaxLabels {
			return nil, nil
		}
		return j.Reader.ListJobs(ctx, query, page)
	}, func(record job.Record) (api.Job, Position) {
		keys = append(keys, record.Key)
		return record.View(j.Rulings.Calendars(), j.Rulings.Zones()), Position{Major: record.CreatedAt.UnixMicro(), Minor: int64(record.Key)}
	})
	if err == nil && query.Recent > 0 {
		err = j.addRecent(ctx, page.Items, keys, query.Recent)
	}
	return page, err
}

func (j Jobs) addRecent(ctx context.Context, views []api.Job, keys []job.Key, limit int) error {
	for chunk := range slices.Chunk(keys, recentJobs) {
		recent, err := j.Reader.RecentExecutions(ctx, chunk, limit)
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

// Gaps returns a job's gaps, newest first, that of a lasting pause included.
func (j Jobs) Gaps(ctx context.Context, query control.JobPaging) (api.Page[api.Gap], error) {
	record, err := findJob(ctx, j.Reader.Jobs, query.Job)
	if err != nil {
		return api.Page[api.Gap]{}, err
	}
	return paginate(query.Paging, func(page Page) ([]api.Gap, error) {
		gaps, err := j.Reader.ListGaps(ctx, record.Key, page)
		// The job may have been resumed since it was read.
		if open, ok := record.OpenGap(j.Requester.Clock.Now(), j.Rulings.Zones()); ok && query.After == "" && (len(gaps) == 0 || gaps[0].Last.Before(open.First)) {
			gaps = append([]api.Gap{open}, gaps...)
		}
		return gaps, err
	}, func(gap api.Gap) (api.Gap, Position) {
		return gap, Position{Major: gap.First.UnixMicro()}
	})
}

// Versions returns a job's versions, newest first. A parameter that is secret in one is masked in all.
func (j Jobs) Versions(ctx context.Context, query control.JobPaging) (api.Page[api.JobVersion], error) {
	record, err := findJob(ctx, j.Reader.Jobs, query.Job)
	if err != nil {
		return api.Page[api.JobVersion]{}, err
	}
	kept, err := versionsOf(ctx, j.Reader, record)
	if err != nil {
		return api.Page[api.JobVersion]{}, err
	}
	var secrets []string
	for _, version := range kept.all {
		secrets = append(secrets, version.Job().SecretParams...)
	}
	return paginate(query.Paging, func(page Page) ([]job.Version, error) {
		rest := slices.DeleteFunc(kept.all, func(version job.Version) bool { return query.After != "" && version.Version >= page.After.Major })
		return rest[:min(len(rest), page.Limit)], nil
	}, func(version job.Version) (api.JobVersion, Position) {
		return version.View(secrets...), Position{Major: version.Version}
	})
}

// Delete deletes a job. Its history stays.
func (j Jobs) Delete(ctx context.Context, call control.JobChange) (struct{}, error) {
	request := jobRequest(shard.Delete, call)
	request.Shard = ident.JobShard(call.Job, j.Requester.Shards)
	_, err := j.editOneShard(ctx, call.Origin, request)
	return struct{}{}, err
}

// Pause stops a job's slots from firing.
func (j Jobs) Pause(ctx context.Context, call control.JobChange) (api.Job, error) {
	if !call.Until.IsZero() && !call.Until.After(j.Requester.Clock.Now()) {
		return api.Job{}, fault.New(fault.Invalid, "until: %s has passed", call.Until.Format(time.RFC3339))
	}
	return j.change(ctx, call, shard.Pause)
}

// Resume lets a job's slots fire again, from now.
func (j Jobs) Resume(ctx context.Context, call control.JobChange) (api.Job, error) {
	return j.change(ctx, call, shard.Resume)
}

func (j Jobs) change(ctx context.Context, call control.JobChange, kind shard.RequestKind) (api.Job, error) {
	if _, err := j.Requester.ask(ctx, call.Origin, jobRequest(kind, call)); err != nil {
		return api.Job{}, err
	}
	return j.Get(ctx, call.Job)
}

func jobRequest(kind shard.RequestKind, call control.JobChange) shard.Request {
	request := shard.Request{Kind: kind, Job: call.Job, OnlyExecutor: call.OnlyExecutor, Until: call.Until.UTC().Truncate(time.Microsecond)}
	if call.Version != 0 {
		request.Versions = map[string]int64{call.Job: call.Version}
	}
	return request
}
