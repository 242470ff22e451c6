package query

import (
	"cmp"
	"context"
	"maps"
	"math"
	"slices"
	"time"

	"github.com/hotaru/hotaru/contracts/api"
	"github.com/hotaru/hotaru/contracts/spec"
	"github.com/hotaru/hotaru/shared/domain/job"
	"github.com/hotaru/hotaru/shared/domain/routing"
	"github.com/hotaru/hotaru/shared/domain/schedule"
	"github.com/hotaru/hotaru/shared/domain/scheduling/shard"
)

const (
	// About scannedJobs cursors are read, and the schedules of up to sampledJobs of those jobs.
	scannedJobs = 64_000
	sampledJobs = 3000
	// groupBuckets keeps the strata fewer than sampledJobs, however many groups there are.
	groupBuckets = 256
)

// DueJob is a job that may fire soon. Next is zero while a fixed delay's execution is unfinished.
type DueJob struct {
	Key   job.Key
	Group string
	Next  time.Time
}

// forecast is the coming slots of each group, by hours from the present one.
type forecast struct {
	validity
	from   time.Time
	groups map[string]*[activityHours]comingSlots
	// sampled has the buckets of the groups of which not every job was read.
	sampled [groupBuckets]bool
	// jobs is how many were found due.
	jobs int
}

type comingSlots struct {
	count float64
	// estimated is set if some are those of a fixed delay.
	estimated bool
}

func bucketOf(group string) int { return int(routing.Hash(group) % groupBuckets) }

func readForecast(ctx context.Context, store StatsStore, rules *shard.Rules, now time.Time) (forecast, error) {
	f := forecast{from: now.Truncate(time.Hour), groups: map[string]*[activityHours]comingSlots{}}
	due, share, err := store.DueJobs(ctx, f.from.Add(activityHours*time.Hour), scannedJobs)
	if err != nil {
		return f, err
	}
	f.jobs = len(due)
	if share < 1 {
		copy(f.sampled[:], slices.Repeat([]bool{true}, groupBuckets))
	}
	// A few at a time, since a document may hold a long script.
	for chunk := range slices.Chunk(f.sampleJobs(due, now), 500) {
		weights := map[job.Key]float64{}
		for _, one := range chunk {
			weights[one.item.Key] = one.weight / share
		}
		records, err := store.JobsByKey(ctx, slices.Collect(maps.Keys(weights)))
		if err != nil {
			return f, err
		}
		for i := range records {
			f.add(&records[i], weights[records[i].Key], rules, now)
		}
	}
	return f, nil
}

// sampleJobs samples the jobs in strata, and takes all of a small one. So a small group is not lost among
// large ones, nor a few frequent jobs, whose next slot is always near, among many that are rare.
func (f *forecast) sampleJobs(due []DueJob, now time.Time) []weighted[DueJob] {
	horizons := []time.Duration{time.Minute, time.Hour}
	slices.SortFunc(due, func(a, b DueJob) int { return cmp.Or(a.Next.Compare(b.Next), cmp.Compare(a.Key, b.Key)) })
	strata := make([][]weighted[DueJob], groupBuckets*(len(horizons)+1))
	for _, one := range due {
		nearness, _ := slices.BinarySearch(horizons, one.Next.Sub(now))
		stratum := nearness*groupBuckets + bucketOf(one.Group)
		strata[stratum] = append(strata[stratum], weighted[DueJob]{one, 1})
	}
	chosen := slices.Concat(downsampleStrata(strata, sampledJobs)...)
	for _, one := range chosen {
		if one.weight != 1 {
			f.sampled[bucketOf(one.item.Group)] = true
		}
	}
	return chosen
}

func (f *forecast) add(record *job.Record, weight float64, rules *shard.Rules, now time.Time) {
	doc, def, err := record.Read(rules.Zones)
	if err != nil {
		return // A corrupt job does not fire.
	}
	rule, next, delayed := def.Schedule, record.Cursor.Next, def.Schedule.Kind() == schedule.Delay
	if delayed {
		rule, next = asFixedRate(doc.Schedule, def, next, now, rules.Zones)
	}
	if next.IsZero() {
		return
	}
	if f.groups[record.Group] == nil {
		f.groups[record.Group] = new([activityHours]comingSlots)
	}
	from := now.Add(-def.SpreadOffset)
	for i := range activityHours {
		to := f.from.Add(time.Duration(i+1)*time.Hour - def.SpreadOffset)
		if next.Before(from) {
			next = rule.Next(from.Add(-1))
		}
		for _, stretch := range rules.Calendars[def.Calendar].Split(rule, next, to.Add(-1)) {
			if count, _ := rule.Span(stretch.First, stretch.To); count > 0 && !stretch.Excluded {
				slots := &f.groups[record.Group][i]
				slots.count += weight * float64(count)
				slots.estimated = slots.estimated || delayed
			}
		}
		from = to
	}
}

// asFixedRate returns the slots of a fixed delay whose executions take no time, and the first of them, or zero.
func asFixedRate(doc spec.Schedule, def *job.Definition, next, now time.Time, zones schedule.Zones) (schedule.Schedule, time.Time) {
	if next.IsZero() {
		next = def.Schedule.Next(now)
	}
	delay, _ := doc.Delay.Parse() // The job has compiled.
	every := (delay + def.SpreadOffset).Round(time.Millisecond)
	fixedRate := spec.Schedule{Every: spec.Duration(every.String()), Start: next.Format(time.RFC3339Nano), End: doc.End, Zone: doc.Zone}
	rate, err := schedule.Compile(fixedRate, now, zones)
	if err != nil {
		return rate, time.Time{} // It has reached its end.
	}
	return rate, next
}

func (f *forecast) ttl() time.Duration {
	if slices.Contains(f.sampled[:], true) {
		return 30 * time.Second
	}
	return minTTL + time.Duration(f.jobs)*2*time.Millisecond
}

func (f *forecast) view(groups []string) []api.ComingHour {
	sampled := len(groups) == 0 && slices.Contains(f.sampled[:], true) ||
		slices.ContainsFunc(groups, func(group string) bool { return f.sampled[bucketOf(group)] })
	hours := make([]api.ComingHour, activityHours)
	for i := range hours {
		count, estimated := 0.0, sampled
		for group, slots := range f.groups {
			if selectsGroup(groups, group) {
				count += slots[i].count
				estimated = estimated || slots[i].estimated
			}
		}
		hours[i] = api.ComingHour{From: f.from.Add(time.Duration(i) * time.Hour), Slots: int64(math.Round(count)), Estimated: estimated}
	}
	return hours
}
