package app

import (
	"context"
	"errors"
	"log/slog"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/hotaru/hotaru/shared/bus/membus"
	"github.com/hotaru/hotaru/shared/control"
	"github.com/hotaru/hotaru/shared/domain/fault"
	"github.com/hotaru/hotaru/shared/domain/gateway/roster"
	"github.com/hotaru/hotaru/shared/loop"
	"github.com/hotaru/hotaru/shared/message"
)

// network is what one gateway reaches of its cluster.
type network struct {
	*membus.Bus
	Admin
	Directory
	noBus, noDirectory atomic.Bool
	// With slowBus, every other probe gets no answer, and the rest a late one.
	slowBus bool
	probes  atomic.Int64
}

func failIf(down *atomic.Bool) error {
	if down.Load() {
		return errors.New("no route")
	}
	return nil
}

func (n *network) Ready(ctx context.Context) error {
	if probe := n.probes.Add(1); n.slowBus && !loop.Sleep(ctx, time.Duration(1+probe%2)*1800*time.Millisecond) {
		return ctx.Err()
	}
	return failIf(&n.noBus)
}

func (n *network) Exchange(context.Context, string, []Listing, time.Time, time.Duration) ([]roster.LeasedShard, error) {
	return nil, failIf(&n.noDirectory)
}

func (*network) Withdraw(context.Context, string, time.Time) error { return nil }

func (*network) Keys(context.Context) (control.Keys, error) {
	return control.Keys{Now: time.Now(), Keys: []control.Key{{Hash: control.HashKey("key")}}}, nil
}

// idleLink is of an executor that is sent nothing.
type idleLink struct {
	Link
	hungUp atomic.Bool
}

func (l *idleLink) Close(error) { l.hungUp.Store(true) }

func TestAGatewayThatMayBeMissingFromTheRostersSendsItsExecutorsElsewhere(t *testing.T) {
	const isolated, leftOut = "neither Redis nor Kafka", "others can"
	for name, c := range map[string]struct {
		noDirectory, noBus, slowBus, othersPublish bool
		// ours and firefly are the causes with which each kind of executor is turned away.
		ours, firefly string
	}{
		"Redis is down for all":    {noDirectory: true},
		"and Kafka is slow":        {noDirectory: true, slowBus: true},
		"it lacks only Kafka":      {noBus: true},
		"it alone lacks Redis":     {noDirectory: true, othersPublish: true, ours: leftOut, firefly: leftOut},
		"it lacks Redis and Kafka": {noDirectory: true, noBus: true, ours: isolated},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				n := &network{Bus: membus.New(), slowBus: c.slowBus}
				g := New(Config{
					Bus: n, Directory: n, Admin: n, Standby: func() bool { return false }, Log: slog.New(slog.DiscardHandler),
					SendStatus: func(context.Context, control.GatewayStatus) error { return nil },
				})
				go g.Run(t.Context(), func(ctx context.Context) { <-ctx.Done() })
				pass := func(d time.Duration) {
					for range d / time.Second {
						time.Sleep(time.Second)
						if c.othersPublish {
							_ = n.PublishRosters(t.Context(), []message.Roster{{Holder: "other"}}) // It cannot fail.
						}
					}
				}
				open := func(native bool) (*idleLink, error) {
					link := &idleLink{}
					_, err := g.Open(t.Context(), Registration{Key: "key", Executor: "billing", Instance: message.Instance{ID: "a", Process: "p", Native: native}}, link)
					return link, err
				}
				admit := func() map[bool]*idleLink {
					links := map[bool]*idleLink{}
					for _, native := range []bool{true, false} {
						var err error
						links[native], err = open(native)
						if err != nil {
							t.Fatal(err)
						}
					}
					return links
				}
				pass(time.Second)
				links := admit()

				n.noDirectory.Store(c.noDirectory)
				n.noBus.Store(c.noBus)
				pass(7 * time.Second)
				if links[true].hungUp.Load() || links[false].hungUp.Load() {
					t.Error("a short outage cost a session")
				}
				pass(2 * time.Second)
				for native, cause := range map[bool]string{true: c.ours, false: c.firefly} {
					_, err := open(native)
					hungUp, refused := links[native].hungUp.Load(), fault.Is(err, fault.Unavailable) && strings.Contains(err.Error(), cause)
					if want := cause != ""; hungUp != want || refused != want {
						t.Errorf("native %t: hung up %t, and answered %v; want the cause %q", native, hungUp, err, cause)
					}
				}

				pass(20 * time.Second)
				if links[true].hungUp.Load() != (c.ours != "") || n.probes.Load() > 60 {
					t.Errorf("after 29 s and %d probes, hung up: %t", n.probes.Load(), links[true].hungUp.Load())
				}

				n.noDirectory.Store(false)
				pass(time.Second)
				admit()
			})
		})
	}
}
