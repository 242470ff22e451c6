package bus_test

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"log/slog"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/hotaru/hotaru/shared/bus/kafkabus"
	"github.com/hotaru/hotaru/shared/bus/membus"
	"github.com/hotaru/hotaru/shared/domain/ident"
	"github.com/hotaru/hotaru/shared/message"
	"github.com/hotaru/hotaru/shared/testserver"
)

func TestMain(m *testing.M) { testserver.Main(m) }

// patience is generous, because other test binaries compete for the processors.
const patience = 90 * time.Second

var noon = time.Date(2030, 1, 2, 12, 0, 0, 123456000, time.UTC)

// bus is the scheduler's port and the gateway's together.
type bus interface {
	PublishCommands(ctx context.Context, commands []message.Command) error
	FollowCommands(ctx context.Context, gateway string, following func(), deliver func([]message.Command)) error
	PublishReports(ctx context.Context, reports []message.Report) error
	ReadReports(ctx context.Context, shard int, position int64) (message.ReportBatch, error)
	PublishRosters(ctx context.Context, rosters []message.Roster) error
	FollowRosters(ctx context.Context, deliver func(message.Roster)) error
}

func onEachBus(t *testing.T, run func(t *testing.T, b bus)) {
	t.Parallel()
	t.Run("memory", func(t *testing.T) { run(t, membus.New()) })
	t.Run("kafka", func(t *testing.T) { run(t, newKafkaBus(t, testserver.KafkaBrokers(t), rand.Text())) })
}

func newKafkaBus(t testing.TB, brokers []string, namespace string) *kafkabus.Bus {
	b := kafkabus.New(kafkabus.Config{Brokers: brokers, Namespace: namespace, Log: testLog(t)})
	t.Cleanup(b.Close)
	return b
}

func testLog(t testing.TB) *slog.Logger { return slog.New(slog.NewTextHandler(t.Output(), nil)) }

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func same[T any](t testing.TB, got, want []T) {
	t.Helper()
	if len(got) != len(want) {
		t.Fatalf("got %d, want %d", len(got), len(want))
	}
	if len(got) > 0 && !reflect.DeepEqual(got, want) {
		t.Fatalf("-want +got:\n%.2000s", cmp.Diff(want, got))
	}
}

func attempt(shard, n int) ident.Attempt {
	return ident.Attempt{Execution: ident.NewExecution(int64(n)+1, shard), Nonce: uint64(n) + 1<<60}
}

func command(gateway string, n int) message.Command {
	return message.Command{
		Kind: message.Trigger, Session: message.Session{Gateway: gateway, ID: "s1"}, Attempt: attempt(0, n), IssuedAt: noon,
		Work: &message.Work{Job: "账单", Handler: "bill", Params: map[string]string{"a": "<b>\n"}, ScheduledAt: noon, Zone: "UTC", Number: 1, Token: 1 << 60},
	}
}

func report(shard, n int) message.Report {
	return message.Report{
		Kind: message.Failed, Attempt: attempt(shard, n), Session: message.Session{Gateway: "g", ID: "s1"}, At: noon, Error: "ledger is closed", Kept: true,
	}
}

func reports(shard, from, to int) (all []message.Report) {
	for n := from; n < to; n++ {
		all = append(all, report(shard, n))
	}
	return all
}

// background runs a follower until the test ends, and checks that it ends then.
func background(t testing.TB, follow func(context.Context) error) {
	ended := make(chan error, 1)
	go func() { ended <- follow(t.Context()) }()
	t.Cleanup(func() {
		if err := take(t, ended, 1)[0]; !errors.Is(err, context.Canceled) {
			t.Errorf("the follower ended with %v", err)
		}
	})
}

func take[T any](t testing.TB, from <-chan T, count int) (all []T) {
	t.Helper()
	for deadline := time.After(patience); len(all) < count; {
		select {
		case next := <-from:
			all = append(all, next)
		case <-deadline:
			t.Fatalf("got %d of %d within %s", len(all), count, patience)
		}
	}
	return all
}

func followCommands(t testing.TB, b bus, gateway string) <-chan message.Command {
	t.Helper()
	following, inbox := make(chan bool, 1), make(chan message.Command, 1<<16)
	background(t, func(ctx context.Context) error {
		return b.FollowCommands(ctx, gateway, func() { following <- true }, func(commands []message.Command) {
			for _, c := range commands {
				inbox <- c
			}
		})
	})
	take(t, following, 1)
	return inbox
}

