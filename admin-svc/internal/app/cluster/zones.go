package cluster

import (
	"cmp"
	"context"
	"encoding/base64"
	"fmt"
	"log/slog"
	"sync/atomic"
	"time"

	"github.com/hotaru/hotaru/admin-svc/internal/app/audit"
	"github.com/hotaru/hotaru/admin-svc/internal/app/identity"
	"github.com/hotaru/hotaru/contracts/api"
	"github.com/hotaru/hotaru/shared/control"
	"github.com/hotaru/hotaru/shared/domain/auditlog"
	"github.com/hotaru/hotaru/shared/domain/fault"
	"github.com/hotaru/hotaru/shared/domain/tzdb"
	"github.com/hotaru/hotaru/shared/loop"
)

// The names of these use cases in the audit log.
const (
	ActionReadZones = "zones.read"
)

// zonePollInterval is how long another admin node may go on showing times by replaced zone data.
const zonePollInterval = 2 * time.Second

// Zones shows and replaces the zone data, and keeps a copy by which this node reads local times.
type Zones struct {
	Scheduler control.SchedulerClient
	current   atomic.Pointer[tzdb.Data]
}

// Current returns the data in force, as last read from the scheduler. It is the built-in release until a scheduler has answered.
func (z *Zones) Current() *tzdb.Data { return cmp.Or(z.current.Load(), tzdb.BuiltIn()) }

// Run keeps the copy up to date until ctx ends.
func (z *Zones) Run(ctx context.Context, log *slog.Logger) {
	for ok := true; ok; ok = loop.Sleep(ctx, zonePollInterval) {
		if err := z.refresh(ctx); err != nil {
			log.Debug("cannot read the zone data", "error", err) // /readyz tells of a scheduler that is away.
		}
	}
}

func (z *Zones) refresh(ctx context.Context) error {
	reply, err := control.Call(ctx, z.Scheduler, control.GetZoneArchive, z.Current().Release)
	if err != nil || reply.Archive == "" {
		return err
	}
	archive, err := base64.StdEncoding.DecodeString(reply.Archive)
	if err != nil {
		return fmt.Errorf("decode the zone data: %w", err)
	}
	data, err := tzdb.Open(string(archive))
	if err == nil {
		z.current.Store(data)
	}
	return err
}

// Get returns the release in force, and those of the jobs that it affected which the caller may read.
func (z *Zones) Get(ctx context.Context, caller identity.Caller) (api.ZoneData, error) {
	if err := caller.RequireReader(ctx, ActionReadZones); err != nil {
		return api.ZoneData{}, err
	}
	groups, err := caller.ReadableGroups("")
	if err != nil {
		return api.ZoneData{}, err
	}
	return control.Call(ctx, z.Scheduler, control.GetZones, control.ZoneQuery{Groups: groups})
}

// Archive returns the data in force, unless it is the release that the caller has.
func (z *Zones) Archive(ctx context.Context, caller identity.Caller, has string) (api.ZoneArchive, error) {
	if err := caller.RequireReader(ctx, ActionReadZones); err != nil {
		return api.ZoneArchive{}, err
	}
	return control.Call(ctx, z.Scheduler, control.GetZoneArchive, has)
}

// Load puts newer data in force on every node.
func (z *Zones) Load(ctx context.Context, caller identity.Caller, request api.LoadZonesRequest) (_ api.LoadedZones, err error) {
	defer caller.AuditRefusal(ctx, &audit.Action{Name: auditlog.LoadZones, Subject: "zones", Reason: request.Reason}, &err)
	if err := caller.RequireAdmin(identity.SubjectZoneData); err != nil {
		return api.LoadedZones{}, err
	}
	archive, err := base64.StdEncoding.DecodeString(request.Archive)
	if err != nil {
		var faults fault.Fields
		faults.Add("archive", "zone-archive-not-base64", "it is not base64")
		return api.LoadedZones{}, faults.Err()
	}
	loaded, err := control.Call(ctx, z.Scheduler, control.LoadZones, control.ZoneLoad{
		Origin: caller.Origin(request.Reason), Archive: archive, DryRun: request.DryRun,
	})
	if err == nil {
		_ = z.refresh(ctx) // Run would soon do it.
	}
	return loaded, err
}
