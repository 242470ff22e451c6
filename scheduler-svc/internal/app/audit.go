package app

import (
	"context"
	"time"

	"github.com/hotaru/hotaru/contracts/api"
	"github.com/hotaru/hotaru/shared/control"
	"github.com/hotaru/hotaru/shared/message"
)

// newEntry returns the audit entry of a change that belongs to no job.
func newEntry(origin control.Origin, action, subject string, before, after any, now time.Time) api.AuditEntry {
	return api.AuditEntry{
		ID: origin.Key, At: now, Actor: origin.Actor, Reason: message.CleanText(origin.Reason, message.MaxErrorBytes),
		Action: action, Subject: subject, Before: message.AuditValue(before), After: message.AuditValue(after),
	}
}

// Audit returns the changes that schedulers have made, newest first.
func (l Ledger) Audit(ctx context.Context, query control.AuditQuery) ([]api.AuditEntry, error) {
	if !storable(query.Subject) || !storable(query.Actor) || !storable(query.BeforeID) {
		return nil, nil
	}
	query.Limit = min(max(query.Limit, 1), control.MaxPageSize+1)
	return l.Records.ListAudit(ctx, query)
}
