package identity

import (
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"slices"
	"time"

	"github.com/hotaru/hotaru/admin-svc/internal/app/audit"
	"github.com/hotaru/hotaru/contracts/api"
	"github.com/hotaru/hotaru/shared/control"
	"github.com/hotaru/hotaru/shared/domain/expected"
	"github.com/hotaru/hotaru/shared/domain/fault"
	"github.com/hotaru/hotaru/shared/domain/job"
)

// The names of these use cases in the audit log.
const (
	ActionReadUser      = "user.read"
	ActionCreateUser    = "user.create"
	ActionSetRoles      = "user.set-roles"
	ActionEnableUser    = "user.enable"
	ActionDisableUser   = "user.disable"
	ActionResetPassword = "user.reset-password"
	ActionDeleteUser    = "user.delete"
)

const (
	// maxUsers keeps their list short enough to be read whole.
	maxUsers = 10_000
	// maxScope is the most groups or executors that a user or key can name.
	maxScope = 1000
)

// User is someone who can log in.
type User struct {
	Name         string
	PasswordHash string
	// SecurityStamp is random, and is in each of the user's sessions. A new one ends them all.
	SecurityStamp string
	Disabled      bool
	CreatedAt     time.Time
	Bindings      []Binding
	// Version starts at 1, and rises with each change of Bindings.
	Version int64
}

// Account is all that is stored under a user's name.
type Account struct {
	// User is nil if there is none.
	User   *User
	Tokens []Token
	// OtherUsers counts the other users, and OtherAdmins those of them who are enabled, and admin of all groups.
	OtherUsers, OtherAdmins int
	// Now is the database's clock.
	Now time.Time
}

// AccountChanger changes users and their tokens.
type AccountChanger interface {
	// ChangeAccount stores what change leaves of the account together with its entry, or
	// nothing if it fails. All changes of accounts are serialized across all nodes.
	ChangeAccount(ctx context.Context, name string, change func(*Account) (api.AuditEntry, error)) error
}

// UserReader reads users with their bindings.
type UserReader interface {
	// User returns a NotFound fault if there is none.
	User(ctx context.Context, name string) (User, error)
	Users(ctx context.Context) ([]User, error)
}

// Users manages users. Only an admin of all groups may.
type Users struct {
	Reader    UserReader
	Accounts  AccountChanger
	Passwords PasswordHasher
}

// UserNotFound is the fault for a name that is no user's.
func UserNotFound(name string) error {
	return fault.New(fault.NotFound, "user-not-found", "there is no user %.64q", name)
}

// List returns a page of the users, by name.
func (u Users) List(ctx context.Context, caller Caller, paging control.Paging) (_ api.Page[api.User], err error) {
	defer caller.AuditRefusal(ctx, &audit.Action{Name: ActionReadUser, ReadOnly: true}, &err)
	if err := caller.RequireAdmin(subjectUsers); err != nil {
		return api.Page[api.User]{}, err
	}
	all, err := u.Reader.Users(ctx)
	return control.PageByName(mapSlice(all, User.toAPI), paging, func(user api.User) string { return user.Name }), err
}

// Get returns a user.
func (u Users) Get(ctx context.Context, caller Caller, name string) (_ api.User, err error) {
	defer caller.AuditRefusal(ctx, &audit.Action{Name: ActionReadUser, Subject: name, ReadOnly: true}, &err)
	if err := caller.RequireAdmin(subjectUsers); err != nil {
		return api.User{}, err
	}
	user, err := u.Reader.User(ctx, name)
	return user.toAPI(), err
}

