package chaos_test

import (
	"reflect"
	"slices"
	"testing"
	"time"

	"github.com/hotaru/hotaru/e2e/chaos"
)

func TestASeedDecidesEpisodesThatUseEveryCardAndHarmNothingTwice(t *testing.T) {
	targets := []string{"a", "a", "a", "b", "b", "c"}
	deal := func(seed uint64) (episodes []chaos.Episode) {
		for dealer := chaos.NewDealer(seed, targets, time.Minute); len(episodes) < 100; {
			episodes = append(episodes, dealer.Deal())
		}
		return episodes
	}
	episodes := deal(7)
	if !reflect.DeepEqual(episodes, deal(7)) || reflect.DeepEqual(episodes, deal(8)) {
		t.Error("the seed does not decide the episodes")
	}
	var cards []int
	for _, e := range episodes {
		cards = append(cards, e.Cards...)
		if len(e.Cards) == 2 && targets[e.Cards[0]] == targets[e.Cards[1]] || e.Hold > time.Minute {
			t.Errorf("got %+v", e)
		}
	}
	if len(cards) == len(episodes) {
		t.Error("no faults overlap")
	}
	for round := range slices.Chunk(cards[:len(cards)/len(targets)*len(targets)], len(targets)) {
		slices.Sort(round)
		if !slices.Equal(round, []int{0, 1, 2, 3, 4, 5}) {
			t.Errorf("a round has the cards %v", round)
		}
	}
}
