package diagnostics

import (
	"cmp"
	"context"
	"fmt"
	"sync"
	"time"

	"github.com/hotaru/hotaru/scheduler-svc/internal/app/engine"
	"github.com/hotaru/hotaru/shared/loop"
)

const (
	// maxVacuumBlock is how long vacuum may be blocked. Each commit leaves dead rows in the hot tables, which slow the next.
	maxVacuumBlock = 5 * time.Minute
	vacuumPoll     = time.Minute
)

// VacuumBlocker is what keeps the database from removing the rows that have died since some transaction.
type VacuumBlocker struct {
	// Name is a phrase by which an operator can find it.
	Name string
	// Horizon names that transaction. It changes when the blocker moves on.
	Horizon string
	// Since is zero if the database does not tell.
	Since time.Time
}

// VacuumStore finds the blockers of vacuum.
type VacuumStore interface {
	// VacuumBlockers returns all that there are just now, however brief.
	VacuumBlockers(ctx context.Context) ([]VacuumBlocker, error)
}

// VacuumMonitor finds the blockers that last. If the database hides when one began, it counts from when it first saw it.
type VacuumMonitor struct {
	Store VacuumStore
	Now   func() time.Time

	mu sync.Mutex
	// firstSeen has the blockers of the last poll, without Since.
	firstSeen map[VacuumBlocker]time.Time
}

// Run polls for blockers until ctx ends.
func (m *VacuumMonitor) Run(ctx context.Context) {
	for loop.Sleep(ctx, vacuumPoll) {
		pollCtx, cancel := context.WithTimeout(ctx, engine.StoreTimeout)
		_, _ = m.findLasting(pollCtx) // Other loops log a database that does not answer.
		cancel()
	}
}

// findLasting returns the blockers that have outlasted maxVacuumBlock, each with its Since.
func (m *VacuumMonitor) findLasting(ctx context.Context) ([]VacuumBlocker, error) {
	blockers, err := m.Store.VacuumBlockers(ctx)
	if err != nil {
		return nil, fmt.Errorf("look for what blocks vacuum: %w", err)
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	now, seen := m.Now(), map[VacuumBlocker]time.Time{}
	var lasting []VacuumBlocker
	for _, blocker := range blockers {
		if blocker.Since.IsZero() {
			since := cmp.Or(m.firstSeen[blocker], now)
			seen[blocker] = since
			blocker.Since = since
		}
		if now.Sub(blocker.Since) >= maxVacuumBlock {
			lasting = append(lasting, blocker)
		}
	}
	m.firstSeen = seen
	return lasting, nil
}
