package engine

import (
	"context"
	"fmt"
	"log/slog"
	"sync"
	"time"

	"github.com/hotaru/hotaru/shared/domain/scheduling/shard"
	"github.com/hotaru/hotaru/shared/domain/tzdb"
)

// ZoneStore reads the releases of zone data that have been in force.
type ZoneStore interface {
	// ZoneReleases returns the newest first, which is the one in force.
	ZoneReleases(ctx context.Context) ([]shard.ZoneRecord, error)
	// ZoneArchive returns "" for a release that it does not have.
	ZoneArchive(ctx context.Context, release string) (string, error)
}

// zoneCache has the releases that a node has read. A stored release never changes.
type zoneCache struct {
	log    *slog.Logger
	byName sync.Map
}

// inForceAt returns the release that was in force at an instant, or the oldest that is kept.
// The zero time stands for the present. Before any is stored, it is the built-in one.
func (c *zoneCache) inForceAt(ctx context.Context, store ZoneStore, at time.Time) (*tzdb.Data, error) {
	releases, err := store.ZoneReleases(ctx)
	if err != nil {
		return nil, fmt.Errorf("read which zone data is in force: %w", err)
	}
	for i, release := range releases {
		if at.IsZero() || !release.LoadedAt.After(at) || i == len(releases)-1 {
			return c.get(ctx, store, release.Release)
		}
	}
	return tzdb.BuiltIn(), nil
}

func (c *zoneCache) get(ctx context.Context, store ZoneStore, release string) (*tzdb.Data, error) {
	if data, ok := c.byName.Load(release); ok {
		return data.(*tzdb.Data), nil
	}
	if release == tzdb.First().Release {
		return tzdb.First(), nil
	}
	archive, err := store.ZoneArchive(ctx, release)
	if err != nil {
		return nil, fmt.Errorf("read the zone data %s: %w", release, err)
	}
	data, err := tzdb.Open(archive)
	if err != nil {
		// Failing would stop every job, also those whose zone is the same in each release.
		c.log.Error("stored zone data is corrupt, so the built-in release stands for it", "release", release, "error", err)
		return tzdb.BuiltIn(), nil
	}
	shared, _ := c.byName.LoadOrStore(release, data)
	return shared.(*tzdb.Data), nil
}
