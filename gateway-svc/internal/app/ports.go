// Package app is the gateway's use cases: it admits executors, passes commands to
// them and their reports back, and says who is connected. It keeps nothing that a
// crash would lose for good.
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
	// FollowCommands calls deliver with the gateway's commands, in order, until ctx
	// ends or the link breaks. It calls following once it can miss none.
	FollowCommands(ctx context.Context, gateway string, following func(), deliver func([]message.Command)) error
	PublishReports(ctx context.Context, reports []message.Report) error
	PublishRosters(ctx context.Context, rosters []message.Roster) error
	FollowRosters(ctx context.Context, deliver func(message.Roster)) error
	// Ready returns nil if the bus answers now.
	Ready(ctx context.Context) error
}

// Admin is the service that knows keys and takes declarations.
type Admin interface {
	Keys(ctx context.Context) (control.Keys, error)
	Declare(ctx context.Context, declaration control.Declaration) (api.Applied, error)
}

// LogKeeper stores what handlers log.
type LogKeeper func(ctx context.Context, chunks []message.LogChunk) error

// StatusTeller gives the gateway's status to every scheduler node that answers.
type StatusTeller func(ctx context.Context, status control.GatewayStatus) error

// Link is the way to one executor process.
type Link interface {
	// Send queues a command and never waits. After an error nothing of it is written.
	Send(command *message.Command) error
	// Unsent returns how many bytes are queued.
	Unsent() int
	// Close hangs up, and never waits. The link's reader then closes its Session.
	Close(cause error)
}

// Listing is one gateway's sessions in one gateway shard.
type Listing struct {
	Shard int
	// Version changes with Entries.
	Version int64
	Entries []roster.Entry
	// Floor is the highest token that a roster of the shard is known to have had.
	Floor int64
	// CommitToken is the gateway's. The directory keeps the greatest, even after its gateway has gone.
	CommitToken string
}

// Directory is where gateways list their sessions and lease gateway shards.
type Directory interface {
	// Exchange stores the gateway's listings, keeps it alive for ttl, and returns
	// the shards that it now holds. Each token is at least its shard's Floor, and
	// higher than that of any other holder before. A failure on one shard does not
	// keep the others from being returned.
	Exchange(ctx context.Context, gateway string, listings []Listing, now time.Time, ttl time.Duration) ([]roster.Holding, error)
	// Withdraw removes the gateway's listings and ends its leases.
	Withdraw(ctx context.Context, gateway string, now time.Time) error
}
