package audit

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/hotaru/hotaru/contracts/api"
	"github.com/hotaru/hotaru/shared/control"
	"github.com/hotaru/hotaru/shared/domain/fault"
	"github.com/hotaru/hotaru/shared/domain/job"
)

// ActionRead names a refused read of the audit log.
const ActionRead = "audit.read"

// maxReads ends the search for a full page among entries that the caller may not see.
const maxReads = 20

// Caller is whoever reads the log. It stands for identity.Caller, whose package imports this one.
type Caller interface {
	// ReadableGroups returns the groups to limit a query to, where none stands for all, or a Forbidden fault.
	ReadableGroups(asked string) ([]string, error)
	MayReadEntry(entry api.AuditEntry) bool
	AuditRefusal(ctx context.Context, action *Action, err *error)
}

// Reader reads admin-svc's own part of the log.
type Reader interface {
	ListAudit(ctx context.Context, query control.AuditQuery) ([]api.AuditEntry, error)
}

// Filter selects entries. An empty field selects all.
type Filter struct {
	control.Paging
	Subject, Actor, Group string
	Since                 time.Time
}

// Log reads the parts of both services as one list.
type Log struct {
	Store     Reader
	Scheduler control.SchedulerClient
}

// List returns a page of the entries that the caller may read, newest first.
func (l Log) List(ctx context.Context, caller Caller, filter Filter) (page api.Page[api.AuditEntry], err error) {
	defer caller.AuditRefusal(ctx, &Action{Name: ActionRead, Group: filter.Group, ReadOnly: true}, &err)
	query, err := filter.query(caller)
	if err != nil {
		return page, err
	}
	limit := query.Limit - 1
	page.Items = []api.AuditEntry{}
	for range maxReads {
		entries, err := l.readMerged(ctx, query)
		if err != nil {
			return api.Page[api.AuditEntry]{}, err
		}
		for _, entry := range entries {
			if caller.MayReadEntry(entry) {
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
func (f Filter) query(caller Caller) (control.AuditQuery, error) {
	groups, err := caller.ReadableGroups(f.Group)
	if err != nil {
		return control.AuditQuery{}, err
	}
	query := control.AuditQuery{
		Since: f.Since, Subject: f.Subject, Actor: f.Actor, Groups: groups, Limit: cmp.Or(f.Limit, control.DefaultPageSize) + 1,
	}
	var faults fault.Fields
	for _, text := range [][2]string{{"subject", f.Subject}, {"actor", f.Actor}, {"group", f.Group}, {"after", f.After}} {
		faults.Nest("", job.CheckText(text[0], text[1]))
	}
	if f.After != "" {
		at, id, _ := strings.Cut(f.After, ".")
		micros, err := strconv.ParseInt(at, 10, 56) // Further years cannot be written in JSON.
		if err != nil || micros <= 0 || id == "" {
			faults.Add("after", "audit-position-malformed", "is not the next of a page of this list")
		}
		query.BeforeAt, query.BeforeID = time.UnixMicro(micros).UTC(), id
	}
	return query, faults.Err()
}

func (l Log) readMerged(ctx context.Context, query control.AuditQuery) ([]api.AuditEntry, error) {
	own, err := l.Store.ListAudit(ctx, query)
	if err != nil {
		return nil, fmt.Errorf("read the audit log: %w", err)
	}
	ofScheduler, err := control.Call(ctx, l.Scheduler, control.ListAudit, query)
	if err != nil {
		return nil, fmt.Errorf("read the audit log: %w", err)
	}
	all := slices.Concat(own, ofScheduler)
	slices.SortFunc(all, func(a, b api.AuditEntry) int { return cmp.Or(b.At.Compare(a.At), cmp.Compare(b.ID, a.ID)) })
	return all[:min(len(all), query.Limit)], nil
}
