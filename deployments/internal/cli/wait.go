package cli

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/hotaru/hotaru/contracts/api"
	"github.com/hotaru/hotaru/shared/loop"
)

// Polling starts fast, since most executions are short.
const (
	firstPoll   = 25 * time.Millisecond
	slowestPoll = time.Second
)

// waiter polls an execution until it is finished.
type waiter struct {
	hotaru *server
	out    *output
	// patience is the longest outage to sit out. An execution outlives a restart of the server.
	patience time.Duration
	// quiet leaves out the changes of state.
	quiet bool
	// alongside, if set, is called at each poll, and the wait lasts until it is done too.
	alongside func(context.Context, api.ExecutionDetail) (done bool, err error)
}

// await needs only the id of execution.
func (w waiter) await(ctx context.Context, execution api.ExecutionDetail) (api.ExecutionDetail, error) {
	began := time.Now()
	lastAnswer := began
	var shown string
	show := func(progress string) {
		if progress != shown {
			w.out.note("%s", progress)
			shown = progress
		}
	}
	var err error
	for pause := firstPoll; w.out.err == nil; pause = min(2*pause, slowestPoll) {
		done := execution.State.Finished()
		if err == nil && !done && !w.quiet {
			show(fmt.Sprintf("Execution %s is %s.", execution.ID, joined(": ", string(execution.State), execution.Reason)))
			w.out.status("%s", headway(execution, time.Since(began)))
		}
		if err == nil && w.alongside != nil {
			var also bool
			also, err = w.alongside(ctx, execution)
			done = done && also
		}
		switch {
		case err == nil && done:
			return execution, nil
		case err == nil:
			lastAnswer = time.Now()
		case classify(err).code == exitUnreachable && time.Since(lastAnswer) < w.patience:
			show("Hotaru is not answering; still waiting.")
		default:
			return execution, err
		}

		if unread := execution.State == "" && pause == firstPoll; !unread && !loop.Sleep(ctx, pause) {
			return execution, &failure{code: exitInterrupted, err: ctx.Err()}
		}
		var latest api.ExecutionDetail
		latest, err = w.hotaru.Execution(ctx, execution.ID)
		if err == nil {
			execution = latest
		}
	}
	return execution, w.out.failure()
}

// headway says how far an execution that is under way has got.
func headway(e api.ExecutionDetail, waited time.Duration) string {
	var all api.Progress
	finished := 0
	for _, item := range e.Items {
		all.Done, all.Total = all.Done+item.Progress.Done, all.Total+item.Progress.Total
		if item.State.Finished() {
			finished++
		}
	}
	return joined(", ", "Waited "+waited.Round(time.Second).String(),
		when(len(e.Items) > 1, fmt.Sprintf("%d of %d items have ended", finished, len(e.Items))), labelled("progress", progress(all)))
}

// awaitSuccess follows an execution to its end, prints it, and fails unless it has
// succeeded. The logs of all but the earlier attempts go to stderr meanwhile.
func (w waiter) awaitSuccess(ctx context.Context, execution api.ExecutionDetail, earlier []api.Attempt) error {
	lines := logLines{print: w.out.logNote}
	logs := logReader{hotaru: w.hotaru, take: func(e api.ExecutionDetail, chunk api.LogChunk) {
		if !slices.ContainsFunc(earlier, func(a api.Attempt) bool { return a.ID == chunk.Attempt }) {
			lines.add(e, chunk)
		}
	}}
	givenUp := false
	// The exit code tells of the execution, so logs that cannot be read do not decide it.
	w.alongside = func(ctx context.Context, e api.ExecutionDetail) (bool, error) {
		if givenUp {
			return true, nil
		}
		done, err := logs.read(ctx, e)
		switch {
		case err == nil || ctx.Err() != nil:
			return done, err
		case classify(err).code == exitUnreachable && !e.State.Finished():
			return false, nil
		}
		givenUp = true
		w.out.note("warning: the logs cannot be followed: %v", classify(err))
		return true, nil
	}
	ended, err := w.await(ctx, execution)
	lines.flush()
	if err != nil {
		return advise(err, fmt.Sprintf("The execution was not stopped; see `hotaru executions %s`.", execution.ID),
			exitUnreachable, exitInterrupted, exitNotAuthorised, exitOther)
	}
	w.out.result(ended, func() { showExecution(w.out, ended) })
	if ended.State != api.Succeeded {
		return &failure{code: exitExecutionFailed, err: fmt.Errorf("execution %s ended as %s", ended.ID, joined(": ", string(ended.State), why(ended.Execution)))}
	}
	return nil
}
