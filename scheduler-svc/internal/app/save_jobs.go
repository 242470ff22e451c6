package app

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/hotaru/hotaru/contracts/api"
	"github.com/hotaru/hotaru/contracts/spec"
	"github.com/hotaru/hotaru/shared/control"
	"github.com/hotaru/hotaru/shared/domain/fault"
	"github.com/hotaru/hotaru/shared/domain/ident"
	"github.com/hotaru/hotaru/shared/domain/job"
	"github.com/hotaru/hotaru/shared/domain/shard"
)

// maxWarned bounds how many jobs of one call have their coming year examined.
const maxWarned = 200

// Save checks every job, and only then has each shard's owner save its own.
func (j Jobs) Save(ctx context.Context, call control.Save) (api.Applied, error) {
	return j.save(ctx, call, false)
}

func (j Jobs) save(ctx context.Context, call control.Save, rollback bool) (api.Applied, error) {
	now := j.Requester.Clock.Now()
	defs, err := j.check(ctx, call, now)
	if err != nil {
		return api.Applied{}, err
	}
	links, err := j.checkLinks(ctx, call, defs)
	if err != nil {
		return api.Applied{}, err
	}
	applied := api.Applied{Jobs: make([]api.Saved, len(call.Jobs))}
	if len(call.Jobs) == 0 {
		return applied, nil
	}

	indexes := map[int][]int{}
	for i := range call.Jobs {
		number := ident.JobShard(call.Jobs[i].ID, j.Requester.Shards)
		indexes[number] = append(indexes[number], i)
	}
	var requests []shard.Request
	for _, number := range slices.Sorted(maps.Keys(indexes)) {
		request := shard.Request{
			Shard: number, Kind: shard.Save, CreateOnly: call.CreateOnly,
			OnlyExecutor: call.OnlyExecutor, OnlyGroups: call.OnlyGroups, Versions: map[string]int64{}, Rollback: rollback, Reach: job.ReachOf(call.Reach),
		}
		for _, i := range indexes[number] {
			request.Jobs = append(request.Jobs, call.Jobs[i])
			if version := call.Versions[call.Jobs[i].ID]; version != 0 {
				request.Versions[call.Jobs[i].ID] = version
			}
		}
		requests = append(requests, request)
	}
	outcomes, err := j.Requester.askAll(ctx, call.Origin, requests)
	if err != nil {
		return api.Applied{}, err
	}

	for number, own := range indexes {
		saved := outcomes[number].Saved
		if len(saved) != len(own) {
			return api.Applied{}, fault.New(fault.Conflict, "the request key was already used for another change")
		}
		for n, i := range own {
			applied.Jobs[i] = api.Saved{ID: defs[i].ID, Outcome: saved[n]}
			if i < maxWarned && saved[n] != api.Kept {
				applied.Jobs[i].Warnings = links.warnings(defs[i], now)
			}
		}
	}
	return applied, nil
}

// Plan returns what Save would do.
func (j Jobs) Plan(ctx context.Context, call control.Save) (api.Plan, error) {
	now := j.Requester.Clock.Now()
	defs, err := j.check(ctx, call, now)
	if err != nil {
		return api.Plan{}, err
	}
	links, err := j.checkLinks(ctx, call, defs)
	if err != nil {
		return api.Plan{}, err
	}
	ids := make([]string, len(defs))
	for i, def := range defs {
		ids[i] = def.ID
	}
	stored, err := j.stored(ctx, ids)
	if err != nil {
		return api.Plan{}, err
	}
	maps.DeleteFunc(stored, func(_ string, record *job.Record) bool { return record.Deleted() })
	plan := api.Plan{Jobs: make([]api.PlannedJob, len(defs))}
	for i, doc := range call.Jobs {
		if record := stored[doc.ID]; record != nil && job.HasMask(doc) {
			doc, _ = job.Unmask(doc, record.Current().Job()) // check has seen to it.
		}
		if plan.Jobs[i] = job.Plan(stored[doc.ID], doc, links.stored, links.calendars, now); i < maxWarned {
			plan.Jobs[i].Warnings = links.warnings(defs[i], now)
		}
	}
	return plan, nil
}

// Rollback saves an earlier version as the next. What has become secret since stays so.
func (j Jobs) Rollback(ctx context.Context, call control.Rollback) (api.Job, error) {
	record, err := findJob(ctx, j.Reader.Jobs, call.Job)
	if err != nil {
		return api.Job{}, err
	}
	versions, err := j.Reader.ListVersions(ctx, record.Key, Page{After: Position{Major: call.Version + 1}, Limit: 1})
	if err != nil {
		return api.Job{}, fmt.Errorf("read version %d: %w", call.Version, err)
	}
	if call.Version == record.Version {
		return j.Get(ctx, call.Job)
	}
	if len(versions) == 0 || versions[0].Version != call.Version {
		return api.Job{}, fault.New(fault.NotFound, "job %q has no version %d; it is at version %d, and keeps %d before that", call.Job, call.Version, record.Version, job.KeptVersions)
	}
	doc := versions[0].Job()
	for _, name := range record.Current().Job().SecretParams {
		if !slices.Contains(doc.SecretParams, name) {
			doc.SecretParams = append(doc.SecretParams, name)
		}
	}
	if _, err := j.save(ctx, control.Save{Origin: call.Origin, Jobs: []spec.Job{doc}, Reach: call.Reach}, true); err != nil {
		return api.Job{}, err
	}
	return j.Get(ctx, call.Job)
}