// Create adds a user.
func (u Users) Create(ctx context.Context, caller Caller, request api.UserRequest) (_ api.UserWithPassword, err error) {
	action := audit.Action{Name: ActionCreateUser, Subject: request.Name, Reason: request.Reason}
	defer caller.AuditRefusal(ctx, &action, &err)
	if err := caller.RequireAdmin(subjectUsers); err != nil {
		return api.UserWithPassword{}, err
	}
	password, generated := secretOrGenerated(request.Password)
	var faults fault.Fields
	faults.Nest("", job.CheckName("name", request.Name))
	faults.Nest("", checkPassword(password))
	bindings := parseGrants(request.Roles, &faults)
	if err := faults.Err(); err != nil {
		return api.UserWithPassword{}, err
	}
	hash, err := u.Passwords.Hash(ctx, password)
	if err != nil {
		return api.UserWithPassword{}, fmt.Errorf("hash the password: %w", err)
	}
	user, err := changeAccount(ctx, u.Accounts, caller.Actor(), action, func(account *Account) error {
		if account.User != nil {
			return fault.New(fault.Conflict, "user-exists", "there is already a user %q", request.Name)
		}
		if account.OtherUsers >= maxUsers {
			return fault.New(fault.Conflict, "user-limit", "there can be %d users; delete one first", maxUsers)
		}
		account.User = &User{Name: request.Name, CreatedAt: account.Now, Bindings: bindings, Version: expected.First(account.Now)}
		account.User.setPassword(hash)
		return nil
	})
	return api.UserWithPassword{User: user.toAPI(), Password: generated}, err
}

// SetRoles replaces a user's roles. If the request has an expected version, it is a Conflict if they have been changed since.
func (u Users) SetRoles(ctx context.Context, caller Caller, name string, request api.RolesRequest) (api.User, error) {
	action := audit.Action{Name: ActionSetRoles, Subject: name, Reason: request.Reason}
	return u.change(ctx, caller, action, func(account *Account) error {
		var faults fault.Fields
		if request.Roles == nil {
			faults.Add("roles", "roles-required", "is required; [] takes all away")
		}
		bindings := parseGrants(request.Roles, &faults)
		if err := cmp.Or(faults.Err(), expected.Version(expected.User, name, request.ExpectedVersion, account.User.Version)); err != nil {
			return err
		}
		account.User.Bindings = bindings
		account.User.Version++
		return nil
	})
}

// SetDisabled disables or enables a user. Disabling ends the user's sessions for good.
func (u Users) SetDisabled(ctx context.Context, caller Caller, name string, disabled bool, reason string) (api.User, error) {
	action := audit.Action{Name: ActionEnableUser, Subject: name, Reason: reason}
	if disabled {
		action.Name = ActionDisableUser
	}
	return u.change(ctx, caller, action, func(account *Account) error {
		account.User.Disabled = disabled
		if disabled {
			account.User.SecurityStamp = rand.Text()
		}
		return nil
	})
}

// Delete removes a user with all tokens.
func (u Users) Delete(ctx context.Context, caller Caller, name, reason string) error {
	action := audit.Action{Name: ActionDeleteUser, Subject: name, Reason: reason}
	_, err := u.change(ctx, caller, action, func(account *Account) error {
		account.User = nil
		return nil
	})
	return err
}

func (u Users) change(ctx context.Context, caller Caller, action audit.Action, change func(*Account) error) (_ api.User, err error) {
	defer caller.AuditRefusal(ctx, &action, &err)
	if err := caller.RequireAdmin(subjectUsers); err != nil {
		return api.User{}, err
	}
	user, err := changeUser(ctx, u.Accounts, caller.Actor(), action, change)
	return user.toAPI(), err
}

// ResetPassword sets a password without the old one. Whoever had the account may
// have made personal tokens, so those are revoked.
func (u Users) ResetPassword(
	ctx context.Context, caller Caller, name string, request api.ResetPasswordRequest,
) (_ api.UserWithPassword, err error) {
	action := audit.Action{Name: ActionResetPassword, Subject: name, Reason: request.Reason}
	defer caller.AuditRefusal(ctx, &action, &err)
	if err := caller.RequireAdmin(subjectUsers); err != nil {
		return api.UserWithPassword{}, err
	}
	return u.reset(ctx, caller.Actor(), action, request.Password)
}

// ResetPasswordFromHost is ResetPassword for someone who has the database, and so needs no role.
func (u Users) ResetPasswordFromHost(ctx context.Context, name string) (api.UserWithPassword, error) {
	return u.reset(ctx, audit.ActorHost, audit.Action{Name: ActionResetPassword, Subject: name}, "")
}

