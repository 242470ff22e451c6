package query

import (
	"context"
	"slices"
	"time"

	"github.com/hotaru/hotaru/shared/domain/job"
	"github.com/hotaru/hotaru/shared/domain/schedule"
)

// JobVersions is the versions of a job that are kept, newest first.
type JobVersions struct {
	All     []job.Version
	created time.Time
}

// ReadVersions returns the current version of a job, and the superseded ones.
func ReadVersions(ctx context.Context, jobs JobFinder, record *job.Record) (JobVersions, error) {
	superseded, err := jobs.ListVersions(ctx, record.Key, Page{After: Position{Major: record.Version}, Limit: 2 * job.KeptVersions})
	return JobVersions{append([]job.Version{record.Current()}, superseded...), record.CreatedAt}, err
}

// at returns the version that was in force at an instant, or the oldest that is kept.
func (v JobVersions) at(t time.Time) job.Version {
	i := slices.IndexFunc(v.All, func(version job.Version) bool { return version.SavedAt.Before(t) })
	if i < 0 {
		i = len(v.All) - 1
	}
	return v.All[i]
}

// ScheduleAt returns the schedule that was in force at an instant.
func (v JobVersions) ScheduleAt(t time.Time, zones schedule.Zones) schedule.Schedule {
	s, _ := schedule.Compile(v.at(t).Job().Schedule, v.created, zones) // A corrupt one has no slots.
	return s
}
