package xxl

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/hotaru/hotaru/gateway-svc/internal/app"
	"github.com/hotaru/hotaru/shared/domain/ident"
	"github.com/hotaru/hotaru/shared/loop"
	"github.com/hotaru/hotaru/shared/message"
)

const (
	// Silence is counted in ticks, so that a gateway which was frozen blames nobody for it.
	tick = time.Second
	// maxSilentTicks is three registrations.
	maxSilentTicks = 90
	// maxClosedTicks is how long its port may refuse connections. The Go executor registers before it listens.
	maxClosedTicks = 5
	// An idle instance is knocked on this often, so that its token does not go to whoever gets its address next.
	knockTicks = 10

	// maxFollowed bounds the attempts of one instance, and maxCalls the calls to it at once.
	maxFollowed = 10_000
	maxCalls    = 16
)

var (
	errStopping   = errors.New("this gateway is stopping")
	errReplaced   = errors.New("it has registered anew")
	errSilent     = errors.New("it has stopped registering")
	errPortClosed = errors.New("its port is closed")
	errLeft       = errors.New("it unregistered")
	errStranger   = errors.New("what answers at its address has another token")
	errNoLedger   = errors.New("its gateway cannot reach the scheduler")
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
	ctx    context.Context
	hangUp context.CancelCauseFunc
	calls  chan struct{}
	// silentTicks counts from its last registration. portClosed is what the last call found.
	silentTicks      atomic.Int64
	portClosed, left atomic.Bool

	// mu is taken under the gateway's lock, so the session is not called under it.
	mu        sync.Mutex
	followed  map[ident.Attempt]*follower
	followers sync.WaitGroup
}

func newInstance(s *server, key instanceKey, peer peer) *instance {
	i := &instance{
		server: s, key: key, peer: peer, log: s.Log.With("executor", key.executor, "instance", key.id),
		opened: make(chan struct{}), calls: make(chan struct{}, maxCalls), followed: map[ident.Attempt]*follower{},
	}
	i.ctx, i.hangUp = context.WithCancelCause(s.ctx)
	return i
}

// Close implements app.Link.
func (i *instance) Close(cause error) { i.hangUp(cause) }

// Unsent implements app.Link.
func (*instance) Unsent() int { return 0 }

// Send implements app.Link.
func (i *instance) Send(command *message.Command) error {
	switch kind := command.Kind; {
	case kind == message.Query, kind == message.Withdraw, kind == message.Cancel:
	case kind != message.Trigger || command.Work == nil:
		return fmt.Errorf("it cannot be sent the command %q", kind)
	case i.ledger.failing.Load() > 0:
		// Were it taken, Hotaru's own trouble would count as the executor's silence.
		return errNoLedger
	}
	return i.follow(command.Attempt, new(*command))
}

// lookAt has an attempt that has a receipt followed, and looked at now.
func (i *instance) lookAt(attempt ident.Attempt) {
	_ = i.follow(attempt, nil) // It only saves time, or fetches a log.
}

func (i *instance) follow(attempt ident.Attempt, command *message.Command) error {
	i.mu.Lock()
	defer i.mu.Unlock()
	f := i.followed[attempt]
	switch {
	case i.ctx.Err() != nil:
		return context.Cause(i.ctx)
	case f == nil && len(i.followed) >= maxFollowed:
		return fmt.Errorf("it has its limit of %d attempts", maxFollowed)
	case f == nil:
		f = &follower{instance: i, attempt: attempt, wake: loop.NewSignal()}
		if command != nil && command.Kind == message.Trigger {
			f.trigger = command
		}
		i.followed[attempt] = f
		i.followers.Go(func() {
			<-i.opened
			f.run()
			i.mu.Lock()
			defer i.mu.Unlock()
			delete(i.followed, attempt)
		})
	default:
		f.wake.Notify()
	}
	if command != nil {
		f.asked.Store(true)
		if command.Kind == message.Cancel {
			f.cancelled.Store(true)
		}
	}
	return nil
}

// renew notes a registration, and reports whether the session can go on.
func (i *instance) renew() bool {
	i.silentTicks.Store(0)
	i.portClosed.Store(false)
	return !i.left.Load() && i.ctx.Err() == nil
}

func (i *instance) leave() {
	i.left.Store(true)
	i.session.Drain()
}

// live keeps the session for as long as the executor seems to be there.
func (i *instance) live() {
	i.log.Info("executor connected", "protocol", "xxl-job")
	for ticks, closedTicks := 1, 0; loop.Sleep(i.ctx, tick); ticks++ {
		i.mu.Lock()
		load := len(i.followed)
		i.mu.Unlock()
		i.session.SetLoad(load)
		if i.portClosed.Load() {
			_, _ = i.call(i.ctx, "/beat", struct{}{}) // All that matters is whether it connects.
		}
		closedTicks++
		if !i.portClosed.Load() {
			closedTicks = 0
		}
		switch silent := i.silentTicks.Add(1); {
		case i.left.Load() && load == 0:
			i.hangUp(errLeft)
		case closedTicks > maxClosedTicks, load == 0 && ticks%knockTicks == 0 && knock(i.ctx, i.peer.url, i.Networks) != nil:
			i.hangUp(errPortClosed)
		// It may have been registering with a gateway that has just gone.
		case silent > maxSilentTicks && i.Gateway.Settled(i.key.executor):
			i.hangUp(errSilent)
		}
	}
	i.forget(i)
	// No follower starts once the lock has been held after ctx's end.
	i.mu.Lock()
	cause := context.Cause(i.ctx)
	i.mu.Unlock()
	i.followers.Wait()
	i.session.Close(errors.Is(cause, errLeft) || errors.Is(cause, errPortClosed) || errors.Is(cause, errStranger))
	i.log.Info("executor disconnected", "cause", cause)
}

// call is peer.call, in its turn.
func (i *instance) call(ctx context.Context, route string, request any) (r reply, err error) {
	err = i.inTurn(ctx, func() error {
		r, err = i.peer.call(ctx, route, request)
		return err
	})
	return r, err
}

func (i *instance) inTurn(ctx context.Context, call func() error) error {
	select {
	case i.calls <- struct{}{}:
		defer func() { <-i.calls }()
	case <-ctx.Done():
		return fmt.Errorf("%w: it is slow to answer other calls", errUnreached)
	}
	err := call()
	i.portClosed.Store(errors.Is(err, syscall.ECONNREFUSED))
	return err
}
