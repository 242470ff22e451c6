package rpc_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net"
	"net/http"
	"net/http/httptest"
	"reflect"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/hotaru/hotaru/shared/domain/fault"
	"github.com/hotaru/hotaru/shared/rpc"
)

const secret = "the-cluster-secret"

type note struct {
	Text  string `json:"text,omitempty"`
	Count int    `json:"count,omitempty"`
}

const echo = rpc.Method[note, note]("echo")

// node is a server that echoes, or fails with err.
type node struct {
	*rpc.Server
	calls atomic.Int32
	log   bytes.Buffer
}

func newNode(err error) *node {
	n := &node{}
	n.Server = rpc.NewServer(secret, slog.New(slog.NewTextHandler(&n.log, nil)))
	echo.Handle(n.Server, func(_ context.Context, request note) (note, error) {
		n.calls.Add(1)
		return request, err
	})
	return n
}

func serve(t *testing.T, handler http.Handler) string {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return server.URL
}

func clientOf(t *testing.T, secret string, handlers ...http.Handler) *rpc.Client {
	var urls []string
	for _, handler := range handlers {
		urls = append(urls, serve(t, handler))
	}
	return rpc.NewClient(urls, secret, &http.Transport{})
}

func answering(status int, body string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		w.WriteHeader(status)
		_, _ = io.WriteString(w, body)
	}
}

func TestWrongSecretIsRefusedBeforeTheMethodRuns(t *testing.T) {
	n := newNode(nil)
	for _, given := range []string{"", "another", secret + "x", secret[:len(secret)-1]} {
		_, err := echo.Call(t.Context(), clientOf(t, given, n), note{})
		// Unauthenticated would tell the API's user that their own login is at fault.
		if !fault.Is(err, fault.Unavailable) || !strings.Contains(err.Error(), "secret is wrong") || n.calls.Load() != 0 {
			t.Errorf("%q: error is %v after %d calls", given, err, n.calls.Load())
		}
	}
}

func TestFaultCrossesWholeAndIsNotTriedElsewhere(t *testing.T) {
	for _, kind := range []fault.Kind{fault.Invalid, fault.NotFound, fault.Conflict, fault.Unauthenticated, fault.Forbidden} {
		want := &fault.Error{Kind: kind, Message: "100% 错误", Fields: []fault.Field{{Path: "jobs[2].id", Cause: "is required"}}}
		second := newNode(nil)
		_, err := echo.Call(t.Context(), clientOf(t, secret, newNode(fmt.Errorf("save: %w", want)), second), note{})
		if !reflect.DeepEqual(err, want) || second.calls.Load() != 0 {
			t.Errorf("got %#v after %d calls elsewhere, want %#v", err, second.calls.Load(), want)
		}
	}
}

func TestOtherErrorIsLoggedAndHiddenFromTheCaller(t *testing.T) {
	n := newNode(errors.New("table jobs is locked"))
	_, err := echo.Call(t.Context(), clientOf(t, secret, n), note{})
	if !fault.Is(err, fault.Unavailable) || strings.Contains(err.Error(), "locked") || !strings.Contains(n.log.String(), "locked") {
		t.Errorf("error is %v, and the log has %q", err, &n.log)
	}
}

func TestCallGoesOnToTheNextNodeAndStaysThere(t *testing.T) {
	for name, broken := range map[string]http.Handler{
		"hangs up":             http.HandlerFunc(func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }),
		"is unavailable":       newNode(fault.New(fault.Unavailable, "test", "no database")),
		"lacks the method":     rpc.NewServer(secret, slog.New(slog.DiscardHandler)),
		"is behind a proxy":    answering(http.StatusBadGateway, "no upstream"),
		"is cut short":         answering(http.StatusOK, `{"count":7`),
		"answers half wrong":   answering(http.StatusOK, `{"count":7,"text":1}`),
		"refuses with no kind": answering(http.StatusUnprocessableEntity, `{}`),
	} {
		var tries atomic.Int32
		counted := http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			tries.Add(1)
			broken.ServeHTTP(w, r)
		})
		client, want := clientOf(t, secret, counted, newNode(nil)), note{Text: "hello"}
		for range 2 {
			if got, err := echo.Call(t.Context(), client, want); got != want || err != nil || tries.Load() != 1 {
				t.Errorf("the first node %s: got %+v, %v after %d tries of it", name, got, err, tries.Load())
			}
		}
	}
}

func TestFrozenNodeCostsOneCallAndNotEveryCall(t *testing.T) {
	ctx, giveUp := context.WithCancel(t.Context())
	defer giveUp()
	var tries atomic.Int32
	frozen := http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		if tries.Add(1) == 1 {
			_, _ = io.Copy(io.Discard, r.Body)
			giveUp()
			<-r.Context().Done()
		}
	})
	client := clientOf(t, secret, frozen, newNode(nil))
	if _, err := echo.Call(ctx, client, note{}); !fault.Is(err, fault.Unavailable) {
		t.Fatalf("the call that was given up ends with %v", err)
	}
	if _, err := echo.Call(t.Context(), client, note{}); err != nil || tries.Load() != 1 {
		t.Errorf("the next call ends with %v, and the frozen node was tried %d times", err, tries.Load())
	}
}

