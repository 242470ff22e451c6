// Package message holds what scheduler and gateways tell each other: commands,
// reports and rosters. Any of them may be lost, late or repeated. Every time in
// them is on the database's clock.
package message

import (
	"time"

	"github.com/hotaru/hotaru/shared/domain/ident"
)

// CommandLife is how long a command may still be written to its session.
// Executors remember an attempt for much longer, so no copy of a trigger can
// arrive after they have forgotten it.
const CommandLife = 30 * time.Second

// CommandKind says what the scheduler wants of an executor.
type CommandKind string

// The kinds of command. A gateway ignores one that it does not know.
const (
	// Trigger starts the attempt, unless the process knows it already.
	Trigger CommandKind = "trigger"
	// Query asks what became of the attempt. A process that does not know the attempt reports Disowned, and from
	// then on never starts it.
	Query CommandKind = "query"
	// Withdraw is Query, but a process that has only queued the attempt refuses it.
	Withdraw CommandKind = "withdraw"
	// Start lets an attempt that is on hold begin, if it is on hold under that number.
	Start CommandKind = "start"
	// Cancel stops the attempt. A process that does not know it disowns it.
	Cancel CommandKind = "cancel"
	// ReleaseResult tells the executor that the attempt's result is committed, so it can stop resending it.
	ReleaseResult CommandKind = "release"
	// Confirm says that a checkpoint is committed, or else that it is refused.
	Confirm CommandKind = "confirm"
)

// Session names one TCP connection. Neither part is ever used again: a gateway
// takes a new id at each start, and gives each connection a new one.
type Session struct {
	Gateway string `json:"gateway"`
	ID      string `json:"id"`
}

// Command goes to one session, or nowhere.
type Command struct {
	Kind    CommandKind   `json:"kind"`
	Session Session       `json:"session"`
	Attempt ident.Attempt `json:"attempt"`
	// IssuedAt plus CommandLife is when the command expires.
	IssuedAt time.Time `json:"issuedAt"`
	// Repeat marks a Trigger that has gone unanswered. The gateway reports it
	// as Written, which tells a silent executor from an outage on the way to it.
	Repeat bool `json:"repeat,omitempty"`
	// Work is set for Trigger.
	Work *Work `json:"work,omitempty"`
	// Reason is set for Cancel.
	Reason string `json:"reason,omitempty"`
	// Sequence is the checkpoint that Confirm is about. Stale is set if it is refused.
	Sequence int64 `json:"sequence,omitempty"`
	Stale    bool  `json:"stale,omitempty"`
	// Hold is the number of the hold that Start ends.
	Hold int `json:"hold,omitempty"`
	// CommitToken, if set, is for the gateway to keep and pass on. Package committoken says why.
	CommitToken string `json:"commitToken,omitempty"`
}

// Work is what a handler is told about its attempt.
type Work struct {
	Job     string `json:"job"`
	Handler string `json:"handler"`
	// Params is shared with the job, and must not be changed.
	Params map[string]string `json:"params,omitempty"`
	// Secrets names the parameters whose values must show nowhere.
	Secrets     []string  `json:"secrets,omitempty"`
	ScheduledAt time.Time `json:"scheduledAt"`
	// Zone names the job's zone, and ZoneOffset is its offset in seconds at
	// ScheduledAt, for executors that have no zone data or older data.
	Zone       string `json:"zone"`
	ZoneOffset int    `json:"zoneOffset,omitempty"`
	// Key is the idempotency key: the same for every attempt of an item.
	Key string `json:"key"`
	// Number counts the attempts of the item, from 1.
	Number int `json:"number"`
	// Token is higher than that of every earlier attempt of the job.
	Token int64 `json:"token"`
	// Failover is set if another instance gets the item should this one be lost.
	Failover   bool   `json:"failover,omitempty"`
	Checkpoint string `json:"checkpoint,omitempty"`
	// Share is nil for unicast.
	Share  *Share  `json:"share,omitempty"`
	Script *Script `json:"script,omitempty"`
}

// Share says which item of a sharded or broadcast execution the attempt is for.
type Share struct {
	Item  int    `json:"item"`
	Items int    `json:"items"`
	Param string `json:"param,omitempty"`
	// Pinned is set if no other instance can take the item over.
	Pinned bool `json:"pinned,omitempty"`
	// AtOnce is set if an instance with no room should refuse it, and not queue it.
	AtOnce bool `json:"atOnce,omitempty"`
}

// Script is the code of one version of a job.
type Script struct {
	Language string `json:"language"`
	Source   string `json:"source"`
	Version  int64  `json:"version"`
}
