package app

import (
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"slices"
	"time"

	"github.com/hotaru/hotaru/contracts/api"
	"github.com/hotaru/hotaru/shared/control"
	"github.com/hotaru/hotaru/shared/domain/expected"
	"github.com/hotaru/hotaru/shared/domain/fault"
	"github.com/hotaru/hotaru/shared/domain/job"
)

const (
	// maxUsers keeps their list short enough to be read whole.
	maxUsers = 10_000
	// maxScope is the most groups or executors that a user or key can name.
	maxScope = 1000
)

// Account is all that is stored under a user's name.
type Account struct {
	// User is nil if there is none.
	User   *User
	Tokens []Token
	// Others counts the other users, and OtherAdmins those of them who are enabled, and admin of all groups.
	Others, OtherAdmins int
	// Now is the database's clock.
	Now time.Time
}

// AccountChanger changes users and their tokens.
type AccountChanger interface {
	// ChangeAccount stores what change leaves of the account together with its entry, or
	// nothing if it fails. Changes take turns across all nodes, whichever user they are of.
	ChangeAccount(ctx context.Context, name string, change func(*Account) (api.AuditEntry, error)) error
}

// UserReader reads users with their bindings.
type UserReader interface {
	// User returns a NotFound fault if there is none.
	User(ctx context.Context, name string) (User, error)
	Users(ctx context.Context) ([]User, error)
}

// Users manages users. It takes an admin of all groups.
type Users struct {
	Reader    UserReader
	Accounts  AccountChanger
	Passwords Passwords
}

// UserNotFound is the fault for a name that is no user's.
func UserNotFound(name string) error {
	return fault.New(fault.NotFound, "there is no user %.64q", name)
}

// Me returns the caller.
func (c Caller) Me() api.User { return c.user.view() }

// List returns a page of the users, by name.
func (u Users) List(ctx context.Context, caller Caller, paging control.Paging) (_ api.Page[api.User], err error) {
	defer caller.Audit(ctx, &Act{Action: "user.read", Reads: true}, &err)
	if err := caller.administer("users"); err != nil {
		return api.Page[api.User]{}, err
	}
	all, err := u.Reader.Users(ctx)
	return PageByName(views(all, User.view), paging, func(user api.User) string { return user.Name }), err
}

// Get returns a user.
func (u Users) Get(ctx context.Context, caller Caller, name string) (_ api.User, err error) {
	defer caller.Audit(ctx, &Act{Action: "user.read", Subject: name, Reads: true}, &err)
	if err := caller.administer("users"); err != nil {
		return api.User{}, err
	}
	user, err := u.Reader.User(ctx, name)
	return user.view(), err
}

// Create adds a user.
func (u Users) Create(ctx context.Context, caller Caller, request api.UserRequest) (_ api.UserWithPassword, err error) {
	act := Act{Action: "user.create", Subject: request.Name, Reason: request.Reason}
	defer caller.Audit(ctx, &act, &err)
	if err := caller.administer("users"); err != nil {
		return api.UserWithPassword{}, err
	}
	password, generated := orGenerated(request.Password)
	var faults fault.Fields
	faults.Nest("", job.CheckName("name", request.Name))
	faults.Nest("", checkPassword(password))
	bindings := bindingsOf(request.Roles, &faults)
	if err := faults.Err(); err != nil {
		return api.UserWithPassword{}, err
	}
	hash, err := u.Passwords.Hash(ctx, password)
	if err != nil {
		return api.UserWithPassword{}, fmt.Errorf("hash the password: %w", err)
	}
	user, err := changeAccount(ctx, u.Accounts, caller.Actor(), act, func(account *Account) error {
		if account.User != nil {
			return fault.New(fault.Conflict, "there is already a user %q", request.Name)
		}
		if account.Others >= maxUsers {
			return fault.New(fault.Conflict, "there can be %d users; delete one first", maxUsers)
		}
		account.User = &User{Name: request.Name, CreatedAt: account.Now, Bindings: bindings, Version: expected.First(account.Now)}
		account.User.setPassword(hash)
		return nil
	})
	return api.UserWithPassword{User: user.view(), Password: generated}, err
}

// SetRoles replaces a user's roles. If the request has an expected version, it is a Conflict if they have been changed since.
func (u Users) SetRoles(ctx context.Context, caller Caller, name string, request api.RolesRequest) (api.User, error) {
	return u.change(ctx, caller, Act{Action: "user.set-roles", Subject: name, Reason: request.Reason}, func(account *Account) error {
		var faults fault.Fields
		if request.Roles == nil {
			faults.Add("roles", "is required; [] takes all away")
		}
		bindings := bindingsOf(request.Roles, &faults)
		if err := cmp.Or(faults.Err(), expected.Version("user", name, request.ExpectedVersion, account.User.Version)); err != nil {
			return err
		}
		account.User.Bindings = bindings
		account.User.Version++
		return nil
	})
}

// SetDisabled shuts a user out, or lets one in again. The sessions that it ends stay ended.
func (u Users) SetDisabled(ctx context.Context, caller Caller, name string, disabled bool, reason string) (api.User, error) {
	return u.change(ctx, caller, Act{Action: either(disabled, "user.disable", "user.enable"), Subject: name, Reason: reason}, func(account *Account) error {
		account.User.Disabled = disabled
		if disabled {
			account.User.Stamp = rand.Text()
		}
		return nil
	})
}

