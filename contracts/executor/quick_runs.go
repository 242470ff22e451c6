package executor

import "time"

const (
	// quickRun is well under protocol.MaxWait, so an attempt that is requested ahead finds a place in time.
	quickRun     = 100 * time.Millisecond
	quickBuckets = 10
	bucketWidth  = quickRun / quickBuckets
)

// quickRuns counts the handlers that ended within the last quickRun, having run for less than that.
type quickRuns struct {
	// buckets is a ring. Each counts the ends within bucketWidth of its start.
	buckets [quickBuckets]struct {
		start time.Time
		ends  int
	}
	latest int
}

func (r *quickRuns) record(started, ended time.Time) {
	if ended.Sub(started) >= quickRun {
		return
	}
	if ended.Sub(r.buckets[r.latest].start) >= bucketWidth {
		r.latest = (r.latest + 1) % quickBuckets
		r.buckets[r.latest].start = ended
		r.buckets[r.latest].ends = 0
	}
	r.buckets[r.latest].ends++
}

func (r *quickRuns) count(now time.Time) int {
	total := 0
	for _, bucket := range r.buckets {
		if now.Sub(bucket.start) < quickRun {
			total += bucket.ends
		}
	}
	return total
}
