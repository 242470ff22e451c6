package app

import (
	"cmp"
	"context"
	"fmt"
	"sync"
	"time"

	"github.com/hotaru/hotaru/shared/loop"
)

const (
	// vacuumPatience is how long vacuum may be blocked. Each commit leaves dead rows in the hot tables, which slow the next.
	vacuumPatience = 5 * time.Minute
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

// VacuumWatch finds those that last. It times the ones whose start the database hides.
type VacuumWatch struct {
	Store VacuumStore
	Now   func() time.Time

	mu sync.Mutex
	// firstSeen has the blockers of the last look, without Since.
	firstSeen map[VacuumBlocker]time.Time
}

// Run looks now and then, until ctx ends.
func (w *VacuumWatch) Run(ctx context.Context) {
	for loop.Sleep(ctx, vacuumPoll) {
		lookCtx, cancel := context.WithTimeout(ctx, storeTimeout)
		_, _ = w.lasting(lookCtx) // Others tell of a database that does not answer.
		cancel()
	}
}

// lasting returns the blockers that have outlasted vacuumPatience, each with its Since.
func (w *VacuumWatch) lasting(ctx context.Context) ([]VacuumBlocker, error) {
	blockers, err := w.Store.VacuumBlockers(ctx)
	if err != nil {
		return nil, fmt.Errorf("look for what blocks vacuum: %w", err)
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	now, seen := w.Now(), map[VacuumBlocker]time.Time{}
	var lasting []VacuumBlocker
	for _, blocker := range blockers {
		if blocker.Since.IsZero() {
			since := cmp.Or(w.firstSeen[blocker], now)
			seen[blocker] = since
			blocker.Since = since
		}
		if now.Sub(blocker.Since) >= vacuumPatience {
			lasting = append(lasting, blocker)
		}
	}
	w.firstSeen = seen
	return lasting, nil
}