// Delete removes a user with all tokens.
func (u Users) Delete(ctx context.Context, caller Caller, name, reason string) error {
	_, err := u.change(ctx, caller, Act{Action: "user.delete", Subject: name, Reason: reason}, func(account *Account) error {
		account.User = nil
		return nil
	})
	return err
}

func (u Users) change(ctx context.Context, caller Caller, act Act, change func(*Account) error) (_ api.User, err error) {
	defer caller.Audit(ctx, &act, &err)
	if err := caller.administer("users"); err != nil {
		return api.User{}, err
	}
	user, err := changeUser(ctx, u.Accounts, caller.Actor(), act, change)
	return user.view(), err
}

const resetPassword = "user.reset-password"

// ResetPassword sets a password without the old one. Whoever had the account may
// have made personal tokens, so those are revoked.
func (u Users) ResetPassword(ctx context.Context, caller Caller, name string, request api.ResetPasswordRequest) (_ api.UserWithPassword, err error) {
	act := Act{Action: resetPassword, Subject: name, Reason: request.Reason}
	defer caller.Audit(ctx, &act, &err)
	if err := caller.administer("users"); err != nil {
		return api.UserWithPassword{}, err
	}
	return u.reset(ctx, caller.Actor(), act, request.Password)
}

// ResetPasswordFromHost is ResetPassword for someone who has the database, and so needs no role.
func (u Users) ResetPasswordFromHost(ctx context.Context, name string) (api.UserWithPassword, error) {
	return u.reset(ctx, host, Act{Action: resetPassword, Subject: name}, "")
}

func (u Users) reset(ctx context.Context, actor string, act Act, given string) (api.UserWithPassword, error) {
	password, generated := orGenerated(given)
	if err := checkPassword(password); err != nil {
		return api.UserWithPassword{}, err
	}
	hash, err := u.Passwords.Hash(ctx, password)
	if err != nil {
		return api.UserWithPassword{}, fmt.Errorf("hash the password: %w", err)
	}
	user, err := changeUser(ctx, u.Accounts, actor, act, func(account *Account) error {
		account.User.setPassword(hash)
		account.Tokens = nil
		return nil
	})
	if err != nil {
		return api.UserWithPassword{}, err
	}
	return api.UserWithPassword{User: user.view(), Password: generated}, nil
}

// changeUser is changeAccount for a user who must exist.
func changeUser(ctx context.Context, accounts AccountChanger, actor string, act Act, change func(*Account) error) (User, error) {
	return changeAccount(ctx, accounts, actor, act, func(account *Account) error {
		if account.User == nil {
			return UserNotFound(act.Subject)
		}
		return change(account)
	})
}

// changeAccount changes the user who is the subject of act, unless that would leave no admin.
func changeAccount(ctx context.Context, accounts AccountChanger, actor string, act Act, change func(*Account) error) (changed User, err error) {
	if err := job.CheckText("reason", act.Reason); err != nil {
		return User{}, err
	}
	err = accounts.ChangeAccount(ctx, act.Subject, func(account *Account) (api.AuditEntry, error) {
		before, wasAdmin := account.User.record(), account.User.isAdmin()
		if err := change(account); err != nil {
			return api.AuditEntry{}, err
		}
		if wasAdmin && !account.User.isAdmin() && account.OtherAdmins == 0 {
			return api.AuditEntry{}, fault.New(fault.Conflict, "user %q is the last admin of all groups; make another one first", act.Subject)
		}
		if account.User != nil {
			changed = *account.User
		}
		return act.entry(actor, before, account.User.record()), nil
	})
	return changed, err
}

func (u *User) isAdmin() bool {
	return u != nil && !u.Disabled && slices.Contains(u.Bindings, Binding{Role: Admin, Group: AllGroups})
}

func (u *User) setPassword(hash string) { u.PasswordHash, u.Stamp = hash, rand.Text() }

func (u User) view() api.User {
	roles := views(u.Bindings, func(b Binding) api.Grant { return api.Grant{Group: cmp.Or(b.Group, api.All), Role: string(b.Role)} })
	slices.SortFunc(roles, func(a, b api.Grant) int { return cmp.Compare(a.Group, b.Group) })
	return api.User{Name: u.Name, Roles: roles, Disabled: u.Disabled, CreatedAt: u.CreatedAt, Version: u.Version}
}

// record is the user as the audit log has it.
func (u *User) record() any {
	if u == nil {
		return nil
	}
	return map[string]any{"roles": u.view().Roles, "disabled": u.Disabled}
}

func bindingsOf(grants []api.Grant, faults *fault.Fields) (bindings []Binding) {
	if len(grants) > maxScope {
		faults.Add("roles", "there are %d; the most is %d", len(grants), maxScope)
		return nil
	}
	for i, grant := range grants {
		at := fmt.Sprintf("roles[%d]", i)
		faults.Nest(at, job.CheckName("group", grant.Group))
		if slices.ContainsFunc(grants[:i], func(earlier api.Grant) bool { return earlier.Group == grant.Group }) {
			faults.Add(at+".group", "%.64q is listed twice", grant.Group)
		}
		if Permissions[Role(grant.Role)] == nil {
			faults.Add(at+".role", "%.64q is not one of: viewer, operator, editor, admin", grant.Role)
		}
		bindings = append(bindings, Binding{Role: Role(grant.Role), Group: groupOf(grant.Group)})
	}
	return bindings
}

func groupOf(name string) string { return either(name == api.All, AllGroups, name) }
