package control

import (
	"context"
	"time"

	"github.com/hotaru/hotaru/shared/rpc"
)

const (
	readTimeout = 15 * time.Second
	// changeTimeout outlasts the scheduler's own wait for a shard's owner, so that the caller gets the scheduler's explanation.
	changeTimeout = time.Minute
)

// SchedulerClient is what admin-svc needs to call scheduler-svc. Pass it to Call.
type SchedulerClient struct {
	RPC *rpc.Client
	// Now reads the database's clock.
	Now func(context.Context) (time.Time, error)
}

// Call calls the scheduler within a time limit. A request that embeds an Origin is a change, and is
// given its Deadline here, so that the deadline also binds a node that gets the call after the caller has given up.
func Call[Request, Reply any](ctx context.Context, c SchedulerClient, method rpc.Method[Request, Reply], request Request) (Reply, error) {
	change, isChange := any(&request).(interface{ ChangeOrigin() *Origin })
	timeout := readTimeout
	if isChange || string(method) == string(GetZones) { // GetZones may read every job.
		timeout = changeTimeout
	}
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	if isChange {
		now, err := c.Now(ctx)
		if err != nil {
			var none Reply
			return none, err
		}
		change.ChangeOrigin().Deadline = now.Add(ChangeLifetime)
	}
	return method.Call(ctx, c.RPC, request)
}

// IsValidTime reports whether a time from a user may be put in a call. An earlier one
// could be the zero time, which stands for none, and a later one cannot be written in JSON.
func IsValidTime(t time.Time) bool {
	year := t.UTC().Year()
	return year >= 1970 && year <= 9999
}
