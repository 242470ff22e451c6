package executor_test

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"runtime"
	"strings"
	"testing"
	"time"
	_ "time/tzdata" // The zone test must not depend on the host's database.

	"github.com/hotaru/hotaru/contracts/executor"
	"github.com/hotaru/hotaru/contracts/protocol"
)

// observed returns what the handler is told of a trigger with these fields.
func observed(t *testing.T, fields ...string) executor.Execution {
	g, seen := newGateway(t), make(chan executor.Execution, 1)
	serve(t, config(g), func(_ context.Context, e *executor.Execution) error {
		// What ties it to the library is left behind.
		var count executor.Execution
		for _, field := range reflect.VisibleFields(reflect.TypeOf(count)) {
			if field.IsExported() {
				reflect.ValueOf(&count).Elem().FieldByIndex(field.Index).Set(reflect.ValueOf(*e).FieldByIndex(field.Index))
			}
		}
		seen <- count
		return nil
	})
	l := g.admit()
	l.trigger("a", fields...)
	l.finish("a", protocol.Succeeded)
	return await(t, "the handler", seen)
}

func TestHandlerIsToldOfItsExecution(t *testing.T) {
	t.Parallel()
	got := observed(t, protocol.KeyExecution, "e1", protocol.KeyJob, "billing.daily", protocol.KeyRetries, "2",
		protocol.KeyIdempotencyKey, "billing.daily@slot", protocol.KeyToken, "77", "param.tenant", "主要\n\"x\"", "param.empty", "")
	want := executor.Execution{
		ID: "e1", Job: "billing.daily", ScheduledAt: got.ScheduledAt, Params: map[string]string{"tenant": "主要\n\"x\"", "empty": ""},
		Attempt: 3, IdempotencyKey: "billing.daily@slot", FencingToken: 77, Items: 1,
	}
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v, want %+v", got, want)
	}
}

func TestHandlerIsToldOfItsItem(t *testing.T) {
	t.Parallel()
	got := observed(t, protocol.KeyItem, "3", protocol.KeyItems, "10", protocol.KeyItemParam, "北京", protocol.KeyCheckpoint, "row 7",
		protocol.KeyLanguage, "sh", protocol.KeyScript, "date\n", protocol.KeyJobVersion, "4")
	want := executor.Execution{
		ID: "a", ScheduledAt: got.ScheduledAt, Params: map[string]string{}, Attempt: 1,
		Item: 3, Items: 10, ItemParam: "北京", Checkpoint: "row 7", Script: executor.Script{Language: "sh", Source: "date\n", Version: 4},
	}
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v, want %+v", got, want)
	}
}

func TestScheduledTimeIsInTheJobsZone(t *testing.T) {
	t.Parallel()
	for _, c := range []struct{ name, zone, offset, want, halfAYearOn string }{
		{"a known zone keeps its rules", "America/New_York", "-18000", "2026-01-31T13:00:00-05:00", "-04:00"},
		{"a fixed offset", "+08:00", "28800", "2026-02-01T02:00:00+08:00", "+08:00"},
		{"a zone that the host lacks", "Mars/Olympus", "3600", "2026-01-31T19:00:00+01:00", "+01:00"},
		{"a zone whose rules differ on the host", "Asia/Shanghai", "32400", "2026-02-01T03:00:00+09:00", "+09:00"},
	} {
		t.Run(c.name, func(t *testing.T) {
			at := observed(t, protocol.KeyZone, c.zone, protocol.KeyZoneOffset, c.offset).ScheduledAt
			if got := at.Format(time.RFC3339); got != c.want || at.Location().String() != c.zone {
				t.Errorf("got %s in %s, want %s in %s", got, at.Location(), c.want, c.zone)
			}
			if got := at.AddDate(0, 6, 0).Format("-07:00"); got != c.halfAYearOn {
				t.Errorf("half a year on the offset is %s, want %s", got, c.halfAYearOn)
			}
		})
	}
}

type faultyError struct{ text string }

func (f *faultyError) Error() string { return f.text }

