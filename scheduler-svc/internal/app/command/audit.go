package command

import (
	"time"

	"github.com/hotaru/hotaru/shared/control"
	"github.com/hotaru/hotaru/shared/domain/scheduling/shard"
	"github.com/hotaru/hotaru/shared/message"
)

// newAuditEntry returns the audit entry of a change that belongs to no job.
func newAuditEntry(origin control.Origin, action, subject string, before, after any, now time.Time) shard.AuditEntry {
	return shard.AuditEntry{
		ID: origin.Key, At: now, Actor: origin.Actor, Reason: message.CleanText(origin.Reason, message.MaxErrorBytes),
		Action: action, Subject: subject, Before: message.AuditValue(before), After: message.AuditValue(after),
	}
}

// auditEntry is newAuditEntry at the present time.
func (c Coordinator) auditEntry(origin control.Origin, action, subject string, before, after any) shard.AuditEntry {
	return newAuditEntry(origin, action, subject, before, after, c.Requester.Clock.Now())
}
