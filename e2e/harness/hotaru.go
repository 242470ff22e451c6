package harness

import (
	"crypto/rand"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/hotaru/hotaru/contracts/api"
	"github.com/hotaru/hotaru/contracts/client"
	"github.com/hotaru/hotaru/contracts/spec"
	"github.com/hotaru/hotaru/e2e/record"
	"github.com/hotaru/hotaru/shared/database"
	"github.com/hotaru/hotaru/shared/testserver"
)

// Hotaru is an installation of any shape, as its users see it.
type Hotaru struct {
	// API is logged in as admin.
	API *client.Client
	// Console is the base URL of the web console, in the process that has that API.
	Console       string
	Gateways      []string
	Password, Key string
	// Metrics has the host:port of each process's /metrics, in the order of their starts.
	Metrics []string

	t      testing.TB
	record *record.File
	// consoles has the URL of the console beside each API's.
	consoles map[string]string
}

func newHotaru(t testing.TB) *Hotaru {
	return &Hotaru{t: t, Password: rand.Text(), Key: rand.Text(), record: &record.File{Path: filepath.Join(t.TempDir(), "record")}, consoles: map[string]string{}}
}

func (h *Hotaru) secrets() []string {
	return []string{"HOTARU_ADMIN_PASSWORD=" + h.Password, "HOTARU_INTEGRATION_KEY=" + h.Key}
}

// adminPorts returns the URL of a new API, and the settings that put it and its console on free ports.
func (h *Hotaru) adminPorts() (url string, env []string) {
	h.t.Helper()
	apiAddr, console := testserver.FreeAddr(h.t), testserver.FreeAddr(h.t)
	url = "http://" + apiAddr
	h.consoles[url] = "http://" + console
	return url, []string{"HOTARU_API_ADDR=" + apiAddr, "HOTARU_CONSOLE_ADDR=" + console}
}

// Serve starts `hotaru serve` and returns once it is ready.
func Serve(t testing.TB, store database.Config, env ...string) (*Hotaru, *Process) {
	t.Helper()
	h := newHotaru(t)
	server, url := h.AddServe(store, env...)
	h.LogIn(url)
	return h, server
}

// ServePlain is Serve with the program that PlainProgram builds.
func ServePlain(t testing.TB, store database.Config, env ...string) (*Hotaru, *Process) {
	t.Helper()
	h := newHotaru(t)
	server, url := h.addServe(PlainProgram(t, HotaruProgram), store, env)
	h.LogIn(url)
	return h, server
}

// AddServe starts a `hotaru serve` on ports of its own, and returns its API's URL.
func (h *Hotaru) AddServe(store database.Config, env ...string) (*Process, string) {
	h.t.Helper()
	return h.addServe(Program(h.t, HotaruProgram), store, env)
}

func (h *Hotaru) addServe(program string, store database.Config, env []string) (*Process, string) {
	h.t.Helper()
	url, ports := h.adminPorts()
	gateway, metrics := testserver.FreeAddr(h.t), testserver.FreeAddr(h.t)
	h.Gateways, h.Metrics = append(h.Gateways, gateway), append(h.Metrics, metrics)
	env = slices.Concat(h.secrets(), ports, []string{
		"HOTARU_DATA_DIR=" + store.DataDir, "HOTARU_DATABASE_URL=" + store.URL, "HOTARU_GATEWAY_ADDR=" + gateway, "HOTARU_METRICS_ADDR=" + metrics,
	}, env)
	return Start(h.t, fmt.Sprint("serve-", len(h.Gateways)), env, program, "serve"), url
}

// LogIn waits until the API at url is ready, and makes it the one that is used.
func (h *Hotaru) LogIn(url string) {
	h.t.Helper()
	h.API, h.Console = &client.Client{URL: url}, h.consoles[url]
	h.AwaitReady()
	h.API.Token = Must(h.API.Login(h.t.Context(), "admin", h.Password))(h.t).Token
}

// AwaitReady waits until /readyz passes.
func (h *Hotaru) AwaitReady() {
	h.t.Helper()
	Await(h.t, func() error { return h.API.Ready(h.t.Context()) })
}

// Apply saves jobs. One that names no executor runs the recorder's handler.
func (h *Hotaru) Apply(jobs ...spec.Job) {
	h.t.Helper()
	for i := range jobs {
		if jobs[i].Executor == "" {
			jobs[i].Executor, jobs[i].Handler = "recorder", "work"
		}
	}
	Must(h.API.Apply(h.t.Context(), api.NewApplyRequest(jobs...)))(h.t)
}

// Trigger runs a job with the parameters, given as key, value, key, value, and returns the execution's id.
func (h *Hotaru) Trigger(job string, params ...string) string {
	h.t.Helper()
	request := api.TriggerRequest{Params: map[string]string{}}
	for i := 0; i < len(params); i += 2 {
		request.Params[params[i]] = params[i+1]
	}
	return Must(h.API.Trigger(h.t.Context(), job, request, ""))(h.t).ID
}

// AwaitState returns an execution once it is in that state, and fails at once if it ends in another.
func (h *Hotaru) AwaitState(id string, state api.State) (execution api.ExecutionDetail) {
	h.t.Helper()
	Await(h.t, func() (err error) {
		execution, err = h.API.Execution(h.t.Context(), id)
		if err != nil || execution.State == state {
			return err
		}
		if execution.State.Finished() {
			h.t.Fatalf("the execution should be %s, but has ended: %+v", state, execution)
		}
		return fmt.Errorf("the execution should be %s: %+v", state, execution)
	})
	return execution
}

// AwaitExecution returns an execution once something, which what describes, holds for it.
func (h *Hotaru) AwaitExecution(id, what string, holds func(api.ExecutionDetail) bool) (execution api.ExecutionDetail) {
	h.t.Helper()
	Await(h.t, func() (err error) {
		execution, err = h.API.Execution(h.t.Context(), id)
		if err != nil || holds(execution) {
			return err
		}
		return fmt.Errorf("still waiting until %s: %+v", what, execution)
	})
	return execution
}

// Logs returns all that an execution's handlers have logged, once it has ended.
func (h *Hotaru) Logs(id string) string {
	h.t.Helper()
	var text strings.Builder
	var logs api.Logs
	AwaitThat(h.t, "the logs are complete", func() bool {
		logs = Must(h.API.Logs(h.t.Context(), id, logs.Next))(h.t)
		for _, chunk := range logs.Chunks {
			text.WriteString(chunk.Text)
		}
		return logs.Complete
	})
	return text.String()
}

// During returns the installation as a subtest sees it.
func (h *Hotaru) During(t testing.TB) *Hotaru {
	sub := *h
	sub.t = t
	return &sub
}
