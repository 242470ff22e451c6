package client

import (
	"context"
	"net/http"
	"net/url"

	"github.com/hotaru/hotaru/contracts/api"
)

// Zones returns the release of the time zone data in force, and the jobs whose slots it moved.
func (c *Client) Zones(ctx context.Context) (api.ZoneData, error) {
	return call[api.ZoneData](ctx, c, request{method: http.MethodGet, path: v1 + "/zones"})
}

// ZoneArchive returns the time zone data in force. It has no archive if that is the release which the caller has.
func (c *Client) ZoneArchive(ctx context.Context, has string) (api.ZoneArchive, error) {
	return call[api.ZoneArchive](ctx, c, request{method: http.MethodGet, path: v1 + "/zones/archive", query: url.Values{"unless": {has}}})
}

// LoadZones puts newer time zone data in force on every node. It returns once all slots are planned by it.
func (c *Client) LoadZones(ctx context.Context, load api.LoadZonesRequest) (api.LoadedZones, error) {
	return call[api.LoadedZones](ctx, c, request{method: http.MethodPut, path: v1 + "/zones", body: load})
}
