// Package chaos fires jobs on a real cluster under random faults, and judges
// Hotaru by what the executors wrote down. The files that are no tests are pure.
package chaos

import (
	"slices"
	"time"

	"github.com/hotaru/hotaru/contracts/api"
	"github.com/hotaru/hotaru/contracts/spec"
	"github.com/hotaru/hotaru/e2e/record"
)

// Evidence is all that is known once the jobs are paused and their work has ended.
type Evidence struct {
	Jobs []History
	// Record is the executors' own, in the order in which they wrote it.
	Record []record.Entry
	Harms  []Harm
	// Killed has the instances that have lost their memory.
	Killed []string
}

// Harm is one fault, from when it struck until it was healed.
type Harm struct {
	// Target is a node, a server or an executor's instance.
	Target   string
	From, To time.Time
}

// aftermath is how long a harm may be felt: a roster's window, and then the grace of a loss.
const aftermath = time.Minute

// harmed reports whether work of that time could have met a harm, to the target or with none to anything.
func (ev *Evidence) harmed(target string, at time.Time, lasting time.Duration) bool {
	return slices.ContainsFunc(ev.Harms, func(h Harm) bool {
		return (target == "" || h.Target == target) && h.From.Before(at.Add(lasting)) && at.Before(h.To.Add(aftermath))
	})
}

// History is one job's slots, as the test works them out, and Hotaru's account of them.
type History struct {
	spec.Job
	Slots []time.Time
	// Executions have their attempts unless they are Plain.
	Executions []api.ExecutionDetail
	Gaps       []api.Gap
}

func (h *History) items() int { return max(h.Dispatch.Items, 1) }

// Try is one start of a handler.
type Try struct {
	record.Entry
	// End is nil if the handler never returned.
	End *record.Entry
}

func (t Try) succeeded() bool { return t.End != nil && t.End.Error == "" }

func (t Try) failed() bool { return t.End != nil && t.End.Error != "" }

// Tries pairs the record's starts with their ends, by execution.
func Tries(entries []record.Entry) map[string][]Try {
	tries := map[string][]Try{}
	for i, entry := range entries {
		own := tries[entry.Execution]
		if !entry.Ended {
			tries[entry.Execution] = append(own, Try{Entry: entry})
			continue
		}
		for n, try := range own {
			if try.End == nil && try.Token == entry.Token && try.Instance == entry.Instance {
				own[n].End = &entries[i]
				break
			}
		}
	}
	return tries
}

// quickestLoss is less than it can take Hotaru to give an attempt up.
const quickestLoss = 10 * time.Second

// Plain reports whether an execution can be judged without its attempts, which take a call each to read.
func (ev *Evidence) Plain(e api.Execution, tries []Try) bool {
	// What was under way when a long fault struck may have been given up, however quick its handler.
	const underWay = 2 * time.Second
	if slices.ContainsFunc(ev.Harms, func(h Harm) bool {
		return h.To.Sub(h.From) > quickestLoss && e.CreatedAt.Before(h.From) && h.From.Sub(e.CreatedAt) < underWay
	}) {
		return false
	}
	started := map[int]bool{}
	for _, try := range tries {
		// Only its attempt tells whether a slow success was given up first.
		slow := try.End != nil && try.End.At.Sub(e.CreatedAt) > quickestLoss
		if try.Attempt != 1 || started[try.Item] || !try.succeeded() || slow {
			return false
		}
		started[try.Item] = true
	}
	return e.State == api.Succeeded || e.State == api.Skipped
}
