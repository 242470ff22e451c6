package app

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
	"github.com/hotaru/hotaru/shared/domain/scheduling/shard"
)

const (
	// exactEndings is the most executions of an hour that are all read. It has room for a job that fires each second.
	exactEndings = 4000
	// Of a busier hour, sampledEndings are read, and sampledTroubles more in each state but succeeded.
	sampledEndings  = 1000
	sampledTroubles = 300
)

// FirstIDAt returns the lowest id of an execution that is created at a time or later.
func FirstIDAt(t time.Time) ident.Execution {
	return ident.NewExecution(min(max(shard.SerialAt(t), 0), math.MaxInt64/ident.MaxShards), 0)
}

// Ending is what activity counts of a finished execution.
type Ending struct {
	ID    ident.Execution
	Group string
	State api.State
	// Timed is set if it was scheduled and has started with no operator's retry, and so has a Lateness.
	Timed    bool
	Lateness time.Duration
}

// EndingOf takes offset as the job's share of its spread.
func EndingOf(e *execution.Execution, offset time.Duration) Ending {
	ending := Ending{ID: e.ID, Group: unique.Make(e.Group).Value(), State: e.State}
	if started := e.StartedAt(); e.Cause == execution.Scheduled && e.Retries == 0 && !started.IsZero() {
		// An edit fires a slot at once that was waiting out its spread.
		ending.Timed, ending.Lateness = true, max(started.Sub(e.ScheduledAt)-offset, 0)
	}
	return ending
}

// pastHour is the finished executions that were created in an hour, or a sample of them.
type pastHour struct {
	shelfLife
	from time.Time
	// endings is sorted by lateness.
	endings   []weighted[Ending]
	estimated bool
}

// readHour does not read again those of known that have succeeded: the others may since have been retried.
func readHour(ctx context.Context, survey Survey, from time.Time, known []weighted[Ending]) (pastHour, error) {
	hour, settled := pastHour{from: from}, make(map[ident.Execution]Ending, len(known))
	for _, one := range known {
		if one.item.State == api.Succeeded {
			settled[one.item.ID] = one.item
		}
	}
	// A busy hour's failures are sampled apart, so that rare ones are not lost among the successes.
	for _, state := range []api.State{"", api.Failed, api.Cancelled, api.Skipped} {
		ids, complete, err := sampleIDs(IDRange{FirstIDAt(from), FirstIDAt(from.Add(time.Hour))}, exactEndings, func(ranges []IDRange, limit int) ([]RangeHead, error) {
			return survey.HistoryHeads(ctx, state, ranges, limit)
		})
		if err != nil {
			return pastHour{}, err
		}
		if state != "" {
			ids = thin(ids, sampledTroubles)
		} else if hour.estimated = !complete; hour.estimated {
			ids = thin(ids, sampledEndings)
		}
		endings, err := readEndings(ctx, survey, ids, settled)
		if err != nil {
			return pastHour{}, err
		}
		if !hour.estimated {
			hour.endings = endings
			break
		}
		hour.endings = append(hour.endings, slices.DeleteFunc(endings, func(one weighted[Ending]) bool { return one.item.State != cmp.Or(state, api.Succeeded) })...)
	}
	slices.SortFunc(hour.endings, func(a, b weighted[Ending]) int { return cmp.Compare(a.item.Lateness, b.item.Lateness) })
	return hour, nil
}

func readEndings(ctx context.Context, survey Survey, ids []weighted[ident.Execution], settled map[ident.Execution]Ending) ([]weighted[Ending], error) {
	endings, weights := make([]weighted[Ending], 0, len(ids)), map[ident.Execution]float64{}
	var unread []ident.Execution
	for _, id := range ids {
		if ending, known := settled[id.item]; known {
			endings = append(endings, weighted[Ending]{ending, id.weight})
		} else {
			unread, weights[id.item] = append(unread, id.item), id.weight
		}
	}
	read, err := survey.Endings(ctx, unread)
	for _, ending := range read {
		endings = append(endings, weighted[Ending]{ending, weights[ending.ID]})
	}
	return endings, err
}

// life grows with the hour's work, and faster for an hour in which little is still under way.
func (h *pastHour) life(present time.Time) time.Duration {
	count := totalWeight(h.endings)
	if present.Sub(h.from) <= time.Hour {
		return min(leastLife+time.Duration(count)*500*time.Microsecond, 30*time.Second)
	}
	return min(leastLife+time.Duration(count)*20*time.Millisecond, 10*time.Minute)
}

func (h *pastHour) view(groups []string) api.PastHour {
	counts := map[api.State]float64{}
	var timed []weighted[time.Duration]
	for _, one := range h.endings {
		if !among(groups, one.item.Group) {
			continue
		}
		counts[one.item.State] += one.weight
		if one.item.Timed {
			timed = append(timed, weighted[time.Duration]{one.item.Lateness, one.weight})
		}
	}
	count := func(state api.State) int64 { return int64(math.Round(counts[state])) }
	return api.PastHour{
		From: h.from, Succeeded: count(api.Succeeded), Failed: count(api.Failed), Cancelled: count(api.Cancelled), Skipped: count(api.Skipped),
		LatenessP50Millis: percentile(timed, 50).Milliseconds(), LatenessP99Millis: percentile(timed, 99).Milliseconds(), Estimated: h.estimated,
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
