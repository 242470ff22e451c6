package execution

import (
	"slices"
	"strings"

	"github.com/hotaru/hotaru/shared/domain/text"
)

// Reason says why something waits, stops or did not succeed.
type Reason string

// The reasons.
const (
	NoInstance      Reason = "no-instance"
	Outage          Reason = "outage"
	Backoff         Reason = "backoff"
	Overlap         Reason = "overlap"
	NoAck           Reason = "no-ack"
	Lost            Reason = "lost"
	Silent          Reason = "silent"
	Timeout         Reason = "timeout"
	Shutdown        Reason = "shutdown"
	HandlerError    Reason = "handler-error"
	Replaced        Reason = "replaced"
	CancelRequested Reason = "cancelled"
	HandedOver      Reason = "handed-over"
	NoRoom          Reason = "no-room"
	Paused          Reason = "paused"
	Cycle           Reason = "cycle"
	NotAllowed      Reason = "not-allowed"
	JobDeleted      Reason = "job-deleted"
	Corrupt         Reason = "corrupt"
)

var reasonWords = map[Reason]text.Message{
	NoInstance:      text.New("execution-reason-no-instance", "no-instance"),
	Outage:          text.New("execution-reason-outage", "outage"),
	Backoff:         text.New("execution-reason-backoff", "backoff"),
	Overlap:         text.New("execution-reason-overlap", "overlap"),
	NoAck:           text.New("execution-reason-no-ack", "no-ack"),
	Lost:            text.New("execution-reason-lost", "lost"),
	Silent:          text.New("execution-reason-silent", "silent"),
	Timeout:         text.New("execution-reason-timeout", "timeout"),
	Shutdown:        text.New("execution-reason-shutdown", "shutdown"),
	HandlerError:    text.New("execution-reason-handler-error", "handler-error"),
	Replaced:        text.New("execution-reason-replaced", "replaced"),
	CancelRequested: text.New("execution-reason-cancelled", "cancelled"),
	HandedOver:      text.New("execution-reason-handed-over", "handed-over"),
	NoRoom:          text.New("execution-reason-no-room", "no-room"),
	Paused:          text.New("execution-reason-paused", "paused"),
	Cycle:           text.New("execution-reason-cycle", "cycle"),
	NotAllowed:      text.New("execution-reason-not-allowed", "not-allowed"),
	JobDeleted:      text.New("execution-reason-job-deleted", "job-deleted"),
	Corrupt:         text.New("execution-reason-corrupt", "corrupt"),
}

// AsMessage lets a reason be an argument that is translated.
func (r Reason) AsMessage() text.Message {
	if word, known := reasonWords[r]; known {
		return word
	}
	return text.Plain(string(r))
}

// maxDetailDepth bounds how deeply the arguments of a stored detail nest, since each level repeats the text below it.
const maxDetailDepth = 8

// Why is a reason, with its details in words. Every item and attempt has one, so it must stay small.
// Detail and Coded change only together. Compare with SameAs, since == would compare the pointers.
type Why struct {
	Reason Reason `json:"reason,omitempty"`
	Detail string `json:"detail,omitempty"`
	// Coded is nil if Hotaru did not write Detail, or 0.1.0 did. What it points to is shared, and never changed.
	Coded *text.Coded `json:"coded,omitempty"`
}

// NewWhy returns a reason with its detail. A detail that nests too deeply keeps only its text.
func NewWhy(reason Reason, detail text.Message) Why {
	why := Why{Reason: reason, Detail: detail.Text}
	if detail.Code != "" && depth(detail) <= maxDetailDepth {
		why.Coded = new(detail.Coded)
	}
	return why
}

func depth(m text.Message) (deepest int) {
	for _, arg := range m.Args {
		deepest = max(deepest, 1+depth(arg))
	}
	return deepest
}

// inQueuePrefix is the detail of a queued attempt, less its instance. Work that is merely busy passes through
// queues, so that detail is stored without its code, and DetailMessage adds it.
var inQueuePrefix = inQueueOf("").Text

func inQueueOf(instance string) text.Message {
	return text.New("attempt-in-queue", "it waits in the queue of instance %s", instance)
}

// DetailMessage returns Detail with its code, if it has one.
func (w Why) DetailMessage() text.Message {
	if w.Coded != nil {
		return text.Message{Text: w.Detail, Coded: *w.Coded}
	}
	if instance, queued := strings.CutPrefix(w.Detail, inQueuePrefix); queued && w.Reason == NoRoom {
		return inQueueOf(instance)
	}
	return text.Plain(w.Detail)
}

// SameAs reports whether two have the same reason and the same words.
func (w Why) SameAs(other Why) bool { return w.Reason == other.Reason && w.Detail == other.Detail }

// Redacted returns the reason with redact applied to its detail. If that finds a secret in the text or in an argument,
// the code and all arguments are dropped: a secret can span several, or be cut short in one.
func (w Why) Redacted(redact func(string) string) Why {
	if w.Coded != nil && changesAnyText(w.DetailMessage(), redact) {
		w.Coded = nil
	}
	w.Detail = redact(w.Detail)
	return w
}

func changesAnyText(m text.Message, edit func(string) string) bool {
	return edit(m.Text) != m.Text || slices.ContainsFunc(m.Args, func(arg text.Message) bool { return changesAnyText(arg, edit) })
}

// Shorten returns a message with cut applied to its text, and to that of each argument at any depth.
func Shorten(m text.Message, cut func(string) string) text.Message {
	m.Text, m.Args = cut(m.Text), slices.Clone(m.Args)
	for i, arg := range m.Args {
		m.Args[i] = Shorten(arg, cut)
	}
	return m
}
