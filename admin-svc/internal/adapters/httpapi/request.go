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

	"github.com/hotaru/hotaru/admin-svc/internal/app/audit"
	"github.com/hotaru/hotaru/admin-svc/internal/app/identity"
	"github.com/hotaru/hotaru/contracts/api"
	"github.com/hotaru/hotaru/shared/domain/fault"
)

// request is a call whose caller and parameters have been checked. Its body is still unread.
type request struct {
	http   *http.Request
	caller identity.Caller
	// id is the {id} of the path, decoded.
	id    string
	query url.Values
}

// authenticate looks at nothing else that was sent.
func (s *server) authenticate(r *http.Request) (identity.Caller, error) {
	scheme, token, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	if !strings.EqualFold(scheme, "Bearer") {
		return identity.Caller{}, fault.New(fault.Unauthenticated,
			"login-required", "send the header Authorization: Bearer <token>, with a token from POST %s/login", v1)
	}
	return s.Logins.Authenticate(r.Context(), strings.TrimSpace(token))
}

// prepareCall authenticates and reads a request. It audits a refusal that keeps the request from its use case.
func (s *server) prepareCall(c *gin.Context, r route) (_ call, err error) {
	in := request{http: c.Request}
	if r.permission == public {
		// The query is ignored: probes add to it to get past caches.
		return r.bind(in)
	}
	in.caller, err = s.authenticate(c.Request)
	if err != nil {
		return nil, err
	}
	defer s.auditRefusal(c.Request.Context(), r, &in, &err)
	in.id, err = readID(c.Param("id"))
	if err != nil {
		return nil, err
	}
	var malformed error
	// Read before the role is checked, so that a refusal is audited with its reason.
	in.query, malformed = readQuery(c.Request.URL.RawQuery, r.params)
	if r.permission != anyUser {
		if err := in.caller.RequireInSomeGroup(r.permission); err != nil {
			in.takeReasonFromBody()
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
		faults.AddMessage("id", notUTF8)
		return "", faults.Err()
	}
	return id, nil
}

func (s *server) auditRefusal(ctx context.Context, r route, in *request, err *error) {
	action := &audit.Action{
		Name: cmp.Or(r.action, r.id), Subject: in.id, Reason: in.reason(), ReadOnly: r.readOnly || r.method == http.MethodGet,
	}
	switch {
	case strings.HasPrefix(r.path, v1+"/jobs/"):
		s.Jobs.AuditRefusal(ctx, in.caller, action, err)
	case strings.HasPrefix(r.path, v1+"/executions/"):
		s.Executions.AuditRefusal(ctx, in.caller, action, err)
	default:
		in.caller.AuditRefusal(ctx, action, err)
	}
}

// takeReasonFromBody takes the reason from a small body that no use case will read, for the audit of its refusal.
func (in *request) takeReasonFromBody() {
	var body api.ReasonRequest
	if json.NewDecoder(io.LimitReader(in.http.Body, defaultMaxBody)).Decode(&body) == nil && body.Reason != "" {
		in.query = url.Values{"reason": {body.Reason}}
	}
}
