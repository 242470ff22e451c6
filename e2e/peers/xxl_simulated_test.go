//go:build unix

package peers_test

import (
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/hotaru/hotaru/contracts/api"
	"github.com/hotaru/hotaru/contracts/spec"
	"github.com/hotaru/hotaru/e2e/harness"
)

// xxlNamed is the mock that speaks as version 3.5 does.
const xxlNamed = "named"

// xxlMock is an executor that a test makes behave as the real ones do only by chance.
type xxlMock struct {
	*httptest.Server
	t                   *testing.T
	centre, name, token string
	runs, logID         atomic.Int64
}

// xxlSimulate registers an executor that is always busy. answer takes its other calls, or reports false.
func xxlSimulate(t *testing.T, h *harness.Hotaru, centre, name string, answer func(*xxlMock, http.ResponseWriter, *http.Request) bool) *xxlMock {
	t.Helper()
	m := &xxlMock{t: t, centre: centre, name: name, token: h.Key}
	m.Server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var body struct{ LogID int64 }
		if json.NewDecoder(r.Body).Decode(&body) == nil && (r.URL.Path == "/run" || r.URL.Path == "/trigger") {
			m.logID.Store(body.LogID)
			m.runs.Add(1)
		}
		if r.URL.Path == "/idleBeat" {
			fmt.Fprint(w, `{"code":500,"msg":"busy"}`)
		} else if answer == nil || !answer(m, w, r) {
			fmt.Fprint(w, `{"code":200}`)
		}
	}))
	t.Cleanup(m.Close)
	m.register(h)
	return m
}

func (m *xxlMock) register(h *harness.Hotaru) {
	m.t.Helper()
	harness.AwaitThat(m.t, "it is admitted", func() bool { return strings.Contains(m.announce("registry", m.token, m.URL), `"code":200`) })
	h.AwaitXXL(m.name, m.Listener.Addr().String(), true)
}

func (m *xxlMock) announce(route, token, address string) string {
	return m.post(route, token, fmt.Sprintf(`{"registryGroup":"EXECUTOR","registryKey":%q,"registryValue":%q}`, m.name, address+"/"))
}

func (m *xxlMock) succeed(token string) string {
	return m.post("callback", token, fmt.Sprintf(`[{"logId":7,"handleCode":200},{"logId":%d,"handleCode":200}]`, m.logID.Load()))
}

// report sends its result until that is taken, as the Java executor does.
func (m *xxlMock) report() {
	harness.AwaitThat(m.t, "the result is taken", func() bool { return strings.Contains(m.succeed(m.token), `"code":200`) })
}

func (m *xxlMock) post(route, token, body string) string {
	request, _ := http.NewRequest(http.MethodPost, m.centre+"/api/"+route, strings.NewReader(body)) // The URL is valid.
	request.Header = http.Header{"Xxl-Job-Access-Token": {token}, "User-Agent": {"Java/17"}}
	if m.name == xxlNamed {
		request.Header.Set("XXL-JOB-APPNAME", m.name)
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return err.Error()
	}
	defer response.Body.Close()
	reply, _ := io.ReadAll(response.Body) // What is missing fails the test.
	return string(reply)
}

