// Package receipt is the stored record of each attempt on an XXL-JOB executor.
//
// Such an executor starts whatever it is sent, answers no query and may report to any gateway. So the database has
// one receipt for each attempt, and only the gateway that made the receipt may send the attempt, once.
package receipt

import (
	"hash/crc32"
	"slices"
	"strconv"
	"time"

	"github.com/hotaru/hotaru/contracts/protocol"
	"github.com/hotaru/hotaru/shared/domain/ident"
	"github.com/hotaru/hotaru/shared/domain/text"
	"github.com/hotaru/hotaru/shared/message"
)

// ID is what the executor calls logId.
type ID int64

// IDOf returns an id that cannot be guessed, and is far above those that XXL-JOB's own centre counts up from 1.
func IDOf(attempt ident.Attempt) ID { return ID(attempt.Nonce&(1<<62-1) | 1<<62) }

// Ours reports whether IDOf could have made the id.
func (id ID) Ours() bool { return id >= 1<<62 }

// Stage is how far an attempt is known to have got.
type Stage string

// The stages. Refused and Ended are final.
const (
	// Sent: the executor may have it.
	Sent Stage = "sent"
	// Accepted: the executor has shown that it has it.
	Accepted Stage = "accepted"
	// Refused: it has not started, and never will.
	Refused Stage = "refused"
	// Lost: the executor does not have it, and has given no result.
	Lost Stage = "lost"
	// Ended: its result is known.
	Ended Stage = "ended"
)

// LastChunk is the number of the chunk that ends a fetched log. A result is
// reported before anyone knows how many chunks there will be.
const LastChunk = protocol.MaxLogChunks - 1

// Receipt is what is known of one attempt.
type Receipt struct {
	Attempt  ident.Attempt `json:"attempt"`
	Executor string        `json:"executor"`
	Instance string        `json:"instance"`
	// Maker is a random id of the call that made the receipt. It lets a gateway that retries the call recognise its own.
	Maker  string    `json:"maker"`
	SentAt time.Time `json:"sentAt"`
	// Queue is what the executor calls jobId, by which it queues and kills. No two receipts of an instance hold the same queue.
	Queue int32 `json:"queue,omitempty"`
	// Exclusive names the handler, if the instance can run only one attempt of it at a time.
	Exclusive string `json:"exclusive,omitempty"`
	// Secret is set if its log may show a secret parameter.
	Secret bool `json:"secret,omitempty"`

	Stage Stage `json:"stage"`
	// Killed is set before the executor is told to stop it.
	Killed  bool               `json:"killed,omitempty"`
	Result  message.ReportKind `json:"result,omitempty"`
	Error   string             `json:"error,omitempty"`
	EndedAt time.Time          `json:"endedAt,omitzero"`
	// Coded is for Error, and is nil if the executor wrote that.
	Coded *text.Coded `json:"coded,omitempty"`

	// Lines and Chunks count what is stored of its log. Partial is how many bytes of the next line are stored too.
	Lines   int `json:"lines,omitempty"`
	Partial int `json:"partial,omitempty"`
	Chunks  int `json:"chunks,omitempty"`
}

// Refuse makes a receipt that is not yet stored say that its attempt will never start.
func (r *Receipt) Refuse(cause text.Message) {
	r.Stage, r.Error, r.Coded = Refused, cause.Text, codedOf(cause)
}

func codedOf(cause text.Message) *text.Coded {
	if cause.Code == "" {
		return nil
	}
	return &cause.Coded
}

// Open reports whether the attempt may be at work.
func (r *Receipt) Open() bool { return r.Stage == Sent || r.Stage == Accepted }

// HoldsQueue reports whether no other attempt may have its queue. A kill may
// still be on its way, so the queue of a killed attempt is not used again.
func (r *Receipt) HoldsQueue() bool { return r.Open() || r.Killed }

// LogEnded reports whether nothing more is to be fetched.
func (r *Receipt) LogEnded() bool { return r.Chunks >= LastChunk }

const (
	// firstQueue is above the job ids of XXL-JOB's own centre.
	firstQueue = 1 << 30
	// NearQueues is how many queues from its usual one an attempt may take.
	NearQueues = 16
)

// UsualQueue returns the queue that an item has when it can. The executor keeps
// a thread and a script file for each queue, so they must not be new at each run.
func UsualQueue(job string, item int) int32 {
	return queueOf(uint64(crc32.ChecksumIEEE([]byte(job + "/" + strconv.Itoa(item)))))
}

func queueOf(n uint64) int32 { return firstQueue + int32(n%(firstQueue-NearQueues)) }

