//go:build linux

package chaos_test

import (
	"cmp"
	"flag"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/hotaru/hotaru/e2e/chaos"
	"github.com/hotaru/hotaru/e2e/harness"
	"github.com/hotaru/hotaru/shared/loop"
)

var (
	full     = flag.Bool("full", false, "run at the full size, with a random seed")
	seed     = flag.Uint64("seed", 0, "the seed that decides the faults")
	duration = flag.Duration("duration", 0, "how long faults go on; 10m with -full")
	rate     = flag.Int("rate", 0, "fires a second; 200 with -full")
)

// size is how much a run does.
type size struct {
	seed uint64
	rate int
	// Vitals are read after warmUp of faults, and again after the rest of duration.
	duration, warmUp time.Duration
	// hold is the longest that a fault is held, and reading how long vitals are watched for their floor.
	hold, reading time.Duration
	// longest is how long the slowest handlers take.
	longest time.Duration
	// clients is how many call the API.
	clients int
	// silence is how long an instance is frozen before the random faults, if at all.
	silence time.Duration
	// transit is the evidence's. Only the full run has the machine to itself, and is held to a short one.
	transit time.Duration
}

func chosenSize() size {
	if *full {
		total := cmp.Or(*duration, 10*time.Minute)
		return size{
			seed: cmp.Or(*seed, 1+rand.Uint64N(1e9)), rate: cmp.Or(*rate, 200),
			duration: total, warmUp: total / 5, hold: 30 * time.Second, reading: 20 * time.Second,
			// Both outlast what Hotaru allows a stop, and a silence under a short lostAfter.
			longest: 40 * time.Second, silence: 32 * time.Second, clients: 30, transit: time.Second,
		}
	}
	// This seed soon stops the database and kills a scheduler and a gateway. It leaves out the slow start of Kafka.
	return size{
		seed: cmp.Or(*seed, 1307), rate: cmp.Or(*rate, len(kinds)),
		duration: cmp.Or(*duration, 12*time.Second), hold: 6 * time.Second, reading: 2 * time.Second,
		longest: 3 * time.Second, clients: 4, transit: 15 * time.Second,
	}
}

func TestChaos(t *testing.T) {
	size := chosenSize()
	t.Logf("seed %d: %d fires a second, under faults for %s", size.seed, size.rate, size.duration)
	r := startRig(t)
	load, storm := startLoad(r, size), newStorm(r, size.seed, size.hold)

	load.awaitHeldWork(smallMortal)
	storm.playAlone("kill "+smallMortal, time.Second)
	if size.silence > 0 {
		storm.playAlone("freeze "+remote, size.silence)
	}

	// Both readings are of the same processes under the same load. The first follows
	// some faults too, so that pools and buffers have grown to what a recovery needs.
	storm.rage(size.warmUp)
	load.awaitRecovery(storm.harms)
	before := r.readFloors(size.reading)
	storm.rage(size.duration - size.warmUp)
	load.awaitRecovery(storm.harms)
	r.awaitLevel(before, size.reading)

	load.stop()
	r.awaitIdle()
	// The API may not show the last fires of a burst at once. No breach of a promise heals with time.
	var evidence chaos.Evidence
	var findings []chaos.Finding
	for deadline := time.Now().Add(30 * time.Second); ; loop.Sleep(t.Context(), 5*time.Second) {
		last := time.Now().After(deadline)
		evidence = load.evidence(storm.harms)
		evidence.Transit = size.transit
		findings = chaos.Judge(evidence)
		if len(findings) == 0 || last {
			break
		}
	}
	r.note("seed %d; faults: %s\nAPI calls: %s\n%s", size.seed, chaos.Tally(storm.struck), chaos.Tally(load.answers), chaos.Summary(evidence))
	r.report(findings)
}

// patiently is harness.Await for a check that is costly, and whose failure leaves more to be learnt.
func patiently(t *testing.T, what string, check func() error) {
	t.Helper()
	// An idle connection between services lasts a minute, and so may the wait for a loss.
	for deadline := time.Now().Add(2 * harness.Patience); ; loop.Sleep(t.Context(), time.Second) {
		last, err := time.Now().After(deadline), check()
		if err == nil {
			return
		}
		if last {
			t.Errorf("%s: %v", what, err)
			return
		}
	}
}