func TestWhatGoesWrongInAHandlerIsAFailureAndTheWorkerGoesOn(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		name, want string
		permanent  bool
		fail       func() error
	}{
		{"an error", "no funds", false, func() error { return errors.New("no funds") }},
		{"a permanent error", "bill: no account", true, func() error { return fmt.Errorf("bill: %w", executor.Permanent(errors.New("no account"))) }},
		{"a long error", "xxx", false, func() error { return errors.New(strings.Repeat("x", 2*protocol.MaxFrame)) }},
		{"a panic", "panic: boom\n\ngoroutine ", false, func() error { panic("boom") }},
		{"a nil pointer as the error", "panic: runtime error", false, func() error { return (*faultyError)(nil) }},
		{"Goexit", "the handler called runtime.Goexit", false, func() error { runtime.Goexit(); return nil }},
	} {
		t.Run(c.name, func(t *testing.T) {
			g := newGateway(t)
			cfg := config(g)
			cfg.Concurrency = 1
			serve(t, cfg, func(_ context.Context, e *executor.Execution) error {
				if e.ID == "bad" {
					return c.fail()
				}
				return executor.Permanent(nil)
			})
			l := g.admit()
			l.trigger("bad")
			result := l.finish("bad", protocol.Failed)
			if got := result.Get(protocol.KeyError); !strings.HasPrefix(got, c.want) || len(got) > 8<<10 || result.Is(protocol.KeyPermanent) != c.permanent {
				t.Errorf("got %.80q of %d bytes, permanent %t", got, len(got), result.Is(protocol.KeyPermanent))
			}
			l.trigger("good")
			l.finish("good", protocol.Succeeded)
		})
	}
}

func TestConcurrencyIsBoundedAndWorkBeyondTheQueueIsRefused(t *testing.T) {
	t.Parallel()
	g, work := newGateway(t), newGate()
	cfg := config(g)
	cfg.Concurrency, cfg.Queue = 2, 2
	serve(t, cfg, work.handle)
	l := g.admit()
	for _, id := range []string{"a", "b"} {
		l.trigger(id)
		work.wantNext(t, id)
	}
	l.trigger("c")
	l.trigger("d")
	wantFields(t, l.about(protocol.Ack, "d"), protocol.KeyAccepted, "", protocol.KeyStartedAgo, "")
	l.trigger("extra")
	l.refusal("extra", protocol.Overloaded)

	for _, id := range []string{"c", "d"} {
		work.letOneThrough()
		l.start(id)
		work.wantNext(t, id)
	}
	work.letOneThrough()
	work.letOneThrough()
	for _, id := range []string{"a", "b", "c", "d"} {
		l.command(protocol.Query, id)
		l.finish(id, protocol.Succeeded)
	}
	if most := work.count(0); most != 2 {
		t.Errorf("%d handlers ran at once, want 2", most)
	}

	// Hotaru has moved it elsewhere, so room that has come free must not start it here.
	l.trigger("extra")
	l.refusal("extra", "it has given it back")
	l.settle()
	if len(work.started) > 0 {
		t.Errorf("%s started after it was refused", <-work.started)
	}
}

func TestANegativeQueueMeansNone(t *testing.T) {
	t.Parallel()
	g, work := newGateway(t), newGate()
	cfg := config(g)
	cfg.Concurrency, cfg.Queue = 1, -1
	serve(t, cfg, work.handle)
	l := g.admit()
	l.trigger("a")
	l.trigger("b")
	l.refusal("b", protocol.Overloaded)
	work.letOneThrough()
	l.finish("a", protocol.Succeeded)
}

func TestOnlyAnOfferedHandlerRuns(t *testing.T) {
	t.Parallel()
	g := newGateway(t)
	serve(t, config(g), succeed)
	l := g.admit()
	l.trigger("a", protocol.KeyHandler, "other")
	l.refusal("a", "it has no such handler")
}

