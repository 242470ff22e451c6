package httpapi

import (
	"encoding/json"
	"fmt"
	"net/http"
	"unicode/utf8"

	"github.com/gin-gonic/gin"

	"github.com/hotaru/hotaru/admin-svc/internal/app/identity"
	"github.com/hotaru/hotaru/shared/domain/fault"
	"github.com/hotaru/hotaru/shared/httpserve"
)

const fireflyKeyHeader = "X-Firefly-Integration-Key"

// fireflyCall is a request of Firefly's starter whose key has been checked. A GET has no fields, and a POST no id.
type fireflyCall struct {
	holder identity.KeyHolder
	id     string
	fields map[string]string
}

// routeFirefly adds the calls of Firefly's starter. They are not in the route table, which describes Hotaru's
// own contract: these take a key and no token, and their bodies are not always JSON.
func (s *server) routeFirefly(engine *gin.Engine) {
	engine.GET("/api/jobs/:id", s.firefly("firefly-get-job", http.StatusOK, func(c *gin.Context, call fireflyCall) error {
		return s.Firefly.Find(c.Request.Context(), call.holder, call.id)
	}))
	engine.POST("/api/jobs", s.firefly("firefly-create-job", http.StatusCreated, func(c *gin.Context, call fireflyCall) error {
		return s.Firefly.Create(c.Request.Context(), call.holder, call.fields)
	}))
	engine.PUT("/api/jobs/:id", s.firefly("firefly-update-job", http.StatusOK, func(c *gin.Context, call fireflyCall) error {
		return s.Firefly.Update(c.Request.Context(), call.holder, call.id, call.fields)
	}))
}

// firefly answers success with an empty object: the starter reads only the status, and a key is shown no job.
func (s *server) firefly(route string, success int, do func(*gin.Context, fireflyCall) error) gin.HandlerFunc {
	return func(c *gin.Context) {
		c.Set(routeKey, route)
		call, err := s.readFireflyCall(c)
		if err == nil {
			err = do(c, call)
		}
		if err != nil {
			s.fail(c, err)
			return
		}
		_ = respond(c, success, jsonContentType, struct{}{}) // That always encodes.
	}
}

func (s *server) readFireflyCall(c *gin.Context) (call fireflyCall, err error) {
	ctx := c.Request.Context()
	call.holder, err = s.Firefly.Authenticate(ctx, c.GetHeader(fireflyKeyHeader), httpserve.Peer(c.Request))
	if err != nil {
		return call, err
	}
	call.id, err = readID(c.Param("id"))
	if err == nil && c.Request.Method != http.MethodGet {
		call.fields, err = readFlatObject(c.Request)
	}
	s.Firefly.AuditRefusal(ctx, call.holder, call.id, &err)
	return call, err
}

// readFlatObject takes a number or a boolean as it was written, and null as absent.
func readFlatObject(r *http.Request) (map[string]string, error) {
	data, err := readUpTo(r, defaultMaxBody)
	if err != nil {
		return nil, err
	}
	if !utf8.Valid(data) {
		return nil, fault.New(fault.Invalid, "body-not-utf8", "the body is not UTF-8")
	}
	var object map[string]json.RawMessage
	if json.Unmarshal(escapeControls(data), &object) != nil || object == nil {
		return nil, fault.New(fault.Invalid, "body-not-object", "the body is not a JSON object")
	}
	var faults fault.Fields
	fields := make(map[string]string, len(object))
	for key, value := range object {
		switch text := string(value); value[0] {
		case 'n':
		case '{', '[':
			faults.Add(fmt.Sprintf("%.64s", key), "firefly-value-not-flat", "must be text, a number or a boolean")
		case '"':
			_ = json.Unmarshal(value, &text) // It has been checked with the whole.
			fallthrough
		default:
			fields[key] = text
		}
	}
	return fields, faults.Err()
}

// escapeControls makes JSON of what the starter writes, which leaves tabs and the like bare in its strings.
func escapeControls(data []byte) []byte {
	escaped := make([]byte, 0, len(data))
	var quoted, afterBackslash bool
	for _, c := range data {
		if quoted && c < ' ' && !afterBackslash {
			escaped = fmt.Appendf(escaped, `\u%04x`, c)
			continue
		}
		escaped = append(escaped, c)
		if c == '"' && !afterBackslash {
			quoted = !quoted
		}
		afterBackslash = c == '\\' && !afterBackslash
	}
	return escaped
}
