package kafkabus

import (
	"cmp"
	"context"
	"fmt"
	"sync"

	"github.com/segmentio/kafka-go"
)

const (
	// requestBytes keeps a request under every topic's max.message.bytes, even if
	// it does not compress.
	requestBytes = 900_000
	// recordOverhead is more than the framing and headers of any record here.
	recordOverhead = 96
)

type record struct {
	key, value []byte
	headers    []kafka.Header // only when writing
	offset     int64          // only when reading
}

func (r record) size() int { return len(r.key) + len(r.value) + recordOverhead }

// partitionOf agrees with Java's producer.
func partitionOf(key []byte, partitions int) int {
	all := make([]int, partitions)
	for i := range all {
		all[i] = i
	}
	return kafka.Murmur2Balancer{Consistent: true}.Balance(kafka.Message{Key: key}, all...)
}

// publish returns once every in-sync replica has the records. Records keep their order within a partition.
func (t *topic) publish(ctx context.Context, records []record, choosePartition func(key []byte, partitions int) int) error {
	if len(records) == 0 {
		return nil
	}
	l, err := t.open(ctx)
	if err != nil {
		return err
	}
	if len(records) == 1 {
		return t.produce(ctx, choosePartition(records[0].key, l.partitions), records)
	}
	placed := make([][]record, l.partitions)
	for _, r := range records {
		partition := choosePartition(r.key, l.partitions)
		placed[partition] = append(placed[partition], r)
	}
	var group sync.WaitGroup
	errs := make([]error, l.partitions)
	for partition, records := range placed {
		if len(records) > 0 {
			group.Go(func() { errs[partition] = t.produce(ctx, partition, records) })
		}
	}
	group.Wait()
	return cmp.Or(errs...)
}

// produce sends one request at a time and stops at a failure, which keeps the order.
func (t *topic) produce(ctx context.Context, partition int, records []record) error {
	for len(records) > 0 {
		count, size := 1, records[0].size()
		for ; count < len(records) && size+records[count].size() <= requestBytes; count++ {
			size += records[count].size()
		}
		if err := t.retry(ctx, func() error { return t.send(ctx, partition, records[:count]) }); err != nil {
			return err
		}
		records = records[count:]
	}
	return nil
}

func (t *topic) send(ctx context.Context, partition int, records []record) error {
	// After a failed try, this is what creates a deleted topic again.
	if _, err := t.open(ctx); err != nil {
		return err
	}
	batch := make([]kafka.Record, len(records))
	for i, r := range records {
		batch[i] = kafka.Record{Key: kafka.NewBytes(r.key), Value: kafka.NewBytes(r.value), Headers: r.headers}
	}
	response, err := callLeader(ctx, t, partition, func(ctx context.Context, client *kafka.Client) (*kafka.ProduceResponse, error) {
		return client.Produce(ctx, &kafka.ProduceRequest{
			Topic: t.name, Partition: partition, RequiredAcks: kafka.RequireAll,
			Compression: t.spec.compression, Records: kafka.NewRecordReader(batch...),
		})
	})
	if err == nil {
		err = response.Error
	}
	if err != nil {
		return fmt.Errorf("write to topic %s: %w", t.name, t.markBroken(ctx, err))
	}
	return nil
}
