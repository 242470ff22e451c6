package identity

import (
	"context"
	"fmt"
	"net/netip"
	"strings"
	"time"

	"github.com/hotaru/hotaru/admin-svc/internal/app/audit"
	"github.com/hotaru/hotaru/admin-svc/internal/app/quota"
	"github.com/hotaru/hotaru/contracts/api"
	"github.com/hotaru/hotaru/shared/control"
	"github.com/hotaru/hotaru/shared/domain/fault"
	"github.com/hotaru/hotaru/shared/domain/text"
)

// The names of these use cases in the audit log.
const (
	ActionLogin          = "user.login"
	ActionRefresh        = "user.refresh"
	ActionChangePassword = "user.change-password"
	ActionAuthenticate   = "user.authenticate"
)

// UserFinder finds who is calling. Each method returns a user with all bindings, or a NotFound fault.
type UserFinder interface {
	User(ctx context.Context, name string) (User, error)
	// TokenUser finds the owner of a personal token that has not expired.
	TokenUser(ctx context.Context, hash string) (User, error)
}

// PasswordHasher hashes passwords, slowly.
type PasswordHasher interface {
	Hash(ctx context.Context, password string) (string, error)
	// Matches takes as long for an empty hash, which nothing matches.
	Matches(ctx context.Context, password, hash string) (bool, error)
}

// Session is one login, through all of its refreshes.
type Session struct {
	User, SecurityStamp string
	StartedAt           time.Time
}

// SessionTokens makes and reads the short-lived tokens of sessions.
type SessionTokens interface {
	// Issue never lets a token outlast the greatest length of a session.
	Issue(session Session) (api.Login, error)
	// Verify returns the token's session, or an Unauthenticated fault.
	Verify(token string) (Session, error)
}

// Logins establishes who is calling.
type Logins struct {
	Users     UserFinder
	Accounts  AccountChanger
	Passwords PasswordHasher
	Failures  FailureCounter
	// PendingChecks comes from NewGuesses.
	PendingChecks *quota.Quota[netip.Prefix]
	Sessions      SessionTokens
	Policy        Policy
	Refusals      *audit.RefusalLog
}

// Login exchanges a password for a token. Neither its answer nor its duration
// tells an unknown or disabled user from a wrong password.
func (l Logins) Login(ctx context.Context, request api.LoginRequest, from netip.Addr) (_ api.Login, err error) {
	user, err := l.Users.User(ctx, request.Username)
	if err != nil && !fault.Is(err, fault.NotFound) {
		return api.Login{}, fmt.Errorf("look up the user: %w", err)
	}
	// A name that is no user's is left out: it may be a password, typed in the wrong field.
	action := audit.Action{Name: ActionLogin, Subject: user.Name, Reason: "from " + from.String()}
	defer l.Refusals.Record(ctx, audit.ActorAnonymous, &action, &err)
	right, err := l.verifyPassword(ctx, request.Username, user, request.Password, from)
	if err != nil {
		return api.Login{}, err
	}
	if !right {
		return api.Login{}, fault.New(fault.Unauthenticated, "login-wrong", "the user name or the password is wrong")
	}
	return l.Sessions.Issue(Session{User: user.Name, SecurityStamp: user.SecurityStamp, StartedAt: time.Now()})
}

// Refresh returns a later token of the caller's session.
func (l Logins) Refresh(ctx context.Context, caller Caller) (_ api.Login, err error) {
	defer caller.AuditRefusal(ctx, &audit.Action{Name: ActionRefresh, Subject: caller.user.Name}, &err)
	if err := caller.requireSession(text.New("token-use-refresh", "be refreshed")); err != nil {
		return api.Login{}, err
	}
	return l.Sessions.Issue(Session{User: caller.user.Name, SecurityStamp: caller.user.SecurityStamp, StartedAt: caller.loggedInAt})
}

