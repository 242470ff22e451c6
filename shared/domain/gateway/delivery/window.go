package delivery

import (
	"time"

	"github.com/hotaru/hotaru/shared/message"
)

const (
	// PongLife is how long after a pong triggers may be written.
	PongLife = 250 * time.Millisecond
	// PongTimeout is how long triggers wait for a pong. It ends before the scheduler repeats a trigger, because
	// after a repeat an Undelivered report no longer proves that the trigger never arrived.
	PongTimeout = 2 * time.Second
	// FirstUnread is the initial limit of triggers that are written but not yet confirmed by a pong. While the
	// process keeps up, the limit doubles up to maxDoublings times, so that a burst does not wait for many round
	// trips.
	FirstUnread  = 8192
	maxDoublings = 2
	// pingAfter is how many unread triggers show that a burst is under way.
	pingAfter = 512

	// maxWaitingBytes holds a burst of 100,000 triggers. Each counts triggerBytes more than its users' texts.
	maxWaitingBytes = 32 << 20
	triggerBytes    = 320
)

// Window is the flow control of one session's triggers. A trigger that was written to a process that
// has died, frozen or been cut off has an unknown outcome, so one is written only just after the process
// has answered a ping. The others wait here, where it is certain that they have not begun.
//
// Its times are on a clock that never jumps. The zero value is a session that has not answered yet.
type Window struct {
	waiting      []message.Command
	waitingBytes int
	pongAt       time.Time
	// pingAt is zero unless a ping is unanswered. Its pong will show that beforePing of the unread triggers were read.
	pingAt             time.Time
	unread, beforePing int
	doublings          int
}

// Add queues a trigger for Take. It reports false if the window is full, or a pong is overdue.
func (w *Window) Add(trigger *message.Command, now time.Time) bool {
	if w.waitingBytes >= maxWaitingBytes || w.Overdue(now) {
		return false
	}
	w.waiting = append(w.waiting, *trigger)
	w.waitingBytes += sizeOf(trigger)
	return true
}

// Take returns the triggers to write now, and whether to write a ping after them.
func (w *Window) Take(now time.Time) (triggers []message.Command, ping bool) {
	sincePong := now.Sub(w.pongAt)
	if sincePong < PongLife {
		triggers = w.remove(min(len(w.waiting), max(0, w.maxUnread()-w.unread)))
		w.unread += len(triggers)
	} else {
		w.doublings = 0
	}
	// Under load, ping before the last pong expires, so that no trigger has to wait for the next.
	expiring := len(triggers) > 0 && (sincePong >= PongLife/2 || w.unread >= pingAfter)
	ping = w.pingAt.IsZero() && (len(w.waiting) > 0 || expiring)
	if ping {
		w.pingAt, w.beforePing = now, w.unread
	}
	return triggers, ping
}

// Pong takes the answer to a ping.
func (w *Window) Pong(now time.Time) {
	switch {
	case now.Sub(w.pingAt) >= PongLife/2:
		w.doublings = max(w.doublings-1, 0)
	case w.beforePing >= pingAfter:
		w.doublings = min(w.doublings+1, maxDoublings)
	}
	w.unread -= w.beforePing
	w.pongAt, w.pingAt, w.beforePing = now, time.Time{}, 0
}

func (w *Window) maxUnread() int { return FirstUnread << w.doublings }

// Overdue reports whether a ping has been unanswered for PongTimeout.
func (w *Window) Overdue(now time.Time) bool {
	return !w.pingAt.IsZero() && now.Sub(w.pingAt) >= PongTimeout
}

// Clear removes and returns all the waiting triggers, which are not to be written.
func (w *Window) Clear() []message.Command { return w.remove(len(w.waiting)) }

func (w *Window) remove(count int) []message.Command {
	removed := w.waiting[:count]
	for i := range removed {
		w.waitingBytes -= sizeOf(&removed[i])
	}
	w.waiting = w.waiting[count:]
	if len(w.waiting) == 0 {
		w.waiting = nil
	}
	return removed
}

func sizeOf(trigger *message.Command) int {
	size, work := triggerBytes, trigger.Work
	if work == nil {
		return size
	}
	for name, value := range work.Params {
		size += len(name) + len(value)
	}
	if work.Script != nil {
		size += len(work.Script.Source)
	}
	return size + len(work.Checkpoint)
}
