package execution

import (
	"cmp"
	"slices"
	"time"

	"github.com/hotaru/hotaru/shared/domain/text"
	"github.com/hotaru/hotaru/shared/message"
)

// Item is one piece of an execution.
type Item struct {
	// Target is the id of the instance that an item of a broadcast is for.
	Target string `json:"target,omitempty"`
	// Outcome is empty until the item has ended.
	Outcome State     `json:"outcome,omitempty"`
	EndedAt time.Time `json:"endedAt,omitzero"`
	// Why explains the outcome, or else the wait.
	Why
	// Failures counts against the job's retry.attempts. Failovers and handovers do not.
	Failures  int  `json:"failures,omitempty"`
	Failovers int  `json:"failovers,omitempty"`
	Handovers int  `json:"handovers,omitempty"`
	Exhausted bool `json:"exhausted,omitempty"`
	// Final is set if it failed in a way that must not be retried.
	Final      bool     `json:"final,omitempty"`
	Checkpoint string   `json:"checkpoint,omitempty"`
	Progress   Progress `json:"progress,omitzero"`
	// NotBefore is the end of a backoff.
	NotBefore time.Time `json:"notBefore,omitzero"`
	// Waited counts against startWithin. Time in which the scheduler had no roster is left out.
	Waited time.Duration `json:"waited,omitempty"`
	// Attempts leaves out those that provably never started. Only the last can be open.
	Attempts []Attempt `json:"attempts,omitempty"`
}

// Progress is how far a handler says that it is, in units of its own. Total is zero if it does not know.
type Progress struct {
	Done  int64 `json:"done"`
	Total int64 `json:"total,omitempty"`
}

// Last returns the latest attempt, or nil.
func (i *Item) Last() *Attempt {
	if len(i.Attempts) == 0 {
		return nil
	}
	return &i.Attempts[len(i.Attempts)-1]
}

// Number returns which of the item's attempts that is, from 1.
func (i *Item) Number(attempt *Attempt) int {
	return 1 + slices.IndexFunc(i.Attempts, func(other Attempt) bool { return other.Nonce == attempt.Nonce })
}

// Current reports whether attempt is the item's latest, and the item has not been started afresh since.
func (i *Item) Current(attempt *Attempt) bool { return attempt == i.Last() && !attempt.Superseded }

// Open returns the attempt that has not ended, or nil.
func (i *Item) Open() *Attempt {
	if last := i.Last(); last != nil && last.Outcome == "" {
		return last
	}
	return nil
}

// Status returns the item's state, and the reason for it.
func (i *Item) Status() (State, Why) {
	if attempt := i.Open(); attempt != nil && i.Outcome == "" {
		if attempt.InInstanceQueue() && attempt.SilentSince.IsZero() {
			return Dispatched, Why{Reason: NoRoom, Detail: inQueuePrefix + attempt.Instance}
		}
		return attempt.Status()
	}
	return cmp.Or(i.Outcome, Waiting), i.Why
}

// ResetProgress drops the item's checkpoint and progress, so that the next attempt starts from nothing.
func (i *Item) ResetProgress() {
	i.Checkpoint, i.Progress = "", Progress{}
	if last := i.Last(); last != nil {
		last.Superseded = true
	}
}

// End gives the item its outcome.
func (i *Item) End(outcome State, why Why, at time.Time) {
	i.Outcome, i.Why, i.EndedAt, i.Exhausted = outcome, why, at, false
}

