package xxl

import (
	"context"
	"encoding/json"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/hotaru/hotaru/shared/domain/gateway/receipt"
	"github.com/hotaru/hotaru/shared/domain/ident"
	"github.com/hotaru/hotaru/shared/message"
)

// oneReceipt is a store that has room for one.
type oneReceipt struct{ stored *receipt.Receipt }

func (s *oneReceipt) Make(_ context.Context, wanted receipt.Receipt) (receipt.Made, error) {
	if s.stored == nil {
		s.stored = &wanted
	}
	return receipt.Made{Receipt: *s.stored}, nil
}

func (s *oneReceipt) Change(_ context.Context, change receipt.Change) (*receipt.Receipt, error) {
	*s.stored, _ = s.stored.With(change)
	return s.stored, nil
}

func TestAfterADoubtfulReceiptOnlyItsMakerMaySayThatNothingWasSent(t *testing.T) {
	attempt := ident.Attempt{Execution: 1, Nonce: 2}
	for name, c := range map[string]struct {
		stored *receipt.Receipt
		want   receipt.Stage
	}{
		"it was not stored":       {nil, receipt.Refused},
		"it was stored":           {&receipt.Receipt{Attempt: attempt, Maker: "me", Stage: receipt.Sent}, receipt.Refused},
		"another gateway made it": {&receipt.Receipt{Attempt: attempt, Maker: "other", Stage: receipt.Sent}, receipt.Sent},
	} {
		store := &oneReceipt{c.stored}
		f := &tracker{attempt: attempt, instance: &instance{ctx: t.Context(), server: &server{receipts: &receiptClient{
			store: store, log: slog.New(slog.DiscardHandler),
		}}}}
		if got := f.abandon(receipt.Receipt{Attempt: attempt, Maker: "me", Stage: receipt.Sent}); got.Stage != c.want || store.stored.Stage != c.want {
			t.Errorf("%s: got %+v, and %+v is stored", name, got, store.stored)
		}
	}
}

// idleWithBigLog is an executor that has nothing to do, and has kept a log of many chunks.
type idleWithBigLog struct{}

func (idleWithBigLog) RoundTrip(r *http.Request) (*http.Response, error) {
	w, answer := httptest.NewRecorder(), map[string]any{"code": codeOK}
	if r.URL.Path == "/log" {
		answer["content"] = logPage{ToLineNum: 1, LogContent: strings.Repeat("x", 6*message.MaxChunkBytes)}
	}
	err := json.NewEncoder(w).Encode(answer)
	return w.Result(), err
}

func TestAnAttemptIsLostThoughItsLogCannotBeStored(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var logged strings.Builder
		log := slog.New(slog.NewTextHandler(&logged, nil))
		r := &receipt.Receipt{Attempt: ident.Attempt{Execution: 1}, Stage: receipt.Accepted}
		f := &tracker{attempt: r.Attempt, instance: &instance{
			ctx: t.Context(), log: log, calls: make(chan struct{}, 1),
			peer:   peer{client: &http.Client{Transport: idleWithBigLog{}}, url: "http://executor.test"},
			server: &server{receipts: &receiptClient{store: &slowWithLogs{oneReceipt{r}, time.Hour}, log: log}},
		}}
		for deadline := time.Now().Add(2 * lossGrace); r.Open() && time.Now().Before(deadline); r = f.poll() {
			<-time.After(maxPollInterval)
		}
		if r.Stage != receipt.Lost {
			t.Errorf("its stage is still %v", r.Stage)
		}
		if warnings := strings.Count(logged.String(), "cannot store the log"); warnings != 1 {
			t.Errorf("got %d warnings of the log in %q", warnings, logged.String())
		}
	})
}

func TestEachVersionsRefusalOfATokenIsKnown(t *testing.T) {
	for text, want := range map[string]bool{
		"The access token is wrong.":                        true,
		"invalid request, accessToken or appname invalid.":  true,
		"invalid request, accessToken or appname is empty.": true,
		"job handler [accessToken] not found.":              false,
	} {
		if got := refusesToken(reply{Code: codeFailed, Msg: text}); got != want {
			t.Errorf("%q: %t", text, got)
		}
	}
}

func TestHalfALineIsNotShownIfItMayBeHalfASecret(t *testing.T) {
	if text, partial := leaveLastLineOpen("one\r\ntoken=s3\r\n", true); text != "one\r\n" || partial != 0 {
		t.Errorf("got %q and %d", text, partial)
	}
}
