package kafkabus

import (
	"fmt"
	"strconv"
	"testing"
	"time"

	"google.golang.org/protobuf/proto"

	"github.com/hotaru/hotaru/shared/domain/ident"
	"github.com/hotaru/hotaru/shared/message"
)

// BenchmarkBurst encodes and decodes a trigger and a result for each of 50,000 jobs that fire together.
func BenchmarkBurst(b *testing.B) {
	now := time.Date(2030, 1, 2, 12, 0, 0, 0, time.UTC)
	session := message.Session{Gateway: "gateway-0-abcdefgh", ID: "1k"}
	commands, reports := make([]message.Command, 50_000), make([]message.Report, 50_000)
	for i := range commands {
		job, serial := fmt.Sprint("job-", i), now.UnixMicro()+int64(i)
		attempt := ident.Attempt{Execution: ident.NewExecution(serial, i%32), Nonce: 1<<63 + uint64(i)}
		commands[i] = message.Command{Kind: message.Trigger, Session: session, Attempt: attempt, IssuedAt: now, Work: &message.Work{
			Job: job, Handler: "settle", ScheduledAt: now, Zone: "UTC", Key: job + "@2030-01-02T12:00:00Z", Number: 1, Token: serial,
		}}
		reports[i] = message.Report{
			Kind: message.Succeeded, Session: session, Attempt: attempt, Process: "abcdefghijklmnop", At: now, StartedAt: now, Kept: true,
		}
	}
	benchmarkCodec(b, "commands", commandCodec, commands, func(c *message.Command) string { return c.Session.Gateway })
	benchmarkCodec(b, "reports", reportCodec, reports, func(r *message.Report) string { return strconv.Itoa(r.Attempt.Execution.Shard()) })
}

func benchmarkCodec[T any, P proto.Message](b *testing.B, name string, c codec[T, P], messages []T, keyOf func(*T) string) {
	records, err := c.pack(messages, keyOf)
	if err != nil {
		b.Fatal(err)
	}
	b.Run("encode "+name, func(b *testing.B) {
		b.ReportAllocs()
		for b.Loop() {
			_, _ = c.pack(messages, keyOf) // It has just succeeded.
		}
	})
	b.Run("decode "+name, func(b *testing.B) {
		b.ReportAllocs()
		for b.Loop() {
			for _, r := range records {
				if _, err := c.unpack(nil, r.value); err != nil {
					b.Fatal(err)
				}
			}
		}
	})
}
