package xxl

import (
	"context"
	"crypto/rand"
	"strings"
	"sync/atomic"
	"time"

	"github.com/hotaru/hotaru/gateway-svc/internal/app"
	"github.com/hotaru/hotaru/shared/domain/gateway/receipt"
	"github.com/hotaru/hotaru/shared/domain/ident"
	"github.com/hotaru/hotaru/shared/loop"
	"github.com/hotaru/hotaru/shared/message"
)

const (
	// An attempt is looked at after twice as long each time, between these bounds.
	firstLook = time.Second
	maxLook   = 4 * time.Second
	// lossGrace is how long an executor must be without an attempt before that is
	// lost. It may have a result on its disk, which it sends again every 30 s.
	lossGrace = 40 * time.Second
	// killedGrace is that for a killed attempt on the Go executor, which calls itself idle at
	// once, and would report the end of a handler that goes on as that of the next run.
	killedGrace = 10 * time.Minute
	// goodbye is how long a run that is being sent outlasts its session.
	goodbye = 2 * time.Second
)

// follower speaks for one attempt, from its receipt and from what the executor says of its queue.
type follower struct {
	*instance
	attempt ident.Attempt
	// trigger is nil unless that was the first command.
	trigger *message.Command
	wake    loop.Signal
	// asked is set while the scheduler waits for an answer, and cancelled while a kill is due.
	asked, cancelled atomic.Bool

	// idleSince is when the executor was first found without the attempt, and
	// failuresThen how many calls to the ledger had failed by then.
	idleSince    time.Time
	failuresThen int64
	// lookedAt shows a gap in which this gateway was frozen.
	lookedAt time.Time
	// logged counts the bytes that it has stored of the log.
	logged int
	// logStuck is set while the store does not take the log.
	logStuck bool
}

// run returns when the attempt is over, or the session is.
func (f *follower) run() {
	r := f.begin()
	for delay := firstLook; r != nil && r.Open(); delay = min(2*delay, maxLook) {
		if !f.asked.Load() && !f.cancelled.Load() && !f.wake.Wait(f.ctx, delay) {
			return
		}
		r = f.look()
	}
	if r == nil {
		return
	}
	f.report(r.Reports()...)
	if r.Stage != receipt.Refused {
		f.fetchLog(r, true)
	}
}

// begin returns the attempt's receipt, or nil if that cannot be had. If there was
// none, it sends the attempt, or else makes sure that nobody ever will.
func (f *follower) begin() *receipt.Receipt {
	ctx, cancel := app.Outlast(f.ctx, message.CommandLife, goodbye)
	defer cancel()
	wanted := receipt.Receipt{
		Attempt: f.attempt, Executor: f.key.executor, Instance: f.key.id, Maker: rand.Text(), SentAt: f.Gateway.Now(),
		Stage: receipt.Refused, Error: "it never received the trigger",
	}
	if f.trigger != nil {
		f.prepare(&wanted)
	}
	made, err := f.ledger.make(ctx, wanted)
	switch r := &made.Receipt; {
	case err != nil:
		return f.abandon(wanted)
	case r.Attempt != f.attempt:
		wanted.Stage, wanted.Error = receipt.Refused, "another attempt has its log id"
		return &wanted
	case r.Maker == wanted.Maker && r.Stage == receipt.Sent:
		return f.send(ctx, r)
	case made.Blocker != nil:
		// If that was lost with an earlier process, nobody else would find out.
		f.lookAt(made.Blocker.Attempt)
	}
	return &made.Receipt
}

// abandon settles a receipt that may have been made though no answer said so. Only this
// follower knows that the attempt was never sent, which lets it move at no cost.
func (f *follower) abandon(wanted receipt.Receipt) *receipt.Receipt {
	wanted.Stage, wanted.Error = receipt.Refused, errNoLedger.Error()
	made, err := f.ledger.make(f.ctx, wanted)
	switch r := &made.Receipt; {
	case err != nil, r.Attempt != f.attempt:
		return nil // The scheduler asks again.
	case r.Maker == wanted.Maker:
		return f.change(f.ctx, receipt.Change{Stage: receipt.Refused, Error: wanted.Error})
	default:
		return r
	}
}

// look returns the receipt after a look at the executor, or nil if the session has ended.
func (f *follower) look() *receipt.Receipt {
	asked, kill := f.asked.Swap(false), f.cancelled.Swap(false)
	r := f.change(f.ctx, receipt.Change{Kill: kill})
	if r == nil || !r.Open() {
		return r
	}
	if kill {
		_, _ = f.call(f.ctx, "/kill", queueRequest{r.Queue}) // Its result confirms it, and the scheduler repeats it until then.
	}
	// The wait for a stuck log cannot be told from a freeze, and would begin the grace anew at each look.
	if !f.logStuck || f.idleSince.IsZero() {
		f.fetchLog(r, false)
	}
	answer, err := f.call(f.ctx, "/idleBeat", queueRequest{r.Queue})
	failures := f.ledger.failures.Load()
	switch {
	case err == nil && saysBusy(answer):
		// It is alive, even if its registrations do not get through.
		f.silentTicks.Store(0)
		f.idleSince = (time.Time{})
		if r.Killed && !kill {
			_, _ = f.call(f.ctx, "/kill", queueRequest{r.Queue}) // The first may have been lost, and the scheduler may have given up.
		}
		if r.Stage == receipt.Sent || asked {
			return f.accept(f.ctx, r)
		}
	case err != nil || answer.Code != codeOK:
		f.idleSince = time.Time{}
	// While the ledger was out of reach, a result may have been turned away.
	case f.idleSince.IsZero() || failures != f.failuresThen || time.Since(f.lookedAt) > lossGrace/2:
		f.idleSince, f.failuresThen = time.Now(), failures
	case time.Since(f.idleSince) >= graceOf(r):
		return f.change(f.ctx, receipt.Change{Stage: receipt.Lost})
	}
	f.lookedAt = time.Now()
	return r
}

func graceOf(r *receipt.Receipt) time.Duration {
	if r.Killed && r.Exclusive != "" {
		return killedGrace
	}
	return lossGrace
}

// saysBusy tells a busy queue from the other things that have the same code, such as a wrong token.
func saysBusy(answer reply) bool {
	return answer.Code == codeFailed && (strings.Contains(answer.Msg, "running") || strings.Contains(answer.Msg, "busy"))
}

// accept notes that the executor has the attempt. It is alone in its queue, so it has started.
func (f *follower) accept(ctx context.Context, r *receipt.Receipt) *receipt.Receipt {
	f.report(message.Report{Kind: message.Started, Attempt: f.attempt, StartedAt: r.SentAt})
	return f.change(ctx, receipt.Change{Stage: receipt.Accepted})
}

// change returns nil if ctx ends first.
func (f *follower) change(ctx context.Context, change receipt.Change) *receipt.Receipt {
	change.ID = receipt.IDOf(f.attempt)
	r, _ := f.ledger.change(ctx, change) // The ledger has logged it.
	return r
}

func (f *follower) report(reports ...message.Report) {
	now := f.Gateway.Now()
	for _, report := range reports {
		if !report.Kind.IsResult() {
			report.At = now
		}
		if f.session.Report(f.ctx, report) != nil {
			return // The scheduler asks again, on another session.
		}
	}
}
