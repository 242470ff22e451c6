package api

import "time"

// State is where an execution stands.
type State string

// The states of an execution. The last four are final.
const (
	Waiting    State = "waiting"
	Dispatched State = "dispatched"
	Running    State = "running"
	Stopping   State = "stopping"
	Succeeded  State = "succeeded"
	Failed     State = "failed"
	Cancelled  State = "cancelled"
	Skipped    State = "skipped"
)

// Finished reports whether the state is final.
func (s State) Finished() bool {
	return s == Succeeded || s == Failed || s == Cancelled || s == Skipped
}

// Execution is what one slot or trigger led to.
type Execution struct {
	ID          string    `json:"id"`
	Job         string    `json:"job"`
	Group       string    `json:"group"`
	JobVersion  int64     `json:"jobVersion"`
	Cause       string    `json:"cause" doc:"schedule, manual, backfill or follow-up."`
	Actor       string    `json:"actor,omitempty" doc:"Who triggered it by hand."`
	ScheduledAt time.Time `json:"scheduledAt"`
	CreatedAt   time.Time `json:"createdAt"`
	StartedAt   time.Time `json:"startedAt,omitzero" required:"false"`
	EndedAt     time.Time `json:"endedAt,omitzero" required:"false"`
	State       State     `json:"state" enum:"waiting,dispatched,running,stopping,succeeded,failed,cancelled,skipped"`
	Reason      string    `json:"reason,omitempty" doc:"Why it waits, stops or did not succeed."`
	Detail      string    `json:"detail,omitempty" doc:"The reason in words, or the handler's error."`
	// Coded is for Detail.
	Coded
	// RetriesExhausted is set if it failed with no attempt left.
	RetriesExhausted bool              `json:"retriesExhausted,omitempty"`
	Blocker          string            `json:"blocker,omitempty" doc:"The execution that this one was skipped for, or may yet be."`
	Params           map[string]string `json:"params,omitempty" doc:"What the trigger laid over the job's parameters."`
	Follows          string            `json:"follows,omitempty" doc:"The execution that this one is a follow-up of."`
	RetriedBy        string            `json:"retriedBy,omitempty" doc:"Who last had it tried again after it had ended."`
	RetriedAt        time.Time         `json:"retriedAt,omitzero" required:"false" doc:"When that was. Its age counts from then, and startedAt moves to the first start since."`
	UnconfirmedStops int               `json:"unconfirmedStops,omitempty" doc:"How many of its handlers were to stop, and are not known to have returned."`
}

// RunningSince returns the start from which the execution's duration counts.
// It is zero if no handler has started, or none has since the last retry.
func (e Execution) RunningSince() time.Time {
	if e.StartedAt.Before(e.RetriedAt) {
		return time.Time{}
	}
	return e.StartedAt
}

// ExecutionDetail is an execution with its attempts, oldest first.
type ExecutionDetail struct {
	Execution
	Items     []Item     `json:"items,omitempty" doc:"Absent until its turn has come."`
	Attempts  []Attempt  `json:"attempts"`
	FollowUps []FollowUp `json:"followUps,omitempty"`
	Timeline  []Moment   `json:"timeline,omitempty" doc:"From its slot to its outcome, oldest first. It leaves out the middle of a very long one."`
}

// Moment is one step of an execution.
type Moment struct {
	At      time.Time `json:"at"`
	Kind    string    `json:"kind" doc:"scheduled, created, dispatched, acknowledged, started, returned, stopping, succeeded, handler-failed, shut-down, timed-out, not-acknowledged, lost, handed-over, cancelled, not-dispatched, out-of-retries, skipped or ended."`
	Attempt string    `json:"attempt,omitempty" doc:"The id of the attempt, if it is about one."`
	Text    string    `json:"text" doc:"The step in words."`
	// Coded is for Text.
	Coded
}

// Item is one piece of an execution.
type Item struct {
	Number int    `json:"number" doc:"Counts from 0."`
	State  State  `json:"state"`
	Reason string `json:"reason,omitempty"`
	Detail string `json:"detail,omitempty"`
	// Coded is for Detail.
	Coded
	Instance   string   `json:"instance,omitempty" doc:"Where its latest attempt went, or whom a broadcast is for."`
	Checkpoint string   `json:"checkpoint,omitempty" doc:"What a later attempt resumes from."`
	Progress   Progress `json:"progress,omitzero" required:"false"`
}

// Progress is how far a handler says that it is, in units of its own.
type Progress struct {
	Done  int64 `json:"done"`
	Total int64 `json:"total,omitempty" doc:"Absent if the handler does not know."`
}

// FollowUp is a job that an execution's end has asked for.
type FollowUp struct {
	Job       string `json:"job"`
	On        State  `json:"on" enum:"succeeded,failed"`
	Execution string `json:"execution,omitempty" doc:"Absent until it has been created."`
	Error     string `json:"error,omitempty" doc:"Why none was created."`
	// Coded is for Error.
	Coded
}

// Logs is a part of what an execution's handlers have logged, oldest first.
type Logs struct {
	Chunks   []LogChunk `json:"chunks"`
	Next     int        `json:"next" doc:"Pass as after to read on."`
	Complete bool       `json:"complete" doc:"The execution has ended, and nothing more will come."`
}

// LogChunk is some lines of one attempt. A long line may go on in its next chunk.
type LogChunk struct {
	Attempt string `json:"attempt" doc:"The attempt's id."`
	Item    int    `json:"item"`
	Number  int    `json:"number" doc:"The attempt's number."`
	Text    string `json:"text"`
}

// Attempt is one try of one item on one instance.
type Attempt struct {
	ID       string `json:"id"`
	Item     int    `json:"item"`
	Number   int    `json:"number" doc:"Counts the attempts of the item, from 1."`
	Token    int64  `json:"token" doc:"The fencing token that the handler was given."`
	Instance string `json:"instance"`
	State    string `json:"state" doc:"dispatched, running, stopping, succeeded, failed, cancelled or lost."`
	Reason   string `json:"reason,omitempty"`
	Error    string `json:"error,omitempty"`
	// Coded is for Error.
	Coded
	DispatchedAt time.Time `json:"dispatchedAt"`
	AcceptedAt   time.Time `json:"acceptedAt,omitzero" required:"false"`
	StartedAt    time.Time `json:"startedAt,omitzero" required:"false"`
	EndedAt      time.Time `json:"endedAt,omitzero" required:"false"`
	Late         bool      `json:"late,omitempty" doc:"The result came after the attempt had been given up."`
	Stale        bool      `json:"stale,omitempty" doc:"The result came after a later attempt had taken over, and decided nothing."`
}
