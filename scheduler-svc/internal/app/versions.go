package app

import (
	"context"
	"slices"
	"time"

	"github.com/hotaru/hotaru/shared/domain/job"
	"github.com/hotaru/hotaru/shared/domain/schedule"
)

// versions is all that is kept of a job, newest first.
type versions struct {
	all     []job.Version
	created time.Time
}

func versionsOf(ctx context.Context, jobs JobReader, record *job.Record) (versions, error) {
	superseded, err := jobs.ListVersions(ctx, record.Key, Page{After: Position{Major: record.Version}, Limit: 2 * job.KeptVersions})
	return versions{append([]job.Version{record.Current()}, superseded...), record.CreatedAt}, err
}

// at returns the version that was in force at an instant, or the oldest that is kept.
func (v versions) at(t time.Time) job.Version {
	i := slices.IndexFunc(v.all, func(version job.Version) bool { return version.SavedAt.Before(t) })
	if i < 0 {
		i = len(v.all) - 1
	}
	return v.all[i]
}

func (v versions) scheduleAt(t time.Time, zones schedule.Zones) schedule.Schedule {
	s, _ := schedule.Compile(v.at(t).Job().Schedule, v.created, zones) // A corrupt one has no slots.
	return s
}
