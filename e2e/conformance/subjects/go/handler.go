package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/hotaru/hotaru/contracts/executor"
)

// handle does as the suite says, an order at a time.
func (s *subject) handle(ctx context.Context, e *executor.Execution) error {
	s.tell("started", e.ID, describe(e))
	orders, stopped := s.ordersOf(e.ID), ctx.Done()
	for {
		var err error
		select {
		case <-stopped:
			err = context.Cause(ctx)
		case order := <-orders:
			text := strings.Repeat(order.Get("text"), max(number(order, "times"), 1))
			switch order.Get("do") {
			case "succeed":
				return nil
			case "fail":
				return errors.New(text)
			case "failForGood":
				return fmt.Errorf("wrapped: %w", executor.Permanent(errors.New(text)))
			case "crash":
				panic(text)
			case "log":
				e.Log().Info(text)
			case "write":
				_, _ = io.WriteString(e.Output(), text)
			case "trickle":
				for _, b := range []byte(text) {
					_, _ = e.Output().Write([]byte{b})
				}
			case "progress":
				e.Progress(int64(number(order, "done")), int64(number(order, "total")))
			case "checkpoint":
				if err = e.SaveCheckpoint(ctx, text); err == nil {
					s.tell("saved", e.ID, url.Values{})
				} else if ctx.Err() == nil {
					return err
				}
			}
		}
		if err != nil {
			s.tell("stopped", e.ID, url.Values{"cause": {causeOf(err)}})
			stopped = nil
			if e.Params["stubborn"] == "" {
				return err
			}
		}
	}
}

func causeOf(err error) string {
	switch {
	case errors.Is(err, executor.ErrStale):
		return "stale"
	case errors.Is(err, executor.ErrStopped):
		return "stopped"
	case errors.Is(err, executor.ErrShutdown):
		return "shutdown"
	case errors.Is(err, executor.ErrCutOff):
		return "cutOff"
	}
	return err.Error()
}

func describe(e *executor.Execution) url.Values {
	values := url.Values{
		"job": {e.Job}, "scheduledAt": {e.ScheduledAt.Format(time.RFC3339Nano)},
		"halfAYearOn": {e.ScheduledAt.AddDate(0, 6, 0).Format("Z07:00")},
		"attempt":     {strconv.Itoa(e.Attempt)}, "idempotencyKey": {e.IdempotencyKey}, "fencingToken": {strconv.FormatInt(e.FencingToken, 10)},
		"item": {strconv.Itoa(e.Item)}, "items": {strconv.Itoa(e.Items)}, "itemParam": {e.ItemParam}, "checkpoint": {e.Checkpoint},
		"language": {e.Script.Language}, "script": {e.Script.Source}, "jobVersion": {strconv.FormatInt(e.Script.Version, 10)},
		"traceparent": {e.TraceParent}, "params": {strconv.Itoa(len(e.Params))},
	}
	for name, value := range e.Params {
		values.Set("param."+name, value)
	}
	return values
}
