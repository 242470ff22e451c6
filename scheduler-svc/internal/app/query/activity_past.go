package query

import (
	"cmp"
	"context"
	"math"
	"slices"
	"time"
	"unique"

	"github.com/hotaru/hotaru/contracts/api"
	"github.com/hotaru/hotaru/shared/domain/execution"
	"github.com/hotaru/hotaru/shared/domain/ident"
)

const (
	// maxExactStats is the most executions of an hour that are all read. It has room for a job that fires each second.
	maxExactStats = 4000
	// Of a busier hour, sampledStats are read, and sampledPerState more in each state but succeeded.
	sampledStats    = 1000
	sampledPerState = 300
)

// ExecutionStat is what activity counts of a finished execution.
type ExecutionStat struct {
	ID    ident.Execution
	Group string
	State execution.State
	// Timed is set if it was scheduled and has started with no operator's retry, and so has a Lateness.
	Timed    bool
	Lateness time.Duration
}

// StatOf returns what is counted of an execution. offset is its job's share of the spread.
func StatOf(e *execution.Execution, offset time.Duration) ExecutionStat {
	stat := ExecutionStat{ID: e.ID, Group: unique.Make(e.Group).Value(), State: e.State}
	if started := e.StartedAt(); e.Cause == execution.Scheduled && e.ManualRetries == 0 && !started.IsZero() {
		// An edit fires a slot at once that was waiting out its spread.
		stat.Timed, stat.Lateness = true, max(started.Sub(e.ScheduledAt)-offset, 0)
	}
	return stat
}

// pastHour is the finished executions that were created in an hour, or a sample of them.
type pastHour struct {
	validity
	from time.Time
	// stats is sorted by lateness.
	stats     []weighted[ExecutionStat]
	estimated bool
}

// readHour reads an hour's executions, or a sample if there are too many.
// It reuses those of known that have succeeded. The others may since have been retried.
func readHour(ctx context.Context, store StatsStore, from time.Time, known []weighted[ExecutionStat]) (pastHour, error) {
	hour, succeeded := pastHour{from: from}, make(map[ident.Execution]ExecutionStat, len(known))
	for _, one := range known {
		if one.item.State == execution.Succeeded {
			succeeded[one.item.ID] = one.item
		}
	}
	wholeHour := IDRange{FirstIDAt(from), FirstIDAt(from.Add(time.Hour))}
	// A busy hour's failures are sampled apart, so that rare ones are not lost among the successes.
	for _, state := range []execution.State{"", execution.Failed, execution.Cancelled, execution.Skipped} {
		ids, complete, err := sampleIDs(wholeHour, maxExactStats, func(ranges []IDRange, limit int) ([]RangeHead, error) {
			return store.HistoryHeads(ctx, state, ranges, limit)
		})
		if err != nil {
			return pastHour{}, err
		}
		switch {
		case state != "":
			ids = downsample(ids, sampledPerState)
		case !complete:
			hour.estimated = true
			ids = downsample(ids, sampledStats)
		}
		stats, err := readStats(ctx, store, ids, succeeded)
		if err != nil {
			return pastHour{}, err
		}
		if !hour.estimated {
			hour.stats = stats
			break
		}
		wanted := cmp.Or(state, execution.Succeeded)
		stats = slices.DeleteFunc(stats, func(one weighted[ExecutionStat]) bool { return one.item.State != wanted })
		hour.stats = append(hour.stats, stats...)
	}
	slices.SortFunc(hour.stats, func(a, b weighted[ExecutionStat]) int { return cmp.Compare(a.item.Lateness, b.item.Lateness) })
	return hour, nil
}

func readStats(
	ctx context.Context, store StatsStore, ids []weighted[ident.Execution], cached map[ident.Execution]ExecutionStat,
) ([]weighted[ExecutionStat], error) {
	stats, weights := make([]weighted[ExecutionStat], 0, len(ids)), map[ident.Execution]float64{}
	var unread []ident.Execution
	for _, id := range ids {
		if stat, known := cached[id.item]; known {
			stats = append(stats, weighted[ExecutionStat]{stat, id.weight})
		} else {
			unread = append(unread, id.item)
			weights[id.item] = id.weight
		}
	}
	read, err := store.ExecutionStats(ctx, unread)
	for _, stat := range read {
		stats = append(stats, weighted[ExecutionStat]{stat, weights[stat.ID]})
	}
	return stats, err
}

// ttl grows with the number of executions in the hour, and faster for an old hour, which seldom changes.
func (h *pastHour) ttl(present time.Time) time.Duration {
	count := totalWeight(h.stats)
	if present.Sub(h.from) <= time.Hour {
		return min(minTTL+time.Duration(count)*500*time.Microsecond, 30*time.Second)
	}
	return min(minTTL+time.Duration(count)*20*time.Millisecond, 10*time.Minute)
}

func (h *pastHour) view(groups []string) api.PastHour {
	counts := map[execution.State]float64{}
	var timed []weighted[time.Duration]
	for _, one := range h.stats {
		if !selectsGroup(groups, one.item.Group) {
			continue
		}
		counts[one.item.State] += one.weight
		if one.item.Timed {
			timed = append(timed, weighted[time.Duration]{one.item.Lateness, one.weight})
		}
	}
	count := func(state execution.State) int64 { return int64(math.Round(counts[state])) }
	return api.PastHour{
		From: h.from, Succeeded: count(execution.Succeeded), Failed: count(execution.Failed),
		Cancelled: count(execution.Cancelled), Skipped: count(execution.Skipped),
		LatenessP50Millis: percentile(timed, 50).Milliseconds(), LatenessP99Millis: percentile(timed, 99).Milliseconds(),
		Estimated: h.estimated,
	}
}

// percentile returns the nearest rank of a sorted sample, or zero if it is empty.
func percentile(sorted []weighted[time.Duration], percent float64) time.Duration {
	rest := totalWeight(sorted) * percent / 100
	for _, one := range sorted {
		rest -= one.weight
		if rest <= 0 {
			return one.item
		}
	}
	return 0
}
