package executor_test

import (
	"context"
	"errors"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/hotaru/hotaru/contracts/executor"
	"github.com/hotaru/hotaru/contracts/protocol"
)

// checkpoint returns the frame that carries an attempt's nth checkpoint.
func (l *link) checkpoint(id string, sequence int) *protocol.Frame {
	l.t.Helper()
	return l.until("a checkpoint of "+id, func(f *protocol.Frame) bool {
		return f.Type == protocol.Ack && f.Get(protocol.KeyAttempt) == id && f.Int(protocol.KeySequence) == int64(sequence)
	})
}

func (l *link) confirm(id string, sequence int, fields ...string) {
	l.t.Helper()
	l.send(protocol.Checkpointed, append([]string{protocol.KeyAttempt, id, protocol.KeySequence, strconv.Itoa(sequence)}, fields...)...)
}

// saving is a handler that saves the checkpoints in turn, and tells what each save returned.
func saving(saved chan<- error, checkpoints ...string) executor.Handler {
	return func(ctx context.Context, e *executor.Execution) error {
		for _, checkpoint := range checkpoints {
			err := e.SaveCheckpoint(ctx, checkpoint)
			saved <- err
			if err != nil {
				return err
			}
		}
		return nil
	}
}

func wantSaved(t *testing.T, saved <-chan error, want error) {
	t.Helper()
	if err := await(t, "SaveCheckpoint to return", saved); !errors.Is(err, want) {
		t.Fatalf("SaveCheckpoint returned %v, want %v", err, want)
	}
}

func TestACheckpointIsResentUntilItsOwnAnswerComes(t *testing.T) {
	t.Parallel()
	g, saved := newGateway(t), make(chan error, 2)
	serve(t, config(g), saving(saved, "one", "二"))
	l := g.admit()
	l.trigger("a")
	wantFields(t, l.checkpoint("a", 1), protocol.KeyCheckpoint, "one")
	l.confirm("a", 1)
	wantSaved(t, saved, nil)

	l.checkpoint("a", 2)
	l.confirm("a", 1)
	l.hangUp()
	l = g.admit()
	wantFields(t, l.checkpoint("a", 2), protocol.KeyCheckpoint, "二")
	wantFields(t, l.checkpoint("a", 2), protocol.KeyCheckpoint, "二") // Silence alone brings this one.
	if len(saved) > 0 {
		t.Fatalf("SaveCheckpoint returned %v with no answer", <-saved)
	}
	l.confirm("a", 2)
	wantSaved(t, saved, nil)
	wantFields(t, l.finish("a", protocol.Succeeded), protocol.KeySequence, "")
}

func TestAStaleCheckpointStopsTheHandler(t *testing.T) {
	t.Parallel()
	g, saved := newGateway(t), make(chan error, 2)
	serve(t, config(g), func(ctx context.Context, e *executor.Execution) error {
		err := e.SaveCheckpoint(ctx, "one")
		saved <- err
		saved <- context.Cause(ctx)
		return err
	})
	l := g.admit()
	l.trigger("a", protocol.KeyFailover, "true")
	l.checkpoint("a", 1)
	l.confirm("a", 1, protocol.KeyStale, "true")
	wantSaved(t, saved, executor.ErrStale)
	wantSaved(t, saved, executor.ErrStopped)
	l.finish("a", protocol.Cancelled)
}

func TestACancelEndsTheWaitForACheckpointWhichGoesWithTheResult(t *testing.T) {
	t.Parallel()
	g, saved := newGateway(t), make(chan error, 1)
	serve(t, config(g), func(ctx context.Context, e *executor.Execution) error {
		return saving(saved, "one")(context.WithoutCancel(ctx), e)
	})
	l := g.admit()
	l.trigger("a")
	l.checkpoint("a", 1)
	l.command(protocol.Cancel, "a")
	wantSaved(t, saved, executor.ErrStopped)
	wantFields(t, l.finish("a", protocol.Cancelled), protocol.KeySequence, "1", protocol.KeyCheckpoint, "one")
}

func TestACheckpointThatCannotBeStoredIsAPermanentFailure(t *testing.T) {
	t.Parallel()
	for _, checkpoint := range []string{strings.Repeat("x", protocol.MaxCheckpoint+1), "\xff"} {
		g := newGateway(t)
		serve(t, config(g), saving(make(chan error, 1), checkpoint))
		l := g.admit()
		l.trigger("a")
		wantFields(t, l.finish("a", protocol.Failed), protocol.KeyPermanent, "true", protocol.KeyCheckpoint, "")
	}
}

func TestShutdownHandsAnItemOverAtItsNextCheckpointUnlessItIsPinned(t *testing.T) {
	t.Parallel()
	g := newGateway(t)
	run := serve(t, config(g), saving(make(chan error, 4), "one", "two"))
	l := g.admit()
	l.trigger("free")
	l.checkpoint("free", 1)
	l.trigger("pinned", protocol.KeyPinned, "true")
	l.checkpoint("pinned", 1)
	run.stop()
	l.expect(protocol.Drain)
	l.send(protocol.Drained)

	l.confirm("free", 1)
	wantFields(t, l.finish("free", protocol.HandedOver), protocol.KeyError, executor.ErrShutdown.Error(), protocol.KeyCheckpoint, "")
	l.confirm("pinned", 1)
	l.checkpoint("pinned", 2)
	l.confirm("pinned", 2)
	l.result("pinned", protocol.Succeeded)
	l.command(protocol.Release, "pinned")
	l.expect(protocol.Unregister)
	l.hangUp()
	run.wantCleanEnd(t)
}

