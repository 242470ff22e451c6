package kafkabus

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"google.golang.org/protobuf/proto"

	"github.com/hotaru/hotaru/shared/bus/kafkabus/internal/recordpb"
)

const (
	// recordVersion rises only if older readers would misread a record. A new field or
	// kind that they may ignore needs no new version.
	recordVersion = 2

	// fullRecordBytes is how many bytes of messages a record holds. A larger message has a record to itself.
	fullRecordBytes = 48 << 10

	// skipWarningInterval keeps a writer of another release from flooding the log.
	skipWarningInterval = time.Minute
)

var errLaterVersion = errors.New("a later release wrote it; upgrade this node")

// pack returns the messages as records, many to each. A record has messages of only one
// key, in their order, so that a reader can skip other keys without decoding them.
func (c codec[T, P]) pack(messages []T, keyOf func(*T) string) ([]record, error) {
	type group struct {
		key      string
		messages [][]byte
		bytes    int
	}
	var groups []*group
	latest := map[string]*group{}
	scratch := c.newProto()
	for i := range messages {
		encoded, err := c.encode(&messages[i], scratch)
		if err != nil {
			return nil, fmt.Errorf("encode a message: %w", err)
		}
		key := keyOf(&messages[i])
		g := latest[key]
		if g == nil || g.bytes+len(encoded) > fullRecordBytes {
			g = &group{key: key}
			latest[key] = g
			groups = append(groups, g)
		}
		g.messages = append(g.messages, encoded)
		g.bytes += len(encoded)
	}

	records := make([]record, len(groups))
	for i, g := range groups {
		value, err := proto.Marshal(&recordpb.Record{Version: recordVersion, Messages: g.messages})
		if err != nil {
			return nil, fmt.Errorf("encode a record: %w", err)
		}
		records[i] = record{key: []byte(g.key), value: value}
	}
	return records, nil
}

func (c codec[T, P]) encode(m *T, scratch P) ([]byte, error) {
	if err := c.toProto(m, scratch); err != nil {
		return nil, err
	}
	return proto.Marshal(scratch)
}

func (c codec[T, P]) decode(data []byte, scratch P, m *T) error {
	if err := proto.Unmarshal(data, scratch); err != nil {
		return err
	}
	return c.fromProto(scratch, m)
}

// unpack appends the messages of a record's value: all of them or, with an error, none.
func (c codec[T, P]) unpack(messages []T, value []byte) ([]T, error) {
	var pb recordpb.Record
	err := proto.Unmarshal(value, &pb)
	switch {
	// The version comes first in the bytes, so it is known even if a later release has changed the rest.
	case pb.Version > recordVersion:
		return messages, fmt.Errorf("it has version %d, and this program reads %d: %w", pb.Version, recordVersion, errLaterVersion)
	case pb.Version < 1:
		return messages, errors.New("it has no version")
	case err != nil:
		return messages, err
	}

	all := slices.Grow(messages, len(pb.Messages))[:len(messages)+len(pb.Messages)]
	clear(all[len(messages):])
	scratch := c.newProto()
	for i, encoded := range pb.Messages {
		if err := c.decode(encoded, scratch, &all[len(messages)+i]); err != nil {
			return messages, err
		}
	}
	return all, nil
}

// logSkipped counts and logs a record that unpack refused with err. It does nothing if err is nil.
func (t *topic) logSkipped(r record, err error) {
	if err == nil {
		return
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	t.skipped++
	if time.Since(t.warnedAt) >= skipWarningInterval {
		t.log.Warn("skipped a Kafka record that cannot be read",
			"topic", t.name, "offset", r.offset, "error", err, "skippedSoFar", t.skipped)
		t.warnedAt = time.Now()
	}
}
