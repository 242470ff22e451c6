package query

import (
	"context"
	"encoding/base64"
	"fmt"
	"time"

	"github.com/hotaru/hotaru/contracts/api"
	"github.com/hotaru/hotaru/scheduler-svc/internal/app/engine"
	"github.com/hotaru/hotaru/shared/control"
	"github.com/hotaru/hotaru/shared/domain/fault"
	"github.com/hotaru/hotaru/shared/domain/job"
	"github.com/hotaru/hotaru/shared/domain/tzdb"
)

// ZoneJobs finds the jobs that new zone data may affect.
type ZoneJobs interface {
	// JobsInZones returns the jobs whose schedule is in one of the zones, by id. An empty list of groups selects all.
	JobsInZones(ctx context.Context, zones, groups []string, limit int) ([]job.Record, error)
}

// Zones reads the zone data, and what a release of it changes.
type Zones struct {
	Store      engine.ZoneStore
	Jobs       ZoneJobs
	RulesCache *engine.RulesCache
}

// Get returns the release in force, and what it changed.
func (z Zones) Get(ctx context.Context, query control.ZoneQuery) (api.ZoneData, error) {
	releases, err := z.Store.ZoneReleases(ctx)
	if err != nil || len(releases) == 0 {
		return api.ZoneData{}, fault.New(fault.Unavailable, "zones-data-unreadable", "the zone data cannot be read: %v", err)
	}
	data, err := z.RulesCache.ZoneRelease(ctx, releases[0].Release)
	if err != nil {
		return api.ZoneData{}, err
	}
	view := zoneView(data)
	if len(releases) > 1 {
		former, err := z.RulesCache.ZoneRelease(ctx, releases[1].Release)
		if err != nil {
			return api.ZoneData{}, err
		}
		view, err = z.Compare(ctx, data, former, releases[0].LoadedAt, query.Groups)
		if err != nil {
			return api.ZoneData{}, err
		}
	}
	view.LoadedAt, view.LoadedBy = releases[0].LoadedAt, releases[0].LoadedBy
	return view, nil
}

// Compare returns what data changes from an instant on.
func (z Zones) Compare(ctx context.Context, data, former *tzdb.Data, from time.Time, groups []string) (api.ZoneData, error) {
	view := zoneView(data)
	view.Previous = former.Release
	var names []string
	changedFrom := map[string]time.Time{}
	for _, name := range data.ChangesFrom(former) {
		if at, differs := data.FirstDifference(former, name, from); differs {
			names = append(names, name)
			changedFrom[name] = at
			view.Changes = append(view.Changes, api.ZoneChange{
				Zone: name, From: at, OldOffset: offsetIn(former, name, at), NewOffset: offsetIn(data, name, at),
			})
		}
	}
	records, err := z.Jobs.JobsInZones(ctx, names, groups, api.MaxAffectedJobs+1)
	if err != nil {
		return api.ZoneData{}, fmt.Errorf("read the jobs of the changed zones: %w", err)
	}
	view.MoreJobs = len(records) > api.MaxAffectedJobs
	for i := range records[:min(len(records), api.MaxAffectedJobs)] {
		if affected, ok := records[i].AffectedBy(data, former, changedFrom); ok {
			view.Jobs = append(view.Jobs, affected)
		}
	}
	return view, nil
}

func zoneView(data *tzdb.Data) api.ZoneData {
	release := api.ZoneRelease{Release: data.Release, Date: data.Date}
	return api.ZoneData{ZoneRelease: release, Changes: []api.ZoneChange{}, Jobs: []api.AffectedJob{}}
}

func offsetIn(data *tzdb.Data, name string, at time.Time) string {
	zone, _ := data.Load(name) // It has just been compared.
	return at.In(zone).Format("-07:00")
}

// Archive returns the release in force, without its archive if that is the one that the caller has.
func (z Zones) Archive(ctx context.Context, has string) (api.ZoneArchive, error) {
	rules, err := z.RulesCache.Refresh(ctx)
	if err != nil {
		return api.ZoneArchive{}, err
	}
	reply := api.ZoneArchive{Release: rules.Zones.Release}
	if has != reply.Release {
		reply.Archive = base64.StdEncoding.EncodeToString([]byte(rules.Zones.Archive()))
	}
	return reply, nil
}
