package httpapi

import (
	"context"
	"net/http"

	"github.com/hotaru/hotaru/admin-svc/internal/app/identity"
	"github.com/hotaru/hotaru/contracts/api"
	"github.com/hotaru/hotaru/shared/httpserve"
)

func (s *server) accountRoutes() []route {
	return []route{
		newRoute(anyUser, operation{
			id: "refresh-login", action: identity.ActionRefresh, method: http.MethodPost, path: v1 + "/login/refresh",
			summary: "Exchange a login's token for a later one",
		}, func(ctx context.Context, in request, _ none) (api.Login, error) {
			return s.Logins.Refresh(ctx, in.caller)
		}),
		newRoute(anyUser, operation{
			id: "get-me", action: identity.ActionReadUser, method: http.MethodGet, path: v1 + "/me", summary: "Get the caller",
		}, func(_ context.Context, in request, _ none) (api.User, error) {
			return in.caller.User(), nil
		}),
		newRoute(anyUser, operation{
			id: "change-password", action: identity.ActionChangePassword, method: http.MethodPost, path: v1 + "/me/password",
			summary: "Change the caller's password, which ends the other logins",
			maxBody: maxLoginBody,
		}, func(ctx context.Context, in request, body api.ChangePasswordRequest) (api.Login, error) {
			return s.Logins.ChangePassword(ctx, in.caller, body, httpserve.Peer(in.http))
		}),
		newRoute(anyUser, operation{
			id: "list-tokens", action: identity.ActionReadToken, method: http.MethodGet, path: v1 + "/tokens",
			summary: "List personal tokens, by name",
			params:  withPaging(tokenOwnerParam()),
		}, func(ctx context.Context, in request, _ none) (api.Page[api.Token], error) {
			return s.Tokens.List(ctx, in.caller, in.query.Get("user"), in.paging())
		}),
		newRoute(anyUser, operation{
			id: "create-token", action: identity.ActionCreateToken, method: http.MethodPost, path: v1 + "/tokens",
			summary: "Give the caller a personal token",
		}, func(ctx context.Context, in request, body api.TokenRequest) (api.TokenWithSecret, error) {
			return s.Tokens.Create(ctx, in.caller, body)
		}),
		newRoute(anyUser, operation{
			id: "revoke-token", action: identity.ActionRevokeToken, method: http.MethodDelete, path: v1 + "/tokens/{id}",
			summary: "Revoke a personal token",
			params:  withReason(tokenOwnerParam()),
		}, func(ctx context.Context, in request, _ none) (none, error) {
			return none{}, s.Tokens.Revoke(ctx, in.caller, in.query.Get("user"), in.id, in.reason())
		}),
	}
}
