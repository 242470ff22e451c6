package gateway_test

import (
	"errors"
	"io"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/hotaru/hotaru/shared/message"
)

func TestAnExecutorThatDoesNotReadHoldsUpOnlyItself(t *testing.T) {
	t.Parallel()
	n := start(t)
	slow, other := n.join(firefly("slow")), n.join(firefly("other"))
	params := payload{"blob": strings.Repeat("x", 32<<10)}
	// At most 128 MiB, which is more than the queue, a write and the sockets hold.
	for serial, refused := 1, false; !refused && serial <= 4096; serial++ {
		command := trigger(slow.session, serial)
		command.Work.Params = params
		n.command(command)
		n.locked(func() { refused = len(n.reports) > 0 })
	}
	// The loop can outrun the goroutine that publishes the refusal. A queue without bound gives none.
	if report := n.nextReport(); report.Kind != message.Undelivered || !strings.Contains(report.Error, "does not read") ||
		report.Coded.Code != "session-not-reading" {
		t.Errorf("got %+v", report)
	}
	n.command(trigger(other.session, 5000))
	other.expectAbout("TRIGGER_JOB", 5000)
	slow.expectAbout("TRIGGER_JOB", 1)
}

func TestAnExecutorThatFloodsHoldsUpOnlyItself(t *testing.T) {
	t.Parallel()
	const share, burst = 16_384, 1000
	n := start(t)
	flooder, other := n.join(firefly("flooder")), n.join(firefly("other"))
	n.busDown.Store(true)
	acks := strings.Repeat(line("ACK_JOB", about(1, payload{"padding": strings.Repeat("x", 200)})), burst)
	for sent := 0; ; sent += burst {
		if sent > 30*share {
			t.Fatal("the gateway reads without bound")
		}
		if sent > share {
			_ = flooder.conn.SetWriteDeadline(time.Now().Add(time.Second))
		}
		if _, err := io.WriteString(flooder.conn, acks); errors.Is(err, os.ErrDeadlineExceeded) {
			break
		} else if err != nil {
			t.Fatal(err)
		}
	}

	n.command(trigger(other.session, 2))
	other.expectAbout("TRIGGER_JOB", 2)
	other.send("REPORT_RESULT", about(2, payload{"status": "SUCCEEDED"}))
	other.send("UNREGISTER_EXECUTOR", nil)
	other.expectHangUp(patience) // So its result was read while the flooder waited.

	n.busDown.Store(false)
	place := -1
	n.await("the result", func() bool {
		place = slices.IndexFunc(n.reports, func(r message.Report) bool { return r.Kind == message.Succeeded })
		return place >= 0
	})
	if place > share {
		t.Errorf("the result waited behind %d reports", place)
	}
	n.await("the flooder to be read again", func() bool { return len(n.reports) > share+1 })
}
