package engine

import (
	"context"
	"errors"
	"time"

	"github.com/hotaru/hotaru/shared/domain/execution"
	"github.com/hotaru/hotaru/shared/domain/ident"
	"github.com/hotaru/hotaru/shared/domain/scheduling/balance"
	"github.com/hotaru/hotaru/shared/domain/scheduling/shard"
	"github.com/hotaru/hotaru/shared/message"
)

// A store refuses a commit with one of these errors. It has then written nothing.
var (
	// ErrFenced: a shard's token has risen since it was loaded.
	ErrFenced = errors.New("the lease has a newer token")
	// ErrStale: a cursor or a request is not as the owner remembers it.
	ErrStale = errors.New("the store differs from the owner's memory")
	// ErrEarly: a fired slot is ahead of the database's clock.
	ErrEarly = errors.New("a slot is ahead of the database's clock")
	// ErrLate: the database's clock has passed the deadline of a request that is answered.
	ErrLate = errors.New("a request's deadline passed before its commit")
)

// Membership records which nodes are live. A node's entry holds the expiry of all its leases,
// so renewing them never waits for a commit.
type Membership interface {
	// Renew makes node live for ttl, and returns the cluster, that node included. It does not write Draining.
	// A node whose leases ran out keeps those that nobody took. Leases that would last more than twice ttl are cut to ttl.
	Renew(ctx context.Context, node balance.Node, ttl time.Duration) (balance.Cluster, error)
	// Leave ends all of the node's leases at once.
	Leave(ctx context.Context, node string) error
	// Release and Notify are as in LeaseStore and Notifier. They are here too, so that a handover waits for no other pool.
	Release(ctx context.Context, lease shard.Lease) error
	Notify(ctx context.Context, notification Notification) error
}

// LeaseStore says who may change a shard.
type LeaseStore interface {
	// Acquire raises the token of a shard that is the node's already, or no live
	// node's. Every commit under an earlier token has then ended or will fail. It
	// reports false if another node holds the shard.
	Acquire(ctx context.Context, node string, number int) (shard.Lease, bool, error)
	// Release frees the shard, unless the lease is no longer the current one.
	Release(ctx context.Context, lease shard.Lease) error
}

// ShardStore stores what owners decide.
type ShardStore interface {
	// Load reads a shard. It is consistent, because only the lease's holder writes it.
	Load(ctx context.Context, lease shard.Lease) (shard.Snapshot, error)
	// Commit writes the changes of several shards in one transaction. After an
	// error other than ErrFenced, ErrStale, ErrEarly or ErrLate, it may or may not have.
	Commit(ctx context.Context, changes []shard.Changes) error
	// Finished returns those of the executions that are in history.
	Finished(ctx context.Context, ids []ident.Execution) ([]*execution.Execution, error)
}

// RequestQueue holds the changes that callers have asked the owners of shards for.
type RequestQueue interface {
	// Requests returns up to limit of each shard, oldest first. It leaves out those that are answered or past their
	// deadline.
	Requests(ctx context.Context, shards []int, now time.Time, limit int) ([]shard.Request, error)
}

// Notification tells nodes to look at something before their next poll.
type Notification string

// The notifications. Their values are sent between nodes.
const (
	RequestsChanged Notification = "requests"
	LeasesChanged   Notification = "leases"
)

// Notifier reaches every node, the sender included. A notification may be lost, so a poll backs up each.
type Notifier interface {
	Notify(ctx context.Context, notification Notification) error
	// Listen calls receive for each notification, until ctx ends or the connection breaks.
	Listen(ctx context.Context, receive func(Notification)) error
}

// Bus carries messages to and from the gateways.
type Bus interface {
	// PublishCommands may have published some of the commands when it fails.
	PublishCommands(ctx context.Context, commands []message.Command) error
	// ReadReports returns as soon as the shard has reports after position, and
	// else within about a second.
	ReadReports(ctx context.Context, shard int, position int64) (message.ReportBatch, error)
	// FollowRosters calls deliver for each roster until ctx ends.
	FollowRosters(ctx context.Context, deliver func(message.Roster)) error
}
