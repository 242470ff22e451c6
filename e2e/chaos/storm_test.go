//go:build linux

package chaos_test

import (
	"slices"
	"time"

	"github.com/hotaru/hotaru/e2e/chaos"
	"github.com/hotaru/hotaru/e2e/fault"
	"github.com/hotaru/hotaru/e2e/harness"
	"github.com/hotaru/hotaru/shared/loop"
)

// card is a fault in the deck.
type card struct {
	fault.Fault
	// target is what it harms. Two faults never harm the same thing at once.
	target string
	effect chaos.Effect
	// awaitStart is set if healing starts a process.
	awaitStart func()
}

func (r *rig) deck() (deck []card) {
	add := func(target string, effect chaos.Effect, awaitStart func(), faults ...fault.Fault) {
		for _, f := range faults {
			deck = append(deck, card{f, target, effect, awaitStart})
		}
	}
	addService := func(nodes []*harness.Node, effect chaos.Effect) {
		first, second := nodes[0], nodes[1]
		add(first.Name, effect, func() { harness.Await(r.t, first.Ready) }, fault.Kill(first.Process), fault.Term(first.Process))
		add(first.Name, effect, nil, fault.Freeze(first.Process))
		add(second.Name, effect, nil, fault.Freeze(second.Process))
	}
	addService(r.Schedulers, chaos.Outage)
	addService(r.GatewayNodes, chaos.Outage)
	addService(r.Admins, chaos.APIOutage)
	add("postgres", chaos.Outage, nil, fault.Outage("postgres", r.postgres))
	add("redis", chaos.Outage, nil, fault.Outage("redis", r.redis), fault.Flush(r.redis))
	add("kafka", chaos.Outage, nil, fault.Outage("kafka", r.kafka))
	for _, topic := range fault.Topics {
		add("kafka", chaos.Outage, nil, fault.DeleteTopic(r.kafka, r.Namespace, topic))
	}
	for _, instance := range []string{mortal, smallMortal} {
		process := r.executors[instance]
		add(instance, chaos.Exit, func() { r.AwaitInstance(instance) }, fault.Kill(process), fault.Term(process))
	}
	add(smallMortal, chaos.Silence, nil, fault.Freeze(r.executors[smallMortal]))
	add(remote, chaos.Silence, nil, fault.Freeze(r.executors[remote]), fault.Stall(r.links...))
	add(remote, chaos.Disconnect, nil, fault.Cut(r.links...))
	for _, frame := range fault.Frames {
		add(remote, chaos.FrameLoss, nil, fault.Lose(frame, 20, r.links...))
	}
	return deck
}

// storm does what a dealer deals.
type storm struct {
	*rig
	cards  []card
	dealer *chaos.Dealer
	// struck counts the faults by name.
	struck map[string]int
	harms  []chaos.Harm
}

func newStorm(r *rig, seed uint64, hold time.Duration) *storm {
	s := &storm{rig: r, cards: r.deck(), struck: map[string]int{}}
	var targets []string
	for _, c := range s.cards {
		targets = append(targets, c.target)
	}
	s.dealer = chaos.NewDealer(seed, targets, hold)
	return s
}

// rage begins episodes for that long, and leaves every fault healed.
func (s *storm) rage(d time.Duration) {
	for end := time.Now().Add(d); time.Now().Before(end); {
		s.play(s.dealer.Deal())
	}
}

// playAlone strikes with one card, and leaves time for Hotaru to take note before any other.
// Random faults follow each other so closely that one often excuses what another does.
func (s *storm) playAlone(name string, hold time.Duration) {
	place := slices.IndexFunc(s.cards, func(c card) bool { return c.Name == name })
	s.play(chaos.Episode{Cards: []int{place}, Hold: hold, Rest: 4 * time.Second})
}

func (s *storm) play(episode chaos.Episode) {
	var others, restarts []card
	first := len(s.harms)
	for i, place := range episode.Cards {
		if i > 0 {
			loop.Sleep(s.t.Context(), episode.Apart)
		}
		c := s.cards[place]
		s.note("%s", c.Name)
		s.struck[c.Name]++
		from := time.Now()
		c.Strike(s.t)
		s.harms = append(s.harms, chaos.Harm{Target: c.target, Effect: c.effect, From: from, Struck: time.Now()})
		if c.awaitStart == nil {
			others = append(others, c)
		} else {
			restarts = append(restarts, c)
		}
	}
	loop.Sleep(s.t.Context(), episode.Hold)
	// A service that starts without its database exits, and no supervisor would start it again.
	for _, c := range slices.Concat(others, restarts) {
		c.Heal(s.t)
		s.note("    healed: %s", c.Name)
	}
	for _, c := range restarts {
		c.awaitStart()
	}
	for i := first; i < len(s.harms); i++ {
		s.harms[i].To = time.Now()
	}
	loop.Sleep(s.t.Context(), episode.Rest)
}
