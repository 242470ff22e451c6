package tcp

import (
	"errors"
	"math"
	"strings"
	"time"

	"github.com/hotaru/hotaru/contracts/protocol"
	"github.com/hotaru/hotaru/shared/domain/fault"
	"github.com/hotaru/hotaru/shared/domain/ident"
	"github.com/hotaru/hotaru/shared/message"
)

// maxMalformed is how many malformed lines a session may send.
const maxMalformed = 100

var errUnregistered = errors.New("it unregistered")

var resultKinds = map[string]message.ReportKind{
	protocol.Succeeded:  message.Succeeded,
	protocol.Failed:     message.Failed,
	protocol.Cancelled:  message.Cancelled,
	protocol.HandedOver: message.HandedOver,
}

// receive reads frames until the session ends, and returns why it did. That
// is an Invalid fault if the executor broke a limit or a rule.
func (c *connection) receive(in *protocol.Reader) error {
	for malformed := 0; ; {
		frame, err := in.Next()
		switch {
		case errors.Is(err, protocol.ErrMalformed) && malformed == maxMalformed:
			return fault.New(fault.Invalid, "session-too-many-malformed", "it sent more than %d lines that are not frames", maxMalformed)
		case errors.Is(err, protocol.ErrMalformed):
			malformed++
			if malformed == 1 {
				c.log.Warn("ignored a line from an executor", "error", err)
			}
			continue
		case errors.Is(err, protocol.ErrTooLong):
			return frameFault(err)
		case err != nil:
			return err
		}
		switch frame.Type {
		case protocol.Ack, protocol.Result, protocol.Disown:
			if report, ok := reportOf(frame, c.native, c.server.Gateway.Now()); ok {
				if err := c.session.Report(c.ctx, report); err != nil {
					return err
				}
			}
		case protocol.Drain:
			c.session.Drain()
			c.reply(func(out *protocol.Encoder) { out.Begin(protocol.Drained).End() })
		case protocol.Declare:
			if !c.declaring.CompareAndSwap(false, true) {
				return fault.New(fault.Invalid, "session-declared-early", "it declared jobs before the last were answered")
			}
			c.declare(frame)
		case protocol.Log:
			if !c.logging.CompareAndSwap(false, true) {
				return fault.New(fault.Invalid, "session-logged-early", "it sent logs before the last were answered")
			}
			chunks, err := chunksOf(frame)
			if err != nil {
				return err
			}
			c.storeLogs(chunks)
		case protocol.Heartbeat:
			c.session.SetLoad(smallCountOf(frame, protocol.KeyLoad))
		case protocol.Pong:
			c.session.Pong()
		case protocol.Unregister:
			return errUnregistered
		}
	}
}

// countOf reads a number, and returns 0 for a negative one.
func countOf(frame *protocol.Frame, key string) int64 { return max(frame.Int(key), 0) }

// smallCountOf is countOf for a number that must fit an int on any platform.
func smallCountOf(frame *protocol.Frame, key string) int {
	return int(min(countOf(frame, key), math.MaxInt32))
}

// reportOf reports false for a frame about an attempt that is not Hotaru's.
func reportOf(frame *protocol.Frame, native bool, now time.Time) (message.Report, bool) {
	attempt, err := ident.ParseAttempt(frame.Get(protocol.KeyAttempt))
	if err != nil {
		return message.Report{}, false
	}
	report := message.Report{Kind: message.Accepted, Attempt: attempt, At: now}
	startedAt := frame.Ago(protocol.KeyStartedAgo, now)
	switch {
	case frame.Type == protocol.Disown:
		report.Kind = message.Disowned
	case frame.Type == protocol.Ack && frame.Get(protocol.KeyAccepted) == "false":
		report.Kind, report.Error = message.Refused, frame.Get(protocol.KeyReason)
	case frame.Type == protocol.Ack && !startedAt.IsZero():
		report.Kind, report.StartedAt = message.Started, startedAt
	case frame.Type == protocol.Ack && native:
		report.Hold, report.Ready = smallCountOf(frame, protocol.KeyHold), frame.Is(protocol.KeyReady)
	case frame.Type == protocol.Ack:
	case !native && frame.Get(protocol.KeyStatus) == protocol.Failed && frame.Get(protocol.KeyError) == protocol.Overloaded:
		// Firefly's clients store a refusal as a failure, and give that to every repeat.
		report.Kind, report.Error = message.Refused, protocol.Overloaded
	default:
		report.Kind, report.Error = resultKinds[frame.Get(protocol.KeyStatus)], frame.Get(protocol.KeyError)
		report.StartedAt, report.Permanent, report.Kept = startedAt, frame.Is(protocol.KeyPermanent), native
		report.Shutdown = frame.Is(protocol.KeyShutdown)
		if endedAt := frame.Ago(protocol.KeyEndedAgo, now); !endedAt.IsZero() {
			report.At = endedAt
		}
	}
	progress := message.Progress{
		Done: countOf(frame, protocol.KeyDone), Total: countOf(frame, protocol.KeyTotal),
		LogChunks: smallCountOf(frame, protocol.KeyLogChunks),
		Sequence:  countOf(frame, protocol.KeySequence), Checkpoint: strings.Clone(frame.Get(protocol.KeyCheckpoint)),
	}
	if native && progress != (message.Progress{}) {
		report.Progress = new(progress)
	}
	return report, report.Kind != ""
}
