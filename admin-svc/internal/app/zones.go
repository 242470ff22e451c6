package app

import (
	"cmp"
	"context"
	"encoding/base64"
	"fmt"
	"log/slog"
	"sync/atomic"
	"time"

	"github.com/hotaru/hotaru/contracts/api"
	"github.com/hotaru/hotaru/shared/control"
	"github.com/hotaru/hotaru/shared/domain/fault"
	"github.com/hotaru/hotaru/shared/domain/tzdb"
	"github.com/hotaru/hotaru/shared/loop"
)

// zonePoll is how long another admin node may go on showing times by replaced zone data.
const zonePoll = 2 * time.Second

// ZoneKeeper has the zone data, which the scheduler stores. The contracts are those of package control.
type ZoneKeeper interface {
	Zones(ctx context.Context, query control.ZoneQuery) (api.ZoneData, error)
	ZoneArchive(ctx context.Context, has string) (api.ZoneArchive, error)
	LoadZones(ctx context.Context, load control.ZoneLoad) (api.LoadedZones, error)
}

// Zones shows and replaces the zone data, and keeps a copy by which this node reads local times.
type Zones struct {
	Keeper ZoneKeeper
	copied atomic.Pointer[tzdb.Data]
}

// Current returns the data in force, as last heard. It is the built-in release until a scheduler has answered.
func (z *Zones) Current() *tzdb.Data { return cmp.Or(z.copied.Load(), tzdb.BuiltIn()) }

// Follow keeps the copy up to date until ctx ends.
func (z *Zones) Follow(ctx context.Context, log *slog.Logger) {
	for ok := true; ok; ok = loop.Sleep(ctx, zonePoll) {
		if err := z.refresh(ctx); err != nil {
			log.Debug("cannot read the zone data", "error", err) // /readyz tells of a scheduler that is away.
		}
	}
}

func (z *Zones) refresh(ctx context.Context) error {
	reply, err := z.Keeper.ZoneArchive(ctx, z.Current().Release)
	if err != nil || reply.Archive == "" {
		return err
	}
	archive, err := base64.StdEncoding.DecodeString(reply.Archive)
	if err != nil {
		return fmt.Errorf("decode the zone data: %w", err)
	}
	data, err := tzdb.Open(string(archive))
	if err == nil {
		z.copied.Store(data)
	}
	return err
}

// Get returns the release in force, and those of the jobs that it affected which the caller may read.
func (z *Zones) Get(ctx context.Context, caller Caller) (api.ZoneData, error) {
	if err := caller.requireReader(ctx, "zones.read"); err != nil {
		return api.ZoneData{}, err
	}
	groups, err := caller.scope(Read, "")
	if err != nil {
		return api.ZoneData{}, err
	}
	return z.Keeper.Zones(ctx, control.ZoneQuery{Groups: groups})
}

// Archive returns the data in force, unless it is the release that the caller has.
func (z *Zones) Archive(ctx context.Context, caller Caller, has string) (api.ZoneArchive, error) {
	if err := caller.requireReader(ctx, "zones.read"); err != nil {
		return api.ZoneArchive{}, err
	}
	return z.Keeper.ZoneArchive(ctx, has)
}

// Load puts newer data in force on every node.
func (z *Zones) Load(ctx context.Context, caller Caller, request api.LoadZonesRequest) (_ api.LoadedZones, err error) {
	defer caller.Audit(ctx, &Act{Action: "zones.load", Subject: "zones", Reason: request.Reason}, &err)
	if err := caller.administer("the zone data"); err != nil {
		return api.LoadedZones{}, err
	}
	archive, err := base64.StdEncoding.DecodeString(request.Archive)
	if err != nil {
		var faults fault.Fields
		faults.Add("archive", "it is not base64")
		return api.LoadedZones{}, faults.Err()
	}
	loaded, err := z.Keeper.LoadZones(ctx, control.ZoneLoad{Origin: caller.origin(request.Reason), Archive: archive, DryRun: request.DryRun})
	if err == nil {
		_ = z.refresh(ctx) // Follow would soon do it.
	}
	return loaded, err
}
