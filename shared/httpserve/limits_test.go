package httpserve

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/hotaru/hotaru/shared/domain/fault"
)

// pipes is a listener within synctest's bubble.
type pipes chan net.Conn

func (p pipes) Accept() (net.Conn, error) {
	if conn, open := <-p; open {
		return conn, nil
	}
	return nil, net.ErrClosed
}

func (p pipes) Close() error { close(p); return nil }
func (pipes) Addr() net.Addr { return &net.UnixAddr{} }

// servePipes returns a function that connects and sends a text.
func servePipes(t *testing.T, handler http.HandlerFunc) (send func(string) net.Conn) {
	listener, ended := make(pipes), make(chan error)
	go func() { ended <- Run(t.Context(), listener, handler, slog.New(slog.DiscardHandler)) }()
	t.Cleanup(func() {
		if err := <-ended; err != nil {
			t.Error(err)
		}
	})
	return func(text string) net.Conn {
		near, far := net.Pipe()
		listener <- far
		context.AfterFunc(t.Context(), func() { near.Close() })
		_, _ = io.WriteString(near, text) // A refusal may come before the end.
		return near
	}
}

const get = "GET / HTTP/1.1\r\nHost: h\r\n\r\n"

func replyOn(t *testing.T, conn io.Reader) string {
	t.Helper()
	reply, err := http.ReadResponse(bufio.NewReader(conn), nil)
	if err != nil {
		t.Fatal(err)
	}
	defer reply.Body.Close()
	body, err := io.ReadAll(reply.Body)
	return fmt.Sprintf("%d %s %v", reply.StatusCode, body, err)
}

func TestConnectionsThatOnlyWaitMakeRoomForANewcomer(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		send, began := servePipes(t, func(http.ResponseWriter, *http.Request) {}), time.Now()
		oldest, next := send("GET /"), send("GET /")
		for range maxWaiting - 2 {
			send("GET /")
		}
		if got := replyOn(t, send(get)); got != "200  <nil>" {
			t.Errorf("the newcomer got %s", got)
		}
		if _, err := oldest.Read(make([]byte, 1)); !errors.Is(err, io.EOF) || time.Since(began) > 0 {
			t.Errorf("the oldest: %v after %s", err, time.Since(began))
		}
		if _, _ = io.ReadAll(next); time.Since(began) != 10*time.Second {
			t.Errorf("unfinished headers were given %s", time.Since(began))
		}
	})
}

func TestARequestTooManyIsRefusedAtOnceUntilAnotherEnds(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		send, began := servePipes(t, func(_ http.ResponseWriter, r *http.Request) { _, _ = io.ReadAll(r.Body) }), time.Now()
		const unfinished = "POST / HTTP/1.1\r\nHost: h\r\nContent-Length: 1\r\n\r\n"
		var last net.Conn
		for i := range maxBusy {
			last = send(unfinished)
			if i%100 == 99 {
				synctest.Wait()
			}
		}
		got, _ := io.ReadAll(send(unfinished))
		if !strings.Contains(string(got), " 503 ") || !strings.Contains(string(got), "2000 requests") || time.Since(began) > time.Second {
			t.Errorf("after %s: %s", time.Since(began), got)
		}
		last.Close()
		synctest.Wait()
		if got := replyOn(t, send(get)); got != "200  <nil>" {
			t.Errorf("with room again: %s", got)
		}
	})
}

func TestHeadersThatAreTooLargeAreRefused(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		conn := servePipes(t, func(http.ResponseWriter, *http.Request) {})("GET / HTTP/1.1\r\nHost: h\r\nCookie: ")
		go func() { _, _ = io.WriteString(conn, strings.Repeat("x", 80<<10)+"\r\n\r\n") }()
		if got := replyOn(t, conn); !strings.HasPrefix(got, "431 ") {
			t.Errorf("got %s", got)
		}
	})
}

func TestAClientMayReadSlowlyButNotStop(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		wrote := make(chan error, 1)
		send := servePipes(t, func(w http.ResponseWriter, _ *http.Request) {
			_, err := w.Write(make([]byte, 20*stallBytes))
			wrote <- err
		})
		conn := send(get)
		for range 10 {
			<-time.After(stallTimeout / 3)
			if _, err := io.CopyN(io.Discard, conn, stallBytes); err != nil {
				t.Fatalf("a slow client was cut: %v", err)
			}
		}
		stopped := time.Now()
		if err := <-wrote; !errors.Is(err, os.ErrDeadlineExceeded) || time.Since(stopped) > stallTimeout {
			t.Errorf("after %s: %v", time.Since(stopped), err)
		}
	})
}

func TestABodyThatNeverEndsIsGivenTwoMinutes(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		read, began := make(chan error), time.Now()
		servePipes(t, func(_ http.ResponseWriter, r *http.Request) {
			_, err := io.ReadAll(r.Body)
			read <- err
		})("POST / HTTP/1.1\r\nHost: h\r\nContent-Length: 2\r\n\r\nx")
		if err := <-read; !errors.Is(err, os.ErrDeadlineExceeded) || time.Since(began) != 2*time.Minute {
			t.Errorf("after %s: %v", time.Since(began), err)
		}
	})
}

// endless reads as anything, and costs nothing.
type endless struct{}

func (endless) Read(into []byte) (int, error) { return len(into), nil }

func TestLargeBodiesShareABoundAndSmallOnesAlwaysPass(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		read, finish := make(chan error), make(chan struct{})
		handler := BoundBodies(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
			_, err := io.Copy(io.Discard, r.Body)
			read <- err
			<-finish
		}))
		post := func(size int64) error {
			go handler.ServeHTTP(nil, httptest.NewRequest(http.MethodPost, "/", io.LimitReader(endless{}, size)))
			return <-read
		}
		if err := errors.Join(post(64<<20+smallBody), post(64<<20+smallBody), post(smallBody)); err != nil {
			t.Errorf("within the bound: %v", err)
		}
		if err := post(smallBody + 1); !fault.Is(err, fault.Unavailable) {
			t.Errorf("past the bound: %v", err)
		}
		close(finish)
		synctest.Wait()
		if err := post(maxBodies); err != nil {
			t.Errorf("with room again: %v", err)
		}
	})
}
