package clocksync_test

import (
	"math/rand/v2"
	"testing"
	"time"

	"github.com/hotaru/hotaru/shared/domain/clocksync"
)

// origin is the database's time when the monotonic timer reads zero.
var origin = time.Date(2026, 1, 15, 10, 0, 0, 0, time.UTC)

// clocks says how far each clock is from origin plus the timer.
type clocks struct {
	database, wall time.Duration
	confirmations  int64
}

func (c clocks) sample(elapsed time.Duration) clocksync.Sample {
	return clocksync.Sample{
		Database: origin.Add(elapsed + c.database), Wall: origin.Add(elapsed + c.wall),
		Asked: elapsed, Answered: elapsed, Confirmations: c.confirmations,
	}
}

func TestDatabaseClockIsFollowedUnlessItJumpsAlone(t *testing.T) {
	const hour, drift = time.Hour, clocksync.Tolerance
	for name, c := range map[string]struct {
		steps       []clocks
		shift, jump time.Duration
	}{
		"the first sample is trusted":       {steps: []clocks{{database: hour}}, shift: hour},
		"drift is followed":                 {steps: []clocks{{}, {database: drift}}, shift: drift},
		"a jump ahead holds":                {steps: []clocks{{}, {database: drift + 1}}, jump: drift + 1},
		"a jump back holds":                 {steps: []clocks{{}, {database: -hour}}, jump: -hour},
		"a hold lasts":                      {steps: []clocks{{}, {database: hour}, {database: hour}}, jump: hour},
		"the wall clock alone is ignored":   {steps: []clocks{{}, {wall: hour}}},
		"a laptop wakes":                    {steps: []clocks{{}, {database: hour, wall: hour}}, shift: hour},
		"a laptop with a wrong clock wakes": {steps: []clocks{{wall: -hour}, {database: 5 * hour, wall: 4 * hour}}, shift: 5 * hour},
		"a wrong database clock is mended":  {steps: []clocks{{database: -hour}, {}}},
		"the jump is undone":                {steps: []clocks{{}, {database: hour}, {}}},
		"the wall clock follows later":      {steps: []clocks{{}, {database: hour}, {database: hour, wall: hour}}, shift: hour},
		"an operator confirms":              {steps: []clocks{{}, {database: hour}, {database: hour, confirmations: 1}}, shift: hour},
		"a confirmation covers no later jump": {
			steps: []clocks{{}, {confirmations: 1}, {database: hour, confirmations: 1}}, jump: hour},
	} {
		var e clocksync.Estimate
		for i, step := range c.steps {
			e = e.WithSample(step.sample(time.Duration(i) * time.Second))
		}
		if shift := e.Now(time.Minute).Sub(origin.Add(time.Minute)); shift != c.shift || e.Jump != c.jump {
			t.Errorf("%s: shifted by %s with a jump of %s, want %s and %s", name, shift, e.Jump, c.shift, c.jump)
		}
	}
}

func TestSlowAnswersNeitherLookLikeJumpsNorPutTheTimeAheadOrBack(t *testing.T) {
	random := rand.New(rand.NewPCG(2026, 1))
	var e clocksync.Estimate
	var elapsed time.Duration
	for range 1000 {
		read := elapsed + time.Duration(random.Int64N(int64(10*time.Second)))
		answered := read + time.Duration(random.Int64N(int64(10*time.Second)))
		before := e.Now(answered)
		e = e.WithSample(clocksync.Sample{Database: origin.Add(read), Asked: elapsed, Answered: answered, Wall: origin.Add(answered)})
		now := e.Now(answered)
		if e.Jump != 0 || now.After(origin.Add(answered)) || now.Before(before) || now.Nanosecond()%1000 != 0 {
			t.Fatalf("at %s the time goes from %s to %s, with a jump of %s", origin.Add(answered), before, now, e.Jump)
		}
		elapsed = answered
	}
}

func TestAnEstimateThatRanAheadFallsBackToTheReading(t *testing.T) {
	e := clocksync.Estimate{}.WithSample(clocks{}.sample(0))
	sample := clocks{database: -2 * time.Second}.sample(time.Minute)
	sample.Asked -= time.Second
	e = e.WithSample(sample)
	if !e.Now(time.Minute).Equal(sample.Database) || e.Offset != -2*time.Second {
		t.Errorf("the time is %s with an offset of %s, want %s and -2s", e.Now(time.Minute), e.Offset, sample.Database)
	}
}
