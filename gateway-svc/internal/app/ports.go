// Package app is the gateway's use cases: it admits executors, passes commands to them and their reports back, and
// publishes who is connected.
//
// It keeps nothing that a crash would lose for good: the scheduler repeats commands, and executors resend results.
// Delivering a command never waits for an executor. A closed session stays in the roster until all of its reports
// are published.
package app

import (
	"context"
	"time"

	"github.com/hotaru/hotaru/contracts/api"
	"github.com/hotaru/hotaru/shared/control"
	"github.com/hotaru/hotaru/shared/domain/gateway/roster"
	"github.com/hotaru/hotaru/shared/message"
)

// Bus carries messages to and from the schedulers. A call that fails may have
// published some of its messages.
type Bus interface {
	// FollowCommands calls deliver with the gateway's commands, in order, until ctx ends or the connection breaks.
	// It calls subscribed as soon as no later command can be missed.
	FollowCommands(ctx context.Context, gateway string, subscribed func(), deliver func([]message.Command)) error
	PublishReports(ctx context.Context, reports []message.Report) error
	PublishRosters(ctx context.Context, rosters []message.Roster) error
	FollowRosters(ctx context.Context, deliver func(message.Roster)) error
	// Ready returns nil if the bus answers now.
	Ready(ctx context.Context) error
}

// Admin is admin-svc, which has the integration keys and saves the jobs that executors declare.
type Admin interface {
	Keys(ctx context.Context) (control.Keys, error)
	Declare(ctx context.Context, declaration control.Declaration) (api.Applied, error)
}

// LogStore stores what handlers log.
type LogStore func(ctx context.Context, chunks []message.LogChunk) error

// StatusSender sends the gateway's status to every scheduler node that answers.
type StatusSender func(ctx context.Context, status control.GatewayStatus) error

// Link is the transport to one executor process: a TCP connection, or calls to an XXL-JOB executor.
type Link interface {
	// Send queues a command and never waits. After an error nothing of it is written.
	Send(command *message.Command) error
	// Unsent returns how many bytes are queued.
	Unsent() int
	// Close starts to disconnect, and never waits. The link's own goroutine then closes its Session.
	Close(cause error)
}

// Listing is one gateway's sessions in one gateway shard.
type Listing struct {
	Shard int
	// Version changes with Entries.
	Version int64
	Entries []roster.Entry
	// TokenFloor is the highest lease token that this gateway has seen in a roster of the shard.
	TokenFloor int64
	// CommitToken is the greatest that this gateway has seen. The directory keeps the greatest of all gateways,
	// even of those that have gone.
	CommitToken string
}

// Directory is where gateways list their sessions and lease gateway shards.
type Directory interface {
	// Exchange stores the gateway's listings, marks it alive for ttl, and returns the shards that it now leases.
	// Each lease's token is at least its shard's TokenFloor, and higher than that of any earlier holder. After a
	// failure on one shard it still returns the others.
	Exchange(ctx context.Context, gateway string, listings []Listing, now time.Time, ttl time.Duration) ([]roster.LeasedShard, error)
	// Withdraw removes the gateway's listings and ends its leases.
	Withdraw(ctx context.Context, gateway string, now time.Time) error
}
