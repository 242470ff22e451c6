//go:build linux

package limits_test

import (
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/hotaru/hotaru/contracts/api"
	"github.com/hotaru/hotaru/contracts/spec"
	"github.com/hotaru/hotaru/e2e/harness"
)

// padded returns a frame of that length, its newline included, with no value so long that it is cut.
func padded(frame harness.Frame, length int) string {
	const parts = 8
	for i := range parts {
		frame.Payload[fmt.Sprint("padding", i)] = ""
	}
	room := length - len(frame.Line()+"\n")
	for i := range parts {
		frame.Payload[fmt.Sprint("padding", i)] = strings.Repeat("x", (room+i)/parts)
	}
	return frame.Line()
}

// wantHangUp sends something, upon which the gateway must quickly close the connection.
func wantHangUp(t *testing.T, peer *harness.Peer, sent io.Reader) {
	t.Helper()
	check(t, peer.Conn.SetDeadline(time.Now().Add(quick)))
	_, err := io.Copy(peer.Conn, sent)
	if err == nil {
		_, err = io.Copy(io.Discard, peer.Conn)
	}
	if errors.Is(err, os.ErrDeadlineExceeded) {
		t.Errorf("the connection is still open after %s", quick)
	}
}

func testFrame(t *testing.T, h *harness.Hotaru) {
	peer := h.Register(h.Registration("long"))
	peer.Send(padded(harness.NewFrame("DRAIN"), MiB))
	peer.Expect("DRAINED")
	peer.Send(padded(harness.NewFrame("DRAIN"), MiB+1))
	wantHangUp(t, peer, strings.NewReader(""))
	h.AwaitRefused("long", "the frame is too long: the most is 1048576 bytes")

	// A long value is cut and not refused, so this has to meet another limit.
	wantHangUp(t, h.Register(h.Registration("endless")), io.MultiReader(strings.NewReader(`{"type":"HEARTBEAT","payload":{"load":"`), endless('1')))
	h.AwaitRefused("endless", "the frame is too long")
}

func testRegistration(t *testing.T, h *harness.Hotaru) {
	for length, want := range map[int]string{256 * KiB: "REGISTERED", 256*KiB + 1: "the most is 262144 bytes"} {
		peer := h.Dial()
		peer.Send(padded(h.Registration("large"), length))
		if answer := harness.Must(peer.Next())(t); !strings.Contains(answer.Line(), want) {
			t.Errorf("a registration of %d bytes got %+v, want %q", length, answer, want)
		}
	}
}

func testStrangers(t *testing.T, h *harness.Hotaru) {
	const most = 1024
	strangers := make([]*harness.Peer, most+1)
	for i := range strangers {
		strangers[i] = h.Dial()
		harness.Must(io.WriteString(strangers[i].Conn, " "))(t)
	}
	wantHangUp(t, strangers[0], strings.NewReader(""))
	strangers[1].Send(h.Registration("patient").Line())
	strangers[1].Expect("REGISTERED")
	h.AwaitRefused("", "too many connections have not registered")

	// Each of these is within its own limit, but together they would fill a quarter of the cap.
	unfinished := []byte(strings.Repeat(" ", 250*KiB))
	for _, stranger := range strangers[2:] {
		_, _ = stranger.Conn.Write(unfinished) // It may have had to give way already.
	}
	wantHangUp(t, strangers[most/2], strings.NewReader(""))
	h.RunExecutor("newcomer", 1, h.Key, work)
	runOrdinaryJob(h)
}

func testLog(t *testing.T, h *harness.Hotaru) {
	whole := strings.Repeat("x", MiB)
	cut := whole + "\n[the log is cut here: it has reached its limit]\n"
	wantLog := func(id, want string) {
		t.Helper()
		h.AwaitState(id, api.Succeeded)
		if got := h.Logs(id); got != want {
			t.Errorf("the log has %d bytes and ends %q, want %d", len(got), got[max(0, len(got)-60):], len(want))
		}
	}
	wantLog(h.Trigger("ordinary", "log", fmt.Sprint(MiB)), whole)
	wantLog(h.Trigger("ordinary", "log", fmt.Sprint(64*MiB)), cut)

	// Our library holds back what is past the limit. This client does not.
	peer := h.Register(h.Registration("chatty"))
	h.Apply(spec.Job{ID: "chatty", Executor: "chatty", Handler: "work"})
	id := h.Trigger("chatty")
	attempt := peer.Expect("TRIGGER_JOB").Payload["executionId"]
	peer.Send(harness.NewFrame("ACK_JOB", "executionId", attempt, "startedAgo", "0").Line())
	for number := range 4 * MiB / (64 * KiB) {
		peer.Send(harness.NewFrame("LOG", fmt.Sprint("chunk.", attempt, ".", number+1), whole[:64*KiB]).Line())
		peer.Expect("LOGGED")
	}
	peer.Send(harness.NewFrame("REPORT_RESULT", "executionId", attempt, "status", "SUCCEEDED").Line())
	wantLog(id, cut)
}
