package chaos

import (
	"math"
	"math/rand/v2"
	"slices"
	"time"
)

// Episode is one fault, or two that overlap.
type Episode struct {
	// Cards are places in the deck, in the order in which they strike.
	Cards []int
	// Apart is the time between two strikes, Hold that from the last until they are healed, and Rest that until the next episode.
	Apart, Hold, Rest time.Duration
}

// Dealer draws faults from a shuffled deck, so that each comes once before any
// comes again. Its seed alone decides the episodes, however long they then take.
type Dealer struct {
	random  *rand.Rand
	targets []string
	longest time.Duration
	left    []int
}

// NewDealer takes what each card of the deck harms, and the longest hold.
func NewDealer(seed uint64, targets []string, longest time.Duration) *Dealer {
	return &Dealer{random: rand.New(rand.NewPCG(seed, 0)), targets: targets, longest: longest}
}

// Deal returns the next episode. Its faults have different targets.
func (d *Dealer) Deal() Episode {
	if len(d.left) == 0 {
		d.left = d.random.Perm(len(d.targets))
	}
	count := 1
	if len(d.left) > 1 && d.random.IntN(3) > 0 && d.targets[d.left[0]] != d.targets[d.left[1]] {
		count = 2
	}
	cards := slices.Clone(d.left[:count])
	d.left = d.left[count:]
	// Half of the holds end within a lease, and some outlast every grace.
	hold := math.Pow(d.random.Float64(), 3)
	return Episode{Cards: cards, Apart: d.part(d.random.Float64() / 5), Hold: d.part(hold), Rest: d.part(d.random.Float64() / 10)}
}

func (d *Dealer) part(share float64) time.Duration {
	return time.Duration(share * float64(d.longest)).Round(time.Millisecond)
}
