package httpapi

import (
	"context"
	"net/http"

	"github.com/hotaru/hotaru/admin-svc/internal/app/identity"
	"github.com/hotaru/hotaru/contracts/api"
)

func (s *server) keyRoutes() []route {
	return []route{
		newRoute(identity.Administer, operation{
			id: "list-keys", action: identity.ActionReadKey, method: http.MethodGet, path: v1 + "/keys",
			summary: "List the integration keys, by name",
			params:  withPaging(),
		}, func(ctx context.Context, in request, _ none) (api.Page[api.Key], error) {
			return s.Keys.List(ctx, in.caller, in.paging())
		}),
		newRoute(identity.Administer, operation{
			id: "create-key", action: identity.ActionCreateKey, method: http.MethodPost, path: v1 + "/keys",
			summary: "Add an integration key",
		}, func(ctx context.Context, in request, body api.KeyRequest) (api.KeyWithSecret, error) {
			return s.Keys.Create(ctx, in.caller, body)
		}),
		newRoute(identity.Administer, operation{
			id: "rotate-key", action: identity.ActionRotateKey, method: http.MethodPost, path: v1 + "/keys/{id}/rotate",
			summary:      "Give a key a new secret, and keep the present one for an overlap",
			optionalBody: true,
		}, func(ctx context.Context, in request, body api.RotateKeyRequest) (api.KeyWithSecret, error) {
			return s.Keys.Rotate(ctx, in.caller, in.id, body)
		}),
		newRoute(identity.Administer, operation{
			id: "revoke-key", action: identity.ActionRevokeKey, method: http.MethodDelete, path: v1 + "/keys/{id}",
			summary: "Revoke a key, which ends its sessions",
			params:  withReason(),
		}, func(ctx context.Context, in request, _ none) (none, error) {
			return none{}, s.Keys.Revoke(ctx, in.caller, in.id, in.reason())
		}),
	}
}