func TestXXLExecutorsAtTheirWorst(t *testing.T) {
	t.Parallel()
	h, server, centre := xxlServe(t, "HOTARU_XXL_NETWORKS=127.0.0.1/32")
	run := func(h *harness.Hotaru, name string) string {
		return xxlRun(h, spec.Job{Executor: name, Handler: "work"})
	}

	t.Run("a bad token or address is refused, and shown", func(t *testing.T) {
		h := h.During(t)
		m := xxlSimulate(t, h, centre, "refused", nil)
		outside := harness.Must(net.Listen("tcp", "127.0.0.2:0"))(t)
		defer outside.Close()
		for _, bad := range [][3]string{
			{"default_token", m.URL, "at least 16 characters"},
			{"a wrong token", m.URL, "wrong or revoked"},
			{h.Key, "http://" + outside.Addr().String(), "127.0.0.2 is outside the networks"},
			{h.Key, m.URL + "/?", "no user, query or fragment"},
		} {
			xxlExpect(t, m.announce("registry", bad[0], bad[1]), `"code":500`, bad[2])
			h.AwaitRefused("refused", bad[2])
		}
	})

	t.Run("a result counts only from the executor's key, and also after it has unregistered", func(t *testing.T) {
		h := h.During(t)
		m, id := xxlSimulate(t, h, centre, "leaving", nil), run(h, "leaving")
		h.AwaitState(id, api.Running)
		other := harness.Must(h.API.CreateKey(t.Context(), api.KeyRequest{Name: "other", Executors: []string{"other"}}))(t).Secret
		harness.AwaitThat(t, "the key is refused for its scope", func() bool { return strings.Contains(m.succeed(other), "is not for the executor") })
		xxlExpect(t, m.succeed("a wrong token"), "wrong or revoked")
		xxlExpect(t, m.announce("registryRemove", h.Key, m.URL), `"code":200`)
		h.AwaitState(id, api.Running)
		m.report()
		if got := harness.Must(h.API.Execution(t.Context(), id))(t); got.State != api.Succeeded {
			t.Errorf("the callback was answered before its result was committed: %+v", got)
		}
		h.AwaitXXL("leaving", m.Listener.Addr().String(), false)
	})

	t.Run("a result overtakes the reply, and a huge log is cut", func(t *testing.T) {
		h := h.During(t)
		xxlSimulate(t, h, centre, "quick", func(m *xxlMock, w http.ResponseWriter, r *http.Request) bool {
			if r.URL.Path == "/run" {
				m.succeed(m.token)
				return false
			}
			fmt.Fprintf(w, `{"code":200,"data":{"toLineNum":1,"logContent":"%s"}}`, strings.Repeat(`\u003c租`, 1<<20))
			return true
		})
		id := run(h, "quick")
		h.AwaitState(id, api.Succeeded)
		// Logs count as complete 30 s after the end, and a starved race detector can need longer for this one.
		var log string
		harness.AwaitThat(t, "the log is stored up to its cut", func() bool {
			log = h.Logs(id)
			return strings.Contains(log, "the log is cut here")
		})
		if !strings.HasPrefix(log, "<租<租") || len(log) > 1<<20+100 {
			t.Errorf("the log has %d bytes: %.50q", len(log), log)
		}
	})

	t.Run("a refused connection costs no attempt", func(t *testing.T) {
		h := h.During(t)
		xxlSimulate(t, h, centre, "moving", nil).Close()
		id := run(h, "moving")
		h.AwaitExecution(id, "it is refused", func(e api.ExecutionDetail) bool { return strings.Contains(e.Detail, "cannot be reached") })
		m := xxlSimulate(t, h, centre, "moving", nil)
		if got := h.AwaitState(id, api.Running); len(got.Attempts) != 1 || got.Attempts[0].Instance != m.Listener.Addr().String() {
			t.Errorf("got %+v", got)
		}
		m.report()
	})

	t.Run("a broadcast reaches each instance once", func(t *testing.T) {
		h := h.During(t)
		mocks := []*xxlMock{xxlSimulate(t, h, centre, "all", nil), xxlSimulate(t, h, centre, "all", nil)}
		id := xxlRun(h, spec.Job{Executor: "all", Handler: "work", Dispatch: spec.Dispatch{Mode: "broadcast"}})
		for _, m := range mocks {
			harness.AwaitThat(t, "it has its item", func() bool { return m.runs.Load() == 1 })
			m.report()
		}
		h.AwaitState(id, api.Succeeded)
	})

	t.Run("a version that names itself is sent /trigger, with its name and token", func(t *testing.T) {
		h := h.During(t)
		m := xxlSimulate(t, h, centre, xxlNamed, func(m *xxlMock, w http.ResponseWriter, r *http.Request) bool {
			wrong := r.URL.Path == "/run" || r.Header.Get("XXL-JOB-APPNAME") != m.name || r.Header.Get("XXL-JOB-ACCESS-TOKEN") != m.token
			if wrong {
				fmt.Fprint(w, `{"code":500}`)
			}
			return wrong
		})
		id := run(h, xxlNamed)
		h.AwaitState(id, api.Running)
		m.post("callback", m.token, fmt.Sprintf(`{"callbackList":[{"logId":%d,"handleCode":200}]}`, m.logID.Load()))
		h.AwaitState(id, api.Succeeded)
	})

	t.Run("a redirect is not followed, and the run is not sent again", func(t *testing.T) {
		h := h.During(t)
		target := xxlSimulate(t, h, centre, "target", nil)
		m := xxlSimulate(t, h, centre, "redirecting", func(_ *xxlMock, w http.ResponseWriter, r *http.Request) bool {
			http.Redirect(w, r, target.URL+r.URL.Path, http.StatusTemporaryRedirect)
			return true
		})
		h.AwaitState(run(h, "redirecting"), api.Running)
		if m.runs.Load() != 1 || target.runs.Load() != 0 {
			t.Errorf("it had %d runs, and where it redirects to %d", m.runs.Load(), target.runs.Load())
		}
	})

	// The real one starts first, since building it can take longer than a simulated one's only registration lasts.
	h.StartXXL(harness.XXLNewest, "real", centre)
	ending := xxlHold(t, h, "real", spec.Dispatch{}).awaitStarts(t, 1)
	// Hotaru dies while it waits for the reply, so it has heard nothing of the attempt and repeats its trigger.
	m := xxlSimulate(t, h, centre, "silent", func(_ *xxlMock, _ http.ResponseWriter, r *http.Request) bool {
		if r.URL.Path == "/run" {
			_, _ = io.Copy(io.Discard, r.Body) // Only then does the server notice a hang-up.
			<-r.Context().Done()
		}
		return false
	})
	id := run(h, "silent")
	harness.AwaitThat(t, "it has the run", func() bool { return m.runs.Load() == 1 })
	server.Kill()
	// A real executor ends its work meanwhile, and has to keep the result.
	ending.release(t)
	harness.AwaitThat(t, "its callback has failed", func() bool {
		// Its log folder is another of this test's.
		return len(harness.Must(filepath.Glob(filepath.Join(ending.folder, "../*/callbacklog*/*")))(t)) > 0
	})
	server.Start()
	h.AwaitReady()
	m.register(h)
	h.AwaitState(id, api.Running)
	m.report()
	if got := h.AwaitState(id, api.Succeeded); m.runs.Load() != 1 || len(got.Attempts) != 1 {
		t.Errorf("after a restart it had %d runs: %+v", m.runs.Load(), got)
	}
	ending.expectOnce(t, h)
}
