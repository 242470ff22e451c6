package chaos

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"
)

// Summary returns the figures of a run, a few lines of them.
func Summary(evidence Evidence) string {
	var slots, lost, late int
	outcomes := map[string]int{}
	for _, job := range evidence.Jobs {
		slots += len(job.Slots)
		for _, gap := range job.Gaps {
			outcomes["in a gap ("+gap.Reason+")"] += int(gap.Slots)
		}
		for _, e := range job.Executions {
			outcomes[strings.TrimSuffix(fmt.Sprintf("%s (%s)", e.State, e.Reason), " ()")]++
			for _, a := range e.Attempts {
				if a.State == "lost" {
					lost++
				} else if givenUp(a) {
					late++
				}
			}
		}
	}
	var starts int
	var delays []time.Duration
	for _, tries := range Tries(evidence.Record) {
		starts, delays = starts+len(tries), append(delays, tries[0].At.Sub(tries[0].Slot).Round(time.Millisecond))
	}

	var text strings.Builder
	fmt.Fprintf(&text, "%d slots of %d jobs: %s\n", slots, len(evidence.Jobs), Tally(outcomes))
	fmt.Fprintf(&text, "%d handlers started; %d attempts were lost, and at least %d more gave a late result", starts, lost, late)
	if _, excused := judge(evidence); len(excused) > 0 {
		fmt.Fprintf(&text, "\nexcused: %s", Tally(excused))
	}
	slices.Sort(delays)
	if len(delays) > 0 {
		fmt.Fprintf(&text, "\nfrom slot to first start: median %s, 99th percentile %s, worst %s", delays[len(delays)/2], delays[len(delays)*99/100], slices.Max(delays))
	}
	return text.String()
}

// Tally lists counts in the order of their names.
func Tally[Name ~string](counts map[Name]int) string {
	var parts []string
	for _, name := range slices.Sorted(maps.Keys(counts)) {
		parts = append(parts, fmt.Sprintf("%d %s", counts[name], name))
	}
	return strings.Join(parts, ", ")
}
