package app

import (
	"context"
	cryptorand "crypto/rand"
	"fmt"
	"math/rand/v2"
	"sync"
	"sync/atomic"
	"time"

	"github.com/hotaru/hotaru/shared/domain/ident"
	"github.com/hotaru/hotaru/shared/domain/scheduling/shard"
	"github.com/hotaru/hotaru/shared/loop"
)

const (
	// loadTimeout is enough for a shard of millions of jobs.
	loadTimeout = 5 * time.Minute
	readRetry   = 500 * time.Millisecond
)

// tenure is a node's hold on one shard under one token.
type tenure struct {
	end context.CancelFunc
	// token is zero until the lease is acquired, and seat nil until the shard is loaded.
	token atomic.Int64
	seat  atomic.Pointer[seat]
	done  atomic.Bool
}

// hold acquires and loads a shard, and feeds it its reports. It returns when the
// lane drops the shard, or after ctx has ended and the shard is handed over.
func (n *Node) hold(ctx context.Context, t *tenure, number int) error {
	s, err := n.load(ctx, t, number)
	if s == nil {
		return err
	}
	lane := n.laneOf(number)
	select {
	case lane.arrivals <- s.seat:
	case <-ctx.Done():
		return nil
	}
	t.seat.Store(s.seat)
	n.pollSoon.Notify()
	n.log.Debug("holding shard", "shard", number, "token", s.lease.Token)

	n.feed(ctx, lane, s)
	select {
	case <-s.vacated:
		return nil
	case lane.departures <- s.seat:
		<-s.vacated
	}
	releaseCtx, cancel := context.WithTimeout(context.WithoutCancel(ctx), handoverTimeout)
	defer cancel()
	if err := n.firing.Release(releaseCtx, s.lease); err != nil {
		return fmt.Errorf("release: %w", err)
	}
	return n.firing.Hint(releaseCtx, LeasesHint)
}

// loaded is a seat, with what its tenure may read while the lane has the shard.
type loaded struct {
	*seat
	lease          shard.Lease
	reportPosition int64
}

// load returns nil and no error if another node has the shard.
func (n *Node) load(ctx context.Context, t *tenure, number int) (*loaded, error) {
	select {
	case n.loading <- struct{}{}:
		defer func() { <-n.loading }()
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	ctx, cancel := context.WithTimeout(ctx, loadTimeout)
	defer cancel()
	acquireCtx, cancelAcquire := context.WithTimeout(ctx, storeTimeout)
	defer cancelAcquire()
	lease, acquired, err := n.firing.Acquire(acquireCtx, n.self.ID, number)
	if err != nil || !acquired {
		return nil, err
	}
	t.token.Store(lease.Token)
	snapshot, err := n.firing.Load(ctx, lease)
	if err != nil {
		return nil, fmt.Errorf("load: %w", err)
	}
	if err := n.restores.checkLoaded(ctx, &snapshot); err != nil {
		return nil, err
	}
	parcels, err := n.firing.Parcels(ctx, number)
	if err != nil {
		return nil, fmt.Errorf("read the outbox: %w", err)
	}
	n.relay.enqueue(parcels)
	if err := n.refreshRules(ctx); err != nil {
		return nil, err
	}
	snapshot.Zones, err = n.rulings.zonesOf(ctx, n.firing, snapshot.ZoneRelease)
	if err != nil {
		return nil, err
	}

	snapshot.Retention, snapshot.Events = n.retention, n.events != nil
	var seed [32]byte
	_, _ = cryptorand.Read(seed[:]) // It never fails.
	state := shard.Load(snapshot, rand.NewChaCha8(seed).Uint64, n.clock.Now())
	return &loaded{seat: newSeat(state), lease: lease, reportPosition: snapshot.ReportPosition}, nil
}

// feed reads the shard's reports and history for its lane, until ctx ends or the seat is vacated.
func (n *Node) feed(ctx context.Context, lane *lane, s *loaded) {
	ctx, cancel := context.WithCancel(ctx)
	var feeders sync.WaitGroup
	feeders.Go(func() { n.feedReports(ctx, lane, s) })
	feeders.Go(func() { n.feedHistory(ctx, lane, s) })
	select {
	case <-s.vacated:
	case <-ctx.Done():
	}
	cancel()
	feeders.Wait()
}

func (n *Node) feedReports(ctx context.Context, lane *lane, s *loaded) {
	failure := loop.FailureLog{Log: n.log.With("shard", s.lease.Shard), Action: "read reports"}
	for position := s.reportPosition; ctx.Err() == nil; {
		began := n.clock.Now()
		batch, err := n.bus.ReadReports(ctx, s.lease.Shard, position)
		failure.Note(ctx, err)
		if err != nil {
			loop.Sleep(ctx, readRetry)
			continue
		}
		position = batch.Position
		s.readingsFetched.Add(1)
		select {
		case s.readings <- reading{batch: batch, began: began}:
			lane.wake.Notify()
		case <-ctx.Done():
		}
	}
}

// feedHistory does the loads that the seat's historyCache asks for. It repeats one that fails.
func (n *Node) feedHistory(ctx context.Context, lane *lane, s *loaded) {
	failure := loop.FailureLog{Log: n.log.With("shard", s.lease.Shard), Action: "read history"}
	for {
		var ids []ident.Execution
		select {
		case ids = <-s.history.wanted:
		case <-ctx.Done():
			return
		}
		for more := true; more; more = loop.Sleep(ctx, readRetry) {
			callCtx, cancel := context.WithTimeout(ctx, storeTimeout)
			found, err := n.firing.Finished(callCtx, ids)
			cancel()
			failure.Note(ctx, err)
			if err == nil {
				s.history.found <- found
				lane.wake.Notify()
				break
			}
		}
	}
}
