// Package httpapi serves the JSON API. gin routes it, and huma describes it.
// huma's own reading of requests is not used: package document names mistakes
// better, and errors must be api.Problem.
//
// The route table in routes*.go is the only description of the API: the router and the OpenAPI document are
// both made from it. A route declares a permission, and its use case checks the group in question.
package httpapi

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"runtime/debug"
	"strconv"
	"strings"
	"sync/atomic"

	"github.com/gin-gonic/gin"
	"github.com/prometheus/client_golang/prometheus"

	"github.com/hotaru/hotaru/admin-svc/internal/app/alerts"
	"github.com/hotaru/hotaru/admin-svc/internal/app/audit"
	"github.com/hotaru/hotaru/admin-svc/internal/app/cluster"
	"github.com/hotaru/hotaru/admin-svc/internal/app/identity"
	"github.com/hotaru/hotaru/admin-svc/internal/app/jobs"
	"github.com/hotaru/hotaru/contracts/api"
	"github.com/hotaru/hotaru/shared/domain/fault"
	"github.com/hotaru/hotaru/shared/domain/text"
)

const (
	jsonContentType = "application/json"
	// maxCalls bounds the calls under way, so that overload is refused at once and does not queue for the database.
	maxCalls = 1000
)

// UseCases is what the API serves.
type UseCases struct {
	Logins     identity.Logins
	Users      identity.Users
	Tokens     identity.Tokens
	Keys       identity.Keys
	Audit      audit.Log
	Jobs       jobs.Service
	Executions jobs.Executions
	Bulk       jobs.Bulk
	Calendars  jobs.Calendars
	Zones      *cluster.Zones
	Cluster    cluster.Service
	Doctor     cluster.Doctor
	Alerts     *alerts.Service
	Firefly    jobs.Firefly
	// Ready returns a fault that names what the node lacks.
	Ready func(context.Context) error
}

type server struct {
	UseCases
	log      *slog.Logger
	document json.RawMessage
	// calls counts the authenticated calls under way.
	calls atomic.Int64
}

// In its default mode gin prints to standard output.
func init() { gin.SetMode(gin.ReleaseMode) }

// New returns the API's handler.
func New(useCases UseCases, metrics prometheus.Registerer, log *slog.Logger) (http.Handler, error) {
	document, err := OpenAPI()
	if err != nil {
		return nil, err
	}
	s := &server{UseCases: useCases, log: log, document: document}
	measured, err := newRequestMetrics(metrics)
	if err != nil {
		return nil, err
	}

	engine := gin.New()
	// Ids are decoded after routing, so that %2F is no separator, and not by
	// gin, which would turn + into a space.
	engine.UseEscapedPath, engine.UnescapePathValues = true, false
	engine.RedirectTrailingSlash = false
	engine.HandleMethodNotAllowed = true
	engine.ForwardedByClientIP = false
	engine.Use(measured.measure, s.recoverPanic)
	engine.NoRoute(func(c *gin.Context) {
		detail := text.New("route-not-found", "there is no route %.256q; %s/openapi.json lists them", c.Request.URL.EscapedPath(), v1)
		s.fail(c, newProblem(http.StatusNotFound, detail))
	})
	engine.NoMethod(func(c *gin.Context) {
		detail := text.New("method-not-allowed", "this path takes %s, not %.16s", c.Writer.Header().Get("Allow"), c.Request.Method)
		s.fail(c, newProblem(http.StatusMethodNotAllowed, detail))
	})

	for _, r := range s.routes() {
		engine.Handle(r.method, strings.Replace(r.path, "{id}", ":id", 1), func(c *gin.Context) {
			c.Set(routeKey, r.id)
			if err := s.serve(c, r); err != nil {
				s.fail(c, err)
			}
		})
	}
	s.routeFirefly(engine)
	return engine, nil
}

func (s *server) serve(c *gin.Context, r route) error {
	call, err := s.prepareCall(c, r)
	if err != nil {
		return err
	}
	// Probes and logins must get through an overload, and nobody without a token can use up the places.
	if r.permission != public {
		defer s.calls.Add(-1)
		underWay := s.calls.Add(1)
		if underWay > maxCalls {
			return fault.Busy("api-busy", "%d API calls are under way on this node, which is the most; try again", maxCalls)
		}
	}
	reply, err := call(c.Request.Context())
	if err != nil {
		return err
	}
	if r.reply == nil {
		c.Status(http.StatusNoContent)
		return nil
	}
	status := http.StatusOK
	if saved, ok := reply.(api.SavedJob); ok && saved.Outcome == api.Created {
		status = http.StatusCreated
	}
	return respond(c, status, jsonContentType, reply)
}

func (s *server) fail(c *gin.Context, err error) {
	problem := problemOf(err)
	if problem.Status == http.StatusUnauthorized {
		c.Header("WWW-Authenticate", "Bearer")
	}
	if refusal, ok := errors.AsType[*fault.Error](err); ok && refusal.RetryAfter > 0 {
		c.Header("Retry-After", strconv.Itoa(int(refusal.RetryAfter.Seconds())))
	}
	if problem.Status >= http.StatusInternalServerError && c.Request.Context().Err() == nil {
		level := slog.LevelError
		if c.FullPath() == "/readyz" {
			level = slog.LevelDebug // A healthy standby fails every readiness probe.
		}
		if fault.IsBusy(err) {
			level = slog.LevelDebug // A line for each would add to the overload. The metrics count them.
		}
		s.log.Log(c.Request.Context(), level, "request failed", "method", c.Request.Method, "route", c.FullPath(), "error", err)
	}
	_ = respond(c, problem.Status, api.ProblemContentType, problem) // A problem always encodes.
}

func (s *server) recoverPanic(c *gin.Context) {
	defer func() {
		if cause := recover(); cause != nil {
			c.Abort()
			s.fail(c, fmt.Errorf("panic: %v\n%s", cause, debug.Stack()))
		}
	}()
	c.Next()
}

// respond writes nothing if body cannot be encoded, so a problem can follow.
func respond(c *gin.Context, status int, contentType string, body any) error {
	var encoded bytes.Buffer
	encoder := json.NewEncoder(&encoded)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(body); err != nil {
		return fmt.Errorf("encode the reply: %w", err)
	}
	c.Header("Cache-Control", "no-store")
	c.Header("X-Content-Type-Options", "nosniff")
	c.Data(status, contentType, encoded.Bytes())
	return nil
}
