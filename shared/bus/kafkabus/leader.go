package kafkabus

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/segmentio/kafka-go"

	"github.com/hotaru/hotaru/shared/loop"
)

const (
	// slowAfter is how long a leader may take before the other brokers are asked whether it still leads.
	slowAfter = pollWait + 350*time.Millisecond
	// leaderPoll is how often a slow request checks whether the leader has changed.
	leaderPoll = 50 * time.Millisecond
)

var errLeaderMoved = fmt.Errorf("%w: the partition's leader has changed", ErrUnreachable)

// callLeader makes a request to a partition's leader. A frozen or powered-off broker breaks no
// connection, so the request is given up as soon as the cluster has elected another leader.
// The topic must have been opened.
func callLeader[Response any](
	ctx context.Context, t *topic, partition int, request func(context.Context, *kafka.Client) (Response, error),
) (Response, error) {
	l := t.currentLink()
	leader := l.leaderOf(partition)
	if leader == "" {
		var none Response
		return none, fmt.Errorf("partition %d has no leader: %w", partition, kafka.LeaderNotAvailable)
	}
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	slow := time.AfterFunc(slowAfter, func() {
		for t.currentLink().leaderOf(partition) == leader {
			t.refreshSoon.Notify()
			if !loop.Sleep(ctx, leaderPoll) {
				return
			}
		}
		cancel(errLeaderMoved)
	})
	defer slow.Stop()

	response, err := request(ctx, l.client)
	if t.currentLink() != l || t.lifetime.Err() != nil {
		l.close() // A request that began just as the link was closed has opened it again.
	}
	if err != nil && errors.Is(context.Cause(ctx), errLeaderMoved) {
		err = errLeaderMoved
	}
	return response, err
}

// checkLeaders returns nil if the leader of each partition answers.
func (t *topic) checkLeaders(ctx context.Context) error {
	if _, err := t.open(ctx); err != nil {
		return err
	}
	asked := map[string]bool{}
	for partition, leader := range t.currentLink().leaders {
		if asked[leader] {
			continue
		}
		asked[leader] = true
		if _, err := t.boundaryOffset(ctx, partition, kafka.LastOffset); err != nil {
			return fmt.Errorf("the leader of partition %d (%s): %w", partition, cmp.Or(leader, "none"), err)
		}
	}
	return nil
}