func followRosters(t testing.TB, b bus) <-chan message.Roster {
	inbox := make(chan message.Roster, 1<<12)
	background(t, func(ctx context.Context) error {
		return b.FollowRosters(ctx, func(r message.Roster) { inbox <- r })
	})
	return inbox
}

// drain reads a shard until a batch says that it is drained. Like the scheduler,
// it tries again after an error.
func drain(t testing.TB, b bus, shard int, position int64) (all []message.Report, next int64) {
	t.Helper()
	var last error
	for deadline := time.Now().Add(patience); time.Now().Before(deadline); {
		batch, err := b.ReadReports(t.Context(), shard, position)
		last = err
		if err != nil {
			continue
		}
		all, position = append(all, batch.Reports...), batch.Position
		if batch.Drained {
			return all, position
		}
	}
	t.Fatalf("shard %d is not drained after %d reports; last error: %v", shard, len(all), last)
	return nil, 0
}

func TestEachGatewayGetsItsOwnNewCommandsInOrder(t *testing.T) {
	onEachBus(t, func(t *testing.T, b bus) {
		must(t, b.PublishCommands(t.Context(), []message.Command{command("g0", 999_999)}))
		// More gateways than partitions, so that some share one.
		const gateways = 9
		var inboxes [gateways]<-chan message.Command
		for g := range inboxes {
			inboxes[g] = followCommands(t, b, fmt.Sprint("g", g))
		}
		var all []message.Command
		var want [gateways][]message.Command
		for n := range 6000 {
			c := command(fmt.Sprint("g", n%gateways), n)
			all, want[n%gateways] = append(all, c), append(want[n%gateways], c)
		}
		must(t, b.PublishCommands(t.Context(), nil))
		must(t, b.PublishCommands(t.Context(), all[:1]))
		must(t, b.PublishCommands(t.Context(), all[1:]))
		for g, inbox := range inboxes {
			same(t, take(t, inbox, len(want[g])), want[g])
		}
	})
}

func TestCommandsWithTheLargestParamsArrive(t *testing.T) {
	onEachBus(t, func(t *testing.T, b bus) {
		inbox := followCommands(t, b, "g")
		var want []message.Command
		for n := range 15 {
			c := command("g", n)
			c.Work.Params["a"] = strings.Repeat("\x01", 32<<10) // six times as long in JSON
			want = append(want, c)
		}
		must(t, b.PublishCommands(t.Context(), want))
		same(t, take(t, inbox, len(want)), want)
	})
}

func TestEveryFollowerGetsARosterOfManyInstances(t *testing.T) {
	onEachBus(t, func(t *testing.T, b bus) {
		inboxes := []<-chan message.Roster{followRosters(t, b), followRosters(t, b)}
		// Nothing says when a follower has begun, but for its first roster.
		testserver.Eventually(t, patience, func() error {
			must(t, b.PublishRosters(t.Context(), []message.Roster{{Shard: 1}}))
			if len(inboxes[0]) == 0 || len(inboxes[1]) == 0 {
				return errors.New("no roster has arrived")
			}
			return nil
		})
		large := message.Roster{Shard: 3, Token: 7, Sequence: 2, At: noon, Executors: map[string][]message.Instance{}}
		for range 2000 {
			labels := map[string]string{}
			for range 15 {
				labels[rand.Text()] = rand.Text()
			}
			large.Executors[rand.Text()] = []message.Instance{{ID: "i", Handlers: []string{"h"}, Labels: labels, Sessions: []message.Session{{Gateway: "g", ID: "s"}}}}
		}
		want := []message.Roster{large, {Shard: 4, Token: 8}}
		must(t, b.PublishRosters(t.Context(), want))
		for _, inbox := range inboxes {
			first := take(t, inbox, 1)
			for first[0].Shard == 1 {
				first = take(t, inbox, 1)
			}
			same(t, append(first, take(t, inbox, 1)...), want)
		}
	})
}

