package xxl

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"golang.org/x/sync/semaphore"

	"github.com/hotaru/hotaru/shared/domain/fault"
	"github.com/hotaru/hotaru/shared/domain/ident"
)

func bodyOf(text string) io.ReadCloser { return io.NopCloser(strings.NewReader(text)) }

func TestARequestOverALimitIsRefusedWithTheLimit(t *testing.T) {
	results := func(count int) io.ReadCloser {
		return bodyOf("[" + strings.Repeat(`{"logId":4611686018427387905},`, count) + `{"logId":1}]`)
	}
	if got, err := readCallback(results(maxTracked)); len(got) != maxTracked {
		t.Errorf("at the limit it gave %d results, %v", len(got), err)
	}
	_, tooMany := readCallback(results(maxTracked + 1))
	_, tooLong := readCallback(bodyOf(strings.Repeat(" ", maxCallbackBytes) + "[]"))
	_, _, registration := new(server).readRegistration(&request{Request: &http.Request{Body: bodyOf(strings.Repeat(" ", maxRegistration+1))}})
	for cause, err := range map[string]error{"10000 results": tooMany, "16777216 bytes": tooLong, "16384 bytes": registration} {
		if !fault.Is(err, fault.Invalid) || !strings.Contains(err.Error(), "more than "+cause) {
			t.Errorf("past %s: %v", cause, err)
		}
	}
}

func TestACallbackThatFindsNoRoomIsToBeSentAgain(t *testing.T) {
	room := semaphore.NewWeighted(3)
	first := &meteredBody{ReadCloser: bodyOf("[]"), room: room}
	if _, err := readCallback(first); err != nil {
		t.Fatal(err)
	}
	if _, err := readCallback(&meteredBody{ReadCloser: bodyOf("[]"), room: room}); !errors.Is(err, errNotCommitted) {
		t.Errorf("with no room: %v", err)
	}
	room.Release(first.taken)
	if _, err := readCallback(&meteredBody{ReadCloser: bodyOf("[ ]"), room: room}); err != nil {
		t.Errorf("with all the room back: %v", err)
	}
}

func TestAReplyOverTheLimitIsNotRead(t *testing.T) {
	executor := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprintf(w, `{"code":200,"msg":"%s"}`, strings.Repeat("x", maxReply))
	}))
	defer executor.Close()
	if _, err := (peer{client: executor.Client(), url: executor.URL}).call(t.Context(), "/beat", struct{}{}); !errors.Is(err, errTooLong) {
		t.Errorf("got %v", err)
	}
}

func TestAnInstanceAtItsLimitTakesNoFurtherAttempt(t *testing.T) {
	i := &instance{ctx: t.Context(), trackers: map[ident.Attempt]*tracker{}}
	for nonce := range uint64(maxTracked) {
		i.trackers[ident.Attempt{Nonce: nonce}] = &tracker{}
	}
	if err := i.track(ident.Attempt{Nonce: maxTracked}, nil); err == nil || !strings.Contains(err.Error(), "limit of 10000 attempts") {
		t.Errorf("one more: %v", err)
	}
	if err := i.track(ident.Attempt{Nonce: 1}, nil); err != nil {
		t.Errorf("one that it has: %v", err)
	}
}
