package app

import (
	"context"
	"slices"
	"time"

	"github.com/hotaru/hotaru/shared/domain/scheduling/shard"
)

const (
	// requestPoll is the slow poll behind the hints.
	requestPoll = time.Second
	// requestsPerShard bounds the requests of one shard that are in memory.
	requestsPerShard = 100
)

// readRequests reads, in one round trip, the requests of every shard that has none in its
// lane, and hands them over. Only one goroutine may call it.
func (n *Node) readRequests(ctx context.Context) error {
	seats := map[int]*seat{}
	var numbers []int
	for number := range n.tenures {
		if s := n.seatOf(number); s != nil && s.requests.Load() == nil {
			seats[number] = s
			numbers = append(numbers, number)
		}
	}
	if len(numbers) == 0 {
		return nil
	}
	requests, err := n.firing.Requests(ctx, numbers, n.clock.Now(), requestsPerShard)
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
		s := seats[number]
		s.requests.Store(&requestBatch{unapplied: own, readAt: time.Now(), readingsAhead: s.readingsFetched.Load()})
	}
	// Lanes are woken last, so that each commits the answers of all its shards together.
	for number := range byShard {
		n.laneOf(number).wake.Notify()
	}
	return nil
}

func (n *Node) refreshRules(ctx context.Context) error {
	_, err := n.rulings.refreshFrom(ctx, n.firing)
	return err
}

// NotifyOwner tells the owner of a shard that a request has been stored for it. It does not wait.
func (n *Node) NotifyOwner(number int) {
	if n.seatOf(number) != nil {
		n.pollSoon.Notify()
	} else {
		n.hintSoon.Notify()
	}
}

func (n *Node) hintRequests(ctx context.Context) error { return n.firing.Hint(ctx, RequestsHint) }