func TestEachShardReadsItsOwnReportsFromAnyPosition(t *testing.T) {
	onEachBus(t, func(t *testing.T, b bus) {
		shards := []int{0, 4, 5}
		for _, span := range [][2]int{{0, 3}, {3, 4}} {
			var mixed []message.Report
			for n := span[0]; n < span[1]; n++ {
				for _, shard := range shards {
					mixed = append(mixed, report(shard, n))
				}
			}
			must(t, b.PublishReports(t.Context(), mixed))
		}
		for _, shard := range shards {
			// A position that was never given out means the oldest report.
			var middle int64
			for _, unknown := range []int64{0, -1, 1 << 62} {
				var got []message.Report
				got, middle = drain(t, b, shard, unknown)
				same(t, got, reports(shard, 0, 4))
			}
			must(t, b.PublishReports(t.Context(), reports(shard, 4, 6)))
			// Twice, as after a failed commit.
			for range 2 {
				got, _ := drain(t, b, shard, middle)
				same(t, got, reports(shard, 4, 6))
			}
		}
	})
}

func TestAnIdleShardIsDrainedWithinAboutASecond(t *testing.T) {
	onEachBus(t, func(t *testing.T, b bus) {
		_, position := drain(t, b, 2, 0)
		testserver.Eventually(t, patience, func() error {
			began := time.Now()
			batch, err := b.ReadReports(t.Context(), 2, position)
			if err != nil {
				return err
			}
			if took := time.Since(began); !batch.Drained || len(batch.Reports) > 0 || took < 300*time.Millisecond || took > 1500*time.Millisecond {
				return fmt.Errorf("got %+v after %s", batch, took)
			}
			return nil
		})
	})
}

func TestAReaderWakesAtOnceAndOnlyForItsOwnReports(t *testing.T) {
	onEachBus(t, func(t *testing.T, b bus) {
		_, position := drain(t, b, 1, 0)
		testserver.Eventually(t, patience, func() error {
			began, published := time.Now(), make(chan error, 1)
			go func() {
				published <- errors.Join(b.PublishReports(t.Context(), reports(5, 0, 1)), b.PublishReports(t.Context(), reports(1, 0, 1)))
			}()
			batch, err := b.ReadReports(t.Context(), 1, position)
			took := time.Since(began)
			must(t, errors.Join(err, <-published))
			if len(batch.Reports) == 1 && took < 300*time.Millisecond {
				return nil
			}
			_, position = drain(t, b, 1, batch.Position)
			return fmt.Errorf("got %d reports after %s", len(batch.Reports), took)
		})
	})
}

func TestDrainedIsTrueAndStillComesWhileAShardIsBusy(t *testing.T) {
	onEachBus(t, func(t *testing.T, b bus) {
		_, position := drain(t, b, 3, 0)
		published, read, drained := 0, 0, 0
		for began := time.Now(); drained < 4 || published < 500; {
			if time.Since(began) > patience {
				t.Fatalf("drained only %d times", drained)
			}
			for range 3 {
				must(t, b.PublishReports(t.Context(), reports(3, published, published+1)))
				published++
			}
			batch, err := b.ReadReports(t.Context(), 3, position)
			must(t, err)
			same(t, batch.Reports, reports(3, read, read+len(batch.Reports)))
			position, read = batch.Position, read+len(batch.Reports)
			if batch.Drained {
				drained++
				if read != published {
					t.Fatalf("drained after %d of %d reports", read, published)
				}
			}
		}
	})
}

func TestMoreIsSetOnlyWhileReportsAreLeft(t *testing.T) {
	onEachBus(t, func(t *testing.T, b bus) {
		_, position := drain(t, b, 5, 0)
		for _, count := range []int{1, 1, 1, 20_000} {
			must(t, b.PublishReports(t.Context(), reports(5, 0, count)))
			for read := 0; read < count; {
				batch, err := b.ReadReports(t.Context(), 5, position)
				must(t, err)
				position, read = batch.Position, read+len(batch.Reports)
				if batch.More && read == count {
					t.Fatalf("More is set after all %d reports", count)
				}
			}
		}
	})
}

func TestAReaderThatFallsBehindABurstMissesNothing(t *testing.T) {
	onEachBus(t, func(t *testing.T, b bus) {
		_, position := drain(t, b, 6, 0)
		want := reports(6, 0, 20_000)
		must(t, b.PublishReports(t.Context(), want))
		got, _ := drain(t, b, 6, position)
		same(t, got, want)
	})
}

func TestReadReportsEndsWithItsContext(t *testing.T) {
	onEachBus(t, func(t *testing.T, b bus) {
		_, position := drain(t, b, 0, 0)
		ctx, cancel := context.WithTimeout(t.Context(), 20*time.Millisecond)
		defer cancel()
		if _, err := b.ReadReports(ctx, 0, position); !errors.Is(err, context.DeadlineExceeded) {
			t.Errorf("got %v", err)
		}
	})
}
