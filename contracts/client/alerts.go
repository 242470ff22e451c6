package client

import (
	"context"
	"net/http"
	"net/url"

	"github.com/hotaru/hotaru/contracts/api"
)

func channelPath(name string) string { return v1 + "/alerts/channels/" + url.PathEscape(name) }

func allowedHostPath(host string) string { return v1 + "/alerts/hosts/" + url.PathEscape(host) }

// DeliveryFilter selects deliveries. An empty field selects all.
type DeliveryFilter struct {
	Channel string
	State   api.DeliveryState
}

// Deliveries lists the notices that were sent, are waiting, or were given up.
func (c *Client) Deliveries(filter DeliveryFilter) List[api.Delivery] {
	return List[api.Delivery]{
		client: c, path: v1 + "/alerts/deliveries", filters: url.Values{"channel": {filter.Channel}, "state": {string(filter.State)}},
	}
}

// Channels lists the channels, by name.
func (c *Client) Channels() List[api.Channel] {
	return List[api.Channel]{client: c, path: v1 + "/alerts/channels"}
}

// Channel returns one channel, with its secrets masked.
func (c *Client) Channel(ctx context.Context, name string) (api.Channel, error) {
	return call[api.Channel](ctx, c, request{method: http.MethodGet, path: channelPath(name)})
}

// PutChannel creates or replaces the channel with channel.Name. Its host must be allowed.
func (c *Client) PutChannel(ctx context.Context, channel api.Channel, reason string) (api.Channel, error) {
	return call[api.Channel](ctx, c, request{
		method: http.MethodPut, path: channelPath(channel.Name), query: url.Values{"reason": {reason}}, body: channel,
	})
}

// DeleteChannel removes a channel, and gives up its pending deliveries.
func (c *Client) DeleteChannel(ctx context.Context, name, reason string) error {
	return c.remove(ctx, channelPath(name), url.Values{"reason": {reason}})
}

// TestChannel sends a test notice, once. If the receiver does not take it, the
// error is nil and the delivery's state is failed.
func (c *Client) TestChannel(ctx context.Context, name string) (api.Delivery, error) {
	return call[api.Delivery](ctx, c, request{method: http.MethodPost, path: channelPath(name) + "/test"})
}

// AllowedHosts lists the hosts that channels may call, by name.
func (c *Client) AllowedHosts() List[api.AllowedHost] {
	return List[api.AllowedHost]{client: c, path: v1 + "/alerts/hosts"}
}

// AllowHost lets channels call a host, or with host:port only that port of it.
func (c *Client) AllowHost(ctx context.Context, host, reason string) (api.AllowedHost, error) {
	return call[api.AllowedHost](ctx, c, request{
		method: http.MethodPut, path: allowedHostPath(host), query: url.Values{"reason": {reason}},
	})
}

// DisallowHost undoes AllowHost. Channels that call the host stay, and their deliveries wait.
func (c *Client) DisallowHost(ctx context.Context, host, reason string) error {
	return c.remove(ctx, allowedHostPath(host), url.Values{"reason": {reason}})
}
