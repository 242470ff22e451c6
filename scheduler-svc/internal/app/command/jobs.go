package command

import (
	"context"
	"time"

	"github.com/hotaru/hotaru/contracts/api"
	"github.com/hotaru/hotaru/scheduler-svc/internal/app/query"
	"github.com/hotaru/hotaru/shared/control"
	"github.com/hotaru/hotaru/shared/domain/fault"
	"github.com/hotaru/hotaru/shared/domain/ident"
	"github.com/hotaru/hotaru/shared/domain/scheduling/shard"
)

// Jobs changes jobs.
type Jobs struct {
	Coordinator
	Calendars CalendarReader
	// Query reads the stored jobs, for checks and for replies.
	Query query.Jobs
	// Executors lists those that are connected.
	Executors func() api.Page[api.Executor]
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
		return api.Job{}, fault.New(fault.Invalid, "pause-end-passed", "until: %s has passed", call.Until.Format(time.RFC3339))
	}
	return j.change(ctx, call, shard.Pause)
}

// Resume lets a job's slots fire again, from now.
func (j Jobs) Resume(ctx context.Context, call control.JobChange) (api.Job, error) {
	return j.change(ctx, call, shard.Resume)
}

func (j Jobs) change(ctx context.Context, call control.JobChange, kind shard.RequestKind) (api.Job, error) {
	if _, err := j.Requester.send(ctx, call.Origin, jobRequest(kind, call)); err != nil {
		return api.Job{}, err
	}
	return j.Query.Get(ctx, call.Job)
}

func jobRequest(kind shard.RequestKind, call control.JobChange) shard.Request {
	request := shard.Request{Kind: kind, Job: call.Job, OnlyExecutor: call.OnlyExecutor, Until: query.StoredTime(call.Until)}
	if call.Version != 0 {
		request.Versions = map[string]int64{call.Job: call.Version}
	}
	return request
}
