package delivery_test

import (
	"errors"
	"testing"
	"time"

	"github.com/hotaru/hotaru/shared/domain/gateway/delivery"
	"github.com/hotaru/hotaru/shared/domain/ident"
	"github.com/hotaru/hotaru/shared/message"
)

var (
	start   = time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC)
	trigger = message.Command{Kind: message.Trigger, Attempt: ident.Attempt{Execution: 1, Nonce: 2}, IssuedAt: start}
)

func open(*message.Command) error   { return nil }
func closed(*message.Command) error { return errors.New("closed") }

func TestNoCopyOfAnUndeliveredTriggerIsEverWritten(t *testing.T) {
	// The ledger's halves turn at every phase of the command's life.
	for lead := time.Duration(0); lead < 2*time.Minute; lead += time.Second {
		var ledger delivery.TriggerLog
		ledger.Expire(start.Add(-lead))
		if _, report := ledger.Deliver(&trigger, start, closed); report == nil || report.Kind != message.Undelivered {
			t.Fatalf("a trigger that was not written is reported as %+v", report)
		}
		for now := start; now.Before(start.Add(3 * time.Minute)); now = now.Add(time.Second) {
			if status, _ := ledger.Deliver(&trigger, now, open); status == delivery.Sent {
				t.Fatalf("lead %s: a copy was written after %s", lead, now.Sub(start))
			}
		}
	}
}

func TestATriggerThatWasWrittenOnceIsNeverUndelivered(t *testing.T) {
	var ledger delivery.TriggerLog
	ledger.Deliver(&trigger, start, open)
	if status, report := ledger.Deliver(&trigger, start.Add(message.CommandLife), closed); status != delivery.Unsent || report != nil {
		t.Errorf("a copy that found its session closed has the fate %d and the report %+v", status, report)
	}
}

func TestARepeatIsWrittenEvenIfTheFirstTriggerWasNot(t *testing.T) {
	var ledger delivery.TriggerLog
	ledger.Deliver(&trigger, start, closed)
	repeat := trigger
	repeat.Repeat = true
	if status, report := ledger.Deliver(&repeat, start, open); status != delivery.Sent || report == nil || report.Kind != message.Written {
		t.Errorf("it has the fate %d and the report %+v", status, report)
	}
}

func TestTheLedgerGoesOnForgettingAfterTheClockIsSetBack(t *testing.T) {
	var ledger delivery.TriggerLog
	ledger.Expire(start.AddDate(1, 0, 0))
	ledger.Deliver(&trigger, start, closed)
	later := trigger
	for range 180 {
		later.IssuedAt = later.IssuedAt.Add(time.Second)
		ledger.Expire(later.IssuedAt)
	}
	if status, _ := ledger.Deliver(&later, later.IssuedAt, open); status != delivery.Sent {
		t.Error("it still has an entry of three minutes ago")
	}
}

func TestNoCopyOfAnUndeliveredTriggerIsWrittenAfterTheClockIsSetBack(t *testing.T) {
	for back := time.Second; back < 10*time.Minute; back += 7 * time.Second {
		for _, seenBefore := range []bool{true, false} {
			var ledger delivery.TriggerLog
			ledger.Expire(start)
			denied := seenBefore
			if seenBefore {
				ledger.Deliver(&trigger, start, closed)
			}
			for now := start.Add(-back); now.Before(start.Add(3 * time.Minute)); now = now.Add(time.Second) {
				ledger.Expire(now)
				if !denied {
					_, report := ledger.Deliver(&trigger, now, closed)
					denied = report != nil
				} else if status, _ := ledger.Deliver(&trigger, now, open); status == delivery.Sent {
					t.Fatalf("set back by %s, a copy was written at %s", back, now)
				}
			}
		}
	}
}
