package conformance_test

import (
	"strconv"

	"github.com/hotaru/hotaru/contracts/protocol"
)

const set = "true"

// triggerOf asks for the steered handler, which sees the attempt's id as its execution's.
func triggerOf(id string, fields ...string) []string {
	return append([]string{
		protocol.KeyAttempt, id, protocol.KeyExecution, id, protocol.KeyIdempotencyKey, id, protocol.KeyJob, "billing.daily",
		protocol.KeyHandler, "steered", protocol.KeyScheduledAt, "2026-01-31T18:00:00Z", protocol.KeyZone, "UTC", protocol.KeyZoneOffset, "0",
		protocol.KeyRetries, "0", protocol.KeyToken, "1",
	}, fields...)
}

func (l *link) trigger(id string, fields ...string) {
	l.t.Helper()
	l.send(protocol.Trigger, triggerOf(id, fields...)...)
}

func (l *link) command(kind protocol.Type, id string, fields ...string) {
	l.t.Helper()
	if kind == protocol.Trigger {
		fields = triggerOf(id, fields...)
	}
	l.send(kind, append([]string{protocol.KeyAttempt, id}, fields...)...)
}

// commands are the frames that an executor must answer with where an attempt stands.
var commands = []protocol.Type{protocol.Trigger, protocol.Query, protocol.Cancel, protocol.Start}

func (l *link) about(kind protocol.Type, id string, fields ...string) frame {
	l.t.Helper()
	return l.expect(kind, append([]string{protocol.KeyAttempt, id}, fields...)...)
}

func concerning(id string) func(frame) bool {
	return func(f frame) bool { return f.Get(protocol.KeyAttempt) == id }
}

// forget passes over all that the executor has said of an attempt.
func (l *link) forget(id string) {
	l.t.Helper()
	l.settle()
	l.frames.drop(concerning(id))
}

// ask sends a command, and checks the type of the first answer.
func (l *link) ask(kind protocol.Type, id string, want protocol.Type, fields ...string) frame {
	l.t.Helper()
	l.forget(id)
	l.command(kind, id, fields...)
	answer := l.frames.take(l.t, "an answer about "+id, concerning(id))
	if answer.Type != want {
		l.t.Fatalf("%s was answered with %v, want %s", kind, answer, want)
	}
	return answer
}

// queue triggers an attempt that has to wait for its turn, and returns once it is on hold.
func (l *link) queue(id string) {
	l.t.Helper()
	wantFields(l.t, l.ask(protocol.Trigger, id, protocol.Ack), protocol.KeyHold, "1", protocol.KeyAccepted, "", protocol.KeyStartedAgo, "")
}

// running matches the frames that say that an attempt's handler runs.
func running(id string) func(frame) bool {
	return func(f frame) bool {
		return like(protocol.Ack, protocol.KeyAttempt, id)(f) && f.Get(protocol.KeyStartedAgo) != ""
	}
}

func (l *link) wantRunning(id string) frame {
	l.t.Helper()
	return l.frames.take(l.t, "the start of "+id, running(id))
}

func (l *link) refusal(id string) frame {
	l.t.Helper()
	refusal := l.about(protocol.Ack, id, protocol.KeyAccepted, "false")
	if refusal.Get(protocol.KeyReason) == "" {
		l.t.Errorf("the refusal of %s gives no reason", id)
	}
	return refusal
}

// wantStillRefused checks that every command about an attempt gets another refusal.
func (l *link) wantStillRefused(id string) {
	l.t.Helper()
	for _, kind := range commands {
		wantFields(l.t, l.ask(kind, id, protocol.Ack), protocol.KeyAccepted, "false")
	}
	l.wantNo(protocol.Disown, protocol.KeyAttempt, id)
}

func (l *link) result(id, status string) frame {
	l.t.Helper()
	result := l.about(protocol.Result, id)
	if result.Get(protocol.KeyStatus) != status {
		l.t.Errorf("got %.300v, want %s", result, status)
	}
	return result
}

// finish releases the result that it returns.
func (l *link) finish(id, status string) frame {
	l.t.Helper()
	result := l.result(id, status)
	l.command(protocol.Release, id)
	return result
}

// succeed lets a handler return, and releases its result.
func (l *link) succeed(s *subject, id string) frame {
	l.t.Helper()
	s.order(id, "succeed")
	return l.finish(id, protocol.Succeeded)
}

// wantWorking checks that the session carries an attempt through.
func (l *link) wantWorking() {
	l.t.Helper()
	id := "on " + l.raw.RemoteAddr().String() + " to " + l.gateway.address
	l.trigger(id, protocol.KeyHandler, "idle")
	l.finish(id, protocol.Succeeded)
}

// checkpoint returns the frame that carries an attempt's nth checkpoint.
func (l *link) checkpoint(id string, sequence int) frame {
	l.t.Helper()
	return l.about(protocol.Ack, id, protocol.KeySequence, strconv.Itoa(sequence))
}

func (l *link) confirm(id string, sequence int, fields ...string) {
	l.t.Helper()
	l.command(protocol.Checkpointed, id, append([]string{protocol.KeySequence, strconv.Itoa(sequence)}, fields...)...)
}

func (l *link) drain() {
	l.t.Helper()
	l.expect(protocol.Drain)
	l.send(protocol.Drained)
}

// farewell plays the gateway's part in the last step of a shutdown.
func (l *link) farewell() {
	l.t.Helper()
	l.expect(protocol.Unregister)
	l.hangUp()
}
