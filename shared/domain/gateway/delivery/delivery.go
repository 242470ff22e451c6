// Package delivery decides what a gateway does with a command.
//
// When a gateway reports a trigger as undelivered, the scheduler moves the attempt elsewhere. So the gateway must
// then write no copy of that trigger that arrives later.
package delivery

import (
	"maps"
	"slices"
	"time"

	"github.com/hotaru/hotaru/shared/domain/ident"
	"github.com/hotaru/hotaru/shared/domain/text"
	"github.com/hotaru/hotaru/shared/message"
)

const (
	// maxClockSkew is how far ahead of the gateway's clock a command may have been issued.
	maxClockSkew = message.CommandLife / 2
	// generation is how long an entry stays in each of the two maps of written triggers. One generation is longer
	// than any copy of a command is valid.
	generation = maxClockSkew + message.CommandLife
)

// Status is what became of a command.
type Status uint8

// The statuses.
const (
	// Sent: its session has it queued.
	Sent Status = iota
	// Unsent: its session cannot be reached, or its attempt has already been reported as undelivered.
	Unsent
	// Expired: it came too late to be sent, or is from before the clock was set back.
	Expired
)

// triggerKey is what the copies of one trigger have in common.
type triggerKey struct {
	attempt ident.Attempt
	session string
}

// TriggerLog remembers which triggers were written, and which were reported as undelivered. The zero value is empty.
type TriggerLog struct {
	written  [2]map[triggerKey]bool
	rotateAt time.Time
	// beforeJump has the entries from before the clock was set back. Their commands become valid again when the
	// clock catches up, so they stay until beforeJumpUntil.
	beforeJump      map[triggerKey]bool
	beforeJumpUntil time.Time
}

// Deliver calls write for a command that may be written, and returns what to tell the scheduler, if
// anything. write must write nothing of a command for which it returns an error.
func (l *TriggerLog) Deliver(command *message.Command, now time.Time, write func(*message.Command) error) (Status, *message.Report) {
	if age := now.Sub(command.IssuedAt); age > message.CommandLife || age < -maxClockSkew {
		return Expired, nil
	}
	if command.Kind != message.Trigger {
		if write(command) != nil {
			return Unsent, nil
		}
		return Sent, nil
	}
	report := func(kind message.ReportKind, cause text.Message) *message.Report {
		return &message.Report{
			Kind: kind, Attempt: command.Attempt, Session: command.Session, At: now, Error: cause.Text, Coded: cause.Coded,
		}
	}
	l.Expire(now)
	key := triggerKey{command.Attempt, command.Session.ID}
	written, known := l.lookUp(key)
	// A repeat proves that the scheduler has not acted on the report, and now never will.
	if known && !written && !command.Repeat {
		return Unsent, report(message.Undelivered, text.New("trigger-not-written", "the gateway could not write to it"))
	}
	err := write(command)
	l.written[0][key] = written || err == nil
	switch {
	case err != nil && written:
		return Unsent, nil
	case err != nil:
		return Unsent, report(message.Undelivered, text.Of(err))
	case command.Repeat:
		return Sent, report(message.Written, text.Message{})
	default:
		return Sent, nil
	}
}

// Expire forgets the triggers of which no valid copy can still arrive.
func (l *TriggerLog) Expire(now time.Time) {
	switch rotateAt := now.Add(generation); {
	case !now.Before(l.rotateAt):
		l.written, l.rotateAt = [2]map[triggerKey]bool{{}, l.written[0]}, rotateAt
	case l.rotateAt.Sub(rotateAt) > generation:
		// The clock was set back. Without a rotation now, the maps would grow until it had caught up.
		if l.beforeJump == nil {
			l.beforeJump = map[triggerKey]bool{}
		}
		maps.Copy(l.beforeJump, l.written[1])
		maps.Copy(l.beforeJump, l.written[0])
		l.beforeJumpUntil = slices.MaxFunc([]time.Time{l.beforeJumpUntil, l.rotateAt.Add(generation)}, time.Time.Compare)
		l.written, l.rotateAt = [2]map[triggerKey]bool{{}, nil}, rotateAt
	}
	if !now.Before(l.beforeJumpUntil) {
		l.beforeJump = nil
	}
}

func (l *TriggerLog) lookUp(key triggerKey) (written, known bool) {
	for _, entries := range [...]map[triggerKey]bool{l.written[0], l.written[1], l.beforeJump} {
		written, known = entries[key]
		if known {
			break
		}
	}
	return written, known
}
