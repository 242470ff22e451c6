package execution

import (
	"time"

	"github.com/hotaru/hotaru/shared/domain/text"
)

// maxExplainedAttempts bounds the attempts that Explain describes.
const maxExplainedAttempts = 10

// Explain says in a sentence or a few what became of the execution.
func (e *Execution) Explain() text.Message {
	sentences := []text.Message{sentence(e.subject(), e.standing())}
	if started := e.StartedAt(); !started.IsZero() && e.Cause == Scheduled && e.ManualRetries == 0 {
		delay := started.Sub(e.ScheduledAt).Round(time.Millisecond)
		sentences = append(sentences, text.New("execution-started-after-slot", "It started %s after its slot.", delay))
	}
	explained := 0
	for i := range e.Items {
		for n := 0; n < len(e.Items[i].Attempts) && explained < maxExplainedAttempts; n++ {
			sentences = append(sentences, e.explainAttempt(i, n))
			explained++
		}
	}
	if more := e.Attempts() - explained; more > 0 {
		sentences = append(sentences, text.New("execution-more-attempts", "It has %d more attempts.", more))
	}
	return text.Sentences(sentences...)
}

func (e *Execution) subject() text.Message {
	switch origin, has := e.origin(); {
	case has:
		return text.New("execution-subject-with-origin", "Execution %s, created %s,", e.ID, origin)
	case e.Cause == Scheduled:
		return text.New("execution-subject", "Execution %s", e.ID)
	default:
		return text.New("execution-subject-of-unknown-origin", "Execution %s, created,", e.ID)
	}
}

// standing says how the execution has ended, or what it is doing.
func (e *Execution) standing() text.Message {
	switch {
	case e.State == Skipped:
		return withDetail(text.New("execution-was-skipped", "was skipped for %s", e.Reason), e.Why)
	case e.State == Failed && e.Attempts() == 0:
		return withDetail(text.New("execution-failed-undispatched", "failed without being dispatched"), e.Why)
	case e.State == Cancelled:
		return withDetail(wasCancelled, e.Why)
	case e.retriesExhausted():
		return text.New("execution-out-of-retries", "failed, and is out of retries")
	case e.State.Finished():
		return e.State.AsMessage()
	default:
		return withDetail(isInState(e.State), e.Why)
	}
}

func isInState(state State) text.Message { return text.New("execution-is-in-state", "is %s", state) }

func (e *Execution) explainAttempt(item, n int) text.Message {
	a := &e.Items[item].Attempts[n]
	what := isInState(a.State())
	if a.Outcome != "" {
		_, what = a.ending()
	}
	if e.Mode == "" {
		return text.New("attempt-on-instance", "On %s, attempt %d %s.", a.Instance, n+1, what)
	}
	return text.New("attempt-of-item-on-instance", "On %s, attempt %d of item %d %s.", a.Instance, n+1, item, what)
}
