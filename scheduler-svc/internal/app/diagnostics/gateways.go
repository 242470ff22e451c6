package diagnostics

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/hotaru/hotaru/contracts/api"
	"github.com/hotaru/hotaru/shared/control"
	"github.com/hotaru/hotaru/shared/domain/text"
)

const (
	// statusTTL is how long the last status of a silent gateway is still shown.
	statusTTL  = 3 * control.GatewayStatusInterval
	maxRefused = 200
)

// GatewayStatuses has the latest status of each live gateway.
type GatewayStatuses struct {
	mu     sync.Mutex
	latest map[string]receivedStatus
}

type receivedStatus struct {
	control.GatewayStatus
	at time.Time
}

// Record keeps the status that a gateway has sent.
func (g *GatewayStatuses) Record(_ context.Context, status control.GatewayStatus) (struct{}, error) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.latest == nil {
		g.latest = map[string]receivedStatus{}
	}
	maps.DeleteFunc(g.latest, func(_ string, received receivedStatus) bool { return received.stale() })
	g.latest[status.Gateway] = receivedStatus{status, time.Now()}
	return struct{}{}, nil
}

func (r receivedStatus) stale() bool { return time.Since(r.at) > statusTTL }

// live sorts by gateway.
func (g *GatewayStatuses) live() (statuses []control.GatewayStatus) {
	g.mu.Lock()
	defer g.mu.Unlock()
	for _, gateway := range slices.Sorted(maps.Keys(g.latest)) {
		if received := g.latest[gateway]; !received.stale() {
			statuses = append(statuses, received.GatewayStatus)
		}
	}
	return statuses
}

// refused returns the newest refusals of all gateways.
func (g *GatewayStatuses) refused() []api.RefusedConnection {
	all := []api.RefusedConnection{}
	for _, status := range g.live() {
		all = append(all, status.Refused...)
	}
	slices.SortStableFunc(all, func(a, b api.RefusedConnection) int { return b.LastAt.Compare(a.LastAt) })
	return all[:min(len(all), maxRefused)]
}

// redisState returns the state of Redis, which only gateways use.
func (g *GatewayStatuses) redisState() (state string, detail text.Message) {
	var tried, failed int
	var example string
	for _, status := range g.live() {
		if status.Directory == nil {
			continue
		}
		tried++
		if status.Directory.Failure != "" {
			failed++
			example = cmp.Or(example, status.Gateway+": "+status.Directory.Failure)
		}
	}
	switch {
	case tried == 0:
		return api.IntegrationUnknown, text.New("redis-unreported", "no gateway has told this scheduler of it")
	case failed > 0:
		return api.IntegrationFailing, text.New("redis-failing", "%d of %d gateways cannot use it; %s", failed, tried, example)
	}
	return api.IntegrationOK, text.New("redis-working", "%d of %d gateways can use it", tried, tried)
}
