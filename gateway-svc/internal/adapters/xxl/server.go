// Package xxl stands in for XXL-JOB's centre (its admin server), so that XXL-JOB's executors work unchanged.
//
// To the scheduler, such an executor looks like a native client: it can be asked about an attempt, and never
// starts one twice. That rests on receipts, which are in the database where every gateway can read them. So this
// package's memory may be lost at any time.
package xxl

import (
	"context"
	"encoding/json"
	"errors"
	"log/slog"
	"net"
	"net/http"
	"net/netip"
	"path"
	"strings"
	"sync"

	"golang.org/x/sync/semaphore"

	"github.com/hotaru/hotaru/gateway-svc/internal/app"
	"github.com/hotaru/hotaru/shared/domain/fault"
	"github.com/hotaru/hotaru/shared/domain/gateway/receipt"
	"github.com/hotaru/hotaru/shared/domain/text"
	"github.com/hotaru/hotaru/shared/httpserve"
)

const (
	tokenHeader   = "XXL-JOB-ACCESS-TOKEN"
	appNameHeader = "XXL-JOB-APPNAME"
	// Every reply has the HTTP status 200, and one of these in its body.
	codeOK     = 200
	codeFailed = 500
	// stockToken is in XXL-JOB's sample settings. It is too short to be a key.
	stockToken = "default_token"
)

// Receipts is the store of receipts. A call that has failed may have had its effect, and may be repeated.
type Receipts interface {
	// Make stores the receipt, unless its attempt has one.
	Make(ctx context.Context, wanted receipt.Receipt) (receipt.Made, error)
	// Change returns the receipt after the change, or nil if there is none.
	Change(ctx context.Context, change receipt.Change) (*receipt.Receipt, error)
}

// Config is all that the adapter needs.
type Config struct {
	Listener net.Listener
	// Networks has the only addresses that are dialled.
	Networks []netip.Prefix
	Gateway  *app.Gateway
	Receipts Receipts
	// Refused is called with the code of each rejection.
	Refused func(code string)
	Log     *slog.Logger
}

type server struct {
	Config
	// ctx ends when the gateway stops, which then waits for workers.
	ctx      context.Context
	workers  sync.WaitGroup
	client   *http.Client
	receipts *receiptClient
	// callbacks is a semaphore for the batches of results that are being stored, and callbackBytes one for their bytes.
	callbacks     chan struct{}
	callbackBytes *semaphore.Weighted

	// mu also keeps workers from starting once ctx has ended.
	mu        sync.Mutex
	instances map[instanceKey]*instance
	// pendingLogs has the latest attempts that ended before their instance had registered here.
	pendingLogs []pendingLog
}

type instanceKey struct{ executor, id string }

func newServer(ctx context.Context, cfg Config) *server {
	return &server{
		Config: cfg, ctx: ctx, client: newClient(cfg.Networks), receipts: &receiptClient{store: cfg.Receipts, log: cfg.Log},
		callbacks: make(chan struct{}, maxCallbacks), callbackBytes: semaphore.NewWeighted(maxCallbacksBytes),
		instances: map[instanceKey]*instance{},
	}
}

// Serve returns once ctx has ended and every session is closed.
func Serve(ctx context.Context, cfg Config) {
	s := newServer(ctx, cfg)
	routes := http.NewServeMux()
	for _, prefix := range []string{"", "/xxl-job-admin"} {
		routes.Handle("POST "+prefix+"/api/registry", s.withEnvelope(s.register))
		routes.Handle("POST "+prefix+"/api/registryRemove", s.withEnvelope(s.unregister))
		routes.Handle("POST "+prefix+"/api/callback", s.withEnvelope(s.callback))
	}
	cfg.Log.Info("serving XXL-JOB's executors", "xxl", cfg.Listener.Addr().String(), "networks", cfg.Networks)
	if err := httpserve.Run(ctx, cfg.Listener, withCleanPaths(routes), cfg.Log); err != nil {
		cfg.Log.Error("cannot serve XXL-JOB's executors", "error", err)
	}
	<-ctx.Done()
	s.mu.Lock()
	s.instances = nil
	s.mu.Unlock()
	s.workers.Wait()
}

// withCleanPaths accepts a doubled slash, which an executor sends if its centre's address ends in one. A redirect
// would lose the body.
func withCleanPaths(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		r.URL.Path = path.Clean(r.URL.Path)
		next.ServeHTTP(w, r)
	})
}

// request is one call by an executor.
type request struct {
	*http.Request
	token string
	// executor and instance are the names in the body, once that has been read.
	executor, instance string
}

func (r *request) fromGo() bool { return strings.HasPrefix(r.UserAgent(), "Go-http-client") }

// withEnvelope replies in XXL-JOB's envelope. A fault is recorded as a refusal. Any other error only asks for a retry.
func (s *server) withEnvelope(handle func(*request) error) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, raw *http.Request) {
		r := &request{Request: raw, token: raw.Header.Get(tokenHeader)}
		reply := map[string]any{"code": codeOK}
		if err := handle(r); err != nil {
			reply["code"], reply["msg"] = codeFailed, s.refuse(r, err).Error()
		}
		w.Header().Set("Content-Type", "application/json; charset=utf-8")
		_ = json.NewEncoder(w).Encode(reply) // An executor that has gone needs no reply.
	})
}

// refuse records a fault as a refusal, and returns the error to show to the executor's owner.
func (s *server) refuse(r *request, err error) error {
	refusal, isFault := errors.AsType[*fault.Error](err)
	if !isFault {
		return err
	}
	if refusal.Kind == fault.Unauthenticated && (r.token == "" || r.token == stockToken) {
		err = text.Errorf("xxl-token-stock", "its access token is empty or the stock %s; "+
			"set it to an integration key, which has at least 16 characters", stockToken)
	}
	host, _, _ := net.SplitHostPort(r.RemoteAddr) // A TCP address has both parts.
	s.Refused(app.ReasonCode(refusal))
	s.Gateway.NoteRefusal(app.Refusal{Host: host, Executor: r.executor, Instance: r.instance, Cause: err})
	return err
}

// spawn starts a worker unless the gateway is stopping. The caller holds the lock.
func (s *server) spawn(work func()) bool {
	if s.ctx.Err() != nil {
		return false
	}
	s.workers.Go(work)
	return true
}
