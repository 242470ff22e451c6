// Package delivery decides what a gateway does with a command. Its word that a
// trigger was never written lets the attempt move, so it must hold for every
// copy of that trigger that may still come.
package delivery

import (
	"maps"
	"slices"
	"time"

	"github.com/hotaru/hotaru/shared/domain/ident"
	"github.com/hotaru/hotaru/shared/message"
)

const (
	// lead is how far ahead of the gateway's clock a command may have been issued.
	lead = message.CommandLife / 2
	// generation is how long an entry stays in each of the ledger's two halves. One
	// half outlasts every copy of a command.
	generation = lead + message.CommandLife
)

// Fate is what became of a command.
type Fate uint8

// The fates.
const (
	// Sent: its session has it queued.
	Sent Fate = iota
	// Unsent: there is no way to its session, or its attempt has been reported as undelivered.
	Unsent
	// Expired: it came too late to be sent, or is from before the clock was set back.
	Expired
)

// target is what the copies of one trigger have in common.
type target struct {
	attempt ident.Attempt
	session string
}

// Ledger remembers which triggers were written. The zero value is empty.
type Ledger struct {
	written [2]map[target]bool
	turnAt  time.Time
	// early has the entries from before the clock was set back. Their commands are good
	// again when it catches up, so they stay until earlyUntil.
	early      map[target]bool
	earlyUntil time.Time
}

// Deliver calls write for a command that may be written, and returns what to tell the scheduler, if
// anything. write must write nothing of a command for which it returns an error.
func (l *Ledger) Deliver(command *message.Command, now time.Time, write func(*message.Command) error) (Fate, *message.Report) {
	if age := now.Sub(command.IssuedAt); age > message.CommandLife || age < -lead {
		return Expired, nil
	}
	if command.Kind != message.Trigger {
		if write(command) != nil {
			return Unsent, nil
		}
		return Sent, nil
	}
	tell := func(kind message.ReportKind, cause string) *message.Report {
		return &message.Report{Kind: kind, Attempt: command.Attempt, Session: command.Session, At: now, Error: cause}
	}
	l.Age(now)
	key := target{command.Attempt, command.Session.ID}
	before, known := l.lookUp(key)
	// A repeat proves that the scheduler has not acted on the report, and now never will.
	if known && !before && !command.Repeat {
		return Unsent, tell(message.Undelivered, "the gateway could not write to it")
	}
	err := write(command)
	l.written[0][key] = before || err == nil
	switch {
	case err != nil && before:
		return Unsent, nil
	case err != nil:
		return Unsent, tell(message.Undelivered, err.Error())
	case command.Repeat:
		return Sent, tell(message.Written, "")
	default:
		return Sent, nil
	}
}

// Age forgets what no command can ask about any more.
func (l *Ledger) Age(now time.Time) {
	switch turnAt := now.Add(generation); {
	case !now.Before(l.turnAt):
		l.written, l.turnAt = [2]map[target]bool{{}, l.written[0]}, turnAt
	case l.turnAt.Sub(turnAt) > generation:
		// The clock was set back, and the halves would grow until it had caught up.
		if l.early == nil {
			l.early = map[target]bool{}
		}
		maps.Copy(l.early, l.written[1])
		maps.Copy(l.early, l.written[0])
		l.earlyUntil = slices.MaxFunc([]time.Time{l.earlyUntil, l.turnAt.Add(generation)}, time.Time.Compare)
		l.written, l.turnAt = [2]map[target]bool{{}, nil}, turnAt
	}
	if !now.Before(l.earlyUntil) {
		l.early = nil
	}
}

func (l *Ledger) lookUp(key target) (written, known bool) {
	for _, entries := range [...]map[target]bool{l.written[0], l.written[1], l.early} {
		written, known = entries[key]
		if known {
			break
		}
	}
	return written, known
}
