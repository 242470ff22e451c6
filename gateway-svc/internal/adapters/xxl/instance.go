package xxl

import (
	"context"
	"errors"
	"log/slog"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/hotaru/hotaru/gateway-svc/internal/app"
	"github.com/hotaru/hotaru/shared/domain/ident"
	"github.com/hotaru/hotaru/shared/domain/text"
	"github.com/hotaru/hotaru/shared/loop"
	"github.com/hotaru/hotaru/shared/message"
)

const (
	// Silence is counted in ticks and not by the clock, so that a gateway which was frozen does not take its
	// executors for silent.
	tick = time.Second
	// maxSilentTicks is three intervals between registrations.
	maxSilentTicks = 90
	// maxClosedTicks is how long its port may refuse connections. The Go executor registers before it listens.
	maxClosedTicks = 5
	// The port of an idle instance is probed this often, so that its token is not sent to whoever gets its address next.
	probeTicks = 10

	// maxTracked bounds the attempts of one instance, and maxCalls the concurrent calls to it.
	maxTracked = 10_000
	maxCalls   = 16
)

var (
	errStopping            = errors.New("this gateway is stopping")
	errReplaced            = text.Errorf("xxl-registered-anew", "it has registered anew")
	errSilent              = text.Errorf("xxl-stopped-registering", "it has stopped registering")
	errPortClosed          = text.Errorf("xxl-port-closed", "its port is closed")
	errUnregistered        = text.Errorf("xxl-unregistered", "it unregistered")
	errWrongToken          = text.Errorf("xxl-token-differs", "what answers at its address has another token")
	errReceiptsUnreachable = text.Errorf("xxl-receipts-unreachable", "its gateway cannot reach the scheduler")
)

// instance is the session of one registered address. It implements app.Link.
type instance struct {
	*server
	key  instanceKey
	peer peer
	// session is set once opened is closed. A command can come before that.
	session *app.Session
	opened  chan struct{}
	log     *slog.Logger
	// ctx ends, with the cause, when the session is to close.
	ctx        context.Context
	disconnect context.CancelCauseFunc
	calls      chan struct{}
	// silentTicks counts from the last registration. portClosed is set if the last call's connection was refused.
	silentTicks              atomic.Int64
	portClosed, unregistered atomic.Bool

	// mu is taken under the gateway's lock, so the session is not called under it.
	mu       sync.Mutex
	trackers map[ident.Attempt]*tracker
	running  sync.WaitGroup
}

func newInstance(s *server, key instanceKey, peer peer) *instance {
	i := &instance{
		server: s, key: key, peer: peer, log: s.Log.With("executor", key.executor, "instance", key.id),
		opened: make(chan struct{}), calls: make(chan struct{}, maxCalls), trackers: map[ident.Attempt]*tracker{},
	}
	i.ctx, i.disconnect = context.WithCancelCause(s.ctx)
	return i
}

// Close implements app.Link.
func (i *instance) Close(cause error) { i.disconnect(cause) }

// Unsent implements app.Link.
func (*instance) Unsent() int { return 0 }

// Send implements app.Link.
func (i *instance) Send(command *message.Command) error {
	switch kind := command.Kind; {
	case kind == message.Query, kind == message.Withdraw, kind == message.Cancel:
	case kind != message.Trigger || command.Work == nil:
		return app.UnsupportedCommandError(kind)
	case i.receipts.retrying.Load() > 0:
		// If the trigger were accepted, Hotaru's own outage would count as the executor's silence.
		return errReceiptsUnreachable
	}
	return i.track(command.Attempt, new(*command))
}

// pollNow makes a tracker poll an attempt that has a receipt, and starts one if need be.
func (i *instance) pollNow(attempt ident.Attempt) {
	_ = i.track(attempt, nil) // A failure only delays a report, or loses a log.
}

func (i *instance) track(attempt ident.Attempt, command *message.Command) error {
	i.mu.Lock()
	defer i.mu.Unlock()
	t := i.trackers[attempt]
	switch {
	case i.ctx.Err() != nil:
		return context.Cause(i.ctx)
	case t == nil && len(i.trackers) >= maxTracked:
		return text.Errorf("xxl-attempts-limit", "it has its limit of %d attempts", maxTracked)
	case t == nil:
		t = &tracker{instance: i, attempt: attempt, wake: loop.NewSignal()}
		if command != nil && command.Kind == message.Trigger {
			t.trigger = command
		}
		i.trackers[attempt] = t
		i.running.Go(func() {
			<-i.opened
			t.run()
			i.mu.Lock()
			defer i.mu.Unlock()
			delete(i.trackers, attempt)
		})
	default:
		t.wake.Notify()
	}
	if command != nil {
		t.asked.Store(true)
		if command.Kind == message.Cancel {
			t.cancelled.Store(true)
		}
	}
	return nil
}

// renew notes a registration, and reports whether the session can go on.
func (i *instance) renew() bool {
	i.silentTicks.Store(0)
	i.portClosed.Store(false)
	return !i.unregistered.Load() && i.ctx.Err() == nil
}

func (i *instance) drain() {
	i.unregistered.Store(true)
	i.session.Drain()
}

// supervise closes the session once the executor has unregistered, closed its port or gone silent.
func (i *instance) supervise() {
	i.log.Info("executor connected", "protocol", "xxl-job")
	for ticks, closedTicks := 1, 0; loop.Sleep(i.ctx, tick); ticks++ {
		i.mu.Lock()
		load := len(i.trackers)
		i.mu.Unlock()
		i.session.SetLoad(load)
		if i.portClosed.Load() {
			_, _ = i.call(i.ctx, "/beat", struct{}{}) // All that matters is whether it connects.
		}
		closedTicks++
		if !i.portClosed.Load() {
			closedTicks = 0
		}
		silent := i.silentTicks.Add(1)
		switch {
		case i.unregistered.Load() && load == 0:
			i.disconnect(errUnregistered)
		case closedTicks > maxClosedTicks, load == 0 && ticks%probeTicks == 0 && probePort(i.ctx, i.peer.url, i.Networks) != nil:
			i.disconnect(errPortClosed)
		// It may have been registering with a gateway that has just gone.
		case silent > maxSilentTicks && i.Gateway.RosterComplete(i.key.executor):
			i.disconnect(errSilent)
		}
	}
	i.removeInstance(i)
	// No tracker starts once the lock has been held after ctx's end.
	i.mu.Lock()
	cause := context.Cause(i.ctx)
	i.mu.Unlock()
	i.running.Wait()
	i.session.Close(errors.Is(cause, errUnregistered) || errors.Is(cause, errPortClosed) || errors.Is(cause, errWrongToken))
	i.log.Info("executor disconnected", "cause", cause)
}

// call is peer.call within the limit of maxCalls.
func (i *instance) call(ctx context.Context, route string, request any) (r reply, err error) {
	err = i.withCallSlot(ctx, func() error {
		r, err = i.peer.call(ctx, route, request)
		return err
	})
	return r, err
}

func (i *instance) withCallSlot(ctx context.Context, call func() error) error {
	select {
	case i.calls <- struct{}{}:
		defer func() { <-i.calls }()
	case <-ctx.Done():
		return notConnectedError{text.Errorf("xxl-slow", "it is slow to answer other calls")}
	}
	err := call()
	i.portClosed.Store(errors.Is(err, syscall.ECONNREFUSED))
	return err
}
