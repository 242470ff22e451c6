package httpapi

import (
	"context"
	"net/http"

	"github.com/hotaru/hotaru/admin-svc/internal/app/cluster"
	"github.com/hotaru/hotaru/admin-svc/internal/app/identity"
	"github.com/hotaru/hotaru/contracts/api"
	"github.com/hotaru/hotaru/shared/domain/auditlog"
)

func (s *server) clusterRoutes() []route {
	return []route{
		newRoute(identity.Read, operation{
			id: "list-executors", action: cluster.ActionReadExecutor, method: http.MethodGet, path: v1 + "/executors",
			summary: "List the connected executors, by name",
			params:  withPaging(),
		}, func(ctx context.Context, in request, _ none) (api.Page[api.Executor], error) {
			return s.Cluster.Executors(ctx, in.caller, in.paging())
		}),
		newRoute(identity.Read, operation{
			id: "list-cordons", action: cluster.ActionReadExecutor, method: http.MethodGet, path: v1 + "/cordons",
			summary: "List the cordons, by executor and instance",
			params:  withPaging(),
		}, func(ctx context.Context, in request, _ none) (api.Page[api.Cordon], error) {
			return s.Cluster.Cordons(ctx, in.caller, in.paging())
		}),
		newRoute(identity.Administer, operation{
			id: "cordon", action: auditlog.Cordon, method: http.MethodPost, path: v1 + "/executors/{id}/cordon",
			summary:      "Keep new attempts away from an executor, or one instance of it",
			optionalBody: true,
		}, func(ctx context.Context, in request, body api.CordonRequest) (none, error) {
			return none{}, s.Cluster.SetCordon(ctx, in.caller, in.id, body, true)
		}),
		newRoute(identity.Administer, operation{
			id: "uncordon", action: auditlog.Uncordon, method: http.MethodPost, path: v1 + "/executors/{id}/uncordon",
			summary:      "Lift a cordon",
			optionalBody: true,
		}, func(ctx context.Context, in request, body api.CordonRequest) (none, error) {
			return none{}, s.Cluster.SetCordon(ctx, in.caller, in.id, body, false)
		}),

		newRoute(identity.Read, operation{
			id: "get-cluster", action: cluster.ActionRead, method: http.MethodGet, path: v1 + "/cluster",
			summary: "Get the nodes, and the owner and token of every shard",
		}, func(ctx context.Context, in request, _ none) (api.Cluster, error) {
			return s.Cluster.Get(ctx, in.caller)
		}),
		newRoute(identity.Administer, operation{
			id: "drain-node", action: auditlog.DrainNode, method: http.MethodPost, path: v1 + "/nodes/{id}/drain",
			summary:      "Have a scheduler node hand its shards to the others",
			optionalBody: true,
		}, func(ctx context.Context, in request, body api.ReasonRequest) (none, error) {
			return none{}, s.Cluster.Drain(ctx, in.caller, in.id, true, body.Reason)
		}),
		newRoute(identity.Administer, operation{
			id: "undrain-node", action: auditlog.UndrainNode, method: http.MethodPost, path: v1 + "/nodes/{id}/undrain",
			summary:      "Let a drained node take its share of the shards again",
			optionalBody: true,
		}, func(ctx context.Context, in request, body api.ReasonRequest) (none, error) {
			return none{}, s.Cluster.Drain(ctx, in.caller, in.id, false, body.Reason)
		}),
		newRoute(identity.Administer, operation{
			id: "confirm-clock", action: auditlog.ConfirmClock, method: http.MethodPost, path: v1 + "/clock/confirm",
			summary:      "Accept a jump of the database's clock, so that firing goes on",
			optionalBody: true,
		}, func(ctx context.Context, in request, body api.ReasonRequest) (none, error) {
			return none{}, s.Cluster.ConfirmClock(ctx, in.caller, body.Reason)
		}),
		newRoute(identity.Administer, operation{
			id: "release-firing", action: auditlog.ReleaseFiring, method: http.MethodPost, path: v1 + "/firing/release",
			summary:      "End the hold that a restored database starts with",
			optionalBody: true,
		}, func(ctx context.Context, in request, body api.ReasonRequest) (none, error) {
			return none{}, s.Cluster.ReleaseFiring(ctx, in.caller, body.Reason)
		}),
	}
}
