package httpapi

import (
	"cmp"
	"context"
	"encoding/json"
	"io"
	"net/http"
	"net/url"
	"strings"
	"unicode/utf8"

	"github.com/gin-gonic/gin"

	"github.com/hotaru/hotaru/admin-svc/internal/app"
	"github.com/hotaru/hotaru/contracts/api"
	"github.com/hotaru/hotaru/shared/domain/fault"
)

// request is a call that has been let in. Its body is still unread.
type request struct {
	http   *http.Request
	caller app.Caller
	// id is the {id} of the path, decoded.
	id    string
	query url.Values
}

// authenticate looks at nothing else that was sent.
func (s *server) authenticate(r *http.Request) (app.Caller, error) {
	scheme, token, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	if !strings.EqualFold(scheme, "Bearer") {
		return app.Caller{}, fault.New(fault.Unauthenticated, "send the header Authorization: Bearer <token>, with a token from POST %s/login", v1)
	}
	return s.Logins.Authenticate(r.Context(), strings.TrimSpace(token))
}

// admit reads a request, and audits its refusal if that keeps it from its use case.
func (s *server) admit(c *gin.Context, r route) (_ call, err error) {
	in := request{http: c.Request}
	if r.needs == public {
		// The query is ignored: probes add to it to get past caches.
		return r.bind(in)
	}
	in.caller, err = s.authenticate(c.Request)
	if err != nil {
		return nil, err
	}
	defer s.audit(c.Request.Context(), r, &in, &err)
	in.id, err = readID(c.Param("id"))
	if err != nil {
		return nil, err
	}
	var malformed error
	// Read before the role is checked, so that a refusal is audited with its reason.
	in.query, malformed = readQuery(c.Request.URL.RawQuery, r.params)
	if r.needs != anyUser {
		if err := in.caller.RequireSomewhere(r.needs); err != nil {
			in.peekReason()
			return nil, err
		}
	}
	if malformed != nil {
		return nil, malformed
	}
	return r.bind(in)
}

func readID(escaped string) (string, error) {
	id, err := url.PathUnescape(escaped)
	// On its way to the scheduler, a byte that is not UTF-8 would turn into another id.
	if err != nil || !utf8.ValidString(id) {
		var faults fault.Fields
		faults.Add("id", "is not percent-encoded UTF-8")
		return "", faults.Err()
	}
	return id, nil
}

func (s *server) audit(ctx context.Context, r route, in *request, err *error) {
	act := &app.Act{Action: cmp.Or(r.action, r.id), Subject: in.id, Reason: in.reason(), Reads: r.reads || r.method == http.MethodGet}
	switch {
	case strings.HasPrefix(r.path, v1+"/jobs/"):
		s.Jobs.Audit(ctx, in.caller, act, err)
	case strings.HasPrefix(r.path, v1+"/executions/"):
		s.Executions.Audit(ctx, in.caller, act, err)
	default:
		in.caller.Audit(ctx, act, err)
	}
}

// peekReason takes the reason from a small body that no use case will read, for the audit of its refusal.
func (in *request) peekReason() {
	var body api.ReasonRequest
	if json.NewDecoder(io.LimitReader(in.http.Body, defaultMaxBody)).Decode(&body) == nil && body.Reason != "" {
		in.query = url.Values{"reason": {body.Reason}}
	}
}
