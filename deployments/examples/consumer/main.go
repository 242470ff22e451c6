// Command consumer is an example reader of execution events: it prints each
// failure. It reads HOTARU_KAFKA_BROKERS.
package main

import (
	"context"
	"encoding/json"
	"flag"
	"fmt"
	"log"
	"os"
	"os/signal"
	"strings"
	"syscall"

	"github.com/segmentio/kafka-go"

	"github.com/hotaru/hotaru/contracts/api"
	"github.com/hotaru/hotaru/contracts/event"
)

// remembered is how many ids are kept to tell a copy from news. A consumer that
// writes to a database would use a unique column instead.
const remembered = 100_000

func main() {
	topic := flag.String("topic", "hotaru.execution-events", "the topic")
	flag.Parse()
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	reader := kafka.NewReader(kafka.ReaderConfig{
		Brokers: strings.Split(os.Getenv("HOTARU_KAFKA_BROKERS"), ","), Topic: *topic, GroupID: *topic + ".failure-printer",
	})
	err := printFailures(ctx, reader)
	_ = reader.Close()
	if ctx.Err() == nil {
		log.Fatal(err)
	}
	stop()
}

func printFailures(ctx context.Context, reader *kafka.Reader) error {
	seen, seenBefore := map[string]bool{}, map[string]bool{}
	for {
		record, err := reader.FetchMessage(ctx)
		if err != nil {
			return err
		}
		var e event.Execution
		if err := json.Unmarshal(record.Value, &e); err != nil {
			return fmt.Errorf("partition %d, offset %d: %w", record.Partition, record.Offset, err)
		}
		if e.Data.State != api.Failed || seen[e.ID] || seenBefore[e.ID] {
			continue
		}
		fmt.Printf("%s failed for %s: %s: %q\n", e.Subject, e.Data.ScheduledAt, e.Data.Reason, e.Data.Detail)
		seen[e.ID] = true
		if len(seen) == remembered {
			seen, seenBefore = map[string]bool{}, seen
		}
		if err := reader.CommitMessages(ctx, record); err != nil {
			return err
		}
	}
}
