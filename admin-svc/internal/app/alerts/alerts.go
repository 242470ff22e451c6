// Package alerts turns the scheduler's troubles into notices, and delivers
// them to channels. Every admin node runs it; the store decides which one acts.
package alerts

import (
	"context"
	"errors"
	"log/slog"
	"sync"
	"time"

	"github.com/hotaru/hotaru/contracts/api"
	"github.com/hotaru/hotaru/shared/control"
	"github.com/hotaru/hotaru/shared/loop"
)

// Service manages channels, watches for troubles, and sends notices.
type Service struct {
	Setups   SetupStore
	Watches  WatchStore
	Outbox   Outbox
	History  History
	Troubles func(context.Context, control.TroubleQuery) (control.Troubles, error)
	Sender   Sender
	Timing   Timing
	Log      *slog.Logger
}

// Timing says how patient the alerts are.
type Timing struct {
	// Poll is the time between two looks at the troubles.
	Poll time.Duration
	// Gather is the least time between two rounds of notices. A round gives a
	// channel at most one alert and one recovery.
	Gather time.Duration
	// Offline is how long an executor must be away to count.
	Offline time.Duration
	// Settle is how long a trouble must be over before its recovery is told. It
	// grows, up to MaxSettle, each time that the trouble is back within Memory.
	Settle, MaxSettle, Memory time.Duration
	// Send limits one try. A claim lasts twice as long.
	Send time.Duration
	// Backoff follows the first failed try, and doubles up to MaxBackoff.
	Backoff, MaxBackoff time.Duration
	// GiveUp is the age from which a failed try is a delivery's last.
	GiveUp time.Duration
	// Pace is the least time between two tries of a channel, and RobotPace that for DingTalk and WeCom.
	Pace, RobotPace time.Duration
}

func (t Timing) paceOf(typ api.ChannelType) time.Duration {
	if typ == api.ChannelDingTalk || typ == api.ChannelWeCom {
		return t.RobotPace
	}
	return t.Pace
}

// DefaultTiming keeps to what the chats take: 20 messages a minute for DingTalk and
// WeCom, with room for a test or two; one a second for Slack; and 100 a minute for Feishu.
func DefaultTiming() Timing {
	return Timing{
		Poll: 2 * time.Second, Gather: 7 * time.Second, Offline: 15 * time.Second,
		Settle: 5 * time.Second, MaxSettle: 15 * time.Minute, Memory: time.Hour,
		Send: 15 * time.Second, Backoff: 2 * time.Second, MaxBackoff: 5 * time.Minute, GiveUp: 24 * time.Hour,
		Pace: time.Second, RobotPace: 3500 * time.Millisecond,
	}
}

// Run watches and delivers until ctx ends, and then returns nil.
func (s *Service) Run(ctx context.Context) error {
	due := loop.NewSignal()
	var running sync.WaitGroup
	running.Go(func() { s.watch(ctx, due) })
	s.deliver(ctx, due)
	running.Wait()
	return nil
}

// Setup is all that admins have configured.
type Setup struct {
	Channels []Channel
	// Hosts are in the form that parseHost returns.
	Hosts []string
}

// Change is one change to the setup, or none, and its audit entry.
type Change struct {
	Save *Channel
	// Delete names a channel, whose pending deliveries then fail.
	Delete          string
	Allow, Disallow string
	// Audit is given its id and time by the store. If it has no action, nothing is written.
	Audit api.AuditEntry
}

// SetupStore keeps the channels and the allowed hosts.
type SetupStore interface {
	Setup(ctx context.Context) (Setup, error)
	// ChangeSetup locks the setup and commits what decide returns, or nothing if
	// it fails. Deliveries that a saved channel or an allowed host may cure become due.
	ChangeSetup(ctx context.Context, decide func(setup Setup, now time.Time) (Change, error)) error
}

// Watch says how far the troubles have been followed.
type Watch struct {
	// Turn rises with every committed look and every change to the setup.
	Turn int64
	// LookedAt is when the last look began, and ToldAt the last that led to a notice.
	LookedAt, ToldAt time.Time
}

// Look is what follows from one reading of the troubles.
type Look struct {
	// Watch has the turn that was read before anything else, and the new times.
	Watch   Watch
	Save    map[string]Track
	Forget  []string
	Notices []api.Notice
}

// WatchStore remembers what each channel was told.
type WatchStore interface {
	// Watch also reads the clock that all nodes share.
	Watch(ctx context.Context) (watch Watch, now time.Time, err error)
	Tracks(ctx context.Context) (map[string]Track, error)
	// CommitLook stores the tracks and queues the notices, in order and in one
	// transaction. If the turn has moved on it writes nothing, and that is no error.
	CommitLook(ctx context.Context, look Look) error
}

// Claim is the sole right, for a while, to try a delivery.
type Claim struct {
	Notice api.Notice
	// Try counts from 1, and fences the claim.
	Try int
	At  time.Time
}

// Outcome is how a try ended.
type Outcome struct {
	State api.DeliveryState
	// Error is also set if the notice was only partly sent.
	Error string
	// RetryIn is for a delivery that is still pending.
	RetryIn time.Duration
	// Replacement, if set, is what its next try sends.
	Replacement *api.Notice
	// Pause is how long no delivery of the channel may be tried. It is MaxPause at most.
	Pause time.Duration
}

// MaxPause bounds how long a receiver can ask to be left alone.
const MaxPause = time.Hour

// Outbox hands out each channel's deliveries one at a time, in order.
type Outbox interface {
	// Claim takes each channel's oldest pending delivery, if that is due, nobody holds it
	// and the channel is not paused. What it returns is claimed even if there is an error too.
	// A claim or a wait that ends beyond horizon was set by a clock that was ahead, and is over.
	Claim(ctx context.Context, lease, horizon time.Duration) ([]Claim, error)
	// Merge gives merge the pending notices of a claim's channel, oldest first. The notices that it
	// returns take the places of the first, and the rest of those that they replace end as merged.
	// It returns the claim's notice as it is then.
	Merge(ctx context.Context, claim Claim, merge func(backlog []api.Notice) (merged []api.Notice, replaced int)) (api.Notice, error)
	// Settle ends a claim. One that was taken over can record nothing but success.
	Settle(ctx context.Context, claim Claim, outcome Outcome) error
}

// DeliveryFilter selects deliveries. An empty field selects all.
type DeliveryFilter struct {
	Channel string
	State   api.DeliveryState
}

// History keeps the latest deliveries.
type History interface {
	// Deliveries returns a page, newest first.
	Deliveries(ctx context.Context, filter DeliveryFilter, paging control.Paging) (api.Page[api.Delivery], error)
	// LatestFailures returns, by channel, a delivery that waits after a failed try, or that was the last to end and failed.
	LatestFailures(ctx context.Context) (map[string]api.Delivery, error)
	// Record adds a notice that had its one try outside the outbox.
	Record(ctx context.Context, notice api.Notice, outcome Outcome) (api.Delivery, error)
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

// Sender speaks each type of channel.
type Sender interface {
	// Send makes one try, follows no redirect, and returns when ctx ends. Its
	// error shows no secret of the channel, and is fit to be stored.
	Send(ctx context.Context, channel api.Channel, notice api.Notice) error
}