// Attempt is one try of one item, pinned to one process before anything is sent.
type Attempt struct {
	Nonce    uint64 `json:"nonce"`
	Token    int64  `json:"token"`
	Instance string `json:"instance"`
	Process  string `json:"process,omitempty"`
	Native   bool   `json:"native,omitempty"`
	// Session is where the last command went.
	Session message.Session `json:"session,omitzero"`
	// Repeats counts the triggers after the first. Each is committed before it is sent.
	Repeats int `json:"repeats,omitempty"`
	// Hold is the number of the latest hold that its process put it on, and EndedHold that of the latest hold that
	// the scheduler has ended. The end of a hold is committed before the process is told.
	Hold      int `json:"hold,omitempty"`
	EndedHold int `json:"released,omitempty"`

	DispatchedAt time.Time `json:"dispatchedAt"`
	AcceptedAt   time.Time `json:"acceptedAt,omitzero"`
	StartedAt    time.Time `json:"startedAt,omitzero"`
	// HeardAt is when the process last showed that it has the attempt.
	HeardAt time.Time `json:"heardAt,omitzero"`
	// StopAt is when it was told to stop. Why then says what for.
	StopAt  time.Time `json:"stopAt,omitzero"`
	EndedAt time.Time `json:"endedAt,omitzero"`
	// StopOverdue is set once it has had its time to stop, and has not.
	StopOverdue bool `json:"stopOverdue,omitempty"`
	// SilentSince is set while its process is taken to be frozen or cut off.
	SilentSince time.Time `json:"silentSince,omitzero"`
	// ReturnedAt is when its process came back with it, after it was given up.
	ReturnedAt time.Time `json:"returnedAt,omitzero"`

	// Outcome is empty while the attempt is open.
	Outcome State `json:"outcome,omitempty"`
	Why
	// Late is set if its result came after it was given up.
	Late bool `json:"late,omitempty"`
	// Stale is set if its late result came after the item had gone on without it.
	Stale bool `json:"stale,omitempty"`
	// Superseded is set once the item has been started afresh.
	Superseded bool `json:"superseded,omitempty"`
	// FailedOver is set if giving it up cost its item a failover, and not a failure.
	FailedOver bool `json:"failedOver,omitempty"`
	// Forced is set if an operator had it given up.
	Forced bool `json:"forced,omitempty"`
	// Dismissed is set once it has been told to stop after it was given up.
	Dismissed bool `json:"dismissed,omitempty"`
	// Sequence is that of its latest checkpoint.
	Sequence int64 `json:"sequence,omitempty"`
	// LogChunks is how many its log has, if its result has said so.
	LogChunks int `json:"logChunks,omitempty"`
}

// Compact drops the fields that are only needed while an attempt is open. It is called on success, and saves a
// quarter of a typical history.
func (a *Attempt) Compact() {
	a.Process, a.Native, a.Session, a.HeardAt = "", false, message.Session{}, time.Time{}
}

// InInstanceQueue reports whether the attempt waits in its executor's own queue.
func (a *Attempt) InInstanceQueue() bool { return a.State() == Dispatched && !a.AcceptedAt.IsZero() }

// OnHold reports whether the attempt has not begun, and cannot until the scheduler says so.
func (a *Attempt) OnHold() bool { return a.Outcome == "" && a.Hold > a.EndedHold }

// Status returns the attempt's state as people are shown it, and the reason for it.
func (a *Attempt) Status() (State, Why) {
	switch {
	case a.Outcome == OutcomeUnknown && !a.ReturnedAt.IsZero():
		return Running, a.Why
	case a.Outcome != "" || a.SilentSince.IsZero():
		return a.State(), a.Why
	case a.Reason == "":
		return a.State(), NewWhy(Silent, a.Silence())
	default:
		return a.State(), NewWhy(a.Reason, text.New("attempt-also-silent", "%s; %s", a.DetailMessage(), a.Silence()))
	}
}

// Silence says in words that the attempt's process is silent.
func (a *Attempt) Silence() text.Message {
	return text.New("instance-silent", "instance %s is silent, and may still be running it", a.Instance)
}

// State returns where the attempt stands.
func (a *Attempt) State() State {
	switch {
	case a.Outcome != "":
		return a.Outcome
	case !a.StopAt.IsZero():
		return Stopping
	case !a.StartedAt.IsZero():
		return Running
	default:
		return Dispatched
	}
}
