package client

import (
	"context"
	"net/http"
	"net/url"
	"time"

	"github.com/hotaru/hotaru/contracts/api"
)

func userPath(name string) string { return v1 + "/users/" + url.PathEscape(name) }

func keyPath(name string) string { return v1 + "/keys/" + url.PathEscape(name) }

// Login exchanges a password for a token. It does not set c.Token.
func (c *Client) Login(ctx context.Context, username, password string) (api.Login, error) {
	body := api.LoginRequest{Username: username, Password: password}
	return call[api.Login](ctx, c, request{method: http.MethodPost, path: v1 + "/login", body: body})
}

// Refresh exchanges a login's token, before it expires, for a later one. It does not set c.Token.
func (c *Client) Refresh(ctx context.Context) (api.Login, error) {
	return call[api.Login](ctx, c, request{method: http.MethodPost, path: v1 + "/login/refresh"})
}

// Me returns the user whom c.Token stands for.
func (c *Client) Me(ctx context.Context) (api.User, error) {
	return call[api.User](ctx, c, request{method: http.MethodGet, path: v1 + "/me"})
}

// ChangePassword changes the caller's password. That ends all of the user's logins, so it returns a new one.
func (c *Client) ChangePassword(ctx context.Context, change api.ChangePasswordRequest) (api.Login, error) {
	return call[api.Login](ctx, c, request{method: http.MethodPost, path: v1 + "/me/password", body: change})
}

// Users lists the users, by name.
func (c *Client) Users() List[api.User] {
	return List[api.User]{client: c, path: v1 + "/users"}
}

// User returns one user.
func (c *Client) User(ctx context.Context, name string) (api.User, error) {
	return call[api.User](ctx, c, request{method: http.MethodGet, path: userPath(name)})
}

// CreateUser adds a user.
func (c *Client) CreateUser(ctx context.Context, user api.UserRequest) (api.UserWithPassword, error) {
	return call[api.UserWithPassword](ctx, c, request{method: http.MethodPost, path: v1 + "/users", body: user})
}

// SetRoles replaces a user's roles. If roles.ExpectedVersion is set and they have been changed since, it is a 409.
func (c *Client) SetRoles(ctx context.Context, name string, roles api.RolesRequest) (api.User, error) {
	if roles.Roles == nil {
		roles.Roles = []api.Grant{} // The server takes null for a mistake.
	}
	return call[api.User](ctx, c, request{method: http.MethodPut, path: userPath(name) + "/roles", body: roles})
}

// DisableUser ends a user's logins, and refuses the password and personal tokens until EnableUser.
func (c *Client) DisableUser(ctx context.Context, name, reason string) (api.User, error) {
	return call[api.User](ctx, c, request{
		method: http.MethodPost, path: userPath(name) + "/disable", body: api.ReasonRequest{Reason: reason},
	})
}

// EnableUser lets a disabled user in again.
func (c *Client) EnableUser(ctx context.Context, name, reason string) (api.User, error) {
	return call[api.User](ctx, c, request{
		method: http.MethodPost, path: userPath(name) + "/enable", body: api.ReasonRequest{Reason: reason},
	})
}

// ResetPassword sets a user's password, ends the user's logins and revokes the personal tokens.
func (c *Client) ResetPassword(ctx context.Context, name string, reset api.ResetPasswordRequest) (api.UserWithPassword, error) {
	return call[api.UserWithPassword](ctx, c, request{method: http.MethodPost, path: userPath(name) + "/password", body: reset})
}

// DeleteUser removes a user with all tokens.
func (c *Client) DeleteUser(ctx context.Context, name, reason string) error {
	return c.remove(ctx, userPath(name), url.Values{"reason": {reason}})
}

// Tokens lists a user's personal API tokens, by name. An empty user means the caller.
func (c *Client) Tokens(user string) List[api.Token] {
	return List[api.Token]{c, v1 + "/tokens", url.Values{"user": {user}}}
}

// CreateToken gives the caller a personal API token. c.Token must come from a login.
func (c *Client) CreateToken(ctx context.Context, token api.TokenRequest) (api.TokenWithSecret, error) {
	return call[api.TokenWithSecret](ctx, c, request{method: http.MethodPost, path: v1 + "/tokens", body: token})
}

// RevokeToken deletes a personal API token. An empty user means the caller.
func (c *Client) RevokeToken(ctx context.Context, user, name, reason string) error {
	return c.remove(ctx, v1+"/tokens/"+url.PathEscape(name), url.Values{"user": {user}, "reason": {reason}})
}

// Keys lists the integration keys, by name.
func (c *Client) Keys() List[api.Key] {
	return List[api.Key]{client: c, path: v1 + "/keys"}
}

// CreateKey adds an integration key.
func (c *Client) CreateKey(ctx context.Context, key api.KeyRequest) (api.KeyWithSecret, error) {
	return call[api.KeyWithSecret](ctx, c, request{method: http.MethodPost, path: v1 + "/keys", body: key})
}

// RotateKey gives a key a new secret, and keeps the present one in force for an overlap.
func (c *Client) RotateKey(ctx context.Context, name string, rotate api.RotateKeyRequest) (api.KeyWithSecret, error) {
	return call[api.KeyWithSecret](ctx, c, request{method: http.MethodPost, path: keyPath(name) + "/rotate", body: rotate})
}

// RevokeKey deletes a key, which ends the sessions that registered with it.
func (c *Client) RevokeKey(ctx context.Context, name, reason string) error {
	return c.remove(ctx, keyPath(name), url.Values{"reason": {reason}})
}

// AuditFilter selects audit entries. An empty field selects all.
type AuditFilter struct {
	// Actor is as in an entry, such as user:ada.
	Subject, Actor, Group string
	Since                 time.Time
}

// Audit lists the changes and refusals that match filter.
func (c *Client) Audit(filter AuditFilter) List[api.AuditEntry] {
	return List[api.AuditEntry]{c, v1 + "/audit", url.Values{
		"subject": {filter.Subject}, "actor": {filter.Actor}, "group": {filter.Group}, "since": {timeParam(filter.Since)},
	}}
}
