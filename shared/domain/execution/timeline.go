package execution

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/hotaru/hotaru/contracts/api"
	"github.com/hotaru/hotaru/shared/domain/ident"
)

const (
	maxMoments = 500
	// maxExplainedAttempts bounds the attempts that Explain describes.
	maxExplainedAttempts = 10
)

// ending returns the kind of moment at which an attempt ended, and what it did in words.
func (a *Attempt) ending() (kind, text string) {
	switch {
	case a.Outcome == api.Succeeded:
		kind, text = "succeeded", "succeeded"
	case a.Reason == Timeout:
		kind, text = "timed-out", "timed out"
	case a.Reason == NoAck:
		kind, text = "not-acknowledged", "was not acknowledged"
	case a.Reason == HandlerError:
		kind, text = "handler-failed", "failed in the handler"
	case a.Reason == Shutdown:
		kind, text = "shut-down", "was stopped by a shutdown"
	case a.Reason == HandedOver:
		kind, text = "handed-over", "was handed over"
	case a.Outcome == Unknown && a.StopAt.IsZero(), a.Reason == Lost:
		kind, text = "lost", "was lost"
	default:
		kind, text = "cancelled", "was cancelled"
	}
	if a.Stale {
		text += ", after a later attempt had taken over"
	}
	return kind, withDetail(text, a.Detail)
}

// withDetail adds the first line of detail, which may be a whole stack trace.
func withDetail(text, detail string) string {
	if line, _, _ := strings.Cut(detail, "\n"); line != "" {
		return fmt.Sprintf("%s (%.300s)", text, line)
	}
	return text
}

func (e *Execution) nameOf(item, number int) string {
	if e.Mode == "" {
		return fmt.Sprint("attempt ", number)
	}
	return fmt.Sprint("attempt ", number, " of item ", item)
}

// Timeline returns the execution's steps, oldest first.
func (e *Execution) Timeline() []api.Moment {
	moments := []api.Moment{{At: e.CreatedAt, Kind: "created", Text: "The execution was created" + e.origin() + "."}}
	if e.Cause == Scheduled {
		moments = slices.Insert(moments, 0, api.Moment{At: e.ScheduledAt, Kind: "scheduled", Text: "The slot came."})
	}
	add := func(at time.Time, kind, attempt, format string, args ...any) {
		if text := fmt.Sprintf(format, args...); !at.IsZero() {
			moments = append(moments, api.Moment{At: at, Kind: kind, Attempt: attempt, Text: strings.ToUpper(text[:1]) + text[1:] + "."})
		}
	}
	for i := range e.Items {
		item, subject := &e.Items[i], "it"
		if e.Mode != "" {
			subject = fmt.Sprint("item ", i)
		}
		for n := range item.Attempts {
			a, name := &item.Attempts[n], e.nameOf(i, n+1)
			id := ident.Attempt{Execution: e.ID, Nonce: a.Nonce}.String()
			add(a.DispatchedAt, "dispatched", id, "%s was sent to %s", name, a.Instance)
			// The result restates the start time, which may then be earlier than the acknowledgement.
			if a.StartedAt.IsZero() || a.AcceptedAt.Before(a.StartedAt) {
				add(a.AcceptedAt, "acknowledged", id, "%s was acknowledged", name)
			}
			add(a.StartedAt, "started", id, "%s started", name)
			add(a.ReturnedAt, "returned", id, "%s turned out to be still running", name)
			add(a.StopAt, "stopping", id, "%s was told to stop", name)
			kind, text := a.ending()
			add(a.EndedAt, kind, id, "%s %s", name, text)
		}
		switch {
		case item.Exhausted:
			add(item.EndedAt, "out-of-retries", "", "%s ran out of retries", subject)
		case item.Reason == NoInstance:
			add(item.EndedAt, "not-dispatched", "", "%s %s", subject, withDetail("was not dispatched", item.Detail))
		}
	}
	if e.State == api.Skipped {
		add(e.EndedAt, "skipped", "", "%s", withDetail("it was skipped", e.Detail))
	} else {
		add(e.EndedAt, "ended", "", "the execution ended as %s", e.State)
	}
	slices.SortStableFunc(moments, func(a, b api.Moment) int { return a.At.Compare(b.At) })
	if len(moments) > maxMoments {
		moments = slices.Delete(moments, maxMoments/2, len(moments)-maxMoments/2)
	}
	return moments
}

func (e *Execution) origin() string {
	switch e.Cause {
	case Manual:
		return " by a trigger of " + e.Actor
	case Backfill:
		return " by a backfill of " + e.Actor
	case FollowUp:
		return " as a follow-up of execution " + e.Follows.String()
	default:
		return ""
	}
}

// Explain says in a sentence or a few what became of the execution.
func (e *Execution) Explain() string {
	subject := "Execution " + e.ID.String()
	if e.Cause != Scheduled {
		subject += ", created" + e.origin() + ","
	}
	var text strings.Builder
	switch {
	case e.State == api.Skipped:
		fmt.Fprintf(&text, "%s %s.", subject, withDetail("was skipped for "+string(e.Reason), e.Detail))
	case e.State == api.Failed && e.Attempts() == 0:
		fmt.Fprintf(&text, "%s %s.", subject, withDetail("failed without being dispatched", e.Detail))
	case e.State == api.Cancelled:
		fmt.Fprintf(&text, "%s %s.", subject, withDetail("was cancelled", e.Detail))
	case e.View().RetriesExhausted:
		fmt.Fprintf(&text, "%s failed, and is out of retries.", subject)
	case e.State.Finished():
		fmt.Fprintf(&text, "%s %s.", subject, e.State)
	default:
		fmt.Fprintf(&text, "%s %s.", subject, withDetail("is "+string(e.State), e.Detail))
	}
	if started := e.StartedAt(); !started.IsZero() && e.Cause == Scheduled && e.Retries == 0 {
		fmt.Fprintf(&text, " It started %s after its slot.", started.Sub(e.ScheduledAt).Round(time.Millisecond))
	}
	explained := 0
	for i := range e.Items {
		for n := range e.Items[i].Attempts {
			explained++
			if explained > maxExplainedAttempts {
				return text.String() + fmt.Sprintf(" It has %d more attempts.", e.Attempts()-maxExplainedAttempts)
			}
			a := &e.Items[i].Attempts[n]
			what := "is " + string(a.State())
			if a.Outcome != "" {
				_, what = a.ending()
			}
			fmt.Fprintf(&text, " On %s, %s %s.", a.Instance, e.nameOf(i, n+1), what)
		}
	}
	return text.String()
}
