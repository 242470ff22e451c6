// Package audit names what callers do, records refusals, and reads and prunes the audit log.
//
// A change is not recorded here. Its entry is committed with it, by the service that makes it, so
// the log has one part in each service. A refusal is recorded once, however many use cases it passes through.
package audit

import (
	"errors"

	"github.com/hotaru/hotaru/contracts/api"
	"github.com/hotaru/hotaru/shared/domain/fault"
	"github.com/hotaru/hotaru/shared/message"
)

// The actors that are neither a user nor a key.
const (
	// ActorSystem is Hotaru itself.
	ActorSystem = "hotaru"
	// ActorHost is whoever can open the database.
	ActorHost      = "host"
	ActorAnonymous = "anonymous"
)

// Action is something that a caller asks for, as the audit log names it.
type Action struct {
	// Name is one of the Action constants, which stand beside their use cases.
	Name                   string
	Subject, Group, Reason string
	// ReadOnly marks an action that changes nothing. It is audited if it is forbidden, but not if it is only mistaken.
	ReadOnly bool
}

// Entry describes a change that was made. Neither state may hold a secret. The store sets the id and the time.
func (a Action) Entry(actor string, before, after any) api.AuditEntry {
	return api.AuditEntry{
		Actor: actor, Action: a.Name, Subject: a.Subject, Group: a.Group, Reason: a.Reason,
		Before: message.AuditValue(before), After: message.AuditValue(after),
	}
}

// Refusal returns the fault in err if it belongs in the audit log and has not been handled yet, and otherwise nil.
func (a Action) Refusal(err error) *fault.Error {
	refusal, ok := errors.AsType[*fault.Error](err)
	if !ok || errors.As(err, new(handledError)) {
		return nil
	}
	switch refusal.Kind {
	case fault.Forbidden, fault.Unauthenticated, fault.Throttled:
		return refusal
	case fault.Invalid, fault.Conflict, fault.NotFound:
		if !a.ReadOnly {
			return refusal
		}
	}
	return nil
}

// Handled marks err as recorded or as not worth recording, so that a use case which calls another does not record it again.
func Handled(err error) error { return handledError{err} }

type handledError struct{ error }

func (e handledError) Unwrap() error { return e.error }
