// Package chaos fires jobs on a real cluster under random faults, and judges
// Hotaru by what the executors wrote down. The files that are no tests are pure.
package chaos

import (
	"slices"
	"time"

	"github.com/hotaru/hotaru/contracts/api"
	"github.com/hotaru/hotaru/contracts/executor"
	"github.com/hotaru/hotaru/contracts/spec"
	"github.com/hotaru/hotaru/e2e/record"
)

// Evidence is all that is known once the jobs are paused and their work has ended.
type Evidence struct {
	Jobs []History
	// Record is the executors' own, in the order in which they wrote it.
	Record []record.Entry
	// Harms are in the order in which they struck.
	Harms []Harm
	// Forced has the executions that the operator ended by force, since they waited for a process that had exited.
	Forced []string
	// Transit is how long a command or a report may be on its way while nothing is harmed.
	Transit time.Duration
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

// execution returns the job's execution with that id, or nil.
func (h *History) execution(id string) *api.ExecutionDetail {
	for i := range h.Executions {
		if h.Executions[i].ID == id {
			return &h.Executions[i]
		}
	}
	return nil
}

// durationOr returns a duration of a job that Hotaru has accepted, or the default if the job leaves it out.
func durationOr(d spec.Duration, fallback time.Duration) time.Duration {
	parsed, err := d.Parse()
	if d == "" || err != nil {
		return fallback
	}
	return parsed
}

// Try is one start of a handler.
type Try struct {
	record.Entry
	// End is nil if the handler never returned.
	End *record.Entry
}

// attemptIn returns the attempt that Hotaru shows for the try, if it was read.
func (t Try) attemptIn(e *api.ExecutionDetail) (api.Attempt, bool) {
	i := slices.IndexFunc(e.Attempts, t.is)
	if i < 0 {
		return api.Attempt{}, false
	}
	return e.Attempts[i], true
}

func (t Try) succeeded() bool { return t.End != nil && t.End.Error == "" }

func (t Try) failed() bool { return t.End != nil && t.End.Error != "" }

func (t Try) shutDown() bool { return t.End != nil && t.End.Error == executor.ErrShutdown.Error() }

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
