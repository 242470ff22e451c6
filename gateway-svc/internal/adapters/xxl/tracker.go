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
	"github.com/hotaru/hotaru/shared/domain/text"
	"github.com/hotaru/hotaru/shared/loop"
	"github.com/hotaru/hotaru/shared/message"
)

const (
	// The interval between the polls of an attempt doubles from the first of these to the second.
	firstPollInterval = time.Second
	maxPollInterval   = 4 * time.Second
	// lossGrace is how long an executor must lack an attempt before the attempt is lost. The executor may have a
	// result on its disk, which it sends again every 30 s.
	lossGrace = 40 * time.Second
	// killedGrace replaces lossGrace for a killed attempt on the Go executor. That executor says at once that it
	// is idle. If the handler goes on, it would report the handler's end as the result of the next run.
	killedGrace = 10 * time.Minute
	// sendGrace is how long a call of /run, and storing its answer, may go on after the session has ended.
	sendGrace = 2 * time.Second
)

// tracker sends one attempt, polls the executor about it, and reports it to the scheduler. The receipt is its only
// durable state.
type tracker struct {
	*instance
	attempt ident.Attempt
	// trigger is nil unless the tracker was started by a Trigger command.
	trigger *message.Command
	wake    loop.Signal
	// asked is set while the scheduler waits for an answer, and cancelled while a kill is due.
	asked, cancelled atomic.Bool

	// idleSince is when the executor was first found without the attempt, and failuresAtIdle how many calls to the
	// receipt store had failed by then.
	idleSince      time.Time
	failuresAtIdle int64
	// polledAt is the time of the last poll. A long gap means that this gateway was frozen.
	polledAt time.Time
	// loggedBytes counts the bytes of the log that this tracker has stored.
	loggedBytes int
	// logStuck is set while the store does not take the log.
	logStuck bool
}

// run returns when the attempt is over, or the session is.
func (t *tracker) run() {
	r := t.begin()
	for delay := firstPollInterval; r != nil && r.Open(); delay = min(2*delay, maxPollInterval) {
		if !t.asked.Load() && !t.cancelled.Load() && !t.wake.Wait(t.ctx, delay) {
			return
		}
		r = t.poll()
	}
	if r == nil {
		return
	}
	t.report(r.Reports()...)
	if r.Stage != receipt.Refused {
		t.fetchLog(r, true)
	}
}

// begin returns the attempt's receipt, or nil if the store cannot be reached. If there was no receipt, it sends
// the attempt or, without a trigger, stores a refusal so that no gateway ever will.
func (t *tracker) begin() *receipt.Receipt {
	ctx, cancel := app.WithGrace(t.ctx, message.CommandLife, sendGrace)
	defer cancel()
	wanted := receipt.Receipt{
		Attempt: t.attempt, Executor: t.key.executor, Instance: t.key.id, Maker: rand.Text(), SentAt: t.Gateway.Now(),
	}
	if t.trigger != nil {
		t.prepare(&wanted)
	} else {
		wanted.Refuse(text.New("xxl-trigger-not-received", "it never received the trigger"))
	}
	made, err := t.receipts.make(ctx, wanted)
	switch r := &made.Receipt; {
	case err != nil:
		return t.abandon(wanted)
	case r.Attempt != t.attempt:
		wanted.Refuse(text.New("xxl-log-id-taken", "another attempt has its log id"))
		return &wanted
	case r.Maker == wanted.Maker && r.Stage == receipt.Sent:
		return t.send(ctx, r)
	case made.Blocker != nil:
		// The blocker may have been lost with an earlier process of the executor, and nobody else would find out.
		t.pollNow(made.Blocker.Attempt)
	}
	return &made.Receipt
}

// abandon stores a refusal after a Make that failed, and so may or may not have stored the receipt. Only this
// tracker knows that the attempt was never sent, which lets the scheduler move it without counting a failure.
func (t *tracker) abandon(wanted receipt.Receipt) *receipt.Receipt {
	cause := text.Of(errReceiptsUnreachable)
	wanted.Refuse(cause)
	made, err := t.receipts.make(t.ctx, wanted)
	switch r := &made.Receipt; {
	case err != nil, r.Attempt != t.attempt:
		return nil // The scheduler asks again.
	case r.Maker == wanted.Maker:
		return t.change(t.ctx, receipt.Refusal(cause))
	default:
		return r
	}
}

// poll asks the executor about the attempt, and returns the updated receipt, or nil if the session has ended.
func (t *tracker) poll() *receipt.Receipt {
	asked, kill := t.asked.Swap(false), t.cancelled.Swap(false)
	r := t.change(t.ctx, receipt.Change{Kill: kill})
	if r == nil || !r.Open() {
		return r
	}
	if kill {
		_, _ = t.call(t.ctx, "/kill", queueRequest{r.Queue}) // The attempt's result confirms the kill. The scheduler repeats it until then.
	}
	// Waiting for a stuck log store looks like a freeze of this gateway, and would restart the loss grace at each poll.
	if !t.logStuck || t.idleSince.IsZero() {
		t.fetchLog(r, false)
	}
	answer, err := t.call(t.ctx, "/idleBeat", queueRequest{r.Queue})
	failures := t.receipts.failures.Load()
	switch {
	case err == nil && saysBusy(answer):
		// The executor is alive, even if its registrations do not get through.
		t.silentTicks.Store(0)
		t.idleSince = time.Time{}
		if r.Killed && !kill {
			// The first kill may have been lost, and the scheduler may have given up.
			_, _ = t.call(t.ctx, "/kill", queueRequest{r.Queue})
		}
		if r.Stage == receipt.Sent || asked {
			return t.accept(t.ctx, r)
		}
	case err != nil || answer.Code != codeOK:
		t.idleSince = time.Time{}
	// Restart the grace if a result may have been missed: the receipt store was unreachable, or this gateway was frozen.
	case t.idleSince.IsZero() || failures != t.failuresAtIdle || time.Since(t.polledAt) > lossGrace/2:
		t.idleSince, t.failuresAtIdle = time.Now(), failures
	case time.Since(t.idleSince) >= graceOf(r):
		return t.change(t.ctx, receipt.Change{Stage: receipt.Lost})
	}
	t.polledAt = time.Now()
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
func (t *tracker) accept(ctx context.Context, r *receipt.Receipt) *receipt.Receipt {
	t.report(message.Report{Kind: message.Started, Attempt: t.attempt, StartedAt: r.SentAt})
	return t.change(ctx, receipt.Change{Stage: receipt.Accepted})
}

// change returns nil if ctx ends first.
func (t *tracker) change(ctx context.Context, change receipt.Change) *receipt.Receipt {
	change.ID = receipt.IDOf(t.attempt)
	r, _ := t.receipts.change(ctx, change) // The receipt client has logged the error.
	return r
}

func (t *tracker) report(reports ...message.Report) {
	now := t.Gateway.Now()
	for _, report := range reports {
		if !report.Kind.IsResult() {
			report.At = now
		}
		if err := t.session.Report(t.ctx, report); err != nil {
			return // The scheduler asks again, on another session.
		}
	}
}
