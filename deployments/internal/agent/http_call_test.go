package agent

import (
	"context"
	"encoding/json"
	"encoding/xml"
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/hotaru/hotaru/contracts/executor"
)

// caller returns a handler with these fields, in which ${env.SERVER} is a server that answers with serve.
func caller(t *testing.T, fields string, serve http.HandlerFunc) executor.Handler {
	t.Helper()
	server := httptest.NewServer(serve)
	t.Cleanup(server.Close)
	t.Setenv("SERVER", server.URL)
	return mustLoad(t, head+"  a: {http: {"+fields+"}}\n", false).handlers["a"]
}

func with(value string) *executor.Execution {
	return &executor.Execution{Job: "billing", IdempotencyKey: "key", Params: map[string]string{"v": value}}
}

func TestAValueArrivesAsItIsWhereverItStands(t *testing.T) {
	const value = `a/b?c=d&e#f +%41 "},{<\ ${job} 账`
	for contentType, test := range map[string]struct {
		body string
		read func(*http.Request) string
	}{
		"application/json": {`{"v": "${param.v}"}`, func(r *http.Request) string {
			var body struct{ V string }
			_ = json.NewDecoder(r.Body).Decode(&body)
			return body.V
		}},
		"text/xml": {`<v>${param.v}</v>`, func(r *http.Request) (v string) {
			_ = xml.NewDecoder(r.Body).Decode(&v)
			return v
		}},
		"application/x-www-form-urlencoded": {`v=${param.v}`, func(r *http.Request) string { return r.PostFormValue("v") }},
	} {
		handle := caller(t, `url: "${env.SERVER}/p/${param.v}?q=${param.v}", body: '`+test.body+`', `+
			`headers: {X-V: "${param.v}", X-Job: "${job} $${job}", content-type: `+contentType+`}`,
			func(_ http.ResponseWriter, r *http.Request) {
				for _, got := range []string{strings.TrimPrefix(r.URL.Path, "/p/"), r.URL.Query().Get("q"), r.Header.Get("X-V"), test.read(r)} {
					if got != value {
						t.Errorf("%s: got %q", contentType, got)
					}
				}
				if r.Method != http.MethodPost || strings.Count(r.URL.EscapedPath(), "/") != 2 || r.Header.Get("Idempotency-Key") != "key" ||
					r.Header.Get("X-Job") != "billing ${job}" {
					t.Errorf("got %s %s with %v", r.Method, r.URL, r.Header)
				}
			})
		if err := handle(t.Context(), with(value)); err != nil {
			t.Error(err)
		}
	}
}

func TestAValueThatWouldChangeTheRequestSendsNothing(t *testing.T) {
	handle := caller(t, `url: "${env.SERVER}/p/${param.v}", headers: {X-V: "${param.v}"}`, func(http.ResponseWriter, *http.Request) { t.Error("it was sent") })
	for value, want := range map[string]string{"..": "another path", "a/../b": "another path", "": "another path", "a\r\nX-Other: b": "line break"} {
		expectError(t, handle(t.Context(), with(value)), "${param.v}", want)
	}
	expectError(t, handle(t.Context(), &executor.Execution{}), `"v" is required`)
}

func TestTheStatusDecidesAndNoRedirectIsFollowed(t *testing.T) {
	redirect := func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path != "/" {
			t.Error("the redirect was followed")
		}
		http.Redirect(w, r, "/elsewhere", http.StatusFound)
	}
	expectError(t, caller(t, `url: "${env.SERVER}"`, redirect)(t.Context(), with("")), "unexpected status 302 Found", "elsewhere")
	if err := caller(t, `url: "${env.SERVER}", status: [302]`, redirect)(t.Context(), with("")); err != nil {
		t.Error(err)
	}
}

func TestACallCarriesTheTraceParentIfThereIsOne(t *testing.T) {
	for parent, want := range map[string]int{"": 0, "the-parent": 1} {
		handle := caller(t, `url: "${env.SERVER}"`, func(_ http.ResponseWriter, r *http.Request) {
			if got := r.Header.Values("Traceparent"); len(got) != want || r.Header.Get("Traceparent") != parent {
				t.Errorf("got %q, want %q", got, parent)
			}
		})
		if err := handle(t.Context(), &executor.Execution{TraceParent: parent}); err != nil {
			t.Error(err)
		}
	}
}

func TestAnEndlessResponseIsCut(t *testing.T) {
	handle := caller(t, `url: "${env.SERVER}"`, func(w http.ResponseWriter, _ *http.Request) {
		for err := error(nil); err == nil; {
			_, err = io.WriteString(w, "more")
		}
	})
	if err := handle(t.Context(), with("")); err != nil {
		t.Error(err)
	}
}

func TestAStopEndsTheCallAndItsErrorKeepsTheQuerySecret(t *testing.T) {
	ctx, cancel := context.WithCancelCause(t.Context())
	handle := caller(t, `url: "${env.SERVER}/?token=secret"`, func(_ http.ResponseWriter, r *http.Request) {
		cancel(executor.ErrStopped)
		<-r.Context().Done()
	})
	if err := handle(ctx, with("")); !errors.Is(err, executor.ErrStopped) || strings.Contains(err.Error(), "secret") {
		t.Errorf("got %v", err)
	}
}
