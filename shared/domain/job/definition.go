// Package job checks a job's document and compiles it into the Definition that decisions use. It also has the
// stored Record. A document is stored as it was written, so a default must never change.
package job

import (
	"math"
	"time"

	"github.com/hotaru/hotaru/contracts/spec"
	"github.com/hotaru/hotaru/shared/domain/schedule"
)

// Definition is one valid version of a job. It is never changed.
type Definition struct {
	ID       string
	Group    string
	Executor string
	Handler  string
	Params   map[string]string
	// Secrets names the secret parameters.
	Secrets  []string
	Schedule schedule.Schedule
	// Calendar is a name, or empty.
	Calendar string
	// SpreadOffset is how long after each slot the job fires.
	SpreadOffset time.Duration
	Dispatch     *Dispatch
	// Then and Script are nil if the job has none.
	Then   *spec.Then
	Script *spec.Script

	Misfire     Misfire
	Overlap     Overlap
	Retry       Retry
	OnLost      OnLost
	LostAfter   time.Duration
	StartWithin time.Duration
	// Timeout is zero for no limit.
	Timeout time.Duration
	// Retention is zero for the installation's.
	Retention time.Duration
	// Deadline is nil for none.
	Deadline *Deadline
}

// MisfirePolicy says what becomes of missed slots.
type MisfirePolicy string

// The misfire policies.
const (
	FireOnce   MisfirePolicy = "fire-once"
	SkipMissed MisfirePolicy = "skip"
	CatchUp    MisfirePolicy = "catch-up"
)

// Misfire applies to slots that are later than Grace.
type Misfire struct {
	Policy MisfirePolicy
	Grace  time.Duration
	Limit  int
}

// Runs returns how many of the latest missed slots are run.
func (m Misfire) Runs() int {
	switch m.Policy {
	case FireOnce:
		return 1
	case CatchUp:
		return m.Limit
	default:
		return 0
	}
}

// OverlapPolicy says what a new execution does about an unfinished one.
type OverlapPolicy string

// The overlap policies.
const (
	Skip    OverlapPolicy = "skip"
	Allow   OverlapPolicy = "allow"
	Queue   OverlapPolicy = "queue"
	Replace OverlapPolicy = "replace"
)

// Overlap is the policy, and how many executions may wait under Queue.
type Overlap struct {
	Policy OverlapPolicy
	Limit  int
}

// OnLost says what follows an attempt whose outcome is unknown.
type OnLost string

// The policies for a lost attempt.
const (
	// RetryLost counts it as a failure under Retry.
	RetryLost OnLost = "retry"
	// Failover tries again at no cost, up to MaxFailovers times.
	Failover OnLost = "failover"
	// FailLost never tries again.
	FailLost OnLost = "fail"
)

// Retry is how often an item is tried, counting the first time.
type Retry struct {
	Attempts   int
	Backoff    time.Duration
	Factor     float64
	MaxBackoff time.Duration
	// All is set if a failed execution starts every item afresh, and no item is tried alone.
	All bool
}

// Wait returns the pause after an item's nth failure.
func (r Retry) Wait(failures int) time.Duration {
	return time.Duration(min(float64(r.Backoff)*math.Pow(r.Factor, float64(failures-1)), float64(r.MaxBackoff)))
}
