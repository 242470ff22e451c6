// Package fault is the error that a caller is meant to read. It crosses
// services whole, and is mapped to an HTTP status once, at the edge.
package fault

import (
	"errors"
	"strings"
	"time"

	"github.com/hotaru/hotaru/shared/domain/text"
)

// Kind classifies a fault, and so tells the caller whether to fix the request, give up or retry.
type Kind string

// The kinds of fault.
const (
	Invalid         Kind = "invalid"
	NotFound        Kind = "not-found"
	Conflict        Kind = "conflict"
	Unauthenticated Kind = "unauthenticated"
	Forbidden       Kind = "forbidden"
	Throttled       Kind = "throttled"
	Unavailable     Kind = "unavailable"
)

// Known reports whether this release has the kind.
func (k Kind) Known() bool {
	return k == Invalid || k == NotFound || k == Conflict || k == Unauthenticated || k == Forbidden || k == Throttled || k == Unavailable
}

// Field is one thing wrong with the input.
type Field struct {
	// Path is as in the document: "jobs[2].schedule.zone".
	Path  string `json:"path"`
	Cause string `json:"cause"`
	// Coded is for Cause.
	text.Coded
}

// Error is a refusal and its cause.
type Error struct {
	Kind    Kind   `json:"kind"`
	Message string `json:"message,omitempty"`
	// Coded is for Message.
	text.Coded
	Fields []Field `json:"fields,omitempty"`
	// RetryAfter is how long a caller that is Throttled, or refused as Busy, has to wait.
	RetryAfter time.Duration `json:"retryAfter,omitempty"`
}

// New returns a fault that concerns no single field. Its message is as for text.New.
func New(kind Kind, code, format string, args ...any) *Error {
	return With(kind, text.New(code, format, args...))
}

// With returns a fault whose message is made elsewhere.
func With(kind Kind, message text.Message) *Error {
	return &Error{Kind: kind, Message: message.Text, Coded: message.Coded}
}

// Busy returns the fault for a call that is refused untried, because too many are under way. It is Unavailable, so
// a caller that retries through an outage retries this too.
func Busy(code, format string, args ...any) *Error {
	busy := New(Unavailable, code, format, args...)
	busy.RetryAfter = time.Second
	return busy
}

// IsBusy reports whether err is, or wraps, a fault from Busy. The call has then changed nothing.
func IsBusy(err error) bool {
	found, ok := errors.AsType[*Error](err)
	return ok && found.Kind == Unavailable && found.RetryAfter > 0
}

func (e *Error) Error() string {
	var parts []string
	if e.Message != "" {
		parts = append(parts, e.Message)
	}
	for _, field := range e.Fields {
		parts = append(parts, field.Path+": "+field.Cause)
	}
	return strings.Join(parts, "; ")
}

// AsMessage returns what Error does, with codes.
func (e *Error) AsMessage() text.Message {
	var parts []text.Message
	if e.Message != "" || len(e.Fields) == 0 {
		parts = append(parts, text.Message{Text: e.Message, Coded: e.Coded})
	}
	for _, field := range e.Fields {
		parts = append(parts, text.New("field-cause", "%s: %s", field.Path, text.Message{Text: field.Cause, Coded: field.Coded}))
	}
	return join(parts)
}

// join nests by halves. Each level repeats the text below it, so a chain would grow with the square of its length.
func join(parts []text.Message) text.Message {
	if len(parts) == 1 {
		return parts[0]
	}
	half := len(parts) / 2
	return text.New("and-also", "%s; %s", join(parts[:half]), join(parts[half:]))
}

// Is reports whether err is, or wraps, a fault of that kind.
func Is(err error, kind Kind) bool {
	found, ok := errors.AsType[*Error](err)
	return ok && found.Kind == kind
}

// maxFields keeps the answer to a large, wholly wrong file readable.
const maxFields = 100

// Fields gathers what is wrong with one input, so that one reply names it all.
type Fields []Field

// Full reports whether Add would record nothing more.
func (f *Fields) Full() bool { return len(*f) >= maxFields }

// Add records a cause at path. Its message is as for text.New.
func (f *Fields) Add(path, code, format string, args ...any) {
	if !f.Full() {
		f.AddMessage(path, text.New(code, format, args...))
	}
}

// AddMessage records a cause that is made elsewhere.
func (f *Fields) AddMessage(path string, cause text.Message) {
	if !f.Full() {
		*f = append(*f, Field{Path: path, Cause: cause.Text, Coded: cause.Coded})
	}
}

// Nest records err, if there is one, as found in the part of the input at path.
func (f *Fields) Nest(path string, err error) {
	if err == nil {
		return
	}
	inner, ok := errors.AsType[*Error](err)
	if !ok || len(inner.Fields) == 0 {
		f.AddMessage(path, text.Of(err))
		return
	}
	for _, field := range inner.Fields {
		separator := "."
		if path == "" || field.Path == "" {
			separator = ""
		}
		f.AddMessage(path+separator+field.Path, text.Message{Text: field.Cause, Coded: field.Coded})
	}
}

// Err returns an Invalid fault, or nil if nothing was recorded.
func (f *Fields) Err() error {
	if len(*f) == 0 {
		return nil
	}
	return &Error{Kind: Invalid, Fields: *f}
}
