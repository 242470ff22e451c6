package app

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/hotaru/hotaru/contracts/api"
	"github.com/hotaru/hotaru/shared/control"
	"github.com/hotaru/hotaru/shared/domain/ident"
	"github.com/hotaru/hotaru/shared/domain/job"
	"github.com/hotaru/hotaru/shared/domain/scheduling/shard"
)

const (
	activityHours = 24
	// leastLife is how long figures are kept that cost next to nothing. Dearer ones are kept longer.
	leastLife = 2 * time.Second
	// A call that has taken refreshBudget leaves the earlier hours as they are, for the next calls to read again.
	refreshBudget = 250 * time.Millisecond
)

// Survey reads bounded parts of history and of the jobs.
type Survey interface {
	// HistoryHeads returns up to limit ids of each range, of finished executions.
	// state is empty for all, or one other than succeeded.
	HistoryHeads(ctx context.Context, state api.State, ranges []IDRange, limit int) ([]RangeHead, error)
	// Endings returns those of the executions that are in history, in any order.
	Endings(ctx context.Context, ids []ident.Execution) ([]Ending, error)
	// DueJobs returns the active jobs whose cursor is before a time, or that wait out a fixed
	// delay. It reads as many shards as hold about most jobs, one at least, and says what share of all they are.
	DueJobs(ctx context.Context, before time.Time, most int) (due []DueJob, share float64, err error)
	JobsByKey(ctx context.Context, keys []job.Key) ([]job.Record, error)
}

// Activity counts past and coming work. It keeps one sample for all callers, so
// neither its memory nor its load on the database grows with their number.
type Activity struct {
	Survey Survey
	Rules  func() *shard.Rules
	Now    func() time.Time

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
		canWait := present.Sub(from) > time.Hour && a.Now().Sub(now) > refreshBudget
		if !hour.from.Equal(from) || !hour.holdsAt(now) && !canWait {
			read, err := readHour(ctx, a.Survey, from, hour.endings)
			if err != nil {
				return api.Activity{}, fmt.Errorf("count the executions from %s: %w", from.Format(time.RFC3339), err)
			}
			read.shelfLife = shelfLife{now, a.Now().Add(read.life(present))}
			*hour = read
		}
		activity.Past[i] = hour.view(groups)
	}
	if !a.coming.from.Equal(present) || !a.coming.holdsAt(now) {
		read, err := readForecast(ctx, a.Survey, a.Rules(), now)
		if err != nil {
			return api.Activity{}, fmt.Errorf("count the coming slots: %w", err)
		}
		read.shelfLife = shelfLife{now, a.Now().Add(read.life())}
		a.coming = read
	}
	activity.Coming = a.coming.view(groups)
	return activity, nil
}

// shelfLife has a start too, so that a clock that is set back makes nothing last.
type shelfLife struct{ since, until time.Time }

func (s shelfLife) holdsAt(now time.Time) bool { return !now.Before(s.since) && now.Before(s.until) }

// among reports whether sorted groups select a group. None selects all.
func among(groups []string, group string) bool {
	_, found := slices.BinarySearch(groups, group)
	return found || len(groups) == 0
}
