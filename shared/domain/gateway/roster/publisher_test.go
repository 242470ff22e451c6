package roster_test

import (
	"testing"
	"time"

	"github.com/hotaru/hotaru/shared/domain/gateway/roster"
	"github.com/hotaru/hotaru/shared/message"
)

var start = time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC)

func TestARosterIsPublishedAtEachChangeAndWithinEachInterval(t *testing.T) {
	var publisher roster.Publisher
	held := roster.LeasedShard{Token: 1, DisturbedAt: start}
	first := publisher.Next(held, start)
	if again := publisher.Next(held, start.Add(roster.ExchangeInterval)); again != nil {
		t.Errorf("with nothing changed, it published %+v", again)
	}
	held.Revision = "changed"
	changed := publisher.Next(held, start.Add(2*roster.ExchangeInterval))
	later := publisher.Next(held, start.Add(roster.ExchangeInterval+message.RosterInterval))
	if changed == nil || later == nil || !changed.Supersedes(first) || !later.Supersedes(changed) {
		t.Errorf("it published %+v, %+v and %+v", first, changed, later)
	}
}

func TestARosterIsIncompleteForAWholeWindowHoweverTheClockJumps(t *testing.T) {
	for _, jump := range []time.Duration{-time.Hour, time.Hour} {
		var publisher roster.Publisher
		held := roster.LeasedShard{Token: 1, DisturbedAt: start}
		expect := func(now, disturbed time.Time) {
			t.Helper()
			if got := publisher.Next(held, now).CompleteFrom; !got.Equal(disturbed.Add(message.ReconnectWindow)) {
				t.Errorf("at %s the roster is complete from %s", now, got)
			}
		}
		expect(start, start)
		jumped := start.Add(jump)
		for passed := time.Duration(0); passed < time.Minute; passed += time.Second {
			expect(jumped.Add(passed), jumped)
		}
		// This one is noted by a gateway that has yet to follow the jump.
		held.DisturbedAt = roster.NextDisturbedAt(held.DisturbedAt, start)
		expect(jumped.Add(time.Minute), jumped.Add(time.Minute))
	}
}
