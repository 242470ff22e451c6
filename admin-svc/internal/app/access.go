// Package app holds admin-svc's use cases. Each one checks what its caller may
// do, so every front end gets the same answer.
package app

import (
	"crypto/rand"
	"crypto/sha256"
	"fmt"
	"slices"
	"time"

	"github.com/hotaru/hotaru/shared/control"
	"github.com/hotaru/hotaru/shared/domain/fault"
)

// Permission is something that a role allows. Its text completes "may not …".
type Permission string

// The permissions.
const (
	Read       Permission = "read"
	Operate    Permission = "operate"
	Edit       Permission = "edit"
	Administer Permission = "administer"
)

// Role is a named set of permissions.
type Role string

// The roles.
const (
	Viewer   Role = "viewer"
	Operator Role = "operator"
	Editor   Role = "editor"
	Admin    Role = "admin"
)

// Permissions lists what each role allows.
var Permissions = map[Role][]Permission{
	Viewer:   {Read},
	Operator: {Read, Operate},
	Editor:   {Read, Operate, Edit},
	Admin:    {Read, Operate, Edit, Administer},
}

// AllGroups stands for every group, present and future. No group has this name.
const AllGroups = ""

// noGroup is a name that no group can have.
const noGroup = "/"

// Binding gives a user a role in a group.
type Binding struct {
	Role  Role
	Group string
}

// User is someone who can log in.
type User struct {
	Name         string
	PasswordHash string
	// Stamp is random, and is in each of the user's sessions. A new one ends them all.
	Stamp     string
	Disabled  bool
	CreatedAt time.Time
	Bindings  []Binding
	// Version starts at 1, and rises with each change of Bindings.
	Version int64
}

// Policy turns a user's bindings into decisions.
type Policy interface {
	Rights(user User) (Rights, error)
}

// Rights is what one user may do, for the length of one request.
type Rights interface {
	// Allows reports whether the user has the permission in the group. For
	// AllGroups, only a binding to all groups counts.
	Allows(permission Permission, group string) bool
}

// Caller is an authenticated user, or an integration key. Only this package
// makes one; the zero value may do nothing.
type Caller struct {
	// kind is "user" or "key".
	kind string
	user User
	// loggedInAt is zero unless the caller holds a session.
	loggedInAt time.Time
	rights     Rights
	refusals   *Refusals
}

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
		return c.refuse(permission, "all groups")
	default:
		return c.refuse(permission, fmt.Sprintf("group %.64q", group))
	}
}

// RequireSomewhere refuses a caller who has the permission in no group. It is
// all that can be checked before the subject of a request is known.
func (c Caller) RequireSomewhere(permission Permission) error {
	_, err := c.scope(permission, "")
	return err
}

// scope returns the groups to hold a query to: the one asked for, if any, or else
// those in which the caller has the permission. As in a query, none stands for all.
func (c Caller) scope(permission Permission, asked string) ([]string, error) {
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
		return nil, c.refuse(permission, "anything")
	}
	slices.Sort(groups)
	return groups, nil
}

// administer refuses all but an admin of all groups.
func (c Caller) administer(subject string) error {
	if !c.May(Administer, AllGroups) {
		return c.refuse(Administer, subject)
	}
	return nil
}

func (c Caller) refuse(permission Permission, subject string) error {
	return fault.New(fault.Forbidden, "%s %q may not %s %s", c.kind, c.user.Name, permission, subject)
}

// origin has a fresh key, so that a call repeated on another scheduler node
// is still one change.
func (c Caller) origin(reason string) control.Origin {
	return control.Origin{Actor: c.Actor(), Reason: reason, Key: rand.Text()}
}

// originWithin is the origin of a change to a job or an execution. The scheduler commits
// it only if its subject is then in a group in which the caller has the permission.
func (c Caller) originWithin(permission Permission, reason string) control.Origin {
	origin := c.origin(reason)
	groups, err := c.scope(permission, "")
	if err != nil {
		groups = []string{noGroup} // An empty list would allow every group.
	}
	origin.OnlyGroups = groups
	return origin
}

// repeatable is the origin of an act that has one outcome for each idempotency key, if there is one.
func (c Caller) repeatable(act Act, idempotencyKey string) control.Origin {
	origin := c.originWithin(Operate, act.Reason)
	if idempotencyKey != "" {
		// Scoped, so that a key cannot fetch or suppress another user's or job's outcome.
		origin.Key = fmt.Sprintf("%x", sha256.Sum256(fmt.Appendf(nil, "%q %q %q %q", origin.Actor, act.Action, act.Subject, idempotencyKey)))
	}
	return origin
}
