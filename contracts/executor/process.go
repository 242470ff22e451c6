package executor

import (
	"context"
	"crypto/rand"
	"fmt"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/hotaru/hotaru/contracts/protocol"
)

const (
	// maxAttempts bounds the attempts that are kept, results that wait for Hotaru included.
	maxAttempts = 1_000_000
	// Old attempts are forgotten after a number of ticks, not after a time, so that a process
	// that was frozen still recognises an old trigger in its socket.
	maintenanceInterval = time.Second
	ticksPerGeneration  = 120
	// A result that is not released is sent again, twice as late each time.
	firstResend = 5 * time.Second
	maxResend   = time.Minute
	// maxResends bounds the results, and the requests, that one tick sends again before maxResend.
	// More than that are waiting only if Hotaru is behind, and copies would put it further behind.
	maxResends = 100
)

// process is a running executor. It starts each attempt at most once, and can
// account for it until Hotaru has committed its result.
type process struct {
	cfg      Config
	id       string
	handlers map[string]Handler
	// base is the parent of every handler's context.
	base        context.Context
	declaration *declaration
	fatal       chan error
	// drainChanged is notified of each change that may complete a drain.
	drainChanged chan struct{}
	logs         logShipper
	// lastHeard is when a frame last came from any gateway, as a duration since the process started.
	lastHeard atomic.Int64
	startedAt time.Time

	mu       sync.Mutex
	sessions map[*session]struct{}
	// refusedBy has the gateways that refuse the key. It is nil once one has accepted it.
	refusedBy map[string]bool
	attempts  map[string]*attempt
	// history has the attempts that are no longer kept: the present generation and the one before.
	history [2]map[string]disposition
	queue   queue
	// queueTimerAt is when queueTimer fires, or zero if it is not set.
	queueTimer   *time.Timer
	queueTimerAt time.Time
	loadTimerSet bool
	// commitToken is the greatest that a gateway has sent.
	commitToken string
	draining    bool
}

// disposition is what became of an attempt that is no longer kept.
type disposition uint8

const (
	disowned disposition = iota
	refused
	ran
)

func newProcess(ctx context.Context, cfg Config, handlers map[string]Handler, jobs *declaration) *process {
	return &process{
		cfg: cfg, id: strings.ToLower(rand.Text()[:16]), handlers: handlers, base: context.WithoutCancel(ctx), declaration: jobs,
		fatal: make(chan error, 1), drainChanged: make(chan struct{}, 1), logs: logShipper{wake: make(chan struct{}, 1)},
		startedAt: time.Now(),
		sessions:  map[*session]struct{}{}, refusedBy: map[string]bool{}, attempts: map[string]*attempt{},
		history: [2]map[string]disposition{{}, {}},
		queue:   queue{concurrency: cfg.Concurrency, limit: cfg.Queue},
	}
}

func (p *process) fail(err error) {
	select {
	case p.fatal <- err:
	default:
	}
}

// notify wakes the goroutine that waits on signal, and never blocks.
func notify(signal chan struct{}) {
	select {
	case signal <- struct{}{}:
	default:
	}
}

// handleCommand carries out a frame about one attempt, and answers on the session that it came from.
func (p *process) handleCommand(s *session, frame *protocol.Frame) {
	id := frame.Get(protocol.KeyAttempt)
	p.mu.Lock()
	defer p.mu.Unlock()
	a := p.attempts[id]
	if frame.Type == protocol.Release {
		if a != nil && a.ended() {
			p.forget(a.id, ran)
		}
		return
	}
	now := time.Now()
	switch {
	case a == nil:
		p.handleUnknownAttempt(s, frame, strings.Clone(id), now)
	case frame.Is(protocol.KeyWithdraw) && a.startedAt.IsZero() && !a.ended():
		p.giveBack(s, a, "it had no room to start it")
	case frame.Type == protocol.Start:
		a.session = s
		released := p.queue.release(a, frame.Int(protocol.KeyHold), now)
		if !released {
			s.report(a)
		}
	default:
		a.session = s
		if frame.Type == protocol.Cancel {
			p.stop(a, fmt.Errorf("%w: %s", ErrStopped, frame.Get(protocol.KeyReason)))
		}
		s.report(a)
	}
	p.dispatch(now)
}