func TestTheDrainTimeoutHandsOverWhatAnotherInstanceCanGoOnWith(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		status string
		fields []string
	}{
		"failover": {protocol.HandedOver, []string{protocol.KeyFailover, "true"}},
		"resumed":  {protocol.HandedOver, []string{protocol.KeyCheckpoint, "one"}},
		"pinned":   {protocol.Failed, []string{protocol.KeyFailover, "true", protocol.KeyCheckpoint, "one", protocol.KeyPinned, "true"}},
	} {
		t.Run(name, func(t *testing.T) {
			g, work := newGateway(t), newGate()
			cfg := config(g)
			cfg.DrainTimeout = time.Millisecond
			run := serve(t, cfg, work.handle)
			l := g.admit()
			l.trigger("a", c.fields...)
			work.wantNext(t, "a")
			run.stop()
			l.expect(protocol.Drain)
			l.send(protocol.Drained)
			l.result("a", c.status)
			l.command(protocol.Release, "a")
			l.expect(protocol.Unregister)
			l.hangUp()
			run.wantCleanEnd(t)
		})
	}
}

func TestBeingCutOffStopsOnlyFailoverItems(t *testing.T) {
	if testing.Short() {
		t.Skip("it waits out the silence limit")
	}
	t.Parallel()
	g, work, causes := newGateway(t), newGate(), make(chan error, 2)
	serve(t, config(g), func(ctx context.Context, e *executor.Execution) error {
		err := work.handle(ctx, e)
		causes <- err
		return err
	})
	l := g.admit()
	l.trigger("stays")
	work.wantNext(t, "stays")
	lastWord := time.Now()
	l.trigger("moves", protocol.KeyFailover, "true")
	work.wantNext(t, "moves")

	if cause := await(t, "the cut-off", causes); !errors.Is(cause, executor.ErrCutOff) || time.Since(lastWord) < protocol.SilenceLimit {
		t.Fatalf("a handler ended after %s with %v", time.Since(lastWord), cause)
	}
	l = g.admit()
	wantFields(t, l.finish("moves", protocol.HandedOver), protocol.KeyError, executor.ErrCutOff.Error())
	work.letOneThrough()
	l.finish("stays", protocol.Succeeded)
}

func TestProgressIsToldUnaskedAndWithTheResult(t *testing.T) {
	t.Parallel()
	g, work := newGateway(t), newGate()
	serve(t, config(g), func(ctx context.Context, e *executor.Execution) error {
		for done := range int64(2) {
			if err := work.handle(ctx, e); err != nil {
				return err
			}
			e.Progress(done+1, 2)
		}
		return nil
	})
	l := g.admit()
	l.trigger("a")
	l.about(protocol.Ack, "a")
	work.letOneThrough()
	wantFields(t, l.until("progress", func(f *protocol.Frame) bool { return f.Int(protocol.KeyDone) == 1 }), protocol.KeyTotal, "2")
	work.letOneThrough()
	wantFields(t, l.finish("a", protocol.Succeeded), protocol.KeyDone, "2", protocol.KeyTotal, "2")
}

// pairsAfter fetches the numbers from 1 to 7, two at a time.
func pairsAfter(_ context.Context, after string) (batch []int, next string, err error) {
	last, _ := strconv.Atoi(after)
	for n := last + 1; n <= min(last+2, 7); n++ {
		batch, next = append(batch, n), strconv.Itoa(n)
	}
	return batch, next, nil
}

func TestBatchesResumesAndCommitsEachBatchBeforeTheNext(t *testing.T) {
	t.Parallel()
	g, batches := newGateway(t), make(chan []int, 10)
	serve(t, config(g), func(ctx context.Context, e *executor.Execution) error {
		return executor.Batches(ctx, e, pairsAfter, func(_ context.Context, batch []int) error {
			batches <- batch
			return nil
		})
	})
	l := g.admit()
	l.trigger("a", protocol.KeyCheckpoint, "2")
	for i, want := range [][]int{{3, 4}, {5, 6}, {7}} {
		wantFields(t, l.checkpoint("a", i+1), protocol.KeyCheckpoint, strconv.Itoa(slices.Max(want)))
		if got := await(t, "a batch", batches); !slices.Equal(got, want) || len(batches) > 0 {
			t.Fatalf("got %v and %d more, want %v", got, len(batches), want)
		}
		l.confirm("a", i+1)
	}
	l.finish("a", protocol.Succeeded)
}

func TestBatchesSavesNoCheckpointForABatchThatFailed(t *testing.T) {
	t.Parallel()
	g := newGateway(t)
	serve(t, config(g), func(ctx context.Context, e *executor.Execution) error {
		return executor.Batches(ctx, e, pairsAfter, func(context.Context, []int) error { return errors.New("the ledger is closed") })
	})
	l := g.admit()
	l.trigger("a")
	wantFields(t, l.finish("a", protocol.Failed), protocol.KeyError, "the ledger is closed", protocol.KeySequence, "")
}

func TestAHandlerCanBeCalledWithAnExecutionThatATestMade(t *testing.T) {
	t.Parallel()
	e, cause := &executor.Execution{}, errors.New("enough")
	ctx, stop := context.WithCancelCause(t.Context())
	var seen []int
	err := executor.Batches(ctx, e, pairsAfter, func(_ context.Context, batch []int) error {
		e.Progress(1, 2)
		e.Log().Debug("a batch")
		seen = append(seen, batch...)
		if len(seen) == 4 {
			stop(cause)
		}
		_, err := e.Output().Write([]byte("a batch"))
		return err
	})
	stop(nil)
	if !errors.Is(err, cause) || !slices.Equal(seen, []int{1, 2, 3, 4}) {
		t.Errorf("got %v after %v", err, seen)
	}
}
