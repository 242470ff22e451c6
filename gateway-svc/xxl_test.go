package gateway_test

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	gateway "github.com/hotaru/hotaru/gateway-svc"
	"github.com/hotaru/hotaru/shared/control"
	"github.com/hotaru/hotaru/shared/domain/gateway/receipt"
	"github.com/hotaru/hotaru/shared/message"
	"github.com/hotaru/hotaru/shared/rpc"
)

const (
	goAgent, javaAgent = "Go-http-client/1.1", "Java/17"
	// registryInterval is how often XXL-JOB's executors register.
	registryInterval = 30 * time.Second
)

// xxlExecutor is busy from a run until a kill, and never calls back.
type xxlExecutor struct {
	agent, url string
	busy       atomic.Bool
	node       *node
	centre     *http.Client
}

// withXXL runs test under synctest, with a gateway that knows nothing of the executor yet.
func withXXL(t *testing.T, agent string, test func(*testing.T, *node, *xxlExecutor)) {
	t.Helper()
	e := &xxlExecutor{agent: agent}
	// The server stays outside the bubble, or its port would stop the clock.
	server := httptest.NewServer(e)
	defer server.Close()
	e.url = server.URL
	synctest.Test(t, func(t *testing.T) { test(t, start(t, withNoPort, e.attach), e) })
}

func (e *xxlExecutor) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	switch {
	case r.URL.Path == "/run", r.URL.Path == "/kill":
		e.busy.Store(r.URL.Path == "/run")
	case r.URL.Path == "/idleBeat" && e.busy.Load():
		fmt.Fprint(w, `{"code":500,"msg":"job thread is running"}`)
		return
	}
	fmt.Fprint(w, `{"code":200}`)
}

// attach also gives the gateway a scheduler, with room for one receipt.
func (e *xxlExecutor) attach(n *node, cfg *gateway.Config) {
	var stored receipt.Receipt
	scheduler, pipe := rpc.NewServer("secret", cfg.Log), rpc.NewPipe()
	control.MakeReceipt.Handle(scheduler, func(_ context.Context, wanted receipt.Receipt) (receipt.Made, error) {
		n.locked(func() { stored = wanted })
		return receipt.Made{Receipt: wanted}, nil
	})
	control.ChangeReceipt.Handle(scheduler, func(_ context.Context, change receipt.Change) (*receipt.Receipt, error) {
		n.mu.Lock()
		defer n.mu.Unlock()
		stored, _ = stored.With(change)
		return new(stored), nil
	})
	cfg.Scheduler, cfg.XXL, cfg.XXLNetworks = n.serve(scheduler), pipe, []netip.Prefix{netip.MustParsePrefix("127.0.0.1/32")}
	e.node, e.centre = n, &http.Client{Transport: &http.Transport{DialContext: pipe.Dial}}
}

func (e *xxlExecutor) id() string { return strings.TrimPrefix(e.url, "http://") }

func (e *xxlExecutor) register() {
	t := e.node.t
	t.Helper()
	body := fmt.Sprintf(`{"registryGroup":"EXECUTOR","registryKey":%q,"registryValue":%q}`, executorName, e.url)
	request, _ := http.NewRequestWithContext(t.Context(), http.MethodPost, "http://in-process/api/registry", strings.NewReader(body)) // The URL is good.
	request.Header.Set("XXL-JOB-ACCESS-TOKEN", goodKey)
	request.Header.Set("User-Agent", e.agent)
	response, err := e.centre.Do(request)
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	var reply struct {
		Code int
		Msg  string
	}
	if err := json.NewDecoder(response.Body).Decode(&reply); err != nil || reply.Code != http.StatusOK {
		t.Fatalf("the registration got %+v, %v", reply, err)
	}
}

// startAttempt returns once the executor is at work on the first attempt.
func (e *xxlExecutor) startAttempt() message.Session {
	e.node.t.Helper()
	e.register()
	session := e.node.awaitInstance(e.id(), listed).Sessions[0]
	e.node.command(trigger(session, 1))
	e.node.expectReport(message.Started, attempt(1))
	return session
}

// expectListedAfter does not wait for the roster to agree, since the time is what is tested.
func (e *xxlExecutor) expectListedAfter(wait time.Duration, want bool) {
	e.node.t.Helper()
	time.Sleep(wait)
	var instances []message.Instance
	e.node.locked(func() { instances = e.node.roster.Executors[executorName] })
	if len(instances) > 0 != want {
		e.node.t.Fatalf("after %s more, the roster has %+v", wait, instances)
	}
}

func TestAnXXLExecutorIsGoneNinetySecondsAfterItsLastRegistration(t *testing.T) {
	t.Parallel()
	withXXL(t, javaAgent, func(_ *testing.T, _ *node, e *xxlExecutor) {
		e.register()
		e.expectListedAfter(2*registryInterval, true)
		e.register()
		e.expectListedAfter(89*time.Second, true)
		e.expectListedAfter(3*time.Second, false)
		e.register()
		e.expectListedAfter(time.Second, true)
	})
}

func TestAnXXLExecutorThatSaysItIsBusyNeedNotRegister(t *testing.T) {
	t.Parallel()
	withXXL(t, javaAgent, func(_ *testing.T, _ *node, e *xxlExecutor) {
		e.startAttempt()
		e.expectListedAfter(2*time.Minute, true)
		e.busy.Store(false)
		e.expectListedAfter(92*time.Second, false)
	})
}

func TestAnAttemptThatXXLsGoExecutorKilledIsLostOnlyAfterTenMinutes(t *testing.T) {
	t.Parallel()
	// The executor is looked at every 4 s, and the first and the last look can each be that late.
	const slack = 8 * time.Second
	for name, test := range map[string]struct {
		agent  string
		killed bool
		grace  time.Duration
	}{
		"killed in Go":    {goAgent, true, 10 * time.Minute},
		"forgotten in Go": {goAgent, false, 40 * time.Second},
		"killed in Java":  {javaAgent, true, 40 * time.Second},
	} {
		t.Run(name, func(t *testing.T) {
			withXXL(t, test.agent, func(t *testing.T, n *node, e *xxlExecutor) {
				session, idleFrom := e.startAttempt(), databaseNow()
				if test.killed {
					n.command(commandFor(message.Cancel, session, 1))
				} else {
					e.busy.Store(false)
				}
				for databaseNow().Sub(idleFrom) < test.grace+slack {
					time.Sleep(registryInterval)
					e.register()
				}
				lost := -1
				n.await("the loss", func() bool {
					lost = slices.IndexFunc(n.reports, func(r message.Report) bool { return r.Kind == message.Disowned })
					return lost > 0
				})
				n.locked(func() {
					// Without the first, the scheduler would take it never to have started.
					if took := n.reports[lost].At.Sub(idleFrom); n.reports[lost-1].Kind != message.Accepted || took < test.grace || took > test.grace+slack {
						t.Errorf("it was lost after %s, by the reports %+v", took, n.reports)
					}
				})
			})
		})
	}
}
