package engine

import (
	"context"
	"log/slog"
	"testing"
	"time"

	"github.com/hotaru/hotaru/shared/domain/scheduling/shard"
)

// skewedSource is a database whose clock is ahead of this host's.
type skewedSource struct {
	ahead, jump   time.Duration
	confirmations int64
}

func (s *skewedSource) Now(context.Context) (time.Time, int64, error) {
	return time.Now().Add(s.ahead).Round(0), s.confirmations, nil
}

func (s *skewedSource) ConfirmClock(context.Context, shard.AuditEntry) error {
	s.confirmations, s.jump = s.confirmations+1, 0
	return nil
}

func (s *skewedSource) StoreJump(_ context.Context, jump time.Duration) error {
	s.jump = jump
	return nil
}

func (s *skewedSource) Jump(context.Context) (time.Duration, error) { return s.jump, nil }

func TestANodeThatStartsDuringAJumpHoldsFiringToo(t *testing.T) {
	for name, end := range map[string]func(*skewedSource){
		"mended":    func(s *skewedSource) { s.ahead = 0 },
		"confirmed": func(s *skewedSource) { _ = s.ConfirmClock(t.Context(), shard.AuditEntry{}) },
	} {
		source := &skewedSource{}
		start := func() *Clock {
			clock, err := NewClock(t.Context(), source, slog.New(slog.DiscardHandler))
			if err != nil {
				t.Fatal(err)
			}
			return clock
		}
		expect := func(clock *Clock, held bool, ahead time.Duration) {
			t.Helper()
			if err := clock.sync(t.Context()); err != nil || clock.hasJumped() != held || (time.Until(clock.Now())-ahead).Abs() > time.Minute {
				t.Fatalf("%s: held is %v at %s: %v", name, clock.hasJumped(), clock.Now(), err)
			}
		}
		first := start()
		source.ahead = 24 * time.Hour
		expect(first, true, 0)
		second := start()
		expect(second, true, 0)
		end(source)
		expect(second, false, source.ahead)
		expect(start(), false, source.ahead)
	}
}
