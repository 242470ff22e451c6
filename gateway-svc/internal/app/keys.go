package app

import (
	"context"
	"slices"
	"sync/atomic"
	"time"

	"github.com/hotaru/hotaru/shared/control"
	"github.com/hotaru/hotaru/shared/domain/clocksync"
	"github.com/hotaru/hotaru/shared/domain/fault"
	"github.com/hotaru/hotaru/shared/loop"
)

const (
	// keyRefreshInterval bounds how long a revoked key goes on working. A frozen admin-svc node adds 1.5 s.
	keyRefreshInterval = 2 * time.Second
	// minKeyRefreshInterval limits the load that wrong keys can put on admin-svc, since each asks for a refresh.
	minKeyRefreshInterval = 200 * time.Millisecond
	// recheckTimeout bounds how long a refusal waits for a frozen admin-svc.
	recheckTimeout = 2 * time.Second
)

// keyring has the latest integration keys and clock reading from admin-svc. They stay in force while admin-svc is down.
type keyring struct {
	// loaded is closed when current is first set.
	loaded  chan struct{}
	current atomic.Pointer[keyList]
	// refreshSoon brings the next refresh forward, and nextRefresh is closed when that refresh has ended.
	refreshSoon loop.Signal
	nextRefresh atomic.Pointer[chan struct{}]
}

type keyList struct {
	byHash  map[string]control.Key
	started time.Time
	clock   clocksync.Estimate
}

func (k *keyring) now() time.Time {
	list := k.current.Load()
	return list.clock.Now(time.Since(list.started))
}

// check returns a fault unless the key is in force for the executor.
func (k *keyring) check(hash, executor string) error {
	switch key, known := k.current.Load().byHash[hash]; {
	case !known:
		return fault.New(fault.Unauthenticated, "registration-key-wrong", "the integration key is missing, wrong or revoked")
	case len(key.Executors) > 0 && !slices.Contains(key.Executors, executor):
		return fault.New(fault.Forbidden, "registration-key-not-for-executor",
			"the integration key %q is not for the executor %.256q", key.Name, executor)
	}
	return nil
}

// checkWithRefresh is check, but refreshes the keys before it refuses. The key may have been created a moment ago,
// and a client that was never admitted takes a refusal as final.
func (k *keyring) checkWithRefresh(ctx context.Context, hash, executor string) error {
	if k.check(hash, executor) == nil {
		return nil
	}
	read := *k.nextRefresh.Load()
	k.refreshSoon.Notify()
	select {
	case <-read:
	case <-time.After(recheckTimeout):
	case <-ctx.Done():
	}
	return k.check(hash, executor)
}

// Authorize returns a fault unless the key is in force for the executor.
func (g *Gateway) Authorize(ctx context.Context, key, executor string) error {
	return g.keys.checkWithRefresh(ctx, control.HashKey(key), executor)
}

// Authenticate returns a fault unless the key is in force for some executor.
func (g *Gateway) Authenticate(ctx context.Context, key string) error {
	if _, known := g.keys.current.Load().byHash[control.HashKey(key)]; known {
		return nil
	}
	if err := g.Authorize(ctx, key, ""); fault.Is(err, fault.Unauthenticated) {
		return err
	}
	return nil
}

func (g *Gateway) refreshKeysLoop(ctx context.Context) {
	failure := loop.FailureLog{Log: g.Log, Action: "read the integration keys"}
	list := keyList{started: time.Now()}
	for readings := int64(1); ; readings++ {
		read := *g.keys.nextRefresh.Swap(new(make(chan struct{})))
		failure.Note(ctx, g.refreshKeys(ctx, &list, readings))
		close(read)
		loop.Sleep(ctx, minKeyRefreshInterval)
		if g.keys.current.Load() != nil { // Until the first list has come, retry at the shortest interval.
			g.keys.refreshSoon.Wait(ctx, keyRefreshInterval-minKeyRefreshInterval)
		}
		if ctx.Err() != nil {
			return
		}
	}
}

// refreshKeys brings list up to date, and puts a copy of it in force.
func (g *Gateway) refreshKeys(ctx context.Context, list *keyList, readings int64) error {
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	asked := time.Since(list.started)
	keys, err := g.Admin.Keys(ctx)
	if err != nil {
		return err
	}
	// A gateway fires nothing, so it accepts every jump of the clock: each reading counts as a new confirmation.
	list.clock = list.clock.WithSample(clocksync.Sample{
		Database: keys.Now, Asked: asked, Answered: time.Since(list.started), Wall: keys.Now, Confirmations: readings,
	})
	list.byHash = make(map[string]control.Key, len(keys.Keys))
	for _, key := range keys.Keys {
		list.byHash[key.Hash] = key
	}
	previous := g.keys.current.Swap(new(*list))
	if previous == nil {
		close(g.keys.loaded)
	}
	g.closeRevoked()
	return nil
}

func (g *Gateway) closeRevoked() {
	g.mu.Lock()
	defer g.mu.Unlock()
	for _, s := range g.sessions {
		if err := g.keys.check(s.keyHash, s.entry.Executor); err != nil && !s.closed {
			g.Counters.Revoked.Add(1)
			s.link.Close(err)
		}
	}
}
