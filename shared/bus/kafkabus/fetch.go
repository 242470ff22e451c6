package kafkabus

import (
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/segmentio/kafka-go"
	"github.com/segmentio/kafka-go/protocol"

	"github.com/hotaru/hotaru/shared/loop"
)

const (
	// pollWait is how long the broker holds a fetch that finds nothing. Two of them
	// fit in readWait, so an idle ReadReports sees a whole one that began after it.
	pollWait = 400 * time.Millisecond
	// fetchBytes is small because the client takes a 64 KiB page for each batch,
	// however tiny. The broker sends a larger batch whole.
	fetchBytes = 128 << 10
)

// fetchResult is a run of one partition's records.
type fetchResult struct {
	records []record
	next    int64
	// drained is set if next had reached the high watermark.
	drained bool
	// more is set if the partition is known to have records from next on.
	more bool
}

// fetch returns records from offset on, and waits up to pollWait for the first.
// An offset that is out of range is returned as the bare kafka.OffsetOutOfRange,
// since only the caller knows whether the topic or the offset is to blame.
func (t *topic) fetch(ctx context.Context, partition int, offset int64) (fetchResult, error) {
	response, err := callLeader(ctx, t, partition, func(ctx context.Context, client *kafka.Client) (*kafka.FetchResponse, error) {
		return client.Fetch(ctx, &kafka.FetchRequest{
			Topic: t.name, Partition: partition, Offset: offset, MinBytes: 1, MaxBytes: fetchBytes, MaxWait: pollWait,
		})
	})
	if err == nil {
		err = response.Error
	}
	if errors.Is(err, kafka.OffsetOutOfRange) {
		return fetchResult{}, kafka.OffsetOutOfRange
	}
	result := fetchResult{next: offset}
	for err == nil {
		var r record
		// A batch comes whole, so it may begin before the offset.
		r, err = readRecord(response.Records)
		if err == nil && r.offset >= offset {
			result.records, result.next = append(result.records, r), r.offset+1
		} else if err == io.EOF { //nolint:errorlint // The reader's end is the bare value.
			result.drained = result.next >= response.HighWatermark
			result.more = !result.drained
			return result, nil
		}
	}
	return fetchResult{}, fmt.Errorf("read topic %s: %w", t.name, t.markBroken(ctx, err))
}

// fetchContinuing is fetch for an offset that the topic itself gave. If that is out of range, the topic has been
// deleted or truncated.
func (t *topic) fetchContinuing(ctx context.Context, partition int, offset int64) (fetchResult, error) {
	result, err := t.fetch(ctx, partition, offset)
	if errors.Is(err, kafka.OffsetOutOfRange) {
		err = fmt.Errorf("topic %s has lost records: %w", t.name, t.markBroken(ctx, err))
	}
	return result, err
}

func readRecord(records kafka.RecordReader) (record, error) {
	r, err := records.ReadRecord()
	if err != nil {
		return record{}, err
	}
	take := func(b protocol.Bytes) ([]byte, error) {
		if b == nil {
			return nil, nil
		}
		defer b.Close() // returns its page to the client's pool
		return protocol.ReadAll(b)
	}
	key, keyErr := take(r.Key)
	value, valueErr := take(r.Value)
	return record{key: key, value: value, offset: r.Offset}, errors.Join(keyErr, valueErr)
}

// boundaryOffset returns the offset that kafka.FirstOffset or kafka.LastOffset stands for.
func (t *topic) boundaryOffset(ctx context.Context, partition int, which int64) (offset int64, err error) {
	err = t.retry(ctx, func() error {
		if _, err := t.open(ctx); err != nil {
			return err
		}
		response, err := callLeader(ctx, t, partition, func(ctx context.Context, client *kafka.Client) (*kafka.ListOffsetsResponse, error) {
			return client.ListOffsets(ctx, &kafka.ListOffsetsRequest{
				Topics: map[string][]kafka.OffsetRequest{t.name: {{Partition: partition, Timestamp: which}}},
			})
		})
		if err == nil {
			found := response.Topics[t.name][0]
			// The one that was not asked for is -1.
			offset, err = max(found.FirstOffset, found.LastOffset), found.Error
		}
		if err != nil {
			return fmt.Errorf("read the offsets of topic %s: %w", t.name, t.markBroken(ctx, err))
		}
		return nil
	})
	return offset, err
}

// partitionReader reads one partition until its context ends, and retries after every failure.
type partitionReader struct {
	topic *topic
	// choosePartition is given the topic's number of partitions.
	choosePartition func(partitions int) int
	// backlog is how many records before the end it starts.
	backlog    int64
	subscribed func()
	deliver    func(record)

	started bool
	layout  layout
	offset  int64
}

// run returns when ctx ends or the bus is closed.
func (f *partitionReader) run(ctx context.Context) error {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	defer context.AfterFunc(f.topic.lifetime, func() { cancel(errClosed) })()

	failure := loop.FailureLog{Log: f.topic.log, Action: "read " + f.topic.name}
	for ctx.Err() == nil {
		err := f.step(ctx)
		failure.Note(ctx, err)
		if err != nil && !errors.Is(err, errLeaderMoved) {
			loop.Sleep(ctx, retryPause)
		}
	}
	return context.Cause(ctx)
}

func (f *partitionReader) step(ctx context.Context) error {
	l, err := f.topic.open(ctx)
	if err != nil {
		return err
	}
	partition := f.choosePartition(l.partitions)
	if !f.started || l != f.layout {
		if err := f.seek(ctx, l, partition); err != nil {
			return err
		}
	}
	result, err := f.topic.fetchContinuing(ctx, partition, f.offset)
	if err != nil {
		return err
	}
	for _, r := range result.records {
		f.deliver(r)
	}
	f.offset = result.next
	return nil
}

// seek starts backlog records before the end. After a change of layout it starts at the oldest record, since none
// of a recreated topic's records have been read.
func (f *partitionReader) seek(ctx context.Context, l layout, partition int) error {
	offset, err := f.topic.boundaryOffset(ctx, partition, kafka.FirstOffset)
	if err != nil {
		return err
	}
	if !f.started {
		end, err := f.topic.boundaryOffset(ctx, partition, kafka.LastOffset)
		if err != nil {
			return err
		}
		offset = max(offset, end-f.backlog)
		f.subscribed()
	}
	f.started, f.layout, f.offset = true, l, offset
	return nil
}
