package httpapi

import (
	"context"
	"net/http"

	"github.com/hotaru/hotaru/admin-svc/internal/app/identity"
	"github.com/hotaru/hotaru/contracts/api"
)

func (s *server) userRoutes() []route {
	return []route{
		newRoute(identity.Administer, operation{
			id: "list-users", action: identity.ActionReadUser, method: http.MethodGet, path: v1 + "/users",
			summary: "List the users, by name",
			params:  withPaging(),
		}, func(ctx context.Context, in request, _ none) (api.Page[api.User], error) {
			return s.Users.List(ctx, in.caller, in.paging())
		}),
		newRoute(identity.Administer, operation{
			id: "get-user", action: identity.ActionReadUser, method: http.MethodGet, path: v1 + "/users/{id}",
			summary: "Get a user",
		}, func(ctx context.Context, in request, _ none) (api.User, error) {
			return s.Users.Get(ctx, in.caller, in.id)
		}),
		newRoute(identity.Administer, operation{
			id: "create-user", action: identity.ActionCreateUser, method: http.MethodPost, path: v1 + "/users",
			summary: "Add a user",
		}, func(ctx context.Context, in request, body api.UserRequest) (api.UserWithPassword, error) {
			return s.Users.Create(ctx, in.caller, body)
		}),
		newRoute(identity.Administer, operation{
			id: "set-roles", action: identity.ActionSetRoles, method: http.MethodPut, path: v1 + "/users/{id}/roles",
			summary: "Replace a user's roles",
		}, func(ctx context.Context, in request, body api.RolesRequest) (api.User, error) {
			return s.Users.SetRoles(ctx, in.caller, in.id, body)
		}),
		newRoute(identity.Administer, operation{
			id: "disable-user", action: identity.ActionDisableUser, method: http.MethodPost, path: v1 + "/users/{id}/disable",
			summary:      "End a user's logins, and refuse the password and personal tokens",
			optionalBody: true,
		}, func(ctx context.Context, in request, body api.ReasonRequest) (api.User, error) {
			return s.Users.SetDisabled(ctx, in.caller, in.id, true, body.Reason)
		}),
		newRoute(identity.Administer, operation{
			id: "enable-user", action: identity.ActionEnableUser, method: http.MethodPost, path: v1 + "/users/{id}/enable",
			summary:      "Let a disabled user in again",
			optionalBody: true,
		}, func(ctx context.Context, in request, body api.ReasonRequest) (api.User, error) {
			return s.Users.SetDisabled(ctx, in.caller, in.id, false, body.Reason)
		}),
		newRoute(identity.Administer, operation{
			id: "reset-password", action: identity.ActionResetPassword, method: http.MethodPost, path: v1 + "/users/{id}/password",
			summary:      "Set a user's password, end the logins and revoke the personal tokens",
			optionalBody: true,
		}, func(ctx context.Context, in request, body api.ResetPasswordRequest) (api.UserWithPassword, error) {
			return s.Users.ResetPassword(ctx, in.caller, in.id, body)
		}),
		newRoute(identity.Administer, operation{
			id: "delete-user", action: identity.ActionDeleteUser, method: http.MethodDelete, path: v1 + "/users/{id}",
			summary: "Delete a user",
			params:  withReason(),
		}, func(ctx context.Context, in request, _ none) (none, error) {
			return none{}, s.Users.Delete(ctx, in.caller, in.id, in.reason())
		}),
	}
}
