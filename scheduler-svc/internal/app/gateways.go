package app

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/hotaru/hotaru/contracts/api"
	"github.com/hotaru/hotaru/shared/control"
)

const (
	// statusLife is how long a gateway that has gone silent is still quoted.
	statusLife = 3 * control.GatewayStatusInterval
	maxRefused = 200
)

// statusBoard has the latest status of each live gateway.
type statusBoard struct {
	mu     sync.Mutex
	latest map[string]heardStatus
}

type heardStatus struct {
	control.GatewayStatus
	at time.Time
}

// NoteGatewayStatus takes a gateway's account of itself.
func (n *Node) NoteGatewayStatus(_ context.Context, status control.GatewayStatus) (struct{}, error) {
	n.gateways.post(status)
	return struct{}{}, nil
}

func (b *statusBoard) post(status control.GatewayStatus) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.latest == nil {
		b.latest = map[string]heardStatus{}
	}
	maps.DeleteFunc(b.latest, func(_ string, heard heardStatus) bool { return heard.stale() })
	b.latest[status.Gateway] = heardStatus{status, time.Now()}
}

func (h heardStatus) stale() bool { return time.Since(h.at) > statusLife }

// live sorts by gateway.
func (b *statusBoard) live() (statuses []control.GatewayStatus) {
	b.mu.Lock()
	defer b.mu.Unlock()
	for _, gateway := range slices.Sorted(maps.Keys(b.latest)) {
		if heard := b.latest[gateway]; !heard.stale() {
			statuses = append(statuses, heard.GatewayStatus)
		}
	}
	return statuses
}

// refused returns the newest refusals of all gateways.
func (b *statusBoard) refused() []api.RefusedConnection {
	all := []api.RefusedConnection{}
	for _, status := range b.live() {
		all = append(all, status.Refused...)
	}
	slices.SortStableFunc(all, func(a, b api.RefusedConnection) int { return b.LastAt.Compare(a.LastAt) })
	return all[:min(len(all), maxRefused)]
}

// directory returns the state of Redis, which only gateways use.
func (b *statusBoard) directory() (state, detail string) {
	var tried, failed int
	var example string
	for _, status := range b.live() {
		if status.Directory == nil {
			continue
		}
		tried++
		if status.Directory.Failure != "" {
			failed, example = failed+1, cmp.Or(example, status.Gateway+": "+status.Directory.Failure)
		}
	}
	switch {
	case tried == 0:
		return api.IntegrationUnknown, "no gateway has told this scheduler of it"
	case failed > 0:
		return api.IntegrationFailing, fmt.Sprintf("%d of %d gateways cannot use it; %s", failed, tried, example)
	}
	return api.IntegrationOK, fmt.Sprintf("%d of %[1]d gateways can use it", tried)
}
