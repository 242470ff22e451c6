package query

import (
	"context"

	"github.com/hotaru/hotaru/contracts/api"
	"github.com/hotaru/hotaru/shared/control"
	"github.com/hotaru/hotaru/shared/domain/scheduling/shard"
)

// AuditReader reads the audit entries of the changes that schedulers have made.
type AuditReader interface {
	ListAudit(ctx context.Context, query control.AuditQuery) ([]shard.AuditEntry, error)
}

// Audit reads the scheduler's part of the audit log.
type Audit struct{ Store AuditReader }

// List returns entries, newest first.
func (a Audit) List(ctx context.Context, query control.AuditQuery) ([]api.AuditEntry, error) {
	if !allStorable([]string{query.Subject, query.Actor, query.BeforeID}) {
		return nil, nil
	}
	query.Limit = min(max(query.Limit, 1), control.MaxPageSize+1)
	entries, err := a.Store.ListAudit(ctx, query)
	var views []api.AuditEntry
	for i := range entries {
		views = append(views, entries[i].View())
	}
	return views, err
}