func (p *process) handleUnknownAttempt(s *session, frame *protocol.Frame, id string, now time.Time) {
	end, known := p.history[0][id]
	if !known {
		end, known = p.history[1][id]
	}
	if !known && frame.Type == protocol.Trigger {
		p.accept(s, frame, id, now)
		return
	}
	if end == refused {
		// Hotaru may have missed the refusal, and would take a Disown after an Ack for a loss.
		p.refuse(s, id, "it has given it back")
		return
	}
	if end == ran {
		// A bare Disown would be taken for proof that it never started.
		s.out.Begin(protocol.Ack).Text(protocol.KeyAttempt, id).End()
	}
	p.forget(id, end)
	s.out.Begin(protocol.Disown).Text(protocol.KeyAttempt, id).End()
	notify(s.wake)
}

func (p *process) accept(s *session, trigger *protocol.Frame, id string, now time.Time) {
	handler := p.handlers[trigger.Get(protocol.KeyHandler)]
	execution, err := parseTrigger(trigger)
	switch {
	case err != nil:
		p.refuse(s, id, err.Error())
	case handler == nil:
		p.refuse(s, id, "it has no such handler")
	case p.draining:
		p.refuse(s, id, "it is shutting down")
	case !p.queue.admits(trigger.Is(protocol.KeyAtOnce)), len(p.attempts) >= maxAttempts:
		p.refuse(s, id, protocol.Overloaded)
	default:
		execution.Failover = trigger.Is(protocol.KeyFailover)
		a := &attempt{
			id: id, handler: handler, execution: execution, process: p, session: s,
			failover: execution.Failover, pinned: trigger.Is(protocol.KeyPinned), resumable: execution.Checkpoint != "",
		}
		p.attempts[id], execution.attempt = a, a
		p.queue.add(a, s.canHold, now)
		// An attempt that can go on hold is first reported when it does so, or begins.
		if a.entry.onHold() {
			s.report(a)
		} else if !s.canHold && !p.queue.hasSparePlace() {
			s.reportDelayed(a)
		}
	}
}

// refuse guarantees that an attempt never starts here. If s is nil, Hotaru learns of it
// when it next asks about the attempt.
func (p *process) refuse(s *session, id, reason string) {
	p.forget(id, refused)
	if s != nil {
		s.out.Begin(protocol.Ack).Text(protocol.KeyAttempt, id).Text(protocol.KeyAccepted, "false").Text(protocol.KeyReason, reason).End()
		notify(s.wake)
	}
}

// giveBack refuses an attempt that was accepted and has not started.
func (p *process) giveBack(s *session, a *attempt, reason string) {
	p.queue.remove(a)
	p.refuse(s, a.id, reason)
}

func (p *process) forget(id string, end disposition) {
	if a := p.attempts[id]; a != nil {
		a.forgotten = true
		delete(p.attempts, id)
	}
	p.history[0][id] = end
	if p.draining {
		notify(p.drainChanged)
	}
}

// assignSession gives an attempt an open session if its own has closed, and returns that. It returns nil if none is open.
func (p *process) assignSession(a *attempt) *session {
	if _, open := p.sessions[a.session]; open {
		return a.session
	}
	for s := range p.sessions {
		a.session = s
		return s
	}
	return nil
}

// report sends an attempt's state on any open session.
func (p *process) report(a *attempt) { p.assignSession(a).report(a) }

// runMaintenance runs until ctx ends. At each tick it sends progress, resends unanswered frames, forgets old attempts,
// and stops the attempts that may fail over while no gateway is heard.
func (p *process) runMaintenance(ctx context.Context) {
	ticker := time.NewTicker(maintenanceInterval)
	defer ticker.Stop()
	for ticks := 1; ; ticks++ {
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
		}
		p.mu.Lock()
		now := time.Now()
		if ticks%ticksPerGeneration == 0 {
			p.history = [2]map[string]disposition{{}, p.history[0]}
		}
		// A handler that fails over must stop now: Hotaru may give its item to another instance one second later.
		cutOff := now.Sub(p.startedAt)-time.Duration(p.lastHeard.Load()) >= protocol.SilenceLimit
		resends := 0
		for _, a := range p.attempts {
			if cutOff && a.failover {
				p.stop(a, ErrCutOff)
			}
			sinceReport := now.Sub(a.reportedAt)
			overdue := !a.ended() && a.progress.overdue(sinceReport)
			if a.ended() && sinceReport >= min(max(a.reportedAt.Sub(a.endedAt), firstResend), maxResend) {
				resends++
				overdue = resends <= maxResends || sinceReport >= maxResend
			}
			if overdue {
				// The fault may be with its gateway, so any session is used.
				a.session = nil
				p.report(a)
			}
		}
		for _, a := range p.queue.repeatRequests(now) {
			a.session = nil
			p.report(a)
		}
		p.dispatch(now)
		p.mu.Unlock()
	}
}
