package tcp

import (
	"fmt"
	"slices"
	"testing"
)

func TestAFloodOfStrangersPushesOutOnlyItsOwnHostsOldest(t *testing.T) {
	for name, flood := range map[string]struct{ bytes, room int }{
		"by number": {0, maxStrangers - 1},
		"by weight": {maxRegistration, (maxStrangersWeight - idleWeight) / (maxRegistration + idleWeight)},
	} {
		var (
			list    strangers
			evicted []string
		)
		meet := func(host, name string) *stranger {
			return list.meet(host, func(error) { evicted = append(evicted, name) })
		}
		all := []*stranger{meet("quiet", "the executor")}
		for i := range flood.room + 2 {
			all = append(all, meet("loud", fmt.Sprint(i)))
			list.heard(all[i+1], flood.bytes)
		}
		list.heard(all[1], maxStrangersWeight) // Its last read comes after it was closed.
		if !slices.Equal(evicted, []string{"0", "1"}) {
			t.Errorf("%s: it closed %q", name, evicted)
		}
		for _, s := range all {
			list.forget(s)
		}
		if len(list.all) > 0 || list.weight != 0 || len(list.ofHost) > 0 {
			t.Errorf("%s: %d are left, which weigh %d: %v", name, len(list.all), list.weight, list.ofHost)
		}
	}
}
