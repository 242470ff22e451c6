package query

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/hotaru/hotaru/shared/domain/ident"
)

func TestASampleOfIDsIsSmallAndNearTheTruthHoweverWorkIsBunched(t *testing.T) {
	hour, random := time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC), rand.New(rand.NewPCG(1, 2))
	// bursts has the shape of real ids: a shard fires up to 200 in as many microseconds, and the next follows some milliseconds later.
	bursts := func(every time.Duration, size int) (ids []ident.Execution) {
		for slot := hour; slot.Before(hour.Add(time.Hour)); slot = slot.Add(every) {
			at := slot
			for n := range size {
				if n%200 == 0 {
					at = at.Add(time.Duration(1000+random.IntN(8000)) * time.Microsecond)
				}
				ids = append(ids, FirstIDAt(at.Add(time.Duration(n%200)*time.Microsecond))+ident.Execution(every/time.Second%32))
			}
		}
		return ids
	}
	for name, ids := range map[string][]ident.Execution{
		"steady":                 bursts(10*time.Millisecond, 1),
		"each second":            bursts(time.Second, 115),
		"each minute":            bursts(time.Minute, 7000),
		"on the hour":            bursts(time.Hour, 400_000),
		"on the hour, a trickle": slices.Concat(bursts(time.Hour, 100_000), bursts(time.Second, 1)),
		"all of them":            slices.Concat(bursts(time.Hour, 100_000), bursts(time.Minute, 2000), bursts(time.Second, 30)),
	} {
		slices.Sort(ids)
		sample, complete, _ := sampleIDs(IDRange{FirstIDAt(hour), FirstIDAt(hour.Add(time.Hour))}, maxExactStats, func(ranges []IDRange, limit int) ([]RangeHead, error) {
			heads := make([]RangeHead, len(ranges))
			for i, r := range ranges {
				from, _ := slices.BinarySearch(ids, r.From)
				if to, _ := slices.BinarySearch(ids, r.To); from < to {
					heads[i] = RangeHead{IDs: ids[from:min(from+limit, to)], Last: ids[to-1]}
				}
			}
			return heads, nil
		})
		ratio := totalWeight(sample) / float64(len(ids))
		t.Logf("%s: %.2f of the truth, from %d of %d ids", name, ratio, len(sample), len(ids))
		if complete || math.Abs(ratio-1) > 0.12 || len(sample) > 80_000 {
			t.Errorf("%s: the estimate is far off, dear, or said to be complete (%v)", name, complete)
		}
	}
}
