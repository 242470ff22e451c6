package kafkabus

import (
	"errors"
	"fmt"
	"time"

	"google.golang.org/protobuf/encoding/protowire"

	"github.com/hotaru/hotaru/shared/message"
)

// A record on the commands, reports or rosters topic has a version, and then
// messages. JSON would cost a burst more than all of its other work on a gateway.
const (
	versionField = 1
	messageField = 2
	// codecVersion rises only if older readers would misread a record. A new field or
	// kind that they may ignore needs no new version. A field's number is never used again.
	codecVersion = 2
	// A record is full once it has packBytes.
	packBytes = 48 << 10
	// skipWarningInterval keeps a writer of another release from flooding the log.
	skipWarningInterval = time.Minute
)

var errLaterVersion = errors.New("a later release wrote it; upgrade this node")

func commandFields(w *wire, c *message.Command) {
	text(w, 1, &c.Kind)
	text(w, 2, &c.Session.Gateway)
	text(w, 3, &c.Session.ID)
	integer(w, 4, &c.Attempt.Execution)
	integer(w, 5, &c.Attempt.Nonce)
	instant(w, 6, &c.IssuedAt)
	flag(w, 7, &c.Repeat)
	text(w, 8, &c.Reason)
	integer(w, 9, &c.Sequence)
	flag(w, 10, &c.Stale)
	integer(w, 11, &c.Hold)
	text(w, 12, &c.CommitToken)
	hasWork := c.Work != nil
	flag(w, 32, &hasWork)
	if !hasWork {
		return
	}
	if w.reading {
		c.Work = &message.Work{}
	}
	text(w, 33, &c.Work.Job)
	text(w, 34, &c.Work.Handler)
	pairs(w, 35, &c.Work.Params)
	instant(w, 36, &c.Work.ScheduledAt)
	text(w, 37, &c.Work.Zone)
	integer(w, 38, &c.Work.ZoneOffset)
	text(w, 39, &c.Work.Key)
	integer(w, 40, &c.Work.Number)
	integer(w, 41, &c.Work.Token)
	flag(w, 42, &c.Work.Failover)
	text(w, 43, &c.Work.Checkpoint)
	rare(w, 44, &c.Work.Share)
	rare(w, 45, &c.Work.Script)
	texts(w, 46, &c.Work.Secrets)
}

func reportFields(w *wire, r *message.Report) {
	text(w, 1, &r.Kind)
	text(w, 2, &r.Session.Gateway)
	text(w, 3, &r.Session.ID)
	integer(w, 4, &r.Attempt.Execution)
	integer(w, 5, &r.Attempt.Nonce)
	text(w, 6, &r.Process)
	instant(w, 7, &r.At)
	instant(w, 8, &r.StartedAt)
	text(w, 9, &r.Error)
	flag(w, 10, &r.Permanent)
	flag(w, 11, &r.Kept)
	rare(w, 12, &r.Headway)
	integer(w, 13, &r.Hold)
	flag(w, 14, &r.Ready)
	flag(w, 15, &r.Shutdown)
}

func rosterFields(w *wire, r *message.Roster) { rare(w, 1, &r) }

// pack returns the messages as records, many to each. Each key has records of its
// own, in order, so that a reader passes over those of others without decoding them.
func pack[T any](messages []T, fields func(*wire, *T), keyOf func(*T) string) ([]record, error) {
	var records []record
	var one wire
	filling := map[string]int{}
	for i := range messages {
		one.data = one.data[:0]
		fields(&one, &messages[i])
		if one.err != nil {
			return nil, fmt.Errorf("encode a message: %w", one.err)
		}
		key := keyOf(&messages[i])
		at, open := filling[key]
		if !open || len(records[at].value)+len(one.data) > packBytes {
			var head wire
			integer(&head, versionField, new(codecVersion))
			at, filling[key] = len(records), len(records)
			records = append(records, record{key: []byte(key), value: head.data})
		}
		records[at].value = protowire.AppendBytes(protowire.AppendTag(records[at].value, messageField, protowire.BytesType), one.data)
	}
	return records, nil
}

// unpack appends the messages of a record: all of them, or with an error none.
func unpack[T any](messages []T, value []byte, fields func(*wire, *T)) ([]T, error) {
	all, before, version := wire{data: value, reading: true}, len(messages), 0
	integer(&all, versionField, &version)
	switch {
	case version > codecVersion:
		return messages, fmt.Errorf("it has version %d, and this program reads %d: %w", version, codecVersion, errLaterVersion)
	case version < 1:
		return messages, errors.New("it has no version")
	}
	one := &wire{reading: true}
	for len(all.data) > 0 && one.err == nil {
		var found bool
		one.data, found = all.bytes(messageField)
		if found {
			messages = append(messages, *new(T))
			fields(one, &messages[len(messages)-1])
		} else if len(all.data) > 0 {
			all.passOver()
		}
	}
	if err := errors.Join(all.err, one.err); err != nil {
		return messages[:before], err
	}
	return messages, nil
}

// skip gives up on a record if unpack has failed, so that it holds up nothing behind it.
func (t *topic) skip(r record, err error) {
	if err == nil {
		return
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	t.skipped++
	if time.Since(t.warnedAt) >= skipWarningInterval {
		t.log.Warn("skipped a Kafka record that cannot be read", "topic", t.name, "offset", r.offset, "error", err, "skippedSoFar", t.skipped)
		t.warnedAt = time.Now()
	}
}
