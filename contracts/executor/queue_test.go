package executor_test

import (
	"strconv"
	"strings"
	"testing"

	"github.com/hotaru/hotaru/contracts/protocol"
)

// busy returns an executor's session, with its one place taken by the attempt "running".
// Its gateway knows of no holds, so what is queued starts unasked, however long it has waited.
func busy(t *testing.T) (*link, *gate) {
	g, work := newGateway(t), newGate()
	cfg := config(g)
	cfg.Concurrency = 1
	serve(t, cfg, work.handle)
	l := g.admit(protocol.CanHold)
	l.trigger("running", protocol.KeyAtOnce, "true")
	work.wantNext(t, "running")
	return l, work
}

func (l *link) load(want int) {
	l.t.Helper()
	l.until("a load of "+strconv.Itoa(want), func(f *protocol.Frame) bool {
		return f.Type == protocol.Heartbeat && f.Get(protocol.KeyLoad) == strconv.Itoa(want)
	})
}

func TestOnlyAnAttemptThatHasNotStartedIsWithdrawnAndItStaysRefused(t *testing.T) {
	t.Parallel()
	l, work := busy(t)
	l.trigger("queued")
	l.trigger("next")
	l.send(protocol.Query, protocol.KeyAttempt, "queued", protocol.KeyWithdraw, "true")
	l.refusal("queued", "it had no room to start it")
	l.send(protocol.Query, protocol.KeyAttempt, "running", protocol.KeyWithdraw, "true")
	wantFields(t, l.about(protocol.Ack, "running"), protocol.KeyAccepted, "")

	work.letOneThrough()
	work.wantNext(t, "next")
	l.finish("running", protocol.Succeeded)
	work.letOneThrough()
	l.finish("next", protocol.Succeeded)

	// After its Ack, a Disown would be taken for a loss.
	l.trigger("queued")
	l.refusal("queued", "it has given it back")
	for _, command := range []protocol.Type{protocol.Query, protocol.Cancel} {
		l.command(command, "queued")
		l.refusal("queued", "it has given it back")
	}
	if len(work.started) > 0 {
		t.Errorf("%s started after it was refused", <-work.started)
	}
}

func TestAnAttemptThatMustStartAtOnceIsNeverQueued(t *testing.T) {
	t.Parallel()
	l, work := busy(t)
	l.trigger("impatient", protocol.KeyAtOnce, "true")
	l.refusal("impatient", protocol.Overloaded)
	work.letOneThrough()
	l.finish("running", protocol.Succeeded)

	l.trigger("later", protocol.KeyAtOnce, "true")
	work.letOneThrough()
	l.finish("later", protocol.Succeeded)
}

func TestAQueueOfLargeAttemptsIsFullLongBeforeItsNumber(t *testing.T) {
	t.Parallel()
	const size, room = 128 << 10, 512
	l, work := busy(t)
	script := strings.Repeat("x", size)
	for i := range room {
		l.trigger(strconv.Itoa(i), protocol.KeyScript, script)
	}
	l.load(1 + room)
	l.trigger("one too many")
	l.refusal("one too many", protocol.Overloaded)

	for i := range room {
		l.send(protocol.Query, protocol.KeyAttempt, strconv.Itoa(i), protocol.KeyWithdraw, "true")
	}
	l.trigger("later", protocol.KeyScript, script)
	l.settle()
	work.letOneThrough()
	l.finish("running", protocol.Succeeded)
	work.letOneThrough()
	l.finish("later", protocol.Succeeded)
}

func TestHeartbeatsCountWhatRunsOrIsQueued(t *testing.T) {
	t.Parallel()
	l, work := busy(t)
	l.trigger("withdrawn")
	l.trigger("cancelled")
	l.load(3)
	l.send(protocol.Query, protocol.KeyAttempt, "withdrawn", protocol.KeyWithdraw, "true")
	l.load(2)
	l.command(protocol.Cancel, "cancelled")
	l.load(1)
	work.letOneThrough()
	l.load(0)
	l.command(protocol.Release, "cancelled")
	l.command(protocol.Release, "running")
	l.settle()
}