// requireSession refuses a personal token, which could otherwise outlast its expiry by making a new token or session.
func (c Caller) requireSession(to text.Message) error {
	if c.loggedInAt.IsZero() {
		return fault.New(fault.Forbidden, "token-is-no-session", "a personal token cannot %s; log in with the password", to)
	}
	return nil
}

// ChangePassword ends all of the caller's sessions, and returns a new one. Personal tokens stay in force.
func (l Logins) ChangePassword(
	ctx context.Context, caller Caller, request api.ChangePasswordRequest, from netip.Addr,
) (_ api.Login, err error) {
	action := audit.Action{Name: ActionChangePassword, Subject: caller.user.Name}
	defer caller.AuditRefusal(ctx, &action, &err)
	if err := checkPassword(request.Password); err != nil {
		return api.Login{}, err
	}
	right, err := l.verifyPassword(ctx, caller.user.Name, caller.user, request.Current, from)
	if err != nil {
		return api.Login{}, err
	}
	if !right {
		return api.Login{}, fault.New(fault.Forbidden, "password-wrong", "the current password is wrong")
	}
	hash, err := l.Passwords.Hash(ctx, request.Password)
	if err != nil {
		return api.Login{}, fmt.Errorf("hash the password: %w", err)
	}
	user, err := changeUser(ctx, l.Accounts, caller.Actor(), action, func(account *Account) error {
		if err := caller.requireSameStamp(account); err != nil {
			return err
		}
		account.User.setPassword(hash)
		return nil
	})
	if err != nil {
		return api.Login{}, err
	}
	return l.Sessions.Issue(Session{User: user.Name, SecurityStamp: user.SecurityStamp, StartedAt: time.Now()})
}

func sessionEnded() error {
	return fault.New(fault.Unauthenticated, "login-ended", "the session was ended by a change of the user or the password; log in again")
}

// requireSameStamp keeps a request that was under way from undoing a reset of the password.
func (c Caller) requireSameStamp(account *Account) error {
	if account.User == nil || account.User.SecurityStamp != c.user.SecurityStamp {
		return sessionEnded()
	}
	return nil
}

// Authenticate returns the caller that a session's token or a personal one stands
// for. The user is read each time, so a change is in force on every node at once.
func (l Logins) Authenticate(ctx context.Context, token string) (_ Caller, err error) {
	user, began, err := l.userOfToken(ctx, token)
	defer l.Refusals.Record(ctx, audit.ActorAnonymous, &audit.Action{Name: ActionAuthenticate, Subject: user.Name}, &err)
	if err != nil {
		return Caller{}, err
	}
	if user.Disabled {
		return Caller{}, fault.New(fault.Unauthenticated, "user-disabled", "user %q is disabled", user.Name)
	}
	rights, err := l.Policy.Rights(user)
	if err != nil {
		return Caller{}, fmt.Errorf("load the rights of user %q: %w", user.Name, err)
	}
	return Caller{kind: "user", user: user, loggedInAt: began, rights: rights, refusals: l.Refusals}, nil
}

func (l Logins) userOfToken(ctx context.Context, token string) (user User, began time.Time, err error) {
	if strings.HasPrefix(token, tokenPrefix) {
		user, err = l.Users.TokenUser(ctx, control.HashKey(token))
		if fault.Is(err, fault.NotFound) {
			err = fault.New(fault.Unauthenticated, "token-not-in-force", "the personal token is unknown, revoked or expired")
		}
		return user, began, err
	}
	session, err := l.Sessions.Verify(token)
	if err != nil {
		return user, began, err
	}
	user, err = l.Users.User(ctx, session.User)
	switch {
	case fault.Is(err, fault.NotFound):
		err = fault.New(fault.Unauthenticated, "token-user-gone", "the token's user no longer exists")
	case err == nil && !user.Disabled && user.SecurityStamp != session.SecurityStamp:
		err = sessionEnded()
	}
	return user, session.StartedAt, err
}
