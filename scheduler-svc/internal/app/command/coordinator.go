package command

import (
	"context"
	"crypto/rand"
	"fmt"
	"log/slog"
	mathrand "math/rand/v2"
	"slices"
	"time"

	"github.com/hotaru/hotaru/scheduler-svc/internal/app/engine"
	"github.com/hotaru/hotaru/shared/control"
	"github.com/hotaru/hotaru/shared/domain/fault"
	"github.com/hotaru/hotaru/shared/domain/scheduling/shard"
	"github.com/hotaru/hotaru/shared/loop"
)

const (
	// A change that finds its jobs reserved tries again after a random pause, which doubles between these.
	firstBusyPause = 10 * time.Millisecond
	maxBusyPause   = 500 * time.Millisecond
	// cleanupTimeout bounds the release of reservations for a caller who has gone.
	cleanupTimeout = 2 * time.Second
	// expiryInterval is how often a node looks for reservations whose coordinator has died.
	expiryInterval = 2 * time.Second
)

// Coordinator makes a change that spans shards all or nothing, by two-phase commit:
//
//  1. The owner of each shard checks its part, and reserves what the part needs.
//  2. One transaction stores the decision. If that is to commit, it also stores the request that
//     carries out each part. These have no deadline, so whoever owns the shard will apply them.
//  3. Otherwise the reservations are released.
//
// Every step is stored under a key that follows from the call's. So any node that is
// sent the call again resumes it, and reaches the same answer.
type Coordinator struct {
	Requester  Requester
	Decisions  Decisions
	RulesCache *engine.RulesCache
}

// multiShardChange is what a Coordinator commits.
type multiShardChange struct {
	// prepares and finishes have one request each for the same shards, which may be none.
	prepares, finishes []shard.Request
	// check, if set, runs once every shard has prepared, and may refuse the whole. A slow read belongs
	// here and not in write, during which SQLite commits no fire.
	check func(context.Context) error
	// write, if set, makes the part that belongs to no shard, and may refuse the whole.
	write func(context.Context, Transaction) (Decision, error)
}

// editOneShard sends a Save or a Delete, which needs no second phase.
func (c Coordinator) editOneShard(ctx context.Context, origin control.Origin, request shard.Request) (shard.RequestResult, error) {
	var result shard.RequestResult
	request.At = c.Requester.Clock.Now()
	err := c.retryWhileBusy(ctx, origin, func(attempt control.Origin) (bool, error) {
		results, err := c.Requester.sendAll(ctx, attempt, []shard.Request{request})
		result = results[request.Shard]
		return result.Busy, err
	})
	return result, err
}

// retryWhileBusy gives each try a key of its own, since a key keeps its first answer.
func (c Coordinator) retryWhileBusy(ctx context.Context, origin control.Origin, try func(control.Origin) (busy bool, err error)) error {
	origin = withDeadline(origin, c.Requester.Clock)
	if err := checkOrigin(origin); err != nil {
		return err
	}
	attempt, pause := origin, firstBusyPause
	for number := 2; ; number++ {
		if busy, err := try(attempt); err != nil || !busy {
			return err
		}
		if !loop.Sleep(ctx, pause/2+mathrand.N(pause/2)) {
			return fmt.Errorf("wait for another change: %w", ctx.Err())
		}
		if c.Requester.timeLeft(origin) <= 0 {
			return deadlineError()
		}
		attempt.Key = fmt.Sprint(origin.Key, "/", number)
		pause = min(2*pause, maxBusyPause)
	}
}

// commit returns once every shard has made its part, with their results. A refusal is returned as the error.
func (c Coordinator) commit(
	ctx context.Context, origin control.Origin, parts multiShardChange,
) (decision Decision, results map[int]shard.RequestResult, err error) {
	requested := c.Requester.Clock.Now()
	var key string
	err = c.retryWhileBusy(ctx, origin, func(attempt control.Origin) (busy bool, err error) {
		key = attempt.Key
		decision, err = c.prepareAndDecide(ctx, attempt, parts, requested)
		return decision.Abandoned, err
	})
	switch {
	case err != nil:
		return Decision{}, nil, err
	case decision.Fault != nil:
		return Decision{}, nil, decision.Fault
	case len(parts.finishes) == 0:
		return decision, nil, nil
	}

	shards := shardsOf(parts.finishes)
	waiter := c.Requester.Results.Add(key, shards)
	defer c.Requester.Results.Remove(waiter)
	ctx, cancel := context.WithTimeout(ctx, control.ChangeLifetime)
	defer cancel()
	results, err = c.Requester.await(ctx, waiter, shards)
	if results == nil {
		err = fault.New(fault.Unavailable, "change-not-yet-applied",
			"the whole change is committed, but some shards have yet to apply it; each will as soon as it has an owner")
	}
	return decision, results, err
}

