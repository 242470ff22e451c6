package cli

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/hotaru/hotaru/contracts/api"
	"github.com/hotaru/hotaru/deployments/internal/cli/exit"
	"github.com/hotaru/hotaru/deployments/internal/cli/format"
	"github.com/hotaru/hotaru/deployments/internal/cli/output"
	"github.com/hotaru/hotaru/deployments/internal/cli/remote"
	"github.com/hotaru/hotaru/shared/loop"
)

// Polling starts fast, since most executions are short.
const (
	firstPoll   = 25 * time.Millisecond
	slowestPoll = time.Second
)

// waiter polls an execution until it is finished.
type waiter struct {
	hotaru *remote.Server
	out    *output.Printer
	// maxOutage is how long the server may fail to answer. An execution outlives a restart of the server.
	maxOutage time.Duration
	// quiet leaves out the changes of state.
	quiet bool
	// onPoll, if set, is called at each poll, and the wait lasts until it is done too.
	onPoll func(context.Context, api.ExecutionDetail) (done bool, err error)
}

// await returns the execution once it has ended. Of the one that it is given, only the id is required.
func (w waiter) await(ctx context.Context, execution api.ExecutionDetail) (api.ExecutionDetail, error) {
	began := time.Now()
	lastAnswer := began
	var shown string
	show := func(progress string) {
		if progress != shown {
			w.out.Note("%s", progress)
			shown = progress
		}
	}
	var err error
	for pause := firstPoll; w.out.Err() == nil; pause = min(2*pause, slowestPoll) {
		done := execution.State.Finished()
		if err == nil && !done && !w.quiet {
			show(fmt.Sprintf("Execution %s is %s.", execution.ID, format.Join(": ", string(execution.State), execution.Reason)))
			w.out.Status("%s", describeProgress(execution, time.Since(began)))
		}
		if err == nil && w.onPoll != nil {
			var also bool
			also, err = w.onPoll(ctx, execution)
			done = done && also
		}
		switch {
		case err == nil && done:
			return execution, nil
		case err == nil:
			lastAnswer = time.Now()
		case exit.Classify(err).Code == exit.Unreachable && time.Since(lastAnswer) < w.maxOutage:
			show("Hotaru is not answering; still waiting.")
		default:
			return execution, err
		}

		unread := execution.State == "" && pause == firstPoll
		if !unread && !loop.Sleep(ctx, pause) {
			return execution, &exit.Error{Code: exit.Interrupted, Err: ctx.Err()}
		}
		var latest api.ExecutionDetail
		latest, err = w.hotaru.Execution(ctx, execution.ID)
		if err == nil {
			execution = latest
		}
	}
	return execution, w.out.Err()
}

// describeProgress says how far an execution that is under way has got.
func describeProgress(e api.ExecutionDetail, waited time.Duration) string {
	var all api.Progress
	finished := 0
	for _, item := range e.Items {
		all.Done, all.Total = all.Done+item.Progress.Done, all.Total+item.Progress.Total
		if item.State.Finished() {
			finished++
		}
	}
	return format.Join(", ", "Waited "+waited.Round(time.Second).String(),
		format.If(len(e.Items) > 1, fmt.Sprintf("%d of %d items have ended", finished, len(e.Items))),
		format.Labelled("progress", formatProgress(all)))
}

// awaitSuccess follows an execution to its end, prints it, and fails unless it has
// succeeded. The logs of all but the earlier attempts go to stderr meanwhile.
func (w waiter) awaitSuccess(ctx context.Context, execution api.ExecutionDetail, earlier []api.Attempt) error {
	lines := lineAssembler{print: w.out.LogNote}
	logs := logReader{hotaru: w.hotaru, onChunk: func(e api.ExecutionDetail, chunk api.LogChunk) {
		if !slices.ContainsFunc(earlier, func(a api.Attempt) bool { return a.ID == chunk.Attempt }) {
			lines.add(e, chunk)
		}
	}}
	givenUp := false
	// The exit code is the execution's outcome, so a failure to read the logs is only a warning.
	w.onPoll = func(ctx context.Context, e api.ExecutionDetail) (bool, error) {
		if givenUp {
			return true, nil
		}
		done, err := logs.read(ctx, e)
		switch {
		case err == nil || ctx.Err() != nil:
			return done, err
		case exit.Classify(err).Code == exit.Unreachable && !e.State.Finished():
			return false, nil
		}
		givenUp = true
		w.out.Note("warning: the logs cannot be followed: %v", exit.Classify(err))
		return true, nil
	}
	ended, err := w.await(ctx, execution)
	lines.flush()
	if err != nil {
		return exit.Advise(err, fmt.Sprintf("The execution was not stopped; see `hotaru executions %s`.", execution.ID),
			exit.Unreachable, exit.Interrupted, exit.NotAuthorised, exit.Other)
	}
	w.out.Result(ended, func() { showExecution(w.out, ended) })
	if ended.State != api.Succeeded {
		return &exit.Error{
			Code: exit.ExecutionFailed,
			Err:  fmt.Errorf("execution %s ended as %s", ended.ID, format.Join(": ", string(ended.State), describeReason(ended.Execution))),
		}
	}
	return nil
}
