package bus_test

import (
	"crypto/rand"
	"errors"
	"fmt"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/segmentio/kafka-go"

	"github.com/hotaru/hotaru/shared/bus/kafkabus"
	"github.com/hotaru/hotaru/shared/loop"
	"github.com/hotaru/hotaru/shared/message"
	"github.com/hotaru/hotaru/shared/testserver"
)

const linkShard = 5

// link is a writer and a reader of each internal topic, as two processes have them.
type link struct {
	writer, reader *kafkabus.Bus
	commands       <-chan message.Command
	rosters        <-chan message.Roster
	position       int64
	sent           int
}

func newLink(t testing.TB, writer, reader *kafkabus.Bus) *link {
	t.Helper()
	must(t, writer.Prepare(t.Context(), kafkabus.Commands, kafkabus.Reports, kafkabus.Rosters))
	return &link{writer: writer, reader: reader, commands: followCommands(t, reader, "g"), rosters: followRosters(t, reader)}
}

// carries checks that count new messages of each kind arrive, and none from before.
func (l *link) carries(t testing.TB, count int) {
	t.Helper()
	from := l.sent
	l.send(t, count)
	l.receive(t, from)
}

// send gives each message a record of its own, and repeats a write that fails.
func (l *link) send(t testing.TB, count int) {
	t.Helper()
	for range count {
		for _, publish := range []func() error{
			func() error { return l.writer.PublishCommands(t.Context(), []message.Command{command("g", l.sent)}) },
			func() error { return l.writer.PublishReports(t.Context(), reports(linkShard, l.sent, l.sent+1)) },
			func() error { return l.writer.PublishRosters(t.Context(), []message.Roster{{Shard: l.sent}}) },
		} {
			testserver.Eventually(t, patience, publish)
		}
		l.sent++
	}
}

func (l *link) receive(t testing.TB, from int) {
	t.Helper()
	for n := from; n < l.sent; n++ {
		same(t, take(t, l.commands, 1), []message.Command{command("g", n)})
		same(t, take(t, l.rosters, 1), []message.Roster{{Shard: n}})
	}
	var got []message.Report
	got, l.position = drain(t, l.reader, linkShard, l.position)
	same(t, got, reports(linkShard, from, l.sent))
}

func TestDeletedTopicsAreCreatedAgainAndReadersGoOn(t *testing.T) {
	t.Parallel()
	broker, namespace := testserver.SharedKafka(t), rand.Text()
	l := newLink(t, newKafkaBus(t, broker.Brokers(), namespace), newKafkaBus(t, broker.Brokers(), namespace))
	l.carries(t, 3)
	// A scheduler never stops reading. One that had paused could not tell a new topic from the old, once it is as long.
	var polling sync.WaitGroup
	t.Cleanup(polling.Wait)
	polling.Go(func() {
		const samePartition = linkShard + 4
		for position := int64(0); loop.Sleep(t.Context(), 100*time.Millisecond); {
			if batch, err := l.reader.ReadReports(t.Context(), samePartition, position); err == nil {
				position = batch.Position
			}
		}
	})
	// The new topics end before, at and beyond the offsets that the readers had.
	for _, count := range []int{1, 1, 6} {
		for _, suffix := range []string{".commands", ".rosters", ".reports"} {
			broker.DeleteTopic(t, namespace+suffix)
		}
		l.carries(t, count)
	}
}

func TestADeletedEventsTopicIsCreatedAgain(t *testing.T) {
	t.Parallel()
	broker, namespace := testserver.SharedKafka(t), rand.Text()
	b, topic := newKafkaBus(t, broker.Brokers(), namespace), namespace+".execution-events"
	must(t, b.PublishEvents(t.Context(), []message.Event{{Key: "j", Value: []byte("before")}}))
	broker.DeleteTopic(t, topic)
	testserver.Eventually(t, patience, func() error {
		return b.PublishEvents(t.Context(), []message.Event{{Key: "j", Value: []byte("after")}})
	})
	same(t, kcat(t, broker.Brokers(), "", "-C", "-e", "-t", topic), []string{"after"})
}

func TestReadersFollowWhenPartitionsAreAdded(t *testing.T) {
	t.Parallel()
	brokers, namespace := testserver.KafkaBrokers(t), rand.Text()
	createTopic(t, brokers, namespace+".reports", 1)
	reader := newKafkaBus(t, brokers, namespace)
	must(t, reader.PublishReports(t.Context(), reports(1, 0, 1)))
	_, position := drain(t, reader, 1, 0)

	grown, err := operator(t, brokers).CreatePartitions(t.Context(), &kafka.CreatePartitionsRequest{
		Topics: []kafka.TopicPartitionsConfig{{Name: namespace + ".reports", Count: 2}},
	})
	must(t, err)
	must(t, grown.Errors[namespace+".reports"])
	must(t, newKafkaBus(t, brokers, namespace).PublishReports(t.Context(), reports(1, 1, 2)))
	testserver.Eventually(t, patience, func() error {
		var got []message.Report
		got, position = drain(t, reader, 1, position)
		if !slices.ContainsFunc(got, func(r message.Report) bool { return r.Attempt == attempt(1, 1) }) {
			return fmt.Errorf("got %v", got)
		}
		return nil
	})
}

func TestABrokerCrashIsReportedAndLosesAndRepeatsNothing(t *testing.T) {
	t.Parallel()
	broker := testserver.StartKafka(t)
	l := newLink(t, newKafkaBus(t, broker.Brokers(), "crash"), newKafkaBus(t, broker.Brokers(), "crash"))
	l.carries(t, 3)
	must(t, l.writer.Ready(t.Context()))
	l.send(t, 2) // its reports are read only after the crash

	broker.Stop(t)
	late := newKafkaBus(t, broker.Brokers(), "crash")
	for action, err := range map[string]error{
		"Ready":          l.writer.Ready(t.Context()),
		"PublishReports": l.writer.PublishReports(t.Context(), reports(linkShard, 99, 100)),
		"Prepare":        late.Prepare(t.Context(), kafkabus.Events),
	} {
		if !errors.Is(err, kafkabus.ErrUnreachable) {
			t.Errorf("%s returned %v", action, err)
		}
	}
	// A shard that seemed drained would have its silent attempts marked lost.
	if batch, err := l.reader.ReadReports(t.Context(), linkShard, l.position); err == nil && batch.Drained {
		t.Error("a shard is drained while the broker is down")
	}

	broker.Start(t)
	l.send(t, 2)
	l.receive(t, 3)
	for _, b := range []*kafkabus.Bus{l.writer, l.reader, late} {
		testserver.Eventually(t, patience, func() error { return b.Ready(t.Context()) })
	}
	must(t, late.PublishEvents(t.Context(), []message.Event{{Key: "j", Value: []byte("{}")}}))
}
