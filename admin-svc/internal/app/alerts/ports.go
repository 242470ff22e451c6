package alerts

import (
	"context"
	"errors"
	"time"

	"github.com/hotaru/hotaru/contracts/api"
	"github.com/hotaru/hotaru/shared/control"
	"github.com/hotaru/hotaru/shared/domain/text"
)

// Config is all that admins have configured.
type Config struct {
	Channels []Channel
	// Hosts are in the form that parseHost returns.
	Hosts []string
}

// ConfigChange is one change to the Config, or none, and its audit entry.
type ConfigChange struct {
	Save *Channel
	// Delete names a channel, whose pending deliveries then fail.
	Delete          string
	Allow, Disallow string
	// Audit is given its id and time by the store. If it has no action, nothing is written.
	Audit api.AuditEntry
}

// ConfigStore keeps the channels and the allowed hosts.
type ConfigStore interface {
	Config(ctx context.Context) (Config, error)
	// ChangeConfig locks the Config and commits what decide returns, or nothing if
	// it fails. Deliveries that a saved channel or an allowed host may cure become due.
	ChangeConfig(ctx context.Context, decide func(config Config, now time.Time) (ConfigChange, error)) error
}

// PollState is what all nodes share of the last poll.
type PollState struct {
	// Revision rises with every committed poll and every change of the Config.
	Revision int64
	// PolledAt is when the last poll began, and NotifiedAt when the last one began that led to a notice.
	PolledAt, NotifiedAt time.Time
}

// PollResult is what follows from one poll.
type PollResult struct {
	// State has the revision that was read before anything else, and the new times.
	State   PollState
	Save    map[string]TrackedTrouble
	Forget  []string
	Notices []api.Notice
}

// PollStore remembers which channel was notified of which trouble.
type PollStore interface {
	// PollState also reads the clock that all nodes share.
	PollState(ctx context.Context) (state PollState, now time.Time, err error)
	TrackedTroubles(ctx context.Context) (map[string]TrackedTrouble, error)
	// CommitPoll stores the tracked troubles and queues the notices, in order and in one
	// transaction. If the revision has changed it writes nothing, and that is no error.
	CommitPoll(ctx context.Context, result PollResult) error
}

// Claim is the sole right, for a while, to try a delivery.
type Claim struct {
	Notice api.Notice
	// Try counts from 1, and fences the claim.
	Try int
	At  time.Time
}

// TryResult is how a try ended.
type TryResult struct {
	State api.DeliveryState
	// Error is also set if the notice was only partly sent.
	Error text.Message
	// RetryIn is for a delivery that is still pending.
	RetryIn time.Duration
	// Replacement, if set, is what its next try sends.
	Replacement *api.Notice
	// Pause is how long no delivery of the channel may be tried. It is MaxPause at most.
	Pause time.Duration
}

// MaxPause bounds how long a receiver can ask to be left alone.
const MaxPause = time.Hour

// DeliveryQueue hands out each channel's deliveries one at a time, in order.
type DeliveryQueue interface {
	// ClaimDeliveries takes each channel's oldest pending delivery, if that is due, nobody holds it
	// and the channel is not paused. What it returns is claimed even if there is an error too.
	// A claim or a wait that ends beyond horizon was set by a clock that was ahead, and is over.
	ClaimDeliveries(ctx context.Context, lease, horizon time.Duration) ([]Claim, error)
	// MergeBacklog gives merge the pending notices of a claim's channel, oldest first. The notices that it
	// returns take the places of the first, and the rest of those that they replace end as merged.
	// It returns the claim's notice as it is then.
	MergeBacklog(ctx context.Context, claim Claim, merge func(backlog []api.Notice) (merged []api.Notice, replaced int)) (api.Notice, error)
	// FinishTry ends a claim. One that was taken over can record nothing but success.
	FinishTry(ctx context.Context, claim Claim, result TryResult) error
}

// DeliveryFilter selects deliveries. An empty field selects all.
type DeliveryFilter struct {
	Channel string
	State   api.DeliveryState
}

// DeliveryHistory keeps the latest deliveries.
type DeliveryHistory interface {
	// Deliveries returns a page, newest first.
	Deliveries(ctx context.Context, filter DeliveryFilter, paging control.Paging) (api.Page[api.Delivery], error)
	// LatestFailures returns, by channel, a delivery that waits after a failed try, or that was the last to end and failed.
	LatestFailures(ctx context.Context) (map[string]api.Delivery, error)
	// RecordDelivery adds a notice that had its one try outside the queue.
	RecordDelivery(ctx context.Context, notice api.Notice, result TryResult) (api.Delivery, error)
}

// ErrRejected is wrapped by a Sender when the receiver objects to the notice
// itself, so that a later one may fare better.
var ErrRejected = errors.New("the notice was rejected")

// ErrPartlySent is wrapped by a Sender when some recipients have the notice and
// the others never will, so that another try would only repeat it.
var ErrPartlySent = errors.New("not every recipient has it")

// Throttled is wrapped by a Sender when the receiver asks to be left alone for a time.
type Throttled struct{ For time.Duration }

func (t Throttled) Error() string { return "it asks for a pause of " + t.For.String() }

// Sender sends to each type of channel.
type Sender interface {
	// Send makes one try, follows no redirect, and returns when ctx ends. Its
	// error shows no secret of the channel, and is fit to be stored.
	Send(ctx context.Context, channel api.Channel, notice api.Notice) error
}
