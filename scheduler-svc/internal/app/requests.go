package app

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/hotaru/hotaru/shared/control"
	"github.com/hotaru/hotaru/shared/domain/fault"
	"github.com/hotaru/hotaru/shared/domain/ident"
	"github.com/hotaru/hotaru/shared/domain/job"
	"github.com/hotaru/hotaru/shared/domain/scheduling/shard"
)

const (
	// answerGrace is how long after a change's deadline its caller waits to hear of the commit.
	answerGrace = 3 * time.Second
	maxKeyBytes = 1024
	// maxWaitingCalls bounds the calls on one node that wait for owners.
	maxWaitingCalls = 1000
)

// Requester sends changes to the owners of shards, wherever they run.
type Requester struct {
	Desk     Desk
	Outcomes *OutcomeWatcher
	// Notify tells the owner of a shard that it has a request. Without it, its slow poll finds that.
	Notify  func(shard int)
	Clock   *Clock
	Shards  int
	Setback *Setback
}

// ask sends one request to the owner of its job. A refusal is returned as the error.
func (q Requester) ask(ctx context.Context, origin control.Origin, request shard.Request) (shard.RequestResult, error) {
	request.Shard = ident.JobShard(request.Job, q.Shards)
	outcomes, err := q.askAll(ctx, origin, []shard.Request{request})
	return outcomes[request.Shard], err
}

// askAll sends at most one request to each shard, and waits for every outcome.
func (q Requester) askAll(ctx context.Context, origin control.Origin, requests []shard.Request) (map[int]shard.RequestResult, error) {
	if err := checkOrigin(origin); err != nil {
		return nil, err
	}
	// The request might be stored, but its caller would wait in vain for the commit.
	if err := q.Setback.recent(); err != nil {
		return nil, err
	}
	origin = withDeadline(origin, q.Clock)
	life := q.timeLeft(origin)
	if life <= 0 {
		return nil, q.silence()
	}
	for i := range requests {
		q.stamp(&requests[i], origin)
	}
	shards := shardsOf(requests)
	// The waiter comes first, so that it misses no answer that a lane hands over.
	waiter := q.Outcomes.add(origin.Key, shards)
	defer q.Outcomes.remove(waiter)
	if q.Outcomes.waiting() > maxWaitingCalls {
		return nil, fault.Busy("%d changes are under way on this scheduler, which is the most; try again", maxWaitingCalls)
	}

	ctx, cancel := context.WithTimeout(ctx, life+shard.CommitWindow+answerGrace)
	defer cancel()
	if err := q.Desk.Submit(ctx, requests, q.Clock.Now().Add(life)); err != nil {
		return nil, fmt.Errorf("submit request: %w", err)
	}
	return q.await(ctx, waiter, shards)
}

func checkOrigin(origin control.Origin) error {
	if origin.Key == "" || len(origin.Key) > maxKeyBytes {
		return fault.New(fault.Invalid, "a request key must have 1 to %d bytes", maxKeyBytes)
	}
	// Calls share statements, so text that the database would refuse must not get that far.
	if strings.ContainsRune(origin.Key+origin.Actor, 0) {
		return fault.New(fault.Invalid, "the key or the actor of a request holds NUL")
	}
	return job.CheckText("reason", origin.Reason)
}

// timeLeft returns how long an owner may still apply a request, and commit it by the origin's deadline.
func (q Requester) timeLeft(origin control.Origin) time.Duration {
	return origin.Deadline.Sub(q.Clock.databaseNow()) - shard.CommitWindow
}

// stamp gives a request its envelope.
func (q Requester) stamp(request *shard.Request, origin control.Origin) {
	request.Key, request.Actor, request.Reason, request.OnlyGroups = origin.Key, origin.Actor, origin.Reason, origin.OnlyGroups
	if request.At.IsZero() {
		request.At = q.Clock.Now()
	}
}

// await tells the owners of shards that requests are stored for them, and waits for their
// outcomes until ctx ends. The first refusal, in the order of shards, is returned as the error.
func (q Requester) await(ctx context.Context, waiter *outcomeWaiter, shards []int) (map[int]shard.RequestResult, error) {
	for _, number := range shards {
		q.Notify(number)
	}
	select {
	case <-waiter.done:
		return waiter.outcomes, firstFault(shards, waiter.outcomes)
	case <-ctx.Done():
		return nil, q.silence()
	}
}

func (q Requester) silence() error {
	silence := fault.New(fault.Unavailable,
		"no scheduler answered within %s; the change may have been made, and if not, it will not be", control.ChangeLifetime)
	if cause := q.Setback.recent(); cause != nil {
		silence.Fields = []fault.Field{{Path: "scheduler", Cause: cause.Error()}}
	}
	return silence
}

func firstFault(shards []int, outcomes map[int]shard.RequestResult) error {
	for _, number := range shards {
		if refusal := outcomes[number].Fault; refusal != nil {
			return refusal
		}
	}
	return nil
}