func TestUnknownFieldIsIgnoredButAWrongTypeIsInvalid(t *testing.T) {
	const loose = rpc.Method[map[string]any, note](echo)
	client := clientOf(t, secret, newNode(nil))
	if got, err := loose.Call(t.Context(), client, map[string]any{"text": "hello", "newer": true}); got.Text != "hello" || err != nil {
		t.Errorf("with an unknown field: %+v, %v", got, err)
	}
	if _, err := loose.Call(t.Context(), client, map[string]any{"text": 1}); !fault.Is(err, fault.Invalid) {
		t.Errorf("with a wrong type: %v", err)
	}
}

func TestWhatOnlyALaterReleaseKnowsIsUnavailableWithItsCause(t *testing.T) {
	n := newNode(nil)
	for want, handler := range map[string]http.HandlerFunc{
		`no call "/rpc/v3/echo"`: func(w http.ResponseWriter, r *http.Request) {
			r.URL.Path = strings.Replace(r.URL.Path, "/v2/", "/v3/", 1)
			n.ServeHTTP(w, r)
		},
		`unknown kind "frozen": it is Friday`: answering(http.StatusUnprocessableEntity, `{"kind":"frozen","message":"it is Friday"}`),
	} {
		_, err := echo.Call(t.Context(), clientOf(t, secret, handler), note{})
		if !fault.Is(err, fault.Unavailable) || !strings.Contains(err.Error(), want) || n.calls.Load() != 0 {
			t.Errorf("error is %v after %d calls, want %s", err, n.calls.Load(), want)
		}
	}
}

func TestPipeCarriesCallsUntilItIsClosed(t *testing.T) {
	pipe, served := rpc.NewPipe(), make(chan error)
	server := &http.Server{Handler: newNode(nil)}
	defer server.Close()
	go func() { served <- server.Serve(pipe) }()

	want := note{Text: strings.Repeat("x", 1<<20)}
	if got, err := echo.Call(t.Context(), pipe.Client(secret), want); got != want || err != nil {
		t.Errorf("got %d bytes, %v", len(got.Text), err)
	}
	_ = pipe.Close()
	if err := <-served; !errors.Is(err, net.ErrClosed) {
		t.Errorf("serving ends with %v", err)
	}
	if _, err := echo.Call(t.Context(), pipe.Client(secret), note{}); !fault.Is(err, fault.Unavailable) {
		t.Errorf("a call on the closed pipe ends with %v", err)
	}
}

func TestFrozenNodeDelaysACallAndDoesNotFailIt(t *testing.T) {
	frozen := http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body)
		<-r.Context().Done()
	})
	if _, err := echo.Call(t.Context(), clientOf(t, secret, frozen, newNode(nil)), note{}); err != nil {
		t.Error(err)
	}
}

func TestABusyNodeIsNotTriedElsewhere(t *testing.T) {
	second := newNode(nil)
	_, err := echo.Call(t.Context(), clientOf(t, secret, newNode(fault.Busy("test", "too many")), second), note{})
	if !fault.IsBusy(err) || second.calls.Load() != 0 {
		t.Errorf("got %#v after %d calls elsewhere", err, second.calls.Load())
	}
}

// slowNodes is a transport to nodes in memory, each of which takes a time of its own to answer.
type slowNodes map[string]slowNode

type slowNode struct {
	*node
	delay time.Duration
}

func (n slowNodes) RoundTrip(r *http.Request) (*http.Response, error) {
	to, reply := n[r.URL.Host], httptest.NewRecorder()
	to.ServeHTTP(reply, r)
	select {
	case <-time.After(to.delay):
		return reply.Result(), nil
	case <-r.Context().Done():
		return nil, r.Context().Err()
	}
}

func twoNodes(first, second slowNode) *rpc.Client {
	return rpc.NewClient([]string{"http://first", "http://second"}, secret, slowNodes{"first": first, "second": second})
}

func callAtOnce(t *testing.T, client *rpc.Client, count int) {
	var calls sync.WaitGroup
	for range count {
		calls.Go(func() {
			if _, err := echo.Call(t.Context(), client, note{}); err != nil {
				t.Error(err)
			}
		})
	}
	calls.Wait()
}

func TestNodesThatAreSlowUnderLoadDoNotEachGetAllOfIt(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		first, second := slowNode{newNode(nil), 5 * time.Second}, slowNode{newNode(nil), 5 * time.Second}
		client := twoNodes(first, second)
		// Calls that end in one instant would free their tokens for each other.
		go callAtOnce(t, client, 500)
		<-time.After(first.delay - time.Millisecond)
		if repeats := second.calls.Load(); repeats != 32 {
			t.Errorf("%d of 500 calls were repeated", repeats)
		}
		<-time.After(time.Second)
	})
}

func TestEveryCallLeavesAFrozenNode(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		began := time.Now()
		callAtOnce(t, twoNodes(slowNode{newNode(nil), time.Hour}, slowNode{newNode(nil), 10 * time.Millisecond}), 500)
		if took := time.Since(began); took > 2*time.Second {
			t.Errorf("the calls took %s", took)
		}
	})
}

func TestACallThatMayHaveBeenMadeIsNeverAnsweredAsBusy(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		busy := slowNode{node: newNode(fault.Busy("test", "too many"))}
		if _, err := echo.Call(t.Context(), twoNodes(slowNode{newNode(nil), 5 * time.Second}, busy), note{}); err != nil {
			t.Errorf("with a slow node that makes the change: %v", err)
		}
		doubtful := slowNode{node: newNode(fault.New(fault.Unavailable, "test", "it may have been made"))}
		if _, err := echo.Call(t.Context(), twoNodes(doubtful, busy), note{}); fmt.Sprint(err) != "it may have been made" {
			t.Errorf("with a node that is in doubt: %v", err)
		}
	})
}
