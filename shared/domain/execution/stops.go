package execution

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/hotaru/hotaru/contracts/api"
)

const (
	stopConfirmed   = "; the stop was confirmed"
	stopUnconfirmed = "; the stop was not confirmed"
	// maxNamedInstances bounds the instances that one detail lists.
	maxNamedInstances = 5
)

// Confirmed returns the reason for a stop, saying that the handler has returned.
func (w Why) Confirmed() Why {
	w.Detail = withoutConfirmation(w.Detail) + stopConfirmed
	return w
}

// Unconfirmed returns the reason for a stop, saying that the handler may still be running.
func (w Why) Unconfirmed() Why {
	w.Detail = withoutConfirmation(w.Detail) + stopUnconfirmed
	return w
}

// Pending returns the reason for a stop, without saying whether the handler has returned.
func (w Why) Pending() Why {
	w.Detail = withoutConfirmation(w.Detail)
	return w
}

func withoutConfirmation(detail string) string {
	return strings.TrimSuffix(strings.TrimSuffix(detail, stopConfirmed), stopUnconfirmed)
}

// stopUnconfirmed reports whether the item was stopped, and its handler is not known to have returned.
func (i *Item) stopUnconfirmed() bool {
	last := i.Last()
	return last != nil && last.Outcome == Unknown && (!last.StopAt.IsZero() || i.Outcome == api.Cancelled)
}

// UnconfirmedStops counts the items that were stopped, and whose handlers may still be running.
func (e *Execution) UnconfirmedStops() (count int) {
	for i := range e.Items {
		if e.Items[i].stopUnconfirmed() {
			count++
		}
	}
	return count
}

// withUnconfirmedStops turns one item's detail into the execution's. It names every instance that has not
// confirmed a stop, since one item's confirmation says nothing of the others.
func (e *Execution) withUnconfirmedStops(detail string) string {
	var instances []string
	for i := range e.Items {
		if item := &e.Items[i]; item.stopUnconfirmed() {
			instances = append(instances, item.Last().Instance)
		}
	}
	count := len(instances)
	if count == 0 {
		return detail
	}
	slices.Sort(instances)
	instances = slices.Compact(instances)
	if len(instances) > maxNamedInstances {
		instances = append(instances[:maxNamedInstances], "…")
	}
	return fmt.Sprintf("%s; %d of the handlers did not confirm the stop, on %s",
		withoutConfirmation(detail), count, strings.Join(instances, ", "))
}

// ClearStaleReturns clears ReturnedAt of each attempt whose process has disconnected again, so that it no longer shows
// as running. The scheduler does not track an attempt that it has given up, so whoever reads the execution must
// call this.
func (e *Execution) ClearStaleReturns(connected func(process string) bool) {
	for i := range e.Items {
		for n := range e.Items[i].Attempts {
			attempt := &e.Items[i].Attempts[n]
			if attempt.Outcome == Unknown && !attempt.ReturnedAt.IsZero() && !connected(attempt.Process) {
				attempt.ReturnedAt = time.Time{}
			}
		}
	}
}
