package execution

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/hotaru/hotaru/contracts/api"
	"github.com/hotaru/hotaru/shared/domain/ident"
	"github.com/hotaru/hotaru/shared/domain/text"
)

const maxMoments = 500

// timeline gathers an execution's steps.
type timeline []api.Moment

// add ignores a step whose time is zero, since that has not happened.
func (t *timeline) add(at time.Time, kind, attempt string, sentence text.Message) {
	if !at.IsZero() {
		*t = append(*t, api.Moment{At: at, Kind: kind, Attempt: attempt, Text: sentence.Text, Coded: sentence.Coded.View()})
	}
}

// Timeline returns the execution's steps, oldest first.
func (e *Execution) Timeline() []api.Moment {
	var steps timeline
	if e.Cause == Scheduled {
		steps.add(e.ScheduledAt, "scheduled", "", text.New("timeline-slot-came", "The slot came."))
	}
	created := text.New("timeline-created", "The execution was created.")
	if origin, has := e.origin(); has {
		created = text.New("timeline-created-by", "The execution was created %s.", origin)
	}
	// The record of an Unreadable execution has no time of creation, and this step is listed all the same.
	steps = append(steps, api.Moment{At: e.CreatedAt, Kind: "created", Text: created.Text, Coded: created.Coded.View()})
	for i := range e.Items {
		for n := range e.Items[i].Attempts {
			steps.addAttempt(e, i, n)
		}
		steps.addItemEnd(e, i)
	}
	if e.State == Skipped {
		steps.add(e.EndedAt, "skipped", "", sentence(it, withDetail(text.New("timeline-skipped", "was skipped"), e.Why)))
	} else {
		steps.add(e.EndedAt, "ended", "", text.New("timeline-ended", "The execution ended as %s.", e.State))
	}
	slices.SortStableFunc(steps, func(a, b api.Moment) int { return a.At.Compare(b.At) })
	if len(steps) > maxMoments {
		steps = slices.Delete(steps, maxMoments/2, len(steps)-maxMoments/2)
	}
	return steps
}

func (t *timeline) addAttempt(e *Execution, item, n int) {
	a, name := &e.Items[item].Attempts[n], text.New("timeline-attempt", "Attempt %d", n+1)
	if e.Mode != "" {
		name = text.New("timeline-attempt-of-item", "Attempt %d of item %d", n+1, item)
	}
	id := ident.Attempt{Execution: e.ID, Nonce: a.Nonce}.String()
	t.add(a.DispatchedAt, "dispatched", id, text.New("timeline-dispatched", "%s was sent to %s.", name, a.Instance))
	// The result restates the start time, which may then be earlier than the acknowledgement.
	if a.StartedAt.IsZero() || a.AcceptedAt.Before(a.StartedAt) {
		t.add(a.AcceptedAt, "acknowledged", id, text.New("timeline-acknowledged", "%s was acknowledged.", name))
	}
	t.add(a.StartedAt, "started", id, text.New("timeline-started", "%s started.", name))
	t.add(a.ReturnedAt, "returned", id, text.New("timeline-returned", "%s turned out to be still running.", name))
	t.add(a.StopAt, "stopping", id, text.New("timeline-stopping", "%s was told to stop.", name))
	kind, ending := a.ending()
	t.add(a.EndedAt, kind, id, sentence(name, ending))
}

func (t *timeline) addItemEnd(e *Execution, i int) {
	item, subject := &e.Items[i], it
	if e.Mode != "" {
		subject = text.New("timeline-item", "Item %d", i)
	}
	switch {
	case item.Exhausted:
		t.add(item.EndedAt, "out-of-retries", "", text.New("timeline-out-of-retries", "%s ran out of retries.", subject))
	case item.Reason == NoInstance:
		ending := withDetail(text.New("timeline-not-dispatched", "was not dispatched"), item.Why)
		t.add(item.EndedAt, "not-dispatched", "", sentence(subject, ending))
	}
}

// it is the execution, as the subject of a sentence.
var it = text.New("timeline-it", "It")

func sentence(subject, predicate text.Message) text.Message {
	return text.New("execution-sentence", "%s %s.", subject, predicate)
}

// ending returns the kind of moment at which an attempt ended, and what it did in words.
func (a *Attempt) ending() (kind string, did text.Message) {
	switch {
	case a.Outcome == Succeeded:
		kind, did = "succeeded", text.New("attempt-succeeded", "succeeded")
	case a.Reason == Timeout:
		kind, did = "timed-out", text.New("attempt-timed-out", "timed out")
	case a.Reason == NoAck:
		kind, did = "not-acknowledged", text.New("attempt-not-acknowledged", "was not acknowledged")
	case a.Reason == HandlerError:
		kind, did = "handler-failed", text.New("attempt-handler-failed", "failed in the handler")
	case a.Reason == Shutdown:
		kind, did = "shut-down", text.New("attempt-shut-down", "was stopped by a shutdown")
	case a.Reason == HandedOver:
		kind, did = "handed-over", text.New("attempt-handed-over", "was handed over")
	case a.Outcome == OutcomeUnknown && a.StopAt.IsZero(), a.Reason == Lost:
		kind, did = "lost", text.New("attempt-lost", "was lost")
	default:
		kind, did = "cancelled", wasCancelled
	}
	if a.Stale {
		did = text.New("attempt-stale", "%s, after a later attempt had taken over", did)
	}
	return kind, withDetail(did, a.Why)
}

var wasCancelled = text.New("execution-was-cancelled", "was cancelled")

// withDetail adds the first line of a detail, which may be a whole stack trace.
func withDetail(what text.Message, why Why) text.Message {
	detail := Shorten(why.DetailMessage(), firstLine)
	if detail.Text == "" {
		return what
	}
	return text.New("execution-with-detail", "%s (%s)", what, detail)
}

func firstLine(detail string) string {
	line, _, _ := strings.Cut(detail, "\n")
	return fmt.Sprintf("%.300s", line)
}

// origin says who or what asked for the execution. It reports false for a slot.
func (e *Execution) origin() (text.Message, bool) {
	switch e.Cause {
	case Manual:
		return text.New("execution-origin-trigger", "by a trigger of %s", e.Actor), true
	case Backfill:
		return text.New("execution-origin-backfill", "by a backfill of %s", e.Actor), true
	case FollowUp:
		return text.New("execution-origin-follow-up", "as a follow-up of execution %s", e.Follows), true
	default:
		return text.Message{}, false
	}
}
