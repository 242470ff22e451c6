package httpapi

import (
	"context"
	"encoding/json"
	"net/http"
	"slices"

	"github.com/hotaru/hotaru/contracts/api"
	"github.com/hotaru/hotaru/shared/httpserve"
)

const v1 = "/api/v1"

// routes is everything that the API serves.
func (s *server) routes() []route {
	return slices.Concat(
		s.publicRoutes(), s.accountRoutes(), s.userRoutes(), s.keyRoutes(),
		s.jobRoutes(), s.executionRoutes(), s.bulkRoutes(), s.diagnosticRoutes(), s.calendarRoutes(), s.clusterRoutes(),
		s.zoneRoutes(), s.alertRoutes(),
	)
}

func (s *server) publicRoutes() []route {
	return []route{
		newRoute(public, operation{
			id: "alive", method: http.MethodGet, path: "/healthz", summary: "Answer if the process is alive",
		}, func(context.Context, request, none) (api.Health, error) {
			return api.Health{Status: "ok"}, nil
		}),
		newRoute(public, operation{
			id: "ready", method: http.MethodGet, path: "/readyz",
			summary: "Answer 200 if the node can work, else 503 with what it lacks",
		}, func(ctx context.Context, _ request, _ none) (api.Health, error) {
			return api.Health{Status: "ok"}, s.Ready(ctx)
		}),
		newRoute(public, operation{
			id: "openapi", method: http.MethodGet, path: v1 + "/openapi.json", summary: "Get this document",
		}, func(context.Context, request, none) (json.RawMessage, error) {
			return s.document, nil
		}),
		newRoute(public, operation{
			id: "login", method: http.MethodPost, path: v1 + "/login",
			summary: "Exchange a password for a token", maxBody: maxLoginBody,
		}, func(ctx context.Context, in request, body api.LoginRequest) (api.Login, error) {
			return s.Logins.Login(ctx, body, httpserve.Peer(in.http))
		}),
	}
}
