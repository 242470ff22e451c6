package sqlstore

import (
	"math"
	"testing"

	"github.com/hotaru/hotaru/scheduler-svc/internal/app/query"
	"github.com/hotaru/hotaru/shared/domain/job"
	"github.com/hotaru/hotaru/shared/domain/scheduling/shard"
)

func newVersion(of job.Record, version int) job.Version {
	return job.Version{Key: of.Key, Version: int64(version), Document: of.Document, SavedAt: at(version), SavedBy: "user:ann"}
}

func (f *fixture) versions(of job.Record, before int64, limit int) []job.Version {
	return must(f.ListVersions(f.ctx, of.Key, query.Page{After: query.Position{Major: before}, Limit: limit}))
}

func TestVersionsAreListedNewestFirstUntilTheyExpire(t *testing.T) {
	onEachStore(t, func(t *testing.T, f *fixture) {
		lease, record, other := f.acquire("a", 0), newJob(0, 1), newJob(0, 2)
		one, two, three, four := newVersion(record, 1), newVersion(record, 2), newVersion(record, 3), newVersion(record, 4)
		f.write(shard.Changes{Lease: lease, Superseded: []job.Version{two, three, one, newVersion(other, 1)}})
		equal(t, "all", f.versions(record, 4, 10), []job.Version{three, two, one})
		equal(t, "a page", f.versions(record, 3, 1), []job.Version{two})

		f.write(shard.Changes{Lease: lease, Superseded: []job.Version{four}, Expired: []job.Version{{Key: record.Key, Version: 1}, {Key: record.Key, Version: 99}}})
		equal(t, "after one has expired", f.versions(record, 5, 10), []job.Version{four, three, two})
		equal(t, "of the other job", f.versions(other, 2, 10), []job.Version{newVersion(other, 1)})
	})
}

func TestAPurgedJobLeavesNothingAndItsIDCanBeUsedAgain(t *testing.T) {
	onEachStore(t, func(t *testing.T, f *fixture) {
		lease, purged, kept, successor := f.acquire("a", 0), newJob(0, 1), newJob(0, 2), newJob(0, 3)
		purged.DeletedAt, successor.ID = at(9), purged.ID
		f.write(shard.Changes{Lease: lease, Jobs: []job.Record{purged, kept}, Superseded: []job.Version{newVersion(purged, 1)}})
		f.write(shard.Changes{Lease: lease, Purged: []job.Key{purged.Key}, Expired: []job.Version{newVersion(purged, 1)}})
		f.write(shard.Changes{Lease: lease, Jobs: []job.Record{successor}})
		equal(t, "jobs", f.load(lease).Jobs, []job.Record{kept, successor})
		equal(t, "versions", f.versions(purged, math.MaxInt64, 10), nil)
		var cursors int
		f.ok(f.db.Read.QueryRowContext(f.ctx, `SELECT count(*) FROM cursors`).Scan(&cursors))
		equal(t, "cursors", cursors, 2)
	})
}
