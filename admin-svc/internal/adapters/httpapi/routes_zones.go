package httpapi

import (
	"context"
	"net/http"

	"github.com/danielgtaylor/huma/v2"

	"github.com/hotaru/hotaru/admin-svc/internal/app/cluster"
	"github.com/hotaru/hotaru/admin-svc/internal/app/identity"
	"github.com/hotaru/hotaru/contracts/api"
	"github.com/hotaru/hotaru/shared/domain/auditlog"
	"github.com/hotaru/hotaru/shared/domain/tzdb"
)

func (s *server) zoneRoutes() []route {
	return []route{
		newRoute(identity.Read, operation{
			id: "get-zones", action: cluster.ActionReadZones, method: http.MethodGet, path: v1 + "/zones",
			summary: "Get the release of the time zone data, and the jobs whose slots it moved",
		}, func(ctx context.Context, in request, _ none) (api.ZoneData, error) {
			return s.Zones.Get(ctx, in.caller)
		}),
		newRoute(identity.Read, operation{
			id: "get-zone-archive", action: cluster.ActionReadZones, method: http.MethodGet, path: v1 + "/zones/archive",
			summary: "Get the time zone data itself",
			params: []*huma.Param{
				stringParam("unless", "The release that the caller has. If it is the one in force, the archive is left out."),
			},
		}, func(ctx context.Context, in request, _ none) (api.ZoneArchive, error) {
			return s.Zones.Archive(ctx, in.caller, in.query.Get("unless"))
		}),
		newRoute(identity.Administer, operation{
			id: "load-zones", action: auditlog.LoadZones, method: http.MethodPut, path: v1 + "/zones",
			summary: "Put newer time zone data in force on every node",
			maxBody: 2 * tzdb.MaxArchiveBytes,
		}, func(ctx context.Context, in request, body api.LoadZonesRequest) (api.LoadedZones, error) {
			return s.Zones.Load(ctx, in.caller, body)
		}),
	}
}
