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
	// keyRefresh bounds how long a revoked key goes on working, but for the 1.5 s that a frozen admin-svc adds.
	keyRefresh = 2 * time.Second
	// keyRest is the least time between readings, however many strangers try keys.
	keyRest = 200 * time.Millisecond
	// recheckTimeout bounds how long a refusal waits for a frozen admin-svc.
	recheckTimeout = 2 * time.Second
)

// keyring is the last good word from admin-svc, which may be down for any time.
type keyring struct {
	// loaded is closed when current is first set.
	loaded  chan struct{}
	current atomic.Pointer[keyList]
	// readSoon brings the next reading forward, and nextRead is closed when that one has ended.
	readSoon loop.Signal
	nextRead atomic.Pointer[chan struct{}]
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

// admit returns a fault unless the key is in force for the executor.
func (k *keyring) admit(hash, executor string) error {
	switch key, known := k.current.Load().byHash[hash]; {
	case !known:
		return fault.New(fault.Unauthenticated, "the integration key is missing, wrong or revoked")
	case len(key.Executors) > 0 && !slices.Contains(key.Executors, executor):
		return fault.New(fault.Forbidden, "the integration key %q is not for the executor %.256q", key.Name, executor)
	}
	return nil
}

// admitAfresh is admit, but has the keys read again before it refuses. The key may have
// been made a moment ago, and a client that was never admitted takes a refusal as final.
func (k *keyring) admitAfresh(ctx context.Context, hash, executor string) error {
	if k.admit(hash, executor) == nil {
		return nil
	}
	read := *k.nextRead.Load()
	k.readSoon.Notify()
	select {
	case <-read:
	case <-time.After(recheckTimeout):
	case <-ctx.Done():
	}
	return k.admit(hash, executor)
}

// Admit returns the fault that Open would for a key.
func (g *Gateway) Admit(ctx context.Context, key, executor string) error {
	return g.keys.admitAfresh(ctx, control.HashKey(key), executor)
}

// Authenticate returns a fault unless the key is in force for some executor.
func (g *Gateway) Authenticate(ctx context.Context, key string) error {
	if _, known := g.keys.current.Load().byHash[control.HashKey(key)]; known {
		return nil
	}
	if err := g.Admit(ctx, key, ""); fault.Is(err, fault.Unauthenticated) {
		return err
	}
	return nil
}

func (g *Gateway) refreshKeys(ctx context.Context) {
	failure := loop.FailureLog{Log: g.Log, Action: "read the integration keys"}
	list := keyList{started: time.Now()}
	for readings := int64(1); ; readings++ {
		read := *g.keys.nextRead.Swap(new(make(chan struct{})))
		failure.Note(ctx, g.readKeys(ctx, &list, readings))
		close(read)
		if !loop.Sleep(ctx, keyRest) || g.keys.current.Load() != nil && !g.keys.readSoon.Wait(ctx, keyRefresh-keyRest) {
			return
		}
	}
}

// readKeys brings list up to date, and puts a copy of it in force.
func (g *Gateway) readKeys(ctx context.Context, list *keyList, readings int64) error {
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	asked := time.Since(list.started)
	keys, err := g.Admin.Keys(ctx)
	if err != nil {
		return err
	}
	// A gateway fires nothing, so it has no reason to doubt a jump: each reading confirms itself.
	list.clock = list.clock.WithSample(clocksync.Sample{Database: keys.Now, Asked: asked, Answered: time.Since(list.started), Wall: keys.Now, Confirmations: readings})
	list.byHash = make(map[string]control.Key, len(keys.Keys))
	for _, key := range keys.Keys {
		list.byHash[key.Hash] = key
	}
	if g.keys.current.Swap(new(*list)) == nil {
		close(g.keys.loaded)
	}
	g.closeRevoked()
	return nil
}

func (g *Gateway) closeRevoked() {
	g.mu.Lock()
	defer g.mu.Unlock()
	for _, s := range g.sessions {
		if err := g.keys.admit(s.keyHash, s.entry.Executor); err != nil && !s.closed {
			g.Tally.Revoked.Add(1)
			s.link.Close(err)
		}
	}
}
