package command

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/hotaru/hotaru/scheduler-svc/internal/app/engine"
	"github.com/hotaru/hotaru/shared/control"
	"github.com/hotaru/hotaru/shared/domain/fault"
	"github.com/hotaru/hotaru/shared/domain/ident"
	"github.com/hotaru/hotaru/shared/domain/job"
	"github.com/hotaru/hotaru/shared/domain/scheduling/shard"
	"github.com/hotaru/hotaru/shared/domain/text"
)

const (
	// answerGrace is how long after a change's deadline its caller waits to hear of the commit.
	answerGrace = 3 * time.Second
	maxKeyBytes = 1024
	// maxWaitingCalls bounds the calls on one node that wait for owners.
	maxWaitingCalls = 1000
)

// RequestSubmitter stores requests for the owners of shards.
type RequestSubmitter interface {
	// Submit stores all of the requests or none. One whose key its shard already
	// has is not stored again, but if it is unanswered a later deadline replaces its own.
	Submit(ctx context.Context, requests []shard.Request, deadline time.Time) error
}

// Requester sends changes to the owners of shards, wherever they run.
type Requester struct {
	Submitter RequestSubmitter
	Results   *engine.ResultWatcher
	// Notify tells the owner of a shard that it has a request. If that is lost, the owner finds the request at its next poll.
	Notify         func(shard int)
	Clock          *engine.Clock
	Shards         int
	LastStoreError *engine.LastStoreError
}

// send sends one request to the owner of its job. A refusal is returned as the error.
func (r Requester) send(ctx context.Context, origin control.Origin, request shard.Request) (shard.RequestResult, error) {
	request.Shard = ident.JobShard(request.Job, r.Shards)
	results, err := r.sendAll(ctx, origin, []shard.Request{request})
	return results[request.Shard], err
}

// sendAll sends at most one request to each shard, and waits for every result.
func (r Requester) sendAll(ctx context.Context, origin control.Origin, requests []shard.Request) (map[int]shard.RequestResult, error) {
	if err := checkOrigin(origin); err != nil {
		return nil, err
	}
	// The request might be stored, but its caller would wait in vain for the commit.
	if err := r.LastStoreError.Recent(); err != nil {
		return nil, err
	}
	origin = withDeadline(origin, r.Clock)
	life := r.timeLeft(origin)
	if life <= 0 {
		return nil, r.noAnswerError()
	}
	for i := range requests {
		r.setEnvelope(&requests[i], origin)
	}
	shards := shardsOf(requests)
	// The waiter comes first, so that it misses no result that a commit loop delivers.
	waiter := r.Results.Add(origin.Key, shards)
	defer r.Results.Remove(waiter)
	if r.Results.Waiting() > maxWaitingCalls {
		return nil, fault.Busy("changes-busy", "%d changes are under way on this scheduler, which is the most; try again", maxWaitingCalls)
	}

	ctx, cancel := context.WithTimeout(ctx, life+shard.CommitWindow+answerGrace)
	defer cancel()
	if err := r.Submitter.Submit(ctx, requests, r.Clock.Now().Add(life)); err != nil {
		return nil, fmt.Errorf("submit request: %w", err)
	}
	return r.await(ctx, waiter, shards)
}

func checkOrigin(origin control.Origin) error {
	if origin.Key == "" || len(origin.Key) > maxKeyBytes {
		return fault.New(fault.Invalid, "request-key-length", "a request key must have 1 to %d bytes", maxKeyBytes)
	}
	// Calls share statements, so text that the database would refuse must not get that far.
	if strings.ContainsRune(origin.Key+origin.Actor, 0) {
		return fault.New(fault.Invalid, "request-origin-holds-nul", "the key or the actor of a request holds NUL")
	}
	return job.CheckText("reason", origin.Reason)
}

// timeLeft returns how long an owner may still apply a request, and commit it by the origin's deadline.
func (r Requester) timeLeft(origin control.Origin) time.Duration {
	return origin.Deadline.Sub(r.Clock.DatabaseNow()) - shard.CommitWindow
}

// setEnvelope copies the key, the actor, the reason and the caller's groups into a request.
func (r Requester) setEnvelope(request *shard.Request, origin control.Origin) {
	request.Key, request.Actor, request.Reason, request.OnlyGroups = origin.Key, origin.Actor, origin.Reason, origin.OnlyGroups
	if request.At.IsZero() {
		request.At = r.Clock.Now()
	}
}

// await tells the owners of shards that requests are stored for them, and waits for their
// results until ctx ends. The first refusal, in the order of shards, is returned as the error.
func (r Requester) await(ctx context.Context, waiter *engine.ResultWaiter, shards []int) (map[int]shard.RequestResult, error) {
	for _, number := range shards {
		r.Notify(number)
	}
	results := waiter.Wait(ctx)
	if results == nil {
		return nil, r.noAnswerError()
	}
	return results, firstFault(shards, results)
}

func (r Requester) noAnswerError() error {
	noAnswer := fault.New(fault.Unavailable, "change-unanswered",
		"no scheduler answered within %s; the change may have been made, and if not, it will not be", control.ChangeLifetime)
	if cause := r.LastStoreError.Recent(); cause != nil {
		noAnswer.Fields = []fault.Field{{Path: "scheduler", Cause: cause.Error(), Coded: text.Of(cause).Coded}}
	}
	return noAnswer
}

func firstFault(shards []int, results map[int]shard.RequestResult) error {
	for _, number := range shards {
		if refusal := results[number].Fault; refusal != nil {
			return refusal
		}
	}
	return nil
}