func (u Users) reset(ctx context.Context, actor string, action audit.Action, given string) (api.UserWithPassword, error) {
	password, generated := secretOrGenerated(given)
	if err := checkPassword(password); err != nil {
		return api.UserWithPassword{}, err
	}
	hash, err := u.Passwords.Hash(ctx, password)
	if err != nil {
		return api.UserWithPassword{}, fmt.Errorf("hash the password: %w", err)
	}
	user, err := changeUser(ctx, u.Accounts, actor, action, func(account *Account) error {
		account.User.setPassword(hash)
		account.Tokens = nil
		return nil
	})
	if err != nil {
		return api.UserWithPassword{}, err
	}
	return api.UserWithPassword{User: user.toAPI(), Password: generated}, nil
}

// changeUser is changeAccount for a user who must exist.
func changeUser(
	ctx context.Context, accounts AccountChanger, actor string, action audit.Action, change func(*Account) error,
) (User, error) {
	return changeAccount(ctx, accounts, actor, action, func(account *Account) error {
		if account.User == nil {
			return UserNotFound(action.Subject)
		}
		return change(account)
	})
}

// changeAccount changes the user who is the subject of action, unless that would leave no admin.
func changeAccount(
	ctx context.Context, accounts AccountChanger, actor string, action audit.Action, change func(*Account) error,
) (changed User, err error) {
	if err := job.CheckText("reason", action.Reason); err != nil {
		return User{}, err
	}
	err = accounts.ChangeAccount(ctx, action.Subject, func(account *Account) (api.AuditEntry, error) {
		before, wasAdmin := account.User.auditState(), account.User.isAdmin()
		if err := change(account); err != nil {
			return api.AuditEntry{}, err
		}
		if wasAdmin && !account.User.isAdmin() && account.OtherAdmins == 0 {
			return api.AuditEntry{}, fault.New(fault.Conflict,
				"user-is-last-admin", "user %q is the last admin of all groups; make another one first", action.Subject)
		}
		if account.User != nil {
			changed = *account.User
		}
		return action.Entry(actor, before, account.User.auditState()), nil
	})
	return changed, err
}

func (u *User) isAdmin() bool {
	return u != nil && !u.Disabled && slices.Contains(u.Bindings, Binding{Role: Admin, Group: AllGroups})
}

func (u *User) setPassword(hash string) { u.PasswordHash, u.SecurityStamp = hash, rand.Text() }

func (u User) toAPI() api.User {
	roles := mapSlice(u.Bindings, func(b Binding) api.Grant {
		return api.Grant{Group: cmp.Or(b.Group, api.All), Role: string(b.Role)}
	})
	slices.SortFunc(roles, func(a, b api.Grant) int { return cmp.Compare(a.Group, b.Group) })
	return api.User{Name: u.Name, Roles: roles, Disabled: u.Disabled, CreatedAt: u.CreatedAt, Version: u.Version}
}

// auditState is the user as the audit log has it.
func (u *User) auditState() any {
	if u == nil {
		return nil
	}
	return map[string]any{"roles": u.toAPI().Roles, "disabled": u.Disabled}
}

func parseGrants(grants []api.Grant, faults *fault.Fields) (bindings []Binding) {
	if len(grants) > maxScope {
		faults.AddMessage("roles", fault.TooMany(len(grants), maxScope))
		return nil
	}
	for i, grant := range grants {
		at := fmt.Sprintf("roles[%d]", i)
		faults.Nest(at, job.CheckName("group", grant.Group))
		if slices.ContainsFunc(grants[:i], func(earlier api.Grant) bool { return earlier.Group == grant.Group }) {
			faults.Add(at+".group", "role-group-repeated", "%.64q is listed twice", grant.Group)
		}
		if Permissions[Role(grant.Role)] == nil {
			faults.AddMessage(at+".role", fault.NotOneOf(grant.Role, string(Viewer), string(Operator), string(Editor), string(Admin)))
		}
		bindings = append(bindings, Binding{Role: Role(grant.Role), Group: groupOf(grant.Group)})
	}
	return bindings
}

// groupOf turns the API's name for all groups into AllGroups.
func groupOf(name string) string {
	if name == api.All {
		return AllGroups
	}
	return name
}

// mapSlice converts each item. It never returns nil, so an empty list is [] in JSON.
func mapSlice[From, To any](items []From, convert func(From) To) []To {
	converted := make([]To, len(items))
	for i, item := range items {
		converted[i] = convert(item)
	}
	return converted
}
