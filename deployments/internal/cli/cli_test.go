package cli_test

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"reflect"
	"strings"
	"testing"

	"github.com/hotaru/hotaru/contracts/api"
	"github.com/hotaru/hotaru/deployments/internal/cli"
)

type routes map[string]http.HandlerFunc

// serve points the command line at a server of its own, and at an empty home.
// A call to any other route fails the test.
func serve(t *testing.T, handlers routes) *httptest.Server {
	t.Helper()
	mux := http.NewServeMux()
	mux.HandleFunc("/", func(w http.ResponseWriter, r *http.Request) {
		t.Errorf("unexpected call: %s %s", r.Method, r.URL)
		w.WriteHeader(http.StatusNotImplemented)
	})
	if handlers["GET /zones/archive"] == nil {
		mux.HandleFunc("GET /api/v1/zones/archive", reply(api.ZoneArchive{})) // It has the same zone data.
	}
	for route, handler := range handlers {
		mux.HandleFunc(strings.Replace(route, " ", " /api/v1", 1), handler)
	}
	server := httptest.NewServer(mux)
	t.Cleanup(server.Close)
	home := t.TempDir()
	for name, value := range map[string]string{
		"HOTARU_URL": server.URL, "HOTARU_TOKEN": "", "HOTARU_USERNAME": "", "HOTARU_DATA_DIR": home, "HOTARU_DATABASE_URL": "",
		"HOME": home, "XDG_CONFIG_HOME": home, "AppData": home,
	} {
		t.Setenv(name, value)
	}
	return server
}

func reply(body any) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) { _ = json.NewEncoder(w).Encode(body) }
}

func refuse(status int, detail string, fields ...api.FieldError) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		w.WriteHeader(status)
		reply(api.Problem{Status: status, Detail: detail, Errors: fields})(w, r)
	}
}

func noContent(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusNoContent) }

// wantBody answers with then, and fails the test unless it was sent want.
func wantBody[T any](t *testing.T, want T, then http.HandlerFunc) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		if got := decode[T](t, r.Body); !reflect.DeepEqual(got, want) {
			t.Errorf("%s was sent %+v, want %+v", r.URL.Path, got, want)
		}
		then(w, r)
	}
}

// wantQuery answers with then, and fails the test unless the query has each parameter of want.
func wantQuery(t *testing.T, want map[string]string, then http.HandlerFunc) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		for name, value := range want {
			if got := r.URL.Query().Get(name); got != value {
				t.Errorf("%s was sent %s=%q, want %q", r.URL.Path, name, got, value)
			}
		}
		then(w, r)
	}
}

func page[T any](items ...T) http.HandlerFunc { return reply(api.Page[T]{Items: items}) }

func decode[T any](t *testing.T, from io.Reader) (value T) {
	t.Helper()
	if err := json.NewDecoder(from).Decode(&value); err != nil {
		t.Errorf("not the expected JSON: %v", err)
	}
	return value
}

type outcome struct {
	code           int
	stdout, stderr string
}

func runIn(ctx context.Context, stdin io.Reader, args ...string) outcome {
	var stdout, stderr strings.Builder
	code := cli.Run(ctx, args, cli.Streams{In: stdin, Out: &stdout, Err: &stderr})
	return outcome{code, stdout.String(), stderr.String()}
}

func pipe(stdin string, args ...string) outcome {
	return runIn(context.Background(), strings.NewReader(stdin), args...)
}

func run(args ...string) outcome { return pipe("", args...) }

// expect checks the exit code, and that each of the texts was printed.
func (o outcome) expect(t *testing.T, code int, texts ...string) outcome {
	t.Helper()
	if o.code != code {
		t.Errorf("exit code %d, want %d\n%.2000s%s", o.code, code, o.stdout, o.stderr)
	}
	for _, text := range texts {
		if !strings.Contains(o.stdout+o.stderr, text) {
			t.Errorf("%q is missing from:\n%.2000s%s", text, o.stdout, o.stderr)
		}
	}
	return o
}

func TestEachRefusalHasItsExitCodeAndAdvice(t *testing.T) {
	for status, want := range map[int]struct {
		code   int
		advice string
	}{
		400: {2, ""}, 422: {2, ""}, 404: {3, "`hotaru jobs`"}, 409: {4, ""}, 401: {5, "`hotaru login`"},
		403: {5, "Ask an admin"}, 503: {6, "Try again"}, 500: {1, "server's log"}, 405: {1, "HOTARU_URL"},
	} {
		serve(t, routes{"GET /jobs/a": refuse(status, "the cause")})
		if o := run("jobs", "show", "a", "--json").expect(t, want.code, "hotaru: the cause\n", want.advice); o.stdout != "" {
			t.Errorf("status %d printed a result: %s", status, o.stdout)
		}
	}
}

