// Package rpc carries calls between services: JSON over HTTP, authenticated by
// the cluster's secret. Unknown fields are ignored, so releases can be mixed. The
// path has the version, so a node refuses a call that it would misread.
package rpc

import (
	"context"
	"crypto/sha256"
	"crypto/subtle"
	"encoding/json"
	"errors"
	"log/slog"
	"net/http"

	"github.com/hotaru/hotaru/shared/domain/fault"
)

const (
	pathPrefix = "/rpc/v2/"
	// maxBody is above the API's own limit, since encoding again can grow a body.
	maxBody = 256 << 20
	// faultStatus marks a reply whose body is a fault.Error.
	faultStatus = http.StatusUnprocessableEntity
)

// Method names a call and fixes its types. Every method must be safe to repeat,
// since a client that gets no answer asks the next node.
type Method[Request, Reply any] string

// Server answers the methods that were given to it with Handle.
type Server struct {
	mux    *http.ServeMux
	secret [sha256.Size]byte
	log    *slog.Logger
}

// NewServer returns a server that answers only callers who know secret.
func NewServer(secret string, log *slog.Logger) *Server {
	mux := http.NewServeMux()
	mux.HandleFunc("/", func(w http.ResponseWriter, r *http.Request) {
		// Unavailable makes the caller ask the next node, which may run the caller's release.
		respond(w, faultStatus,
			fault.New(fault.Unavailable, "call-unknown",
				"the node has no call %.128q; it is another service, or of another release", r.URL.Path))
	})
	return &Server{mux: mux, secret: sha256.Sum256([]byte("Bearer " + secret)), log: log}
}

func (s *Server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	given := sha256.Sum256([]byte(r.Header.Get("Authorization")))
	if subtle.ConstantTimeCompare(given[:], s.secret[:]) != 1 {
		http.Error(w, "the cluster secret is wrong", http.StatusUnauthorized)
		return
	}
	s.mux.ServeHTTP(w, r)
}

// Handle makes server answer the method. A fault reaches the caller as it is.
// Any other error is logged here, and reaches the caller as Unavailable.
func (m Method[Request, Reply]) Handle(server *Server, answer func(context.Context, Request) (Reply, error)) {
	server.mux.HandleFunc("POST "+pathPrefix+string(m), func(w http.ResponseWriter, r *http.Request) {
		var request Request
		if err := json.NewDecoder(http.MaxBytesReader(w, r.Body, maxBody)).Decode(&request); err != nil {
			respond(w, faultStatus, fault.New(fault.Invalid, "call-unreadable", "read the call %s: %v", m, err))
			return
		}
		reply, err := answer(r.Context(), request)
		if err == nil {
			respond(w, http.StatusOK, reply)
			return
		}
		refusal, ok := errors.AsType[*fault.Error](err)
		if !ok {
			if r.Context().Err() == nil {
				server.log.Error("call failed", "method", string(m), "error", err)
			}
			refusal = fault.New(fault.Unavailable, "call-failed", "%s failed; the cause is in that service's log", m)
		}
		respond(w, faultStatus, refusal)
	})
}

func respond(w http.ResponseWriter, status int, body any) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(body) // A caller that has gone needs no answer.
}
