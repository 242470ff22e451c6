package client

import (
	"context"
	"net/http"
	"net/url"

	"github.com/hotaru/hotaru/contracts/api"
)

// Cordons lists the cordons, also those of instances that are gone.
func (c *Client) Cordons() List[api.Cordon] {
	return List[api.Cordon]{client: c, path: v1 + "/cordons"}
}

// Cordon keeps new attempts away from an executor, or one instance of it.
func (c *Client) Cordon(ctx context.Context, executor string, cordon api.CordonRequest) error {
	_, err := call[noContent](ctx, c, request{
		method: http.MethodPost, path: v1 + "/executors/" + url.PathEscape(executor) + "/cordon", body: cordon,
	})
	return err
}

// Uncordon lifts a cordon.
func (c *Client) Uncordon(ctx context.Context, executor string, cordon api.CordonRequest) error {
	_, err := call[noContent](ctx, c, request{
		method: http.MethodPost, path: v1 + "/executors/" + url.PathEscape(executor) + "/uncordon", body: cordon,
	})
	return err
}

// Executors lists the executors that have an instance connected.
func (c *Client) Executors() List[api.Executor] {
	return List[api.Executor]{client: c, path: v1 + "/executors"}
}
