package httpapi

import (
	"context"
	"net/http"

	"github.com/hotaru/hotaru/admin-svc/internal/app/alerts"
	"github.com/hotaru/hotaru/admin-svc/internal/app/identity"
	"github.com/hotaru/hotaru/contracts/api"
)

func (s *server) alertRoutes() []route {
	const channels, hosts = v1 + "/alerts/channels", v1 + "/alerts/hosts"
	state := stringParam("state", "Only deliveries in this state.")
	state.Schema.Enum = []any{api.DeliveryPending, api.DeliverySent, api.DeliveryFailed, api.DeliveryMerged}
	return []route{
		newRoute(identity.Administer, operation{
			id: "list-deliveries", action: alerts.ActionReadDelivery, method: http.MethodGet, path: v1 + "/alerts/deliveries",
			summary: "List the notices, and what became of each",
			params:  withPaging(stringParam("channel", "Only this channel's."), state),
		}, func(ctx context.Context, in request, _ none) (api.Page[api.Delivery], error) {
			selected := alerts.DeliveryFilter{Channel: in.query.Get("channel"), State: api.DeliveryState(in.query.Get("state"))}
			return s.Alerts.Deliveries(ctx, in.caller, selected, in.paging())
		}),
		newRoute(identity.Administer, operation{
			id: "list-channels", action: alerts.ActionReadChannel, method: http.MethodGet, path: channels,
			summary: "List the channels, by name", params: withPaging(),
		}, func(ctx context.Context, in request, _ none) (api.Page[api.Channel], error) {
			return s.Alerts.Channels(ctx, in.caller, in.paging())
		}),
		newRoute(identity.Administer, operation{
			id: "get-channel", action: alerts.ActionReadChannel, method: http.MethodGet, path: channels + "/{id}",
			summary: "Get a channel, with its secrets masked",
		}, func(ctx context.Context, in request, _ none) (api.Channel, error) {
			return s.Alerts.Channel(ctx, in.caller, in.id)
		}),
		newRoute(identity.Administer, operation{
			id: "put-channel", action: alerts.ActionSaveChannel, method: http.MethodPut, path: channels + "/{id}",
			summary: "Create or replace a channel, whose host must be allowed",
			params:  withReason(),
		}, func(ctx context.Context, in request, body api.Channel) (api.Channel, error) {
			return s.Alerts.PutChannel(ctx, in.caller, in.id, body, in.reason())
		}),
		newRoute(identity.Administer, operation{
			id: "delete-channel", action: alerts.ActionDeleteChannel, method: http.MethodDelete, path: channels + "/{id}",
			summary: "Delete a channel, and give up its pending deliveries",
			params:  withReason(),
		}, func(ctx context.Context, in request, _ none) (none, error) {
			return none{}, s.Alerts.DeleteChannel(ctx, in.caller, in.id, in.reason())
		}),
		newRoute(identity.Administer, operation{
			id: "test-channel", action: alerts.ActionTestChannel, method: http.MethodPost, path: channels + "/{id}/test",
			summary: "Send a test notice once; the reply's state says whether it was taken",
		}, func(ctx context.Context, in request, _ none) (api.Delivery, error) {
			return s.Alerts.TestChannel(ctx, in.caller, in.id)
		}),
		newRoute(identity.Administer, operation{
			id: "list-allowed-hosts", action: alerts.ActionReadHost, method: http.MethodGet, path: hosts,
			summary: "List the hosts that channels may call", params: withPaging(),
		}, func(ctx context.Context, in request, _ none) (api.Page[api.AllowedHost], error) {
			return s.Alerts.Hosts(ctx, in.caller, in.paging())
		}),
		newRoute(identity.Administer, operation{
			id: "allow-host", action: alerts.ActionAllowHost, method: http.MethodPut, path: hosts + "/{id}",
			summary: "Let channels call a host, or one port of it",
			params:  withReason(),
		}, func(ctx context.Context, in request, _ none) (api.AllowedHost, error) {
			return s.Alerts.Allow(ctx, in.caller, in.id, in.reason())
		}),
		newRoute(identity.Administer, operation{
			id: "disallow-host", action: alerts.ActionDisallowHost, method: http.MethodDelete, path: hosts + "/{id}",
			summary: "Stop channels from calling a host",
			params:  withReason(),
		}, func(ctx context.Context, in request, _ none) (none, error) {
			return none{}, s.Alerts.Disallow(ctx, in.caller, in.id, in.reason())
		}),
	}
}
