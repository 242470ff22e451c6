package shard_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/hotaru/hotaru/shared/domain/ident"
	"github.com/hotaru/hotaru/shared/domain/scheduling/shard"
	"github.com/hotaru/hotaru/shared/message"
)

// process is a native client that outlives the scheduler: it runs each attempt
// once, and keeps the result until it is released.
type process struct {
	w       *world
	work    time.Duration
	starts  map[time.Duration]int
	known   map[ident.Attempt]time.Time
	pending []message.Command
}

// step takes the commands that were sent, and reports what has ended.
func (p *process) step() {
	commands := p.w.sent
	p.w.sent = nil
	for _, c := range commands {
		started, known := p.known[c.Attempt]
		switch {
		case c.Kind == message.ReleaseResult:
			p.pending = slices.DeleteFunc(p.pending, func(kept message.Command) bool { return kept.Attempt == c.Attempt })
		case !known && c.Kind == message.Trigger:
			p.starts[c.Work.ScheduledAt.Sub(epoch)]++
			p.known[c.Attempt], p.pending = p.w.now, append(p.pending, c)
			p.w.report(c, message.Started)
		case !known:
			p.w.report(c, message.Disowned)
		case p.w.now.Before(started.Add(p.work)):
			p.w.report(c, message.Started, startedAt(started.Sub(epoch)))
		}
	}
	for _, c := range p.pending {
		if end := p.known[c.Attempt].Add(p.work); !p.w.now.Before(end) {
			p.w.report(c, message.Succeeded, happenedAt(end.Sub(epoch)), func(r *message.Report) { r.Kept = true })
		}
	}
}

func (p *process) run(d time.Duration) {
	for end := p.w.now.Add(d); p.w.now.Before(end); p.w.run(20 * ms) {
		p.step()
	}
}

func TestEachSlotOfACatchUpJobStartsOnceThroughRepeatedCrashes(t *testing.T) {
	for seed := range uint64(25) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			random := rand.New(rand.NewPCG(seed, 0))
			upTo := func(d time.Duration) time.Duration { return time.Duration(random.Int64N(int64(d/ms))) * ms }
			instance := native("a")
			w := newWorld(t, instance)
			p := &process{w: w, work: upTo(400 * ms), starts: map[time.Duration]int{}, known: map[ident.Attempt]time.Time{}}
			w.save(catchingUp)
			for range 10 {
				p.run(upTo(3 * second))
				w.sent, w.instances, w.completeFrom = nil, nil, w.now.Add(message.ReconnectWindow)
				w.crash(upTo(3 * second))
				w.run(upTo(3 * second))
				instance = reconnected(instance)
				w.connect(instance)
			}
			p.run(10 * second)
			w.do(shard.Request{Kind: shard.Pause})
			starts, states := map[time.Duration]int{}, []string{}
			for slot := second; slot <= w.now.Sub(epoch); slot += second {
				starts[slot], states = 1, append(states, fmt.Sprint(slot, " succeeded"))
			}
			p.run(30 * second)
			w.expect(states...)
			equal(t, "starts of each slot", p.starts, starts)
		})
	}
}
