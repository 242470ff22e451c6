package app

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/hotaru/hotaru/contracts/api"
	"github.com/hotaru/hotaru/shared/control"
	"github.com/hotaru/hotaru/shared/domain/fault"
	"github.com/hotaru/hotaru/shared/domain/job"
	"github.com/hotaru/hotaru/shared/loop"
)

const (
	auditRetention   = 400 * 24 * time.Hour
	refusalsPerActor = 100_000
	pruneInterval    = time.Hour
	// maxAuditReads ends the search for a full page among entries that the caller may not see.
	maxAuditReads = 20
)

// AuditReader has the entries of one service.
type AuditReader interface {
	Audit(ctx context.Context, query control.AuditQuery) ([]api.AuditEntry, error)
}

// AuditFilter selects entries. An empty field selects all.
type AuditFilter struct {
	control.Paging
	Subject, Actor, Group string
	Since                 time.Time
}

// Audit reads the audit log. Each service keeps its own part, since only then
// can an entry be in the transaction of its change.
type Audit struct {
	Parts []AuditReader
}

// List returns a page of the entries of the caller's groups. Those of no group are for admins of all.
func (a Audit) List(ctx context.Context, caller Caller, filter AuditFilter) (page api.Page[api.AuditEntry], err error) {
	defer caller.Audit(ctx, &Act{Action: "audit.read", Group: filter.Group, Reads: true}, &err)
	query, err := filter.query(caller)
	if err != nil {
		return page, err
	}
	limit := query.Limit - 1
	page.Items = []api.AuditEntry{}
	for range maxAuditReads {
		entries, err := a.merged(ctx, query)
		if err != nil {
			return api.Page[api.AuditEntry]{}, err
		}
		for _, entry := range entries {
			if caller.May(either(entry.Group == "", Administer, Read), entry.Group) {
				if len(page.Items) == limit {
					return page, nil
				}
				page.Items = append(page.Items, entry)
			}
			query.BeforeAt, query.BeforeID = entry.At, entry.ID
			page.Next = fmt.Sprintf("%d.%s", entry.At.UnixMicro(), entry.ID)
		}
		if len(entries) < query.Limit {
			page.Next = ""
			break
		}
		query.Limit = control.MaxPageSize
	}
	return page, nil
}

// query asks for one entry more than the page holds, which tells whether it is the last.
func (f AuditFilter) query(caller Caller) (control.AuditQuery, error) {
	groups, err := caller.scope(Read, f.Group)
	if err != nil {
		return control.AuditQuery{}, err
	}
	query := control.AuditQuery{Since: f.Since, Subject: f.Subject, Actor: f.Actor, Groups: groups, Limit: cmp.Or(f.Limit, control.DefaultPageSize) + 1}
	var faults fault.Fields
	for _, text := range [][2]string{{"subject", f.Subject}, {"actor", f.Actor}, {"group", f.Group}, {"after", f.After}} {
		faults.Nest("", job.CheckText(text[0], text[1]))
	}
	if f.After != "" {
		at, id, _ := strings.Cut(f.After, ".")
		micros, err := strconv.ParseInt(at, 10, 56) // Further years cannot be written in JSON.
		if err != nil || micros <= 0 || id == "" {
			faults.Add("after", "is not the next of a page of this list")
		}
		query.BeforeAt, query.BeforeID = time.UnixMicro(micros).UTC(), id
	}
	return query, faults.Err()
}

func (a Audit) merged(ctx context.Context, query control.AuditQuery) ([]api.AuditEntry, error) {
	var all []api.AuditEntry
	for _, part := range a.Parts {
		entries, err := part.Audit(ctx, query)
		if err != nil {
			return nil, fmt.Errorf("read the audit log: %w", err)
		}
		all = append(all, entries...)
	}
	slices.SortFunc(all, func(x, y api.AuditEntry) int { return cmp.Or(y.At.Compare(x.At), cmp.Compare(y.ID, x.ID)) })
	return all[:min(len(all), query.Limit)], nil
}

// AuditPruner deletes from the audit log. Several nodes may do so at once.
type AuditPruner interface {
	// PruneAudit deletes the entries older than age, and all but the latest refusals of each actor.
	PruneAudit(ctx context.Context, age time.Duration, refusals int) error
}

// PruneAudit prunes now and then every hour, until ctx ends.
func PruneAudit(ctx context.Context, pruner AuditPruner, log *slog.Logger) {
	failure := loop.FailureLog{Log: log, Action: "prune the audit log"}
	for more := true; more; more = loop.Sleep(ctx, pruneInterval) {
		failure.Note(ctx, pruner.PruneAudit(ctx, auditRetention, refusalsPerActor))
	}
}
