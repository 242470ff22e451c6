package control_test

import (
	"bytes"
	"context"
	"encoding/json"
	"io"
	"log/slog"
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"testing"

	"github.com/hotaru/hotaru/shared/control"
	"github.com/hotaru/hotaru/shared/domain/fault"
	"github.com/hotaru/hotaru/shared/recording"
	"github.com/hotaru/hotaru/shared/rpc"
)

const secret = "the-cluster-secret"

// exchange is one call, as it went over the wire.
type exchange struct {
	Method  string          `json:"method"`
	Path    string          `json:"path"`
	Request json.RawMessage `json:"request"`
	Status  int             `json:"status"`
	Reply   json.RawMessage `json:"reply"`
}

// wire is a transport that needs no socket.
type wire http.HandlerFunc

func (w wire) RoundTrip(request *http.Request) (*http.Response, error) {
	response := httptest.NewRecorder()
	w(response, request)
	return response.Result(), nil
}

func (w wire) client() *rpc.Client { return rpc.NewClient([]string{"http://in-process"}, secret, w) }

// call is a method, whatever its types.
type call interface {
	record(t *testing.T, refusal error) exchange
	replay(t *testing.T, e exchange)
}

type typed[Request, Reply any] struct{ rpc.Method[Request, Reply] }

var calls = map[string]call{}

func add[Request, Reply any](method rpc.Method[Request, Reply]) {
	calls[string(method)] = typed[Request, Reply]{method}
}

// serve gives a request to a server of the method, and returns what that read and what it answered.
func (m typed[Request, Reply]) serve(path string, body []byte, refusal error) (read Request, response *httptest.ResponseRecorder) {
	server := rpc.NewServer(secret, slog.New(slog.DiscardHandler))
	m.Handle(server, func(_ context.Context, request Request) (Reply, error) {
		read = request
		return recording.Full[Reply](), refusal
	})
	request, response := httptest.NewRequest(http.MethodPost, path, bytes.NewReader(body)), httptest.NewRecorder()
	request.Header.Set("Authorization", "Bearer "+secret)
	server.ServeHTTP(response, request)
	return read, response
}

func (m typed[Request, Reply]) record(t *testing.T, refusal error) exchange {
	e := exchange{Method: string(m.Method)}
	_, _ = m.Call(t.Context(), wire(func(_ http.ResponseWriter, r *http.Request) {
		e.Path = r.URL.Path
		e.Request, _ = io.ReadAll(r.Body)
	}).client(), recording.Full[Request]())
	_, response := m.serve(e.Path, e.Request, refusal)
	e.Status, e.Reply = response.Code, response.Body.Bytes()
	return e
}

func (m typed[Request, Reply]) replay(t *testing.T, e exchange) {
	// A call of an earlier version lacks terms that are now relied on, so it is refused.
	if present := m.record(t, nil).Path; e.Path != present {
		if _, response := m.serve(e.Path, e.Request, nil); response.Code == http.StatusOK {
			t.Errorf("%s is answered", e.Path)
		}
		e.Path = present
	}
	for _, alter := range []func([]byte) []byte{slices.Clone[[]byte], withUnknownField} {
		request, response := m.serve(e.Path, alter(e.Request), nil)
		if response.Code != http.StatusOK {
			t.Fatalf("%s is answered with %d: %s", e.Path, response.Code, response.Body)
		}
		recording.WantWhole(t, e.Request, request)

		reply, err := m.Call(t.Context(), wire(func(w http.ResponseWriter, _ *http.Request) {
			w.WriteHeader(e.Status)
			_, _ = w.Write(alter(e.Reply))
		}).client(), request)
		if e.Status != http.StatusOK {
			recording.WantWhole(t, e.Reply, err)
			continue
		}
		recording.Must(t, err)
		recording.WantWhole(t, e.Reply, reply)
	}
}

// withUnknownField adds one to the first object that has any field.
func withUnknownField(body []byte) []byte {
	return bytes.Replace(body, []byte(`{"`), []byte(`{"ofALaterRelease":[{}],"`), 1)
}

func TestTheCallsOfEveryReleaseAreReadWhole(t *testing.T) {
	recording.Each(t, "calls.jsonl", func() (lines []byte) {
		refusal := recording.Full[*fault.Error]()
		refusal.Kind = fault.Conflict
		lines = append(recording.JSON(t, calls[string(control.DeleteJob)].record(t, refusal)), '\n')
		for _, name := range slices.Sorted(maps.Keys(calls)) {
			lines = append(append(lines, recording.JSON(t, calls[name].record(t, nil))...), '\n')
		}
		return lines
	}, func(t *testing.T, recorded []byte) {
		for line := range bytes.Lines(recorded) {
			var e exchange
			recording.Must(t, json.Unmarshal(line, &e))
			if calls[e.Method] == nil {
				t.Fatalf("the call %s is gone", e.Method)
			}
			calls[e.Method].replay(t, e)
		}
	})
}

func TestNoCallIsLeftOutOfARecording(t *testing.T) {
	paths, _ := filepath.Glob("*.go")
	declaration := regexp.MustCompile(`= rpc\.Method\[.*\]\("(.+)"\)`)
	var declared []string
	for _, path := range paths {
		source, err := os.ReadFile(path)
		recording.Must(t, err)
		for _, match := range declaration.FindAllSubmatch(source, -1) {
			declared = append(declared, string(match[1]))
		}
	}
	slices.Sort(declared)
	if !slices.Equal(declared, slices.Sorted(maps.Keys(calls))) {
		t.Errorf("the package declares %v, and init adds %v", declared, slices.Sorted(maps.Keys(calls)))
	}
}

func init() {
	add(control.AppendLogs)
	add(control.BackfillJob)
	add(control.CancelExecution)
	add(control.ChangeReceipt)
	add(control.ConfirmClock)
	add(control.DeclareJobs)
	add(control.DeleteCalendar)
	add(control.DeleteJob)
	add(control.Diagnose)
	add(control.DrainNode)
	add(control.ExplainSlot)
	add(control.GetActivity)
	add(control.GetCluster)
	add(control.GetExecution)
	add(control.GetJob)
	add(control.GetLogs)
	add(control.GetZoneArchive)
	add(control.GetZones)
	add(control.ListAudit)
	add(control.LoadZones)
	add(control.ListCalendars)
	add(control.ListCordons)
	add(control.ListExecutions)
	add(control.ListExecutors)
	add(control.ListGaps)
	add(control.ListJobs)
	add(control.ListKeys)
	add(control.ListSlots)
	add(control.ListTroubles)
	add(control.ListVersions)
	add(control.MakeReceipt)
	add(control.NoteGatewayStatus)
	add(control.PauseJob)
	add(control.PlanJobs)
	add(control.ReleaseFiring)
	add(control.ResumeJob)
	add(control.RetryExecution)
	add(control.RollbackJob)
	add(control.SaveCalendar)
	add(control.SaveJobs)
	add(control.SchedulerReady)
	add(control.SetCordon)
	add(control.TriggerJob)
}
