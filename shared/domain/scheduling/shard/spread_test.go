package shard_test

import (
	"testing"
	"time"

	"github.com/hotaru/hotaru/contracts/spec"
	"github.com/hotaru/hotaru/shared/domain/scheduling/shard"
)

// newSpreadWorld stands at a slot of 1m0s, which has yet to wait out the job's offset.
func newSpreadWorld(t *testing.T) (w *world, offset time.Duration) {
	w = newBusyWorld(t, spec.Job{Schedule: spec.Schedule{Every: "1m", Spread: "50s"}, Misfire: spec.Misfire{Policy: "skip", Grace: "100ms"}})
	offset = w.shard.NextWake().Sub(epoch) - minute
	if offset < second || offset >= 50*second {
		t.Fatalf("the offset is %v", offset)
	}
	w.runTo(minute)
	return w, offset
}

func TestSpreadDelaysFiringAndKeepsTheScheduledTime(t *testing.T) {
	w, offset := newSpreadWorld(t)
	w.crash(offset - ms)
	w.expect()
	w.run(ms)
	w.expect("1m0s succeeded")
	equal(t, "next wake", w.shard.NextWake(), epoch.Add(2*minute+offset))
}

func TestSlotThatWaitsOutItsSpreadNeverVanishes(t *testing.T) {
	for name, test := range map[string]struct {
		act              func(*world)
		executions, gaps []string
	}{
		"pause": {act: func(w *world) {
			w.do(shard.Request{Kind: shard.Pause})
			w.crash(55 * second)
			w.do(shard.Request{Kind: shard.Resume})
		}, gaps: []string{"1m0s-1m0s 1 paused"}},
		"delete":       {act: func(w *world) { w.do(shard.Request{Kind: shard.Delete}) }, gaps: []string{"1m0s-1m0s 1 deleted"}},
		"outage":       {act: func(w *world) { w.crash(55 * second) }, gaps: []string{"1m0s-1m0s 1 misfire"}},
		"new schedule": {act: func(w *world) { w.save(spec.Job{Schedule: every("1h")}) }, executions: []string{"1m0s succeeded"}},
		"other edit": {act: func(w *world) {
			w.save(spec.Job{Schedule: spec.Schedule{Every: "1m", Spread: "50s"}})
			w.expect()
		}, executions: []string{"1m0s succeeded"}},
	} {
		t.Run(name, func(t *testing.T) {
			w, _ := newSpreadWorld(t)
			test.act(w)
			w.runTo(2 * minute)
			w.expect(test.executions...)
			w.expectGaps(test.gaps...)
		})
	}
}
