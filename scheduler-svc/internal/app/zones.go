package app

import (
	"context"
	"crypto/rand"
	"encoding/base64"
	"fmt"
	"log/slog"
	"time"

	"github.com/hotaru/hotaru/contracts/api"
	"github.com/hotaru/hotaru/shared/control"
	"github.com/hotaru/hotaru/shared/domain/fault"
	"github.com/hotaru/hotaru/shared/domain/job"
	"github.com/hotaru/hotaru/shared/domain/tzdb"
)

// ZoneJobs finds the jobs that new zone data may affect.
type ZoneJobs interface {
	// JobsNamingZones returns, by id, the jobs for which NamesZone holds for one of the zones. No groups selects all.
	JobsNamingZones(ctx context.Context, zones, groups []string, limit int) ([]job.Record, error)
}

// Zones shows and replaces the zone data. It is stored, so that all nodes plan by one release, whatever they were built with.
type Zones struct {
	Rules Rules
	Jobs  ZoneJobs
}

// AdoptBuiltIn puts the program's own release in force, if it is newer than the stored one.
func (z Zones) AdoptBuiltIn(ctx context.Context, log *slog.Logger) error {
	data := tzdb.BuiltIn()
	releases, err := z.Rules.Rulings.book.ZoneReleases(ctx)
	if err != nil {
		return fmt.Errorf("read which zone data is in force: %w", err)
	}
	if len(releases) == 0 || tzdb.Compare(data.Release, releases[0].Release) > 0 {
		origin := control.Origin{Actor: "hotaru", Key: rand.Text(), Reason: "it came with the program"}
		write := func(tx Transaction) error { return z.storeIfNewer(ctx, tx, origin, data) }
		if err := changeOnce(ctx, z.Rules.Decisions, z.Rules.Requester.Clock, origin, write); err != nil {
			return fmt.Errorf("store the zone data %s: %w", data.Release, err)
		}
		if len(releases) > 0 {
			log.Info("newer zone data is in force; `hotaru zones` lists the jobs whose slots move", "release", data.Release, "previous", releases[0].Release)
		}
	}
	_, err = z.Rules.Rulings.refresh(ctx)
	return err
}

func (z Zones) storeIfNewer(ctx context.Context, tx Transaction, origin control.Origin, data *tzdb.Data) error {
	releases, err := tx.ZoneReleases(ctx)
	if err != nil || len(releases) > 0 && tzdb.Compare(data.Release, releases[0].Release) <= 0 {
		return err
	}
	release := api.ZoneRelease{Release: data.Release, LoadedAt: z.Rules.Requester.Clock.Now(), LoadedBy: origin.Actor}
	if err := tx.PutZoneData(ctx, release, data.Archive()); err != nil {
		return err
	}
	if len(releases) == 0 {
		return nil // A new installation's first release changes nothing.
	}
	before, after := map[string]string{"release": releases[0].Release}, map[string]string{"release": data.Release}
	return tx.Audit(ctx, z.Rules.entry(origin, "zones.load", "zones", before, after))
}

// Load puts a newer release in force, and returns once every shard has planned its slots by it.
func (z Zones) Load(ctx context.Context, call control.ZoneLoad) (api.LoadedZones, error) {
	rules, err := z.Rules.Rulings.refresh(ctx)
	if err != nil {
		return api.LoadedZones{}, err
	}
	now := z.Rules.Requester.Clock.Now()
	data, err := tzdb.PackZip(call.Archive)
	if err != nil {
		var faults fault.Fields
		faults.Add("archive", "%v", err)
		return api.LoadedZones{}, faults.Err()
	}
	if err := data.CanReplace(rules.Zones, now); err != nil {
		return api.LoadedZones{}, fault.New(fault.Conflict, "%v", err)
	}

	loaded := api.LoadedZones{Outcome: api.Updated}
	if data.Release == rules.Zones.Release {
		loaded.Outcome = api.Unchanged
	} else if call.DryRun {
		loaded.ZoneData, err = z.compare(ctx, data, rules.Zones, now, nil)
		return loaded, err
	}
	if !call.DryRun {
		write := func(tx Transaction) error { return z.storeIfNewer(ctx, tx, call.Origin, data) }
		if _, err := z.Rules.change(ctx, call.Origin, write); err != nil {
			return api.LoadedZones{}, err
		}
	}
	loaded.ZoneData, err = z.Show(ctx, control.ZoneQuery{})
	if err == nil && loaded.Release != data.Release {
		return api.LoadedZones{}, fault.New(fault.Conflict, "the release %s is older than %s, which is in force", data.Release, loaded.Release)
	}
	return loaded, err
}

// Show returns the release in force, and what it changed.
func (z Zones) Show(ctx context.Context, query control.ZoneQuery) (api.ZoneData, error) {
	rulings := z.Rules.Rulings
	releases, err := rulings.book.ZoneReleases(ctx)
	if err != nil || len(releases) == 0 {
		return api.ZoneData{}, fault.New(fault.Unavailable, "the zone data cannot be read: %v", err)
	}
	data, err := rulings.zones.get(ctx, rulings.book, releases[0].Release)
	if err != nil {
		return api.ZoneData{}, err
	}
	view := api.ZoneData{ZoneRelease: api.ZoneRelease{Release: data.Release, Date: data.Date}, Changes: []api.ZoneChange{}, Jobs: []api.AffectedJob{}}
	if len(releases) > 1 {
		former, err := rulings.zones.get(ctx, rulings.book, releases[1].Release)
		if err != nil {
			return api.ZoneData{}, err
		}
		view, err = z.compare(ctx, data, former, releases[0].LoadedAt, query.Groups)
		if err != nil {
			return api.ZoneData{}, err
		}
	}
	view.LoadedAt, view.LoadedBy = releases[0].LoadedAt, releases[0].LoadedBy
	return view, nil
}

// compare returns what data changes from an instant on.
func (z Zones) compare(ctx context.Context, data, former *tzdb.Data, from time.Time, groups []string) (api.ZoneData, error) {
	view := api.ZoneData{
		ZoneRelease: api.ZoneRelease{Release: data.Release, Date: data.Date}, Previous: former.Release,
		Changes: []api.ZoneChange{}, Jobs: []api.AffectedJob{},
	}
	var names []string
	changedFrom := map[string]time.Time{}
	for _, name := range data.ChangesFrom(former) {
		if at, differs := data.FirstDifference(former, name, from); differs {
			names, changedFrom[name] = append(names, name), at
			view.Changes = append(view.Changes, api.ZoneChange{Zone: name, From: at, OldOffset: offsetIn(former, name, at), NewOffset: offsetIn(data, name, at)})
		}
	}
	records, err := z.Jobs.JobsNamingZones(ctx, names, groups, api.MaxAffectedJobs+1)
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

func offsetIn(data *tzdb.Data, name string, at time.Time) string {
	zone, _ := data.Load(name) // It has just been compared.
	return at.In(zone).Format("-07:00")
}

// Archive returns the release in force, without its archive if that is the one that the caller has.
func (z Zones) Archive(ctx context.Context, has string) (api.ZoneArchive, error) {
	rules, err := z.Rules.Rulings.refresh(ctx)
	if err != nil {
		return api.ZoneArchive{}, err
	}
	reply := api.ZoneArchive{Release: rules.Zones.Release}
	if has != reply.Release {
		reply.Archive = base64.StdEncoding.EncodeToString([]byte(rules.Zones.Archive()))
	}
	return reply, nil
}