// prepareAndDecide makes one try. requested is when the call came. Requests are applied in that order, so older calls go
// first.
func (c Coordinator) prepareAndDecide(
	ctx context.Context, origin control.Origin, parts multiShardChange, requested time.Time,
) (Decision, error) {
	vote, prepareErr := c.prepare(ctx, origin, parts.prepares, requested)
	if fault.IsBusy(prepareErr) {
		return Decision{}, prepareErr // No shard was asked.
	}
	if vote.Committed() && parts.check != nil {
		vote, prepareErr = decisionOf(parts.check(ctx))
	}
	if prepareErr != nil {
		vote = Decision{Abandoned: true}
		// The caller may have gone, and others should not wait for the deadline.
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(context.WithoutCancel(ctx), cleanupTimeout)
		defer cancel()
	}
	decision, err := c.Decisions.Decide(ctx, origin.Key, origin.Deadline, func(tx Transaction) (decision Decision, err error) {
		if !vote.Committed() {
			return vote, nil
		}
		if parts.write != nil {
			decision, err = parts.write(ctx, tx)
			if err != nil || !decision.Committed() {
				return decision, err
			}
		}
		finishes := slices.Clone(parts.finishes)
		for i := range finishes {
			finishes[i].At, finishes[i].Reserved = requested, origin.Key
			c.Requester.setEnvelope(&finishes[i], origin)
		}
		return decision, tx.Submit(ctx, finishes)
	})
	if err != nil {
		return Decision{}, fmt.Errorf("commit the change: %w", err)
	}
	if decision.Committed() {
		return decision, nil
	}
	_ = c.release(ctx, origin.Key, shardsOf(parts.prepares)) // Without it, the reservations expire.
	if decision.Abandoned && c.Requester.timeLeft(origin) > 0 {
		return decision, prepareErr
	}
	return decision, nil
}

// prepare returns the decision that the shards' answers call for. If it has not got them all, it also returns why.
func (c Coordinator) prepare(ctx context.Context, origin control.Origin, prepares []shard.Request, requested time.Time) (Decision, error) {
	if len(prepares) == 0 {
		return Decision{}, nil
	}
	prepares = slices.Clone(prepares)
	for i := range prepares {
		reservation := *prepares[i].Reservation
		reservation.Change, reservation.Deadline = origin.Key, origin.Deadline
		prepares[i].At, prepares[i].Reservation = requested, &reservation
	}
	origin.Key += "/prepare"
	results, err := c.Requester.sendAll(ctx, origin, prepares)
	if results == nil {
		return Decision{Abandoned: true}, err
	}
	var vote Decision
	for _, number := range shardsOf(prepares) {
		if refusal := results[number].Fault; refusal != nil {
			return Decision{Fault: refusal}, nil
		}
		vote.Abandoned = vote.Abandoned || results[number].Busy
	}
	return vote, nil
}

// release asks shards to end the reservations of a change that was decided and not committed. It does not wait for them.
func (c Coordinator) release(ctx context.Context, change string, shards []int) error {
	key, now := rand.Text(), c.Requester.Clock.Now()
	requests := make([]shard.Request, len(shards))
	for i, number := range shards {
		requests[i] = shard.Request{Shard: number, Key: key, Kind: shard.ReleaseReservation, At: now, Reserved: change}
	}
	if err := c.Requester.Submitter.Submit(ctx, requests, now.Add(control.ChangeLifetime)); err != nil {
		return fmt.Errorf("release the reservations of change %s: %w", change, err)
	}
	for _, number := range shards {
		c.Requester.Notify(number)
	}
	return nil
}

// AbandonExpired frees, until ctx ends, what is reserved for changes that nobody decided in time.
func (c Coordinator) AbandonExpired(ctx context.Context, log *slog.Logger) {
	failure := loop.FailureLog{Log: log, Action: "release expired reservations"}
	for loop.Sleep(ctx, expiryInterval) {
		failure.Note(ctx, c.abandonExpired(ctx))
	}
}

func (c Coordinator) abandonExpired(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, engine.StoreTimeout)
	defer cancel()
	now := c.Requester.Clock.DatabaseNow()
	expired, err := c.Decisions.ExpiredReservations(ctx, now)
	if err != nil {
		return err
	}
	for change, shards := range expired {
		decision, err := c.Decisions.Decide(ctx, change, now, func(Transaction) (Decision, error) { return Decision{Abandoned: true}, nil })
		// The reservations of a committed change end when its parts are applied.
		if err == nil && !decision.Committed() {
			err = c.release(ctx, change, shards)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func shardsOf(requests []shard.Request) []int {
	shards := make([]int, len(requests))
	for i := range requests {
		shards[i] = requests[i].Shard
	}
	return shards
}