func TestAnAttemptRunsOnceHoweverItIsTriggered(t *testing.T) {
	t.Parallel()
	first, second, work := newGateway(t), newGateway(t), newGate()
	serve(t, config(first, second), work.handle)
	one, two := first.admit(), second.admit()
	for range 20 {
		one.trigger("a")
		two.trigger("a")
	}
	work.wantNext(t, "a")
	one.settle()
	two.settle()

	one.hangUp()
	one = first.admit()
	one.trigger("a")
	if one.about(protocol.Ack, "a").Get(protocol.KeyStartedAgo) == "" {
		t.Error("the answer to a repeat does not say that it has started")
	}
	work.letOneThrough()
	one.result("a", protocol.Succeeded)

	two.trigger("a")
	two.finish("a", protocol.Succeeded)

	// Once it is released, the Ack keeps the Disown from meaning that it never started.
	two.trigger("a")
	two.about(protocol.Ack, "a")
	two.about(protocol.Disown, "a")

	work.letOneThrough()
	two.trigger("b")
	work.wantNext(t, "b")
	two.finish("b", protocol.Succeeded)
}

func TestADisownedAttemptNeverStarts(t *testing.T) {
	t.Parallel()
	g, work := newGateway(t), newGate()
	serve(t, config(g), work.handle)
	l := g.admit()
	for _, overtaker := range []protocol.Type{protocol.Query, protocol.Cancel} {
		id := string(overtaker)
		l.command(overtaker, id)
		l.about(protocol.Disown, id)
		l.trigger(id)
		answer := l.until("an answer", func(f *protocol.Frame) bool { return f.Get(protocol.KeyAttempt) == id })
		if answer.Type != protocol.Disown {
			t.Errorf("a trigger after %s got %s", overtaker, answer.Type)
		}
	}
}

func TestCancelEndsARunningHandlerAndDropsAQueuedOne(t *testing.T) {
	t.Parallel()
	g, work := newGateway(t), newGate()
	cfg := config(g)
	cfg.Concurrency = 1
	serve(t, cfg, work.handle)
	l := g.admit()
	l.trigger("running")
	work.wantNext(t, "running")
	l.trigger("queued")
	l.command(protocol.Cancel, "queued")
	wantFields(t, l.finish("queued", protocol.Cancelled), protocol.KeyStartedAgo, "")
	l.send(protocol.Cancel, protocol.KeyAttempt, "running", protocol.KeyReason, "timeout")
	wantFields(t, l.finish("running", protocol.Cancelled), protocol.KeyError, executor.ErrStopped.Error()+": timeout")

	work.letOneThrough()
	l.trigger("next")
	work.wantNext(t, "next")
	l.finish("next", protocol.Succeeded)
}

func TestAResultIsSentOnEachNewSessionUntilItIsReleased(t *testing.T) {
	t.Parallel()
	g, work := newGateway(t), newGate()
	serve(t, config(g), work.handle)
	l := g.admit()
	l.trigger("a")
	work.wantNext(t, "a")
	l.command(protocol.Release, "a") // It is too early to count.
	l.settle()
	l.hangUp()
	work.letOneThrough()
	for range 2 {
		l = g.admit()
		l.result("a", protocol.Succeeded)
		l.hangUp()
	}
	l = g.admit()
	l.finish("a", protocol.Succeeded)
	l.command(protocol.Query, "a")
	l.about(protocol.Disown, "a")
}

func TestAResultMovesToAnotherGatewayWhenItsOwnHangsUp(t *testing.T) {
	t.Parallel()
	first, second := newGateway(t), newGateway(t)
	serve(t, config(first, second), succeed)
	one, two := first.admit(), second.admit()
	one.trigger("a")
	one.result("a", protocol.Succeeded)
	one.hangUp()
	two.finish("a", protocol.Succeeded)
}

func TestAResultThatGetsNoAnswerIsSentAgain(t *testing.T) {
	t.Parallel()
	g := newGateway(t)
	serve(t, config(g), succeed)
	l := g.admit()
	l.trigger("a")
	first := l.result("a", protocol.Succeeded)
	again := l.finish("a", protocol.Succeeded)
	if waited := time.Duration(again.Int(protocol.KeyEndedAgo)-first.Int(protocol.KeyEndedAgo)) * time.Microsecond; waited < 4*time.Second {
		t.Errorf("it was sent again after %s", waited)
	}
}
