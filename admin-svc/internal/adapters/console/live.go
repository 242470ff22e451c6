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
	// streamLife ends a stream so that the browser opens another, whose answer can renew the session's cookie.
	streamLife   = 5 * time.Minute
	keepAlive    = 20 * time.Second
	usualRefresh = 2 * time.Second
	// restFactor keeps an open page from taking more than a tenth of a core, however much it shows.
	restFactor = 10
)

// stream is a reply of server-sent events.
type stream struct {
	w      http.ResponseWriter
	sentAt time.Time
}

func (v *visit) startStream() *stream {
	v.w.Header().Set("Content-Type", "text/event-stream")
	v.w.Header().Set("X-Accel-Buffering", "no")
	return &stream{w: v.w}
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
	// A failure means that the visitor has gone, which also ends the request's context.
	_, _ = fmt.Fprintf(s.w, "%sevent: %s\ndata: %s\n\n", id, event, encoded)
	_ = http.NewResponseController(s.w).Flush()
	return nil
}

// follow calls step until it returns a negative rest. Each step is authenticated anew, so a
// change of the user's roles holds for pages that are open.
func (s *server) follow(v *visit, step func(*stream) (rest time.Duration, err error)) error {
	out, user := v.startStream(), v.Me().Name
	switch err := s.streams.Take(user); {
	case errors.Is(err, quota.ErrShareTaken):
		return out.send("stale", "", v.T("You have too many pages open, so this one is not live."))
	case err != nil:
		return out.send("stale", "", v.T("Too many pages are open on this node, so this one is not live."))
	}
	defer s.streams.Release(user)
	for began, failing := time.Now(), false; time.Since(began) < streamLife; {
		rest, err := s.stepAs(v, out, step)
		switch {
		case fault.Is(err, fault.Unauthenticated):
			return out.send("expired", "", "")
		case err != nil:
			_, text := s.explain(v, err)
			rest, failing, err = usualRefresh, true, out.send("stale", "", text)
		case failing || time.Since(out.sentAt) > keepAlive:
			failing, err = false, out.send("fresh", "", "")
		}
		if err != nil || rest < 0 {
			return err
		}
		select {
		case <-time.After(rest):
		case <-v.ctx.Done():
			return nil
		case <-s.stopping:
			return nil
		}
	}
	return nil
}

func (s *server) stepAs(v *visit, out *stream, step func(*stream) (time.Duration, error)) (_ time.Duration, err error) {
	v.caller, err = s.Logins.Authenticate(v.ctx, v.token)
	if err != nil {
		return 0, err
	}
	return step(out)
}

// keepLive sends a page's content whenever it has changed.
func (s *server) keepLive(v *visit, build func(*visit) (page, error)) error {
	var shown string
	return s.follow(v, func(out *stream) (time.Duration, error) {
		began := time.Now()
		p, err := build(v)
		if fault.Is(err, fault.Forbidden) || fault.Is(err, fault.NotFound) {
			// Asking again and again would flood the audit log.
			_, p = s.errorPage(v, err)
			html, err := v.content(p)
			return -1, cmp.Or(err, out.send("final", "", html))
		} else if err != nil {
			return 0, err
		}
		html, err := v.content(p)
		if err == nil && html != shown {
			shown, err = html, out.send("content", "", html)
		}
		return max(cmp.Or(p.Refresh, usualRefresh), min(restFactor*time.Since(began), keepAlive)), err
	})
}