// FreeQueue returns the first queue from the receipt's own that is not held. If
// all the near ones are, it returns one that depends on the attempt and the try.
func (r *Receipt) FreeQueue(held []int32, try int) int32 {
	for near := range int32(NearQueues) {
		if !slices.Contains(held, r.Queue+near) {
			return r.Queue + near
		}
	}
	return queueOf(r.Attempt.Nonce + uint64(try))
}

// Made is the answer to a gateway that would make a receipt.
type Made struct {
	// Receipt is the one that is stored, which may be another maker's.
	Receipt Receipt `json:"receipt"`
	// Blocker is the open receipt with the same Exclusive, if that is why this one is Refused.
	Blocker *Receipt `json:"blocker,omitempty"`
}

// Change is what a gateway has learnt. It may be applied twice. With only an ID it changes nothing.
type Change struct {
	ID    ID    `json:"id"`
	Stage Stage `json:"stage,omitempty"`
	// Result and At go with Ended, and Error and Coded also with Refused.
	Result message.ReportKind `json:"result,omitempty"`
	Error  string             `json:"error,omitempty"`
	Coded  *text.Coded        `json:"coded,omitempty"`
	At     time.Time          `json:"at,omitzero"`
	Kill   bool               `json:"kill,omitempty"`
	Log    *Log               `json:"log,omitempty"`
}

// Refusal returns the change which says that an attempt was not sent, or not taken.
func Refusal(cause text.Message) Change {
	return Change{Stage: Refused, Error: cause.Text, Coded: codedOf(cause)}
}

// Failure returns the change which says that an attempt has failed.
func Failure(cause text.Message, at time.Time) Change {
	return Change{Stage: Ended, Result: message.Failed, Error: cause.Text, Coded: codedOf(cause), At: at}
}

// Log is a piece of a log. It begins after After lines and AfterPartial bytes, and ends after To lines and Partial bytes.
type Log struct {
	After        int `json:"after"`
	AfterPartial int `json:"afterPartial,omitempty"`
	To           int `json:"to"`
	Partial      int `json:"partial,omitempty"`
	// Texts are each a valid chunk.
	Texts []string `json:"texts,omitempty"`
	Last  bool     `json:"last,omitempty"`
}

// With returns the receipt after a change, and the chunks that must be stored with it.
func (r Receipt) With(change Change) (Receipt, []message.LogChunk) {
	r.Killed = r.Killed || change.Kill && r.Open()
	switch to := change.Stage; {
	case to == Accepted && r.Stage == Sent, to == Lost && r.Open():
		r.Stage = to
	case to == Refused && r.Stage == Sent:
		r.Stage, r.Error, r.Coded = to, change.Error, change.Coded
	case to == Ended && (r.Open() || r.Stage == Lost):
		r.Stage, r.Result, r.EndedAt = to, change.Result, change.At
		r.Error, r.Coded = change.Error, change.Coded
		// The Go executor, the only one with Exclusive, reports success whenever a handler returns, even after a kill.
		if r.Killed && r.Exclusive != "" && r.Result == message.Succeeded {
			r.Result = message.Cancelled
		}
	}
	log := change.Log
	// Two gateways may have fetched the same lines.
	if log == nil || log.After != r.Lines || log.AfterPartial != r.Partial || r.LogEnded() {
		return r, nil
	}
	var chunks []message.LogChunk
	for _, chunk := range log.Texts {
		r.Chunks++
		chunks = append(chunks, message.LogChunk{Attempt: r.Attempt, Number: r.Chunks, Text: chunk})
	}
	r.Lines, r.Partial = log.To, log.Partial
	if log.Last && !r.LogEnded() {
		r.Chunks = LastChunk
		chunks = append(chunks, message.LogChunk{Attempt: r.Attempt, Number: LastChunk})
	}
	return r, chunks
}

// Reports returns what tells the scheduler that the attempt is over, or nothing while it is open.
func (r *Receipt) Reports() []message.Report {
	report := message.Report{Attempt: r.Attempt, Process: r.Instance, At: r.SentAt, Error: r.Error}
	if r.Coded != nil {
		report.Coded = *r.Coded
	}
	switch r.Stage {
	case Refused:
		report.Kind = message.Refused
	case Lost:
		// Disowned alone would say that it never started.
		disowned := report
		report.Kind, disowned.Kind = message.Accepted, message.Disowned
		return []message.Report{report, disowned}
	case Ended:
		report.Kind, report.StartedAt, report.At = r.Result, r.SentAt, r.EndedAt
		report.Progress = &message.Progress{LogChunks: LastChunk}
	default:
		return nil
	}
	return []message.Report{report}
}
