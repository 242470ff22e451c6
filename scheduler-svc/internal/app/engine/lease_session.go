package engine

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

// leaseSession is a node's ownership of one shard under one token.
type leaseSession struct {
	end context.CancelFunc
	// token is zero until the lease is acquired, and shard is nil until the shard is loaded.
	token atomic.Int64
	shard atomic.Pointer[ownedShard]
	done  atomic.Bool
}

// runSession acquires and loads a shard, and fetches its inputs. It returns when the commit loop drops the shard, or when
// ctx has ended and the shard is handed over.
func (n *Node) runSession(ctx context.Context, session *leaseSession, number int) error {
	s, err := n.load(ctx, session, number)
	if s == nil {
		return err
	}
	l := n.loopOf(number)
	select {
	case l.additions <- s.ownedShard:
	case <-ctx.Done():
		return nil
	}
	session.shard.Store(s.ownedShard)
	n.wakeRequestReader.Notify()
	n.log.Debug("holding shard", "shard", number, "token", s.lease.Token)

	n.fetchInputs(ctx, l, s)
	select {
	case <-s.removed:
		return nil
	case l.removals <- s.ownedShard:
		<-s.removed
	}
	releaseCtx, cancel := context.WithTimeout(context.WithoutCancel(ctx), handoverTimeout)
	defer cancel()
	if err := n.stores.Leases.Release(releaseCtx, s.lease); err != nil {
		return fmt.Errorf("release: %w", err)
	}
	return n.stores.Notifier.Notify(releaseCtx, LeasesChanged)
}

// loadedShard is an ownedShard, with copies of what its session needs: only the commit loop may read the shard itself.
type loadedShard struct {
	*ownedShard
	lease          shard.Lease
	reportPosition int64
}

// load returns nil and no error if another node has the shard.
func (n *Node) load(ctx context.Context, session *leaseSession, number int) (*loadedShard, error) {
	select {
	case n.loadSlots <- struct{}{}:
		defer func() { <-n.loadSlots }()
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	ctx, cancel := context.WithTimeout(ctx, loadTimeout)
	defer cancel()
	acquireCtx, cancelAcquire := context.WithTimeout(ctx, StoreTimeout)
	defer cancelAcquire()
	lease, acquired, err := n.stores.Leases.Acquire(acquireCtx, n.self.ID, number)
	if err != nil || !acquired {
		return nil, err
	}
	session.token.Store(lease.Token)
	snapshot, err := n.stores.Shards.Load(ctx, lease)
	if err != nil {
		return nil, fmt.Errorf("load: %w", err)
	}
	if err := n.restores.checkLoaded(ctx, &snapshot); err != nil {
		return nil, err
	}
	batches, err := n.stores.Commands.CommandBatches(ctx, number)
	if err != nil {
		return nil, fmt.Errorf("read the outbox: %w", err)
	}
	n.relay.enqueue(batches)
	if err := n.refreshRules(ctx); err != nil {
		return nil, err
	}
	snapshot.Zones, err = n.rulesCache.zonesOfShard(ctx, n.stores.Rules, snapshot.ZoneRelease)
	if err != nil {
		return nil, err
	}

	snapshot.Retention = n.retention
	snapshot.Events = n.events != nil
	var seed [32]byte
	_, _ = cryptorand.Read(seed[:]) // It never fails.
	state := shard.Load(snapshot, rand.NewChaCha8(seed).Uint64, n.clock.Now())
	return &loadedShard{ownedShard: newOwnedShard(state), lease: lease, reportPosition: snapshot.ReportPosition}, nil
}

// fetchInputs reads the shard's reports and history, until ctx ends or the commit loop removes the shard.
func (n *Node) fetchInputs(ctx context.Context, l *commitLoop, s *loadedShard) {
	ctx, cancel := context.WithCancel(ctx)
	var fetchers sync.WaitGroup
	fetchers.Go(func() { n.fetchReports(ctx, l, s) })
	fetchers.Go(func() { n.fetchHistory(ctx, l, s) })
	select {
	case <-s.removed:
	case <-ctx.Done():
	}
	cancel()
	fetchers.Wait()
}

func (n *Node) fetchReports(ctx context.Context, l *commitLoop, s *loadedShard) {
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
		s.batchesFetched.Add(1)
		select {
		case s.reports <- fetchedReports{batch: batch, began: began}:
			l.wake.Notify()
		case <-ctx.Done():
		}
	}
}

// fetchHistory does the loads that the shard's historyCache asks for. It repeats one that fails.
func (n *Node) fetchHistory(ctx context.Context, l *commitLoop, s *loadedShard) {
	failure := loop.FailureLog{Log: n.log.With("shard", s.lease.Shard), Action: "read history"}
	for {
		var ids []ident.Execution
		select {
		case ids = <-s.history.wanted:
		case <-ctx.Done():
			return
		}
		for more := true; more; more = loop.Sleep(ctx, readRetry) {
			callCtx, cancel := context.WithTimeout(ctx, StoreTimeout)
			found, err := n.stores.Shards.Finished(callCtx, ids)
			cancel()
			failure.Note(ctx, err)
			if err == nil {
				s.history.found <- found
				l.wake.Notify()
				break
			}
		}
	}
}
