package execution

import (
	"slices"
	"strings"
	"time"

	"github.com/hotaru/hotaru/shared/domain/text"
)

// maxNamedInstances bounds the instances that one detail lists.
const maxNamedInstances = 5

func confirmed(detail text.Message) text.Message {
	return text.New("stop-confirmed", "%s; the stop was confirmed", detail)
}

func unconfirmed(detail text.Message) text.Message {
	return text.New("stop-unconfirmed", "%s; the stop was not confirmed", detail)
}

// stopEndings are what confirmed and unconfirmed add to a detail.
var stopEndings = [...]text.Message{confirmed(text.Message{}), unconfirmed(text.Message{})}

// Confirmed returns the reason for a stop, saying that the handler has returned.
func (w Why) Confirmed() Why { return w.withEnding(confirmed) }

// Unconfirmed returns the reason for a stop, saying that the handler may still be running.
func (w Why) Unconfirmed() Why { return w.withEnding(unconfirmed) }

// withEnding adds no code to a reason that has none, so that one which was stored small stays so.
func (w Why) withEnding(ending func(text.Message) text.Message) Why {
	pending := w.Pending()
	ended := NewWhy(w.Reason, ending(pending.DetailMessage()))
	if pending.Coded == nil {
		ended.Coded = nil
	}
	return ended
}

// Pending returns the reason for a stop, without saying whether the handler has returned.
func (w Why) Pending() Why {
	for _, ending := range stopEndings {
		rest, found := strings.CutSuffix(w.Detail, ending.Text)
		if !found {
			continue
		}
		detail := text.Plain(rest)
		if w.Coded != nil && w.Coded.Code == ending.Code && len(w.Coded.Args) == 1 {
			detail.Coded = w.Coded.Args[0].Coded
		}
		w = NewWhy(w.Reason, detail)
	}
	return w
}

// stopUnconfirmed reports whether the item was stopped, and its handler is not known to have returned.
func (i *Item) stopUnconfirmed() bool {
	last := i.Last()
	return last != nil && last.Outcome == OutcomeUnknown && (!last.StopAt.IsZero() || i.Outcome == Cancelled)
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
func (e *Execution) withUnconfirmedStops(why Why) text.Message {
	var instances []string
	for i := range e.Items {
		if item := &e.Items[i]; item.stopUnconfirmed() {
			instances = append(instances, item.Last().Instance)
		}
	}
	count := len(instances)
	if count == 0 {
		return why.DetailMessage()
	}
	slices.Sort(instances)
	instances = slices.Compact(instances)
	if len(instances) > maxNamedInstances {
		instances = append(instances[:maxNamedInstances], "…")
	}
	return text.New("execution-stops-unconfirmed", "%s; %d of the handlers did not confirm the stop, on %s",
		why.Pending().DetailMessage(), count, strings.Join(instances, ", "))
}

// ClearStaleReturns clears ReturnedAt of each attempt whose process has disconnected again, so that it no longer shows
// as running. The scheduler does not track an attempt that it has given up, so whoever reads the execution must
// call this.
func (e *Execution) ClearStaleReturns(connected func(process string) bool) {
	for i := range e.Items {
		for n := range e.Items[i].Attempts {
			attempt := &e.Items[i].Attempts[n]
			if attempt.Outcome == OutcomeUnknown && !attempt.ReturnedAt.IsZero() && !connected(attempt.Process) {
				attempt.ReturnedAt = time.Time{}
			}
		}
	}
}
