// Package execution is the record of what a slot or a trigger led to. Its JSON
// form is what the stores keep: a field may be added, but never renamed.
package execution

import (
	"strconv"
	"time"

	"github.com/hotaru/hotaru/shared/domain/ident"
	"github.com/hotaru/hotaru/shared/domain/job"
)

// Cause says what led to an execution.
type Cause string

// The causes.
const (
	Scheduled Cause = "schedule"
	Manual    Cause = "manual"
	FollowUp  Cause = "follow-up"
	Backfill  Cause = "backfill"
)

// Execution is one run of a job. The fields that JSON leaves out are columns.
type Execution struct {
	ID          ident.Execution `json:"-"`
	JobKey      job.Key         `json:"-"`
	Version     int64           `json:"-"`
	ScheduledAt time.Time       `json:"-"`
	State       State           `json:"-"`

	Job   string `json:"job"`
	Group string `json:"group"`
	Cause Cause  `json:"cause"`
	Actor string `json:"actor,omitempty"`
	// Params is laid over the job's parameters.
	Params map[string]string `json:"params,omitempty"`
	// Secrets names the job's secret parameters, if Params is set.
	Secrets   []string  `json:"secrets,omitempty"`
	CreatedAt time.Time `json:"createdAt"`
	EndedAt   time.Time `json:"endedAt,omitzero"`
	Why
	Blocker ident.Execution `json:"blocker,omitempty"`

	// Revision counts the changes that consumers of events are told of.
	Revision int `json:"revision,omitempty"`

	// WaitedInLine is set if it had to wait for its job's earlier executions. It gets
	// its items when its turn comes.
	WaitedInLine bool `json:"queued,omitempty"`
	// Requeued is set while an operator's retry waits for the job's other executions.
	Requeued bool `json:"requeued,omitempty"`
	// Backlog is set if it catches up on a missed slot. The job's later slots then wait for it, and are not
	// skipped for overlap.
	Backlog bool `json:"backlog,omitempty"`
	// Stop is set once the whole execution has been told to end.
	Stop *Why `json:"stop,omitempty"`
	// Mode is empty for unicast, and until the items are known.
	Mode     job.Mode       `json:"mode,omitempty"`
	Complete job.Completion `json:"complete,omitempty"`
	Items    []Item         `json:"items,omitempty"`
	// Rounds counts the times that all items were started afresh, since an operator last asked for a retry.
	Rounds int `json:"rounds,omitempty"`
	// ManualRetries counts the times that an operator had it tried again after it had ended.
	ManualRetries int       `json:"retries,omitempty"`
	RetriedBy     string    `json:"retriedBy,omitempty"`
	RetriedAt     time.Time `json:"retriedAt,omitzero"`

	// Follows is the execution that this one is a follow-up of, and Chain the jobs that led to it.
	Follows ident.Execution `json:"follows,omitempty"`
	Chain   []string        `json:"chain,omitempty"`
	// FollowUps has the follow-ups that its end has requested. Each outcome requests them only once, even across retries.
	FollowUps []FollowUpRef `json:"followUps,omitempty"`
}

// FollowUpRef is a follow-up that has been asked for.
type FollowUpRef struct {
	Job string `json:"job"`
	On  State  `json:"on"`
}

// RequestKey returns the key of the request for one of the execution's follow-ups.
func (e *Execution) RequestKey(of FollowUpRef) string {
	return "then " + e.ID.String() + " " + string(of.On) + " " + of.Job
}

// Key returns the idempotency key, which every attempt of an item shares. For a
// slot it depends on nothing but job, slot and item, so it also holds across a restore.
func (e *Execution) Key(item int) string {
	var key string
	if e.Cause == Scheduled || e.Cause == Backfill {
		key = e.Job + "@" + e.ScheduledAt.UTC().Format(time.RFC3339Nano)
	} else {
		key = e.Job + "@" + string(e.Cause) + ":" + e.ID.String()
	}
	switch e.Mode {
	case job.Sharding:
		return key + "/" + strconv.Itoa(item)
	case job.Broadcast:
		return key + "/" + e.Items[item].Target
	default:
		return key
	}
}

// Find returns the item that has the attempt with this nonce, and the attempt.
// The attempt is nil if there is none.
func (e *Execution) Find(nonce uint64) (int, *Attempt) {
	for i := range e.Items {
		attempts := e.Items[i].Attempts
		for j := range attempts {
			if attempts[j].Nonce == nonce {
				return i, &attempts[j]
			}
		}
	}
	return 0, nil
}

// Attempts counts the attempts that may have started.
func (e *Execution) Attempts() (count int) {
	for i := range e.Items {
		count += len(e.Items[i].Attempts)
	}
	return count
}

// AcceptedAt returns when an instance first took any of it, since an operator's last retry, or zero.
func (e *Execution) AcceptedAt() time.Time {
	return e.earliest(e.RetriedAt, func(a *Attempt) time.Time { return a.AcceptedAt })
}

// earliest returns the earliest nonzero time that timeOf gives for an attempt dispatched at since or later.
func (e *Execution) earliest(since time.Time, timeOf func(*Attempt) time.Time) time.Time {
	var first time.Time
	for i := range e.Items {
		for j := range e.Items[i].Attempts {
			attempt := &e.Items[i].Attempts[j]
			if at := timeOf(attempt); !at.IsZero() && !attempt.DispatchedAt.Before(since) && (first.IsZero() || at.Before(first)) {
				first = at
			}
		}
	}
	return first
}
