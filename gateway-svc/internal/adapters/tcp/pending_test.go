package tcp

import (
	"fmt"
	"slices"
	"testing"
)

func TestAFloodOfUnregisteredConnectionsPushesOutOnlyItsOwnHostsOldest(t *testing.T) {
	for name, flood := range map[string]struct{ bytes, room int }{
		"by number": {0, maxPending - 1},
		"by weight": {maxRegistration, (maxPendingBytes - readBufferBytes) / (maxRegistration + readBufferBytes)},
	} {
		var (
			list    pendingConns
			evicted []string
		)
		add := func(host, name string) *pendingConn {
			return list.add(host, func(error) { evicted = append(evicted, name) })
		}
		all := []*pendingConn{add("quiet", "the executor")}
		for i := range flood.room + 2 {
			all = append(all, add("loud", fmt.Sprint(i)))
			list.addBytes(all[i+1], flood.bytes)
		}
		list.addBytes(all[1], maxPendingBytes) // Its last read comes after it was closed.
		if !slices.Equal(evicted, []string{"0", "1"}) {
			t.Errorf("%s: it closed %q", name, evicted)
		}
		for _, s := range all {
			list.remove(s)
		}
		if len(list.all) > 0 || list.bytes != 0 || len(list.hostBytes) > 0 {
			t.Errorf("%s: %d are left, which weigh %d: %v", name, len(list.all), list.bytes, list.hostBytes)
		}
	}
}
