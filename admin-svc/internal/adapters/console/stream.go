package console

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"time"

	"github.com/hotaru/hotaru/admin-svc/internal/app/quota"
	"github.com/hotaru/hotaru/shared/domain/fault"
)

const (
	maxStreams     = 500
	streamsPerUser = 100
	// streamLifetime ends a stream so that the browser opens another, whose answer can renew the session's cookie.
	streamLifetime = 5 * time.Minute
	keepAlive      = 20 * time.Second
	defaultRefresh = 2 * time.Second
	// idleFactor keeps an open page from taking more than a tenth of a core, however much it shows.
	idleFactor = 10
)

// stream is a reply of server-sent events.
type stream struct {
	w      http.ResponseWriter
	sentAt time.Time
}

func (r *request) startStream() *stream {
	r.w.Header().Set("Content-Type", "text/event-stream")
	r.w.Header().Set("X-Accel-Buffering", "no")
	return &stream{w: r.w}
}

// send writes data as JSON, which has no line break that could end the event.
func (s *stream) send(event, id string, data any) error {
	encoded, err := json.Marshal(data)
	if err != nil {
		return err
	}
	if id != "" {
		id = "id: " + id + "\n"
	}
	s.sentAt = time.Now()
	// A failure means that the user has gone, which also ends the request's context.
	_, _ = fmt.Fprintf(s.w, "%sevent: %s\ndata: %s\n\n", id, event, encoded)
	_ = http.NewResponseController(s.w).Flush()
	return nil
}

// serveStream calls step until it returns a negative wait. Each step is authenticated anew, so a
// change of the user's roles holds for pages that are open.
func (s *server) serveStream(r *request, step func(*stream) (wait time.Duration, err error)) error {
	out, user := r.startStream(), r.Me().Name
	switch err := s.streams.Take(user); {
	case errors.Is(err, quota.ErrShareTaken):
		return out.send("stale", "", r.T("You have too many pages open, so this one is not live."))
	case err != nil:
		return out.send("stale", "", r.T("Too many pages are open on this node, so this one is not live."))
	}
	defer s.streams.Release(user)
	for began, failing := time.Now(), false; time.Since(began) < streamLifetime; {
		wait, err := s.authenticateAndStep(r, out, step)
		switch {
		case fault.Is(err, fault.Unauthenticated):
			return out.send("expired", "", "")
		case err != nil:
			_, text := s.describeError(r, err)
			wait, failing = defaultRefresh, true
			err = out.send("stale", "", text)
		case failing || time.Since(out.sentAt) > keepAlive:
			failing = false
			err = out.send("fresh", "", "")
		}
		if err != nil || wait < 0 {
			return err
		}
		select {
		case <-time.After(wait):
		case <-r.ctx.Done():
			return nil
		case <-s.stopping:
			return nil
		}
	}
	return nil
}

func (s *server) authenticateAndStep(r *request, out *stream, step func(*stream) (time.Duration, error)) (_ time.Duration, err error) {
	r.caller, err = s.Logins.Authenticate(r.ctx, r.token)
	if err != nil {
		return 0, err
	}
	return step(out)
}

// streamPage sends a page's content whenever it has changed.
func (s *server) streamPage(r *request, build func(*request) (page, error)) error {
	var shown string
	return s.serveStream(r, func(out *stream) (time.Duration, error) {
		began := time.Now()
		p, err := build(r)
		if fault.Is(err, fault.Forbidden) || fault.Is(err, fault.NotFound) {
			// Asking again and again would flood the audit log.
			_, p = s.errorPage(r, err)
			html, err := r.renderContent(p)
			return -1, cmp.Or(err, out.send("final", "", html))
		}
		if err != nil {
			return 0, err
		}
		html, err := r.renderContent(p)
		if err == nil && html != shown {
			shown = html
			err = out.send("content", "", html)
		}
		return max(cmp.Or(p.Refresh, defaultRefresh), min(idleFactor*time.Since(began), keepAlive)), err
	})
}