func TestAServerThatGivesNoAnswerIsUnreachable(t *testing.T) {
	server := serve(t, routes{
		"GET /jobs":      func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) },
		"GET /executors": func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() },
	})
	run("jobs").expect(t, 6, "no answer from "+server.URL, "Check that Hotaru is running")
	run("executors", "--request-timeout=20ms").expect(t, 6, "timeout")
}

func TestAnAnswerIsBoundedInTimeAndSize(t *testing.T) {
	serve(t, routes{
		"GET /jobs/stalled": func(w http.ResponseWriter, r *http.Request) {
			_, _ = io.WriteString(w, `{"id": `)
			_ = http.NewResponseController(w).Flush()
			<-r.Context().Done()
		},
		"GET /jobs/cut":       func(w http.ResponseWriter, _ *http.Request) { w.Header().Set("Content-Length", "10") },
		"GET /jobs/announced": func(w http.ResponseWriter, _ *http.Request) { w.Header().Set("Content-Length", "268435457") },
		"GET /jobs/flood": func(w http.ResponseWriter, _ *http.Request) {
			spaces := []byte(strings.Repeat(" ", 1<<20))
			for range 257 {
				_, _ = w.Write(spaces)
			}
		},
		"GET /jobs": reply(api.Page[api.Job]{Next: "again"}),
	})
	run("jobs", "show", "stalled", "--request-timeout=100ms").expect(t, 6, "the timeout of 100ms has passed")
	run("jobs", "show", "cut").expect(t, 6, "no answer from")
	run("jobs", "show", "announced").expect(t, 1, "is larger than 256 MiB")
	run("jobs", "show", "flood").expect(t, 1, "is larger than 256 MiB")
	run("jobs").expect(t, 1, "the same page twice")
	pipe(strings.Repeat("x", 4097), "login", "--password-stdin").expect(t, 2, "<stdin>: is larger than 4 KiB")
}

func TestBadUsageCallsNothing(t *testing.T) {
	serve(t, nil)
	for want, args := range map[string][]string{
		`did you mean "jobs"`:      {"jbos"},
		"`hotaru apply --help`":    {"apply"},
		"expected a job's id":      {"jobs", "delete", ""},
		"expected a node's id":     {"cluster", "drain", ""},
		"id is empty":              {"executions", ""},
		"not both":                 {"executions", "1", "--job", "a"},
		"--state must be one of":   {"executions", "--state", "done"},
		"--limit must be":          {"executions", "--limit=-1"},
		"NAME=VALUE":               {"trigger", "a", "--param", "x"},
		"--param x is given twice": {"trigger", "a", "-p", "x=1", "-p", "x=2"},
		"must be an address like":  {"jobs", "--url", "no-scheme"},
		"--password-stdin":         {"login"},
		"the password is empty":    {"login", "--password-stdin"},
		"no-such.yaml":             {"apply", "-f", "no-such.yaml"},
	} {
		run(args...).expect(t, 2, want)
	}
}

func TestHelpAndVersionNeedNoServer(t *testing.T) {
	serve(t, nil)
	t.Setenv("HOTARU_URL", "not an address")
	run().expect(t, 0, "Usage: hotaru", "serve")
	run("jobs", "delete", "a", "--help").expect(t, 0, "Usage: hotaru jobs delete")
	run("version").expect(t, 0, "hotaru ", " go1.")
	run("version", "--json").expect(t, 0, `"version":`)
}

func TestASignalEndsTheWaitForInput(t *testing.T) {
	serve(t, nil)
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	silent, writer := io.Pipe()
	defer writer.Close()
	runIn(ctx, silent, "apply", "-f", "-").expect(t, 130, "interrupted")
}

type fullDisk struct{}

func (fullDisk) Write([]byte) (int, error) { return 0, errors.New("no space left") }

func TestOutputThatWasLostIsAFailure(t *testing.T) {
	var stderr strings.Builder
	code := cli.Run(t.Context(), []string{"version"}, cli.Streams{Out: fullDisk{}, Err: &stderr})
	outcome{code: code, stderr: stderr.String()}.expect(t, 1, "no space left")
}

func TestClockConfirmSendsItsReason(t *testing.T) {
	serve(t, routes{"POST /clock/confirm": func(w http.ResponseWriter, r *http.Request) {
		if got := decode[api.ReasonRequest](t, r.Body).Reason; got != "NTP" {
			t.Errorf("reason %q", got)
		}
		w.WriteHeader(http.StatusNoContent)
	}})
	run("clock", "confirm", "--reason", "NTP").expect(t, 0, "Confirmed")
}
