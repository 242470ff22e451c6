package query

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/hotaru/hotaru/contracts/api"
	"github.com/hotaru/hotaru/shared/control"
	"github.com/hotaru/hotaru/shared/domain/execution"
	"github.com/hotaru/hotaru/shared/domain/ident"
	"github.com/hotaru/hotaru/shared/domain/job"
	"github.com/hotaru/hotaru/shared/domain/scheduling/shard"
)

const (
	activityHours = 24
	// minTTL is how long figures are cached that cost almost nothing to read. Costlier ones are cached longer.
	minTTL = 2 * time.Second
	// Once a call has taken refreshBudget, it leaves the earlier hours stale, and later calls refresh them.
	refreshBudget = 250 * time.Millisecond
)

// StatsStore reads bounded parts of history and of the jobs.
type StatsStore interface {
	// HistoryHeads returns up to limit ids of each range, of finished executions.
	// state is empty for all, or one other than succeeded.
	HistoryHeads(ctx context.Context, state execution.State, ranges []IDRange, limit int) ([]RangeHead, error)
	// ExecutionStats returns those of the executions that are in history, in any order.
	ExecutionStats(ctx context.Context, ids []ident.Execution) ([]ExecutionStat, error)
	// DueJobs returns the active jobs whose cursor is before a time, or that have a fixed delay and no next slot yet. It
	// reads as many whole shards as hold about limit jobs, and one at least. share is the fraction of all shards that it
	// read.
	DueJobs(ctx context.Context, before time.Time, limit int) (due []DueJob, share float64, err error)
	JobsByKey(ctx context.Context, keys []job.Key) ([]job.Record, error)
}

// Activity counts past and coming work. It keeps one sample for all callers, so
// neither its memory nor its load on the database grows with their number.
type Activity struct {
	Store StatsStore
	Rules func() *shard.Rules
	Now   func() time.Time

	mu sync.Mutex
	// past has each hour at its hour of the day.
	past   [activityHours]pastHour
	coming forecast
}

// Get returns the figures of some groups.
func (a *Activity) Get(ctx context.Context, query control.ActivityQuery) (api.Activity, error) {
	a.mu.Lock()
	defer a.mu.Unlock()
	now, groups := a.Now().UTC(), slices.Sorted(slices.Values(query.Groups))
	present := now.Truncate(time.Hour)
	activity := api.Activity{Past: make([]api.PastHour, activityHours)}
	for i := range activity.Past {
		from := present.Add(time.Duration(i+1-activityHours) * time.Hour)
		hour := &a.past[from.Hour()]
		canDefer := present.Sub(from) > time.Hour && a.Now().Sub(now) > refreshBudget
		if !hour.from.Equal(from) || !hour.covers(now) && !canDefer {
			read, err := readHour(ctx, a.Store, from, hour.stats)
			if err != nil {
				return api.Activity{}, fmt.Errorf("count the executions from %s: %w", from.Format(time.RFC3339), err)
			}
			read.validity = validity{now, a.Now().Add(read.ttl(present))}
			*hour = read
		}
		activity.Past[i] = hour.view(groups)
	}
	if !a.coming.from.Equal(present) || !a.coming.covers(now) {
		read, err := readForecast(ctx, a.Store, a.Rules(), now)
		if err != nil {
			return api.Activity{}, fmt.Errorf("count the coming slots: %w", err)
		}
		read.validity = validity{now, a.Now().Add(read.ttl())}
		a.coming = read
	}
	activity.Coming = a.coming.view(groups)
	return activity, nil
}

// validity is when cached figures may be used. It has a start, so that setting the clock back does not prolong it.
type validity struct{ since, until time.Time }

func (s validity) covers(now time.Time) bool { return !now.Before(s.since) && now.Before(s.until) }

// selectsGroup reports whether a group is among the sorted groups. An empty list selects all.
func selectsGroup(groups []string, group string) bool {
	_, found := slices.BinarySearch(groups, group)
	return found || len(groups) == 0
}
