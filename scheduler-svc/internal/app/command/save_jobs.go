package command

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/hotaru/hotaru/contracts/api"
	"github.com/hotaru/hotaru/contracts/spec"
	"github.com/hotaru/hotaru/scheduler-svc/internal/app/query"
	"github.com/hotaru/hotaru/shared/control"
	"github.com/hotaru/hotaru/shared/domain/fault"
	"github.com/hotaru/hotaru/shared/domain/ident"
	"github.com/hotaru/hotaru/shared/domain/job"
	"github.com/hotaru/hotaru/shared/domain/scheduling/shard"
	"github.com/hotaru/hotaru/shared/domain/text"
)

// maxWarned bounds how many jobs of one call get warnings, which take a look at a year of slots.
const maxWarned = 200

// Save creates, replaces and deletes jobs, and saves calendars. It does all of that or none.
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
	decision, results, err := j.commitSaves(ctx, call, splitByShard(call, j.Requester.Shards, rollback))
	if err != nil {
		return api.Applied{}, err
	}

	applied := api.Applied{Jobs: make([]api.Saved, len(call.Jobs))}
	for _, c := range decision.Calendars {
		applied.Calendars = append(applied.Calendars, api.SavedCalendar{Name: c.Name, Outcome: api.Outcome(c.Outcome), Version: c.Version})
	}
	// Each shard answers in the order of the call. taken counts the answers that have been matched.
	taken := map[int]int{}
	for i, def := range defs {
		number := ident.JobShard(def.ID, j.Requester.Shards)
		if taken[number] == len(results[number].Saved) {
			return api.Applied{}, keyReusedError()
		}
		outcome := results[number].Saved[taken[number]]
		taken[number]++
		applied.Jobs[i] = api.Saved{ID: def.ID, Outcome: api.Outcome(outcome)}
		if i < maxWarned && outcome != job.Kept {
			warnings := links.warnings(def, now)
			applied.Jobs[i].Warnings, applied.Jobs[i].CodedWarnings = text.English(warnings), text.Views(warnings)
		}
	}
	for _, result := range results {
		applied.Deleted = append(applied.Deleted, result.Deleted...)
	}
	slices.Sort(applied.Deleted)
	return applied, nil
}

func keyReusedError() error {
	return fault.New(fault.Conflict, "request-key-reused", "the request key was already used for another change")
}

// commitSaves returns the result of each request by its shard.
func (j Jobs) commitSaves(ctx context.Context, call control.Save, saves []shard.Request) (Decision, map[int]shard.RequestResult, error) {
	switch {
	case len(call.Calendars) > 0:
		parts := twoPhaseChange(call, saves)
		parts.write = writeCalendars(call.Origin, call.Calendars, j.Requester.Clock.Now())
		decision, results, err := j.commit(ctx, call.Origin, parts)
		if err == nil {
			err = j.awaitOwners(ctx, call.Origin)
		}
		return decision, results, err
	case len(saves) > 1:
		return j.commit(ctx, call.Origin, twoPhaseChange(call, saves))
	case len(saves) == 1:
		result, err := j.editOneShard(ctx, call.Origin, saves[0])
		return Decision{}, map[int]shard.RequestResult{saves[0].Shard: result}, err
	}
	return Decision{}, nil, nil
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
	ids := slices.Clone(call.Delete)
	for _, def := range defs {
		ids = append(ids, def.ID)
	}
	stored, err := j.readStored(ctx, ids)
	if err != nil {
		return api.Plan{}, err
	}
	if err := j.checkPreconditions(ctx, call, stored); err != nil {
		return api.Plan{}, err
	}
	maps.DeleteFunc(stored, func(_ string, record *job.Record) bool { return record.Deleted() })
	plan := api.Plan{Jobs: make([]api.PlannedJob, len(defs))}
	for i, doc := range call.Jobs {
		if record := stored[doc.ID]; record != nil && job.HasMask(doc) {
			doc, _ = job.Unmask(doc, record.Current().Job()) // check has made sure that this works.
		}
		plan.Jobs[i] = job.Plan(stored[doc.ID], doc, links.stored, links.calendars, now, j.RulesCache.Zones())
		if i < maxWarned {
			warnings := links.warnings(defs[i], now)
			plan.Jobs[i].Warnings, plan.Jobs[i].CodedWarnings = text.English(warnings), text.Views(warnings)
		}
	}
	return plan, nil
}

// Rollback saves an earlier version as the next. What has become secret since stays so.
func (j Jobs) Rollback(ctx context.Context, call control.Rollback) (api.Job, error) {
	record, err := query.FindJob(ctx, j.Query.Finder.Jobs, call.Job)
	if err != nil {
		return api.Job{}, err
	}
	doc, err := j.readVersion(ctx, record, call.Version)
	if err != nil {
		return api.Job{}, err
	}
	for _, name := range record.Current().Job().SecretParams {
		if !slices.Contains(doc.SecretParams, name) {
			doc.SecretParams = append(doc.SecretParams, name)
		}
	}
	// Even with no expected version, the job must be the one whose secrets were just read.
	versions := map[string]int64{call.Job: cmp.Or(call.ExpectedVersion, record.Version)}
	save := control.Save{Origin: call.Origin, Jobs: []spec.Job{doc}, AllowedGroups: call.AllowedGroups, Versions: versions}
	if _, err := j.save(ctx, save, true); err != nil {
		return api.Job{}, err
	}
	return j.Query.Get(ctx, call.Job)
}

// readVersion returns a job's document as it was at a version.
func (j Jobs) readVersion(ctx context.Context, record *job.Record, version int64) (spec.Job, error) {
	if version == record.Version {
		return record.Current().Job(), nil
	}
	versions, err := j.Query.Finder.ListVersions(ctx, record.Key, query.Page{After: query.Position{Major: version + 1}, Limit: 1})
	if err != nil {
		return spec.Job{}, fmt.Errorf("read version %d: %w", version, err)
	}
	if len(versions) == 0 || versions[0].Version != version {
		return spec.Job{}, fault.New(fault.NotFound, "rollback-version-not-kept",
			"job %q has no version %d; it is at version %d, and keeps %d before that",
			record.ID, version, record.Version, job.KeptVersions)
	}
	return versions[0].Job(), nil
}
