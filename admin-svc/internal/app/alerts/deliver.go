package alerts

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/hotaru/hotaru/contracts/api"
	"github.com/hotaru/hotaru/shared/loop"
)

const (
	// shutdownGrace lets a try end and be recorded, or the next node would repeat it.
	shutdownGrace = 3 * time.Second
	settleRetry   = 250 * time.Millisecond
)

// deliver gives each try a goroutine, so a slow receiver holds up only its own channel.
func (s *Service) deliver(ctx context.Context, due loop.Signal) {
	lingering, abandon := context.WithCancel(context.WithoutCancel(ctx))
	defer abandon()
	var tries sync.WaitGroup
	lease := 2 * s.Timing.Send
	failure := loop.FailureLog{Log: s.Log, Action: "claim the deliveries of alerts"}
	for ok := true; ok; ok = due.Wait(ctx, s.Timing.Poll) {
		// Set before the claim is made, so that a try is over before its claim is.
		deadline := time.Now().Add(s.Timing.Send)
		claiming, cancel := context.WithDeadline(ctx, deadline)
		claims, err := s.Outbox.Claim(claiming, lease, 2*max(lease, s.Timing.MaxBackoff))
		cancel()
		failure.Note(ctx, err)
		for _, claim := range claims {
			tries.Go(func() {
				outcome := s.try(lingering, claim, deadline)
				s.settle(lingering, claim, outcome)
				// The poll finds a channel that is paused for longer.
				if outcome.Pause < s.Timing.Poll && loop.Sleep(ctx, outcome.Pause) {
					due.Notify()
				}
			})
		}
	}
	defer time.AfterFunc(shutdownGrace, abandon).Stop()
	tries.Wait()
}

func (s *Service) try(ctx context.Context, claim Claim, deadline time.Time) Outcome {
	ctx, cancel := context.WithDeadline(ctx, deadline)
	defer cancel()
	channel, err := s.channelFor(ctx, claim.Notice)
	// A notice that has been tried may have arrived, so it must stay what its id stands for.
	if err == nil && claim.Try == 1 {
		claim.Notice, err = s.Outbox.Merge(ctx, claim, mergeBacklog)
	}
	if err != nil {
		return s.outcomeOf(claim, err)
	}
	err = s.Sender.Send(ctx, channel.Channel, claim.Notice)
	outcome := s.outcomeOf(claim, err)
	throttled, _ := errors.AsType[Throttled](err)
	outcome.Pause = min(max(s.Timing.paceOf(channel.Type), throttled.For), MaxPause)
	if outcome.State == api.DeliveryPending {
		outcome.RetryIn = max(outcome.RetryIn, outcome.Pause)
	}
	return outcome
}

func (s *Service) outcomeOf(claim Claim, err error) Outcome {
	log := s.Log.With("channel", claim.Notice.Channel, "delivery", claim.Notice.ID, "error", err)
	brief, shortened := shorten(claim.Notice)
	switch rejected := errors.Is(err, ErrRejected); {
	case err == nil:
		return Outcome{State: api.DeliverySent}
	case errors.Is(err, ErrPartlySent):
		log.Warn("a notice missed some of its recipients")
		return Outcome{State: api.DeliverySent, Error: err.Error()}
	// The rejection of its shortest form is the last, so that the notices behind it wait no longer.
	case claim.At.Sub(claim.Notice.At) >= s.Timing.GiveUp, rejected && !shortened && claim.Try > 1:
		log.Error("gave up a delivery", "tries", claim.Try)
		return Outcome{State: api.DeliveryFailed, Error: err.Error()}
	case rejected:
		log.Warn("a notice was rejected; trying again with a shorter one")
		return Outcome{State: api.DeliveryPending, Error: err.Error(), Replacement: &brief}
	case claim.Try == 1:
		log.Warn("cannot deliver a notice; trying again")
	}
	return Outcome{State: api.DeliveryPending, Error: err.Error(), RetryIn: grow(s.Timing.Backoff, 2, claim.Try-1, s.Timing.MaxBackoff)}
}

// channelFor reads the setup anew, so a mended channel or a disallowed host counts at once.
func (s *Service) channelFor(ctx context.Context, notice api.Notice) (Channel, error) {
	setup, err := s.Setups.Setup(ctx)
	if err != nil {
		return Channel{}, errors.New("the channel could not be read from the database")
	}
	channel, err := setup.channel(notice.Channel)
	if err != nil {
		return Channel{}, err
	}
	return channel, setup.permit(channel.URL)
}

// settle insists, since a success that is not recorded is sent again.
func (s *Service) settle(ctx context.Context, claim Claim, outcome Outcome) {
	ctx, cancel := context.WithTimeout(ctx, 2*s.Timing.Send)
	defer cancel()
	for {
		err := s.Outbox.Settle(ctx, claim, outcome)
		if err == nil {
			return
		}
		if !loop.Sleep(ctx, settleRetry) {
			s.Log.Warn("cannot record a try; the notice may be sent again", "channel", claim.Notice.Channel, "delivery", claim.Notice.ID, "error", err)
			return
		}
	}
}
