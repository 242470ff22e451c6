// Package identity establishes who is calling and what they may do. It manages users, roles,
// sessions, personal tokens and integration keys.
//
// Only this package makes a Caller. Every use case takes one and checks it, so the API and the console
// give the same answers. Nothing is cached: a change of a user is in force on every node at once.
// A change is committed with its audit entry, only hashes of secrets are stored, and one admin of all groups always remains.
package identity

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"fmt"
	"slices"
	"time"

	"github.com/hotaru/hotaru/admin-svc/internal/app/audit"
	"github.com/hotaru/hotaru/contracts/api"
	"github.com/hotaru/hotaru/shared/control"
	"github.com/hotaru/hotaru/shared/domain/text"
)

// Caller is an authenticated user, or an integration key. Only this package
// makes one; the zero value may do nothing.
type Caller struct {
	// kind is "user" or "key".
	kind string
	user User
	// loggedInAt is zero unless the caller holds a session.
	loggedInAt time.Time
	rights     Rights
	refusals   *audit.RefusalLog
}

// User returns the caller as the API shows a user.
func (c Caller) User() api.User { return c.user.toAPI() }

// Actor is the caller's name in the audit log.
func (c Caller) Actor() string { return c.kind + ":" + c.user.Name }

// May reports whether the caller has the permission in the group, or in AllGroups.
func (c Caller) May(permission Permission, group string) bool {
	return c.rights != nil && c.rights.Allows(permission, group)
}

// Require returns a Forbidden fault unless the caller May.
func (c Caller) Require(permission Permission, group string) error {
	switch {
	case c.May(permission, group):
		return nil
	case group == AllGroups:
		return c.Forbidden(permission, text.New("subject-all-groups", "all groups"))
	default:
		return c.Forbidden(permission, text.New("subject-group", "group %.64q", group))
	}
}

// RequireInSomeGroup refuses a caller who has the permission in no group. It is
// all that can be checked before the subject of a request is known.
func (c Caller) RequireInSomeGroup(permission Permission) error {
	_, err := c.PermittedGroups(permission, "")
	return err
}

// PermittedGroups returns the groups to limit a query to: the one asked for, if any, or else
// those in which the caller has the permission. As in a query, none stands for all.
func (c Caller) PermittedGroups(permission Permission, asked string) ([]string, error) {
	if asked != "" {
		return []string{asked}, c.Require(permission, asked)
	}
	if c.May(permission, AllGroups) {
		return nil, nil
	}
	var groups []string
	for _, binding := range c.user.Bindings {
		if c.May(permission, binding.Group) {
			groups = append(groups, binding.Group)
		}
	}
	if groups == nil {
		return nil, c.Forbidden(permission, text.New("subject-anything", "anything"))
	}
	slices.Sort(groups)
	return groups, nil
}

// ReadableGroups is PermittedGroups for Read.
func (c Caller) ReadableGroups(asked string) ([]string, error) { return c.PermittedGroups(Read, asked) }

// MayReadEntry reports whether the caller may see an entry of the audit log. One of no group is for admins of all groups.
func (c Caller) MayReadEntry(entry api.AuditEntry) bool {
	if entry.Group == "" {
		return c.May(Administer, AllGroups)
	}
	return c.May(Read, entry.Group)
}

// AuditRefusal records *err in the audit log if it is a refusal. It takes pointers so that a use case
// can defer it first, and fill in the action's group later.
func (c Caller) AuditRefusal(ctx context.Context, action *audit.Action, err *error) {
	c.refusals.Record(ctx, c.Actor(), action, err)
}

// RequireReader refuses a caller who may read no group, and audits that. It guards what belongs to no group, such as calendars.
func (c Caller) RequireReader(ctx context.Context, actionName string) error {
	err := c.RequireInSomeGroup(Read)
	c.AuditRefusal(ctx, &audit.Action{Name: actionName, ReadOnly: true}, &err)
	return err
}

// RequireAdmin refuses all but an admin of all groups. The subject completes "may not administer …".
func (c Caller) RequireAdmin(subject text.Message) error {
	if !c.May(Administer, AllGroups) {
		return c.Forbidden(Administer, subject)
	}
	return nil
}

// Origin is the envelope of a change by the caller. It has a fresh key, so that a call
// which is repeated on another scheduler node is still one change.
func (c Caller) Origin(reason string) control.Origin {
	return control.Origin{Actor: c.Actor(), Reason: reason, Key: rand.Text()}
}

// ScopedOrigin is the origin of a change to a job or an execution. The scheduler commits
// it only if its subject is then in a group in which the caller has the permission.
func (c Caller) ScopedOrigin(permission Permission, reason string) control.Origin {
	origin := c.Origin(reason)
	groups, err := c.PermittedGroups(permission, "")
	if err != nil {
		groups = []string{noGroup} // An empty list would allow every group.
	}
	origin.OnlyGroups = groups
	return origin
}

// IdempotentOrigin is ScopedOrigin for an operator's action that has one outcome for each idempotency key, if a key is given.
func (c Caller) IdempotentOrigin(action audit.Action, idempotencyKey string) control.Origin {
	origin := c.ScopedOrigin(Operate, action.Reason)
	if idempotencyKey != "" {
		// Scoped, so that a key cannot fetch or suppress another user's or job's outcome.
		scoped := fmt.Appendf(nil, "%q %q %q %q", origin.Actor, action.Name, action.Subject, idempotencyKey)
		origin.Key = fmt.Sprintf("%x", sha256.Sum256(scoped))
	}
	return origin
}
