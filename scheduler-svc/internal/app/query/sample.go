package query

import (
	"math"
	"math/rand/v2"
	"slices"

	"github.com/hotaru/hotaru/shared/domain/ident"
)

// One round of sampleIDs reads up to roundIDs ids from each of roundRanges ranges, and cuts
// what is left of a range into minParts parts at least.
const (
	roundRanges = 384
	roundIDs    = 32
	minParts    = 4
)

// weighted is an item of a sample. It represents weight items of the whole.
type weighted[T any] struct {
	item   T
	weight float64
}

// downsample keeps up to limit items, spread evenly through the order of the sample. They share its whole weight.
func downsample[T any](sample []weighted[T], limit int) []weighted[T] {
	if len(sample) <= limit {
		return sample
	}
	step, passed := totalWeight(sample)/float64(limit), 0.0
	// The position within each step is random, so that it cannot align with a schedule or an earlier downsampling. The
	// seed comes from the sample, so that the figures stay the same while the data does.
	random := rand.New(rand.NewPCG(uint64(len(sample)), math.Float64bits(step)))
	kept, taken, place := make([]weighted[T], 0, limit), 0, step*random.Float64()
	for _, one := range sample {
		passed += one.weight
		one.weight = 0
		for taken < limit && place < passed {
			taken++
			one.weight += step
			place = step * (float64(taken) + random.Float64())
		}
		if one.weight > 0 {
			kept = append(kept, one)
		}
	}
	return kept
}

// downsampleStrata keeps up to limit items in all, an equal number of each stratum. What a small one does not need goes to
// the others.
func downsampleStrata[T any](strata [][]weighted[T], limit int) [][]weighted[T] {
	slices.SortStableFunc(strata, func(a, b []weighted[T]) int { return len(a) - len(b) })
	for i := range strata {
		strata[i] = downsample(strata[i], limit/(len(strata)-i))
		limit -= len(strata[i])
	}
	return strata
}

// IDRange is the ids from From up to, and without, To.
type IDRange struct{ From, To ident.Execution }

// RangeHead is the first ids that exist in a range, in order, and the last of all.
type RangeHead struct {
	IDs  []ident.Execution
	Last ident.Execution
}

// sampleIDs returns all the ids of an hour if there are up to exact, and else a sample.
//
// Work comes in bursts, which windows at fixed times would miss or multiply. So each round reads
// the head of every range, and only what is left of the crowded ones is cut up and sampled for the
// next. Ranges shrink by minParts a round, which bounds the cost however many ids there are.
func sampleIDs(
	whole IDRange, exact int, read func(ranges []IDRange, limit int) ([]RangeHead, error),
) (sample []weighted[ident.Execution], complete bool, err error) {
	ranges, limit := []weighted[IDRange]{{whole, 1}}, exact
	for round := 0; len(ranges) > 0; round++ {
		heads, err := read(items(ranges), limit)
		if err != nil {
			return nil, false, err
		}
		var crowded []weighted[IDRange]
		for i, head := range heads {
			for _, id := range head.IDs {
				sample = append(sample, weighted[ident.Execution]{id, ranges[i].weight})
			}
			if len(head.IDs) == limit && head.IDs[limit-1] < head.Last {
				crowded = append(crowded, weighted[IDRange]{IDRange{head.IDs[limit-1] + 1, head.Last + 1}, ranges[i].weight})
			}
		}
		ranges = downsampleRanges(splitRanges(crowded), whole.From)
		limit = roundIDs
		complete = round == 0
	}
	return sample, complete, nil
}

// downsampleRanges samples apart the ranges at the top of the hour and of a minute, where most bursts
// are: under steady work they look like any other, and would mostly be dropped.
func downsampleRanges(ranges []weighted[IDRange], hour ident.Execution) []weighted[IDRange] {
	const second = 1e6 * ident.MaxShards
	var strata [3][]weighted[IDRange]
	for _, r := range ranges {
		stratum, from := 2, r.item.From-hour
		if intoMinute := from % (60 * second); from < 30*second {
			stratum = 0
		} else if intoMinute < second || intoMinute+r.item.To-r.item.From > 60*second {
			stratum = 1
		}
		strata[stratum] = append(strata[stratum], r)
	}
	return slices.Concat(downsampleStrata(strata[:], roundRanges)...)
}

func splitRanges(ranges []weighted[IDRange]) (parts []weighted[IDRange]) {
	for _, r := range ranges {
		width := (r.item.To-r.item.From)/ident.Execution(max(roundRanges/len(ranges), minParts)) + 1
		for from := r.item.From; from < r.item.To; from += width {
			parts = append(parts, weighted[IDRange]{IDRange{from, min(from+width, r.item.To)}, r.weight})
		}
	}
	return parts
}

func items[T any](sample []weighted[T]) []T {
	all := make([]T, len(sample))
	for i, one := range sample {
		all[i] = one.item
	}
	return all
}

func totalWeight[T any](sample []weighted[T]) (total float64) {
	for _, one := range sample {
		total += one.weight
	}
	return total
}
