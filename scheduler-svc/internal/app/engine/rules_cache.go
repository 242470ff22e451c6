package engine

import (
	"context"
	"fmt"
	"log/slog"
	"sync/atomic"
	"time"

	"github.com/hotaru/hotaru/contracts/spec"
	"github.com/hotaru/hotaru/shared/domain/calendar"
	"github.com/hotaru/hotaru/shared/domain/scheduling/shard"
	"github.com/hotaru/hotaru/shared/domain/tzdb"
)

// RulesStore reads the rules, which hold for all shards: calendars, cordons, zone data, and whether firing is held.
type RulesStore interface {
	ZoneStore
	// RulesVersion changes with every change to the rules.
	RulesVersion(ctx context.Context) (int64, error)
	// Calendars sorts by name.
	Calendars(ctx context.Context) ([]spec.Calendar, error)
	// Cordons returns the newest first.
	Cordons(ctx context.Context) ([]shard.CordonRecord, error)
	// Restoration returns when the database was last restored, and whether firing is still held for it.
	Restoration(ctx context.Context) (at time.Time, held bool, err error)
}

// RulesCache is a node's copy of the rules, so that a fire reads no table.
type RulesCache struct {
	store   RulesStore
	log     *slog.Logger
	zones   zoneCache
	current atomic.Pointer[shard.Rules]
}

// NewRulesCache returns a cache that is empty until it is refreshed.
func NewRulesCache(store RulesStore, log *slog.Logger) *RulesCache {
	r := &RulesCache{store: store, log: log, zones: zoneCache{log: log}}
	r.current.Store(&shard.Rules{Version: -1, Zones: tzdb.BuiltIn()})
	return r
}

// Current returns the rules as they were last read.
func (r *RulesCache) Current() *shard.Rules { return r.current.Load() }

// Calendars returns the calendars as they were last read.
func (r *RulesCache) Calendars() calendar.Set { return r.current.Load().Calendars }

// Zones returns the zone data as it was last read.
func (r *RulesCache) Zones() *tzdb.Data { return r.current.Load().Zones }

// ZonesAt returns the zone data that was in force at an instant, or the oldest that is kept.
func (r *RulesCache) ZonesAt(ctx context.Context, at time.Time) (*tzdb.Data, error) {
	return r.zones.inForceAt(ctx, r.store, at)
}

// ZoneRelease returns a stored release of zone data.
func (r *RulesCache) ZoneRelease(ctx context.Context, release string) (*tzdb.Data, error) {
	return r.zones.get(ctx, r.store, release)
}

// zonesOfShard returns the data that a shard's cursors are planned by. One that has no release yet takes that in force.
func (r *RulesCache) zonesOfShard(ctx context.Context, store ZoneStore, release string) (*tzdb.Data, error) {
	if release == "" {
		return r.Zones(), nil
	}
	return r.zones.get(ctx, store, release)
}

// Refresh returns the rules with every change that was committed before the call.
func (r *RulesCache) Refresh(ctx context.Context) (*shard.Rules, error) {
	return r.refreshFrom(ctx, r.store)
}

// refreshFrom is Refresh through another connection pool. It takes no lock, so a caller
// whose connections are busy holds up no other.
func (r *RulesCache) refreshFrom(ctx context.Context, store RulesStore) (*shard.Rules, error) {
	for {
		before := r.current.Load()
		version, err := store.RulesVersion(ctx)
		if err != nil {
			return nil, fmt.Errorf("read the version of the rules: %w", err)
		}
		if before.Version == version {
			return before, nil
		}
		rules, err := r.read(ctx, store, version)
		if err != nil {
			return nil, err
		}
		// If another caller was quicker, either copy may be the newer.
		if r.current.CompareAndSwap(before, rules) {
			return rules, nil
		}
	}
}

func (r *RulesCache) read(ctx context.Context, store RulesStore, version int64) (*shard.Rules, error) {
	docs, err := store.Calendars(ctx)
	if err != nil {
		return nil, fmt.Errorf("read calendars: %w", err)
	}
	cordons, err := store.Cordons(ctx)
	if err != nil {
		return nil, fmt.Errorf("read cordons: %w", err)
	}
	rules := &shard.Rules{Version: version, Calendars: calendar.Set{}, Cordons: map[shard.Cordon]bool{}}
	rules.RestoredAt, rules.Held, err = store.Restoration(ctx)
	if err != nil {
		return nil, fmt.Errorf("read whether firing is held: %w", err)
	}
	rules.Zones, err = r.zones.inForceAt(ctx, store, time.Time{})
	if err != nil {
		return nil, err
	}
	for _, doc := range docs {
		rules.Calendars[doc.Name], err = calendar.Compile(doc)
		if err != nil {
			r.log.Error("a corrupt calendar excludes nothing until it is saved again", "calendar", doc.Name, "error", err)
		}
	}
	for _, cordon := range cordons {
		rules.Cordons[shard.Cordon{Executor: cordon.Executor, Instance: cordon.Instance}] = true
	}
	return rules, nil
}
