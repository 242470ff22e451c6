package client

import (
	"context"
	"encoding/json"
	"net/http"
	"net/url"

	"github.com/hotaru/hotaru/contracts/api"
)

// Alive returns nil if the server answers at all.
func (c *Client) Alive(ctx context.Context) error {
	_, err := call[api.Health](ctx, c, request{method: http.MethodGet, path: "/healthz"})
	return err
}

// Ready returns nil if the server can work, and otherwise says what it lacks.
func (c *Client) Ready(ctx context.Context) error {
	_, err := call[api.Health](ctx, c, request{method: http.MethodGet, path: "/readyz"})
	return err
}

// OpenAPI returns the server's description of its routes.
func (c *Client) OpenAPI(ctx context.Context) (json.RawMessage, error) {
	return call[json.RawMessage](ctx, c, request{method: http.MethodGet, path: v1 + "/openapi.json"})
}

// ConfirmClock accepts a jump of the database's clock, so that firing goes on.
func (c *Client) ConfirmClock(ctx context.Context, reason string) error {
	return c.postReason(ctx, v1+"/clock/confirm", reason)
}

// Cluster returns the nodes, and the owner and token of every shard.
func (c *Client) Cluster(ctx context.Context) (api.Cluster, error) {
	return call[api.Cluster](ctx, c, request{method: http.MethodGet, path: v1 + "/cluster"})
}

// Drain has a scheduler node hand its shards to the others. It does not wait for that.
func (c *Client) Drain(ctx context.Context, node, reason string) error {
	return c.postReason(ctx, v1+"/nodes/"+url.PathEscape(node)+"/drain", reason)
}

// Undrain lets a node take its share of the shards again.
func (c *Client) Undrain(ctx context.Context, node, reason string) error {
	return c.postReason(ctx, v1+"/nodes/"+url.PathEscape(node)+"/undrain", reason)
}

// Troubles lists what needs a person, by id.
func (c *Client) Troubles() List[api.Trouble] {
	return List[api.Trouble]{client: c, path: v1 + "/troubles"}
}

// Doctor names what is wrong with the installation.
func (c *Client) Doctor(ctx context.Context) (api.Diagnosis, error) {
	return call[api.Diagnosis](ctx, c, request{method: http.MethodGet, path: v1 + "/doctor"})
}

// ReleaseFiring ends the hold that a restored database starts with.
func (c *Client) ReleaseFiring(ctx context.Context, reason string) error {
	return c.postReason(ctx, v1+"/firing/release", reason)
}
