package app

import (
	"context"
	"fmt"
	"time"

	"github.com/hotaru/hotaru/shared/control"
	"github.com/hotaru/hotaru/shared/domain/fault"
	"github.com/hotaru/hotaru/shared/domain/ident"
	"github.com/hotaru/hotaru/shared/domain/job"
	"github.com/hotaru/hotaru/shared/domain/shard"
	"github.com/hotaru/hotaru/shared/loop"
)

const (
	// requestLife is how long an owner may take to pick a request up. It outlasts
	// a takeover, and keeps a trigger from running long after its caller gave up.
	requestLife = 20 * time.Second
	// answerGrace is how much longer the caller waits, for the owner's commit.
	answerGrace = 3 * time.Second
	maxKeyBytes = 1024

	firstOutcomePoll = time.Millisecond
	maxOutcomePoll   = 25 * time.Millisecond
)

// Requester sends changes to the owners of shards, wherever they run.
type Requester struct {
	Desk    Desk
	Hints   Hints
	Clock   *Clock
	Shards  int
	Setback *Setback
}

// ask sends one request to the owner of its job. A refusal is returned as the error.
func (q Requester) ask(ctx context.Context, origin control.Origin, request shard.Request) (shard.Outcome, error) {
	request.Shard = ident.JobShard(request.Job, q.Shards)
	outcomes, err := q.askAll(ctx, origin, []shard.Request{request})
	return outcomes[request.Shard], err
}

// askAll sends at most one request to each shard, and waits for every outcome.
func (q Requester) askAll(ctx context.Context, origin control.Origin, requests []shard.Request) (map[int]shard.Outcome, error) {
	if origin.Key == "" || len(origin.Key) > maxKeyBytes {
		return nil, fault.New(fault.Invalid, "a request key must have 1 to %d bytes", maxKeyBytes)
	}
	if err := job.CheckText("reason", origin.Reason); err != nil {
		return nil, err
	}
	// The request might be stored, but its caller would wait in vain for the commit.
	if err := q.Setback.recent(); err != nil {
		return nil, err
	}
	now := q.Clock.Now()
	for i := range requests {
		requests[i].Key, requests[i].Actor, requests[i].Reason, requests[i].At = origin.Key, origin.Actor, origin.Reason, now
	}
	ctx, cancel := context.WithTimeout(ctx, requestLife+answerGrace)
	defer cancel()
	if err := q.Desk.Submit(ctx, requests, now.Add(requestLife)); err != nil {
		return nil, fmt.Errorf("submit request: %w", err)
	}
	_ = q.Hints.Hint(ctx, RequestsHint) // Without it, the owner's slow poll finds the request.

	for wait := firstOutcomePoll; loop.Pause(ctx, wait); wait = min(wait*3/2, maxOutcomePoll) {
		// The request is stored, so a failed look is worth another.
		outcomes, err := q.Desk.Outcomes(ctx, origin.Key)
		if err == nil && answered(requests, outcomes) {
			return outcomes, firstFault(requests, outcomes)
		}
	}
	silence := fault.New(fault.Unavailable,
		"no scheduler answered within %s; the change may have been made, and if not, it will not be", requestLife)
	if cause := q.Setback.recent(); cause != nil {
		silence.Fields = []fault.Field{{Path: "scheduler", Cause: cause.Error()}}
	}
	return nil, silence
}

func answered(requests []shard.Request, outcomes map[int]shard.Outcome) bool {
	for i := range requests {
		if _, ok := outcomes[requests[i].Shard]; !ok {
			return false
		}
	}
	return true
}

func firstFault(requests []shard.Request, outcomes map[int]shard.Outcome) error {
	for i := range requests {
		if refusal := outcomes[requests[i].Shard].Fault; refusal != nil {
			return refusal
		}
	}
	return nil
}
