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
	// maxRejections keeps one notice that a receiver will never take from holding up the rest.
	maxRejections = 5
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
	failure := loop.Trouble{Log: s.Log, Action: "claim the deliveries of alerts"}
	for ok := true; ok; ok = due.Wait(ctx, s.Timing.Poll) {
		// Set before the claim is made, so that a try is over before its claim is.
		deadline := time.Now().Add(s.Timing.Send)
		claiming, cancel := context.WithDeadline(ctx, deadline)
		claims, err := s.Outbox.Claim(claiming, lease, 2*max(lease, s.Timing.MaxBackoff))
		cancel()
		failure.Note(ctx, err)
		for _, claim := range claims {
			tries.Go(func() {
				s.settle(lingering, claim, s.try(lingering, claim, deadline))
				due.Raise()
			})
		}
	}
	defer time.AfterFunc(shutdownGrace, abandon).Stop()
	tries.Wait()
}

func (s *Service) try(ctx context.Context, claim Claim, deadline time.Time) Outcome {
	ctx, cancel := context.WithDeadline(ctx, deadline)
	defer cancel()
	err := s.send(ctx, claim.Notice)
	switch {
	case err == nil:
		return Outcome{State: api.DeliverySent}
	case errors.Is(err, ErrPartlySent):
		s.Log.Warn("a notice missed some of its recipients", "channel", claim.Notice.Channel, "delivery", claim.Notice.ID, "error", err)
		return Outcome{State: api.DeliverySent, Error: err.Error()}
	case claim.At.Sub(claim.Notice.At) >= s.Timing.GiveUp, errors.Is(err, ErrRejected) && claim.Try >= maxRejections:
		s.Log.Error("gave up a delivery", "channel", claim.Notice.Channel, "delivery", claim.Notice.ID, "tries", claim.Try, "error", err)
		return Outcome{State: api.DeliveryFailed, Error: err.Error()}
	case claim.Try == 1:
		s.Log.Warn("cannot deliver a notice; trying again", "channel", claim.Notice.Channel, "delivery", claim.Notice.ID, "error", err)
	}
	return Outcome{State: api.DeliveryPending, Error: err.Error(), RetryIn: grow(s.Timing.Backoff, 2, claim.Try-1, s.Timing.MaxBackoff)}
}

// send reads the setup anew, so a mended channel or a disallowed host counts at once.
func (s *Service) send(ctx context.Context, notice api.Notice) error {
	setup, err := s.Setups.Setup(ctx)
	if err != nil {
		return errors.New("the channel could not be read from the database")
	}
	channel, err := setup.channel(notice.Channel)
	if err != nil {
		return err
	}
	if err := setup.permit(channel.URL); err != nil {
		return err
	}
	return s.Sender.Send(ctx, channel.Channel, notice)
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
		if !loop.Pause(ctx, settleRetry) {
			s.Log.Warn("cannot record a try; the notice may be sent again", "channel", claim.Notice.Channel, "delivery", claim.Notice.ID, "error", err)
			return
		}
	}
}
