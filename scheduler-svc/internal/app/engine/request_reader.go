package engine

import (
	"context"
	"slices"
	"time"

	"github.com/hotaru/hotaru/shared/domain/scheduling/shard"
)

const (
	// requestPoll is how often requests are read when no notification comes.
	requestPoll = time.Second
	// requestsPerShard bounds the requests of one shard that are in memory.
	requestsPerShard = 100
)

// readRequests reads, in one round trip, the requests of every shard that has none in memory, and hands them to the commit
// loops. Only one goroutine may call it.
func (n *Node) readRequests(ctx context.Context) error {
	shards := map[int]*ownedShard{}
	var numbers []int
	for number := range n.sessions {
		if s := n.owned(number); s != nil && s.requests.Load() == nil {
			shards[number] = s
			numbers = append(numbers, number)
		}
	}
	if len(numbers) == 0 {
		return nil
	}
	requests, err := n.stores.Requests.Requests(ctx, numbers, n.clock.Now(), requestsPerShard)
	if err != nil {
		return err
	}
	if slices.ContainsFunc(requests, func(request shard.Request) bool { return request.NeedsRules() }) {
		if err := n.refreshRules(ctx); err != nil {
			return err
		}
	}

	byShard := map[int][]shard.Request{}
	for _, request := range requests {
		byShard[request.Shard] = append(byShard[request.Shard], request)
	}
	for number, own := range byShard {
		s := shards[number]
		s.requests.Store(&requestBatch{unapplied: own, readAt: time.Now(), batchesAhead: s.batchesFetched.Load()})
	}
	// The loops are woken last, so that each commits the results of all its shards together.
	for number := range byShard {
		n.loopOf(number).wake.Notify()
	}
	return nil
}

func (n *Node) refreshRules(ctx context.Context) error {
	_, err := n.rulesCache.refreshFrom(ctx, n.stores.Rules)
	return err
}

// NotifyOwner tells the owner of a shard that a request has been stored for it. It does not wait.
func (n *Node) NotifyOwner(number int) {
	if n.owned(number) != nil {
		n.wakeRequestReader.Notify()
	} else {
		n.wakeNotifier.Notify()
	}
}

func (n *Node) notifyOfRequests(ctx context.Context) error {
	return n.stores.Notifier.Notify(ctx, RequestsChanged)
}
