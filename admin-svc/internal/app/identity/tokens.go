package identity

import (
	"cmp"
	"context"
	"crypto/rand"
	"slices"
	"time"

	"github.com/hotaru/hotaru/admin-svc/internal/app/audit"
	"github.com/hotaru/hotaru/contracts/api"
	"github.com/hotaru/hotaru/shared/control"
	"github.com/hotaru/hotaru/shared/domain/fault"
	"github.com/hotaru/hotaru/shared/domain/job"
	"github.com/hotaru/hotaru/shared/domain/text"
)

// The names of these use cases in the audit log.
const (
	ActionReadToken   = "token.read"
	ActionCreateToken = "token.create"
	ActionRevokeToken = "token.revoke"
)

const (
	// tokenPrefix tells a personal token from a JWT, also for secret scanners.
	tokenPrefix      = "hotaru_"
	maxTokensPerUser = 100
)

// Token is a personal API token as it is stored.
type Token struct {
	api.Token
	// Hash can be a fast one, since a token is random.
	Hash string
}

// TokenReader reads personal tokens.
type TokenReader interface {
	// Tokens returns a user's, the expired ones too.
	Tokens(ctx context.Context, user string) ([]Token, error)
}

// Tokens manages personal API tokens. An admin of all groups may list and revoke
// those of others. An empty user name stands for the caller.
type Tokens struct {
	Reader   TokenReader
	Accounts AccountChanger
}

func (c Caller) tokenOwner(user string) (string, error) {
	if c.rights != nil && (user == "" || user == c.user.Name) {
		return c.user.Name, nil
	}
	return user, c.RequireAdmin(subjectTokens)
}

// List returns a page of a user's tokens, by name.
func (t Tokens) List(ctx context.Context, caller Caller, user string, paging control.Paging) (_ api.Page[api.Token], err error) {
	defer caller.AuditRefusal(ctx, &audit.Action{Name: ActionReadToken, Subject: user, ReadOnly: true}, &err)
	user, err = caller.tokenOwner(user)
	if err != nil {
		return api.Page[api.Token]{}, err
	}
	all, err := t.Reader.Tokens(ctx, user)
	tokens := mapSlice(all, func(token Token) api.Token { return token.Token })
	return control.PageByName(tokens, paging, func(token api.Token) string { return token.Name }), err
}

// Create gives the caller a token. It clears away those that have expired.
func (t Tokens) Create(ctx context.Context, caller Caller, request api.TokenRequest) (_ api.TokenWithSecret, err error) {
	action := audit.Action{Name: ActionCreateToken, Subject: caller.user.Name, Reason: request.Reason}
	defer caller.AuditRefusal(ctx, &action, &err)
	if err := caller.requireSession(text.New("token-use-create", "create tokens")); err != nil {
		return api.TokenWithSecret{}, err
	}
	var faults fault.Fields
	faults.Nest("", job.CheckName("name", request.Name))
	faults.Nest("", job.CheckText("reason", request.Reason))
	lifetime := parseLifetime("expiresIn", cmp.Or(request.ExpiresIn, "90d"), time.Second, &faults)
	if err := faults.Err(); err != nil {
		return api.TokenWithSecret{}, err
	}
	made := api.TokenWithSecret{Secret: tokenPrefix + rand.Text()}
	err = t.Accounts.ChangeAccount(ctx, caller.user.Name, func(account *Account) (api.AuditEntry, error) {
		if err := caller.requireSameStamp(account); err != nil {
			return api.AuditEntry{}, err
		}
		live := slices.DeleteFunc(account.Tokens, func(token Token) bool { return !token.ExpiresAt.After(account.Now) })
		switch {
		case slices.ContainsFunc(live, func(token Token) bool { return token.Name == request.Name }):
			return api.AuditEntry{}, fault.New(fault.Conflict, "token-exists", "there is already a token %q", request.Name)
		case len(live) >= maxTokensPerUser:
			return api.AuditEntry{}, fault.New(fault.Conflict,
				"token-limit", "a user can have %d tokens; revoke one first", maxTokensPerUser)
		}
		made.Token = api.Token{Name: request.Name, User: caller.user.Name, CreatedAt: account.Now, ExpiresAt: account.Now.Add(lifetime)}
		live = append(live, Token{Token: made.Token, Hash: control.HashKey(made.Secret)})
		account.Tokens = live
		return action.Entry(caller.Actor(), nil, made.Token), nil
	})
	return made, err
}

// Revoke deletes a token.
func (t Tokens) Revoke(ctx context.Context, caller Caller, user, name, reason string) (err error) {
	action := audit.Action{Name: ActionRevokeToken, Subject: cmp.Or(user, caller.user.Name), Reason: reason}
	defer caller.AuditRefusal(ctx, &action, &err)
	user, err = caller.tokenOwner(user)
	if err != nil {
		return err
	}
	if err := job.CheckText("reason", reason); err != nil {
		return err
	}
	return t.Accounts.ChangeAccount(ctx, user, func(account *Account) (api.AuditEntry, error) {
		i := slices.IndexFunc(account.Tokens, func(token Token) bool { return token.Name == name })
		if i < 0 {
			return api.AuditEntry{}, fault.New(fault.NotFound, "token-not-found", "user %.64q has no token %.64q", user, name)
		}
		entry := action.Entry(caller.Actor(), account.Tokens[i].Token, nil)
		account.Tokens = slices.Delete(account.Tokens, i, i+1)
		return entry, nil
	})
}
