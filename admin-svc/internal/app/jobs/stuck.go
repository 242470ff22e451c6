package jobs

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/hotaru/hotaru/admin-svc/internal/app/identity"
	"github.com/hotaru/hotaru/contracts/api"
	"github.com/hotaru/hotaru/shared/control"
	"github.com/hotaru/hotaru/shared/domain/execution"
)

// stuckAfter is how long an execution may be in each unfinished state before it counts as stuck, in the order of urgency.
var stuckAfter = []struct {
	state api.State
	limit time.Duration
}{
	{api.Stopping, 5 * time.Minute},
	{api.Dispatched, 5 * time.Minute},
	{api.Waiting, 5 * time.Minute},
	{api.Running, time.Hour},
}

// StuckExecutions are the stuck executions of one state.
type StuckExecutions struct {
	State api.State
	Items []api.Execution
	// Truncated is set if more executions have been in the state for long than one page holds.
	Truncated bool
}

// Stuck returns the executions that the caller may read and that have not started, ended or stopped in good time.
func (e Executions) Stuck(ctx context.Context, caller identity.Caller, now time.Time) ([]StuckExecutions, error) {
	var stuck []StuckExecutions
	for _, rule := range stuckAfter {
		cutoff := now.Add(-rule.limit)
		page, err := e.List(ctx, caller, "", control.ExecutionQuery{
			Paging: control.Paging{Limit: control.MaxPageSize}, State: rule.state, Unfinished: true, Before: cutoff,
		})
		if err != nil {
			return nil, err
		}
		items := slices.DeleteFunc(page.Items, func(found api.Execution) bool { return !isStuck(found, cutoff) })
		stuck = append(stuck, StuckExecutions{State: rule.state, Items: items, Truncated: page.Next != ""})
	}
	return stuck, nil
}

func isStuck(found api.Execution, cutoff time.Time) bool {
	if reason := execution.Reason(found.Reason); reason == execution.Backoff || reason == execution.Overlap {
		return false // It waits as its job's policy says.
	}
	// An old execution may have left its queue only just now.
	if found.State == api.Running && !found.StartedAt.Before(cutoff) {
		return false
	}
	return OpenedAt(found).Before(cutoff)
}

// OpenedAt returns when an execution was created or, if an operator has retried it, when that was.
func OpenedAt(found api.Execution) time.Time { return cmp.Or(found.RetriedAt, found.CreatedAt) }

// MeansStuck reports whether a trouble of this kind is about an execution that cannot end.
func MeansStuck(kind api.TroubleKind) bool {
	return kind == api.TroubleUnstopped || kind == api.TroubleSilent
}
