// Package alerts turns the scheduler's troubles into notices, and delivers them to channels.
//
// Every admin node runs it. A node polls the troubles, and commits the notices that follow only if no other
// node has committed a poll meanwhile, so each notice is queued once. A channel's notices are sent in order, by
// the node that holds the claim, and at least once. A channel's secrets never leave the service.
package alerts

import (
	"context"
	"log/slog"
	"sync"
	"time"

	"github.com/hotaru/hotaru/contracts/api"
	"github.com/hotaru/hotaru/shared/control"
	"github.com/hotaru/hotaru/shared/loop"
)

// Service manages channels, polls for troubles, and sends notices.
type Service struct {
	Configs ConfigStore
	Polls   PollStore
	Queue   DeliveryQueue
	History DeliveryHistory
	// Troubles lists the scheduler's troubles.
	Troubles func(context.Context, control.TroubleQuery) (control.Troubles, error)
	Sender   Sender
	Timing   Timing
	Log      *slog.Logger
}

// Timing has the intervals and delays of alerts.
type Timing struct {
	// PollInterval is the time between two polls of the troubles.
	PollInterval time.Duration
	// GroupInterval is the least time between two batches of notices. A batch gives a channel at most one alert and one recovery.
	GroupInterval time.Duration
	// OfflineDelay is how long an executor must be offline before it is alerted on.
	OfflineDelay time.Duration
	// RecoveryDelay is how long a trouble must be over before its recovery is sent. It
	// grows, up to MaxRecoveryDelay, each time that the trouble is back within RelapseWindow.
	RecoveryDelay, MaxRecoveryDelay, RelapseWindow time.Duration
	// SendTimeout limits one try. A claim lasts twice as long.
	SendTimeout time.Duration
	// Backoff follows the first failed try, and doubles up to MaxBackoff.
	Backoff, MaxBackoff time.Duration
	// MaxAge is the age from which a failed try is a delivery's last.
	MaxAge time.Duration
	// SendInterval is the least time between two tries of a channel, and RobotSendInterval that for DingTalk and WeCom.
	SendInterval, RobotSendInterval time.Duration
}

func (t Timing) sendIntervalOf(typ api.ChannelType) time.Duration {
	if typ == api.ChannelDingTalk || typ == api.ChannelWeCom {
		return t.RobotSendInterval
	}
	return t.SendInterval
}

// DefaultTiming keeps within the rate limits of the chats: 20 messages a minute for DingTalk and
// WeCom, with room for a test or two; one a second for Slack; and 100 a minute for Feishu.
func DefaultTiming() Timing {
	return Timing{
		PollInterval: 2 * time.Second, GroupInterval: 7 * time.Second, OfflineDelay: 15 * time.Second,
		RecoveryDelay: 5 * time.Second, MaxRecoveryDelay: 15 * time.Minute, RelapseWindow: time.Hour,
		SendTimeout: 15 * time.Second, Backoff: 2 * time.Second, MaxBackoff: 5 * time.Minute, MaxAge: 24 * time.Hour,
		SendInterval: time.Second, RobotSendInterval: 3500 * time.Millisecond,
	}
}

// Run polls and delivers until ctx ends, and then returns nil.
func (s *Service) Run(ctx context.Context) error {
	due := loop.NewSignal()
	var running sync.WaitGroup
	running.Go(func() { s.pollLoop(ctx, due) })
	s.deliverLoop(ctx, due)
	running.Wait()
	return nil
}
