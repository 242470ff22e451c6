package command

import (
	"context"
	"crypto/rand"
	"fmt"
	"log/slog"

	"github.com/hotaru/hotaru/contracts/api"
	"github.com/hotaru/hotaru/scheduler-svc/internal/app/query"
	"github.com/hotaru/hotaru/shared/control"
	"github.com/hotaru/hotaru/shared/domain/auditlog"
	"github.com/hotaru/hotaru/shared/domain/fault"
	"github.com/hotaru/hotaru/shared/domain/scheduling/shard"
	"github.com/hotaru/hotaru/shared/domain/text"
	"github.com/hotaru/hotaru/shared/domain/tzdb"
)

// Zones replaces the zone data. It is stored, so that all nodes plan by one release, whatever they were built with.
type Zones struct {
	Coordinator
	Query query.Zones
}

// AdoptBuiltIn puts the program's own release in force, if it is newer than the stored one.
func (z Zones) AdoptBuiltIn(ctx context.Context, log *slog.Logger) error {
	data := tzdb.BuiltIn()
	releases, err := z.Query.Store.ZoneReleases(ctx)
	if err != nil {
		return fmt.Errorf("read which zone data is in force: %w", err)
	}
	if len(releases) == 0 || tzdb.Compare(data.Release, releases[0].Release) > 0 {
		origin := control.Origin{Actor: "hotaru", Key: rand.Text(), Reason: "it came with the program"}
		write := func(tx Transaction) error { return z.storeIfNewer(ctx, tx, origin, data) }
		if err := z.changeOnce(ctx, origin, write); err != nil {
			return fmt.Errorf("store the zone data %s: %w", data.Release, err)
		}
		if len(releases) > 0 {
			log.Info("newer zone data is in force; `hotaru zones` lists the jobs whose slots move",
				"release", data.Release, "previous", releases[0].Release)
		}
	}
	_, err = z.RulesCache.Refresh(ctx)
	return err
}

func (z Zones) storeIfNewer(ctx context.Context, tx Transaction, origin control.Origin, data *tzdb.Data) error {
	releases, err := tx.ZoneReleases(ctx)
	if err != nil || len(releases) > 0 && tzdb.Compare(data.Release, releases[0].Release) <= 0 {
		return err
	}
	release := shard.ZoneRecord{Release: data.Release, LoadedAt: z.Requester.Clock.Now(), LoadedBy: origin.Actor}
	if err := tx.PutZoneData(ctx, release, data.Archive()); err != nil {
		return err
	}
	if len(releases) == 0 {
		return nil // A new installation's first release changes nothing.
	}
	before, after := map[string]string{"release": releases[0].Release}, map[string]string{"release": data.Release}
	return tx.Audit(ctx, z.auditEntry(origin, auditlog.LoadZones, "zones", before, after))
}

// Load puts a newer release in force, and returns once every shard has planned its slots by it.
func (z Zones) Load(ctx context.Context, call control.ZoneLoad) (api.LoadedZones, error) {
	rules, err := z.RulesCache.Refresh(ctx)
	if err != nil {
		return api.LoadedZones{}, err
	}
	now := z.Requester.Clock.Now()
	data, err := tzdb.PackZip(call.Archive)
	if err != nil {
		var faults fault.Fields
		faults.AddMessage("archive", text.Of(err))
		return api.LoadedZones{}, faults.Err()
	}
	if err := data.CanReplace(rules.Zones, now); err != nil {
		return api.LoadedZones{}, fault.With(fault.Conflict, text.Of(err))
	}

	loaded := api.LoadedZones{Outcome: api.Updated}
	if data.Release == rules.Zones.Release {
		loaded.Outcome = api.Unchanged
	} else if call.DryRun {
		loaded.ZoneData, err = z.Query.Compare(ctx, data, rules.Zones, now, nil)
		return loaded, err
	}
	if !call.DryRun {
		write := func(tx Transaction) error { return z.storeIfNewer(ctx, tx, call.Origin, data) }
		if err := z.changeRules(ctx, call.Origin, write); err != nil {
			return api.LoadedZones{}, err
		}
	}
	loaded.ZoneData, err = z.Query.Get(ctx, control.ZoneQuery{})
	if err == nil && loaded.Release != data.Release {
		return api.LoadedZones{}, fault.New(fault.Conflict, "zones-release-superseded",
			"the release %s is older than %s, which is in force", data.Release, loaded.Release)
	}
	return loaded, err
}
