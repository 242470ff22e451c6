package alerts

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/hotaru/hotaru/contracts/api"
	"github.com/hotaru/hotaru/shared/domain/text"
	"github.com/hotaru/hotaru/shared/loop"
)

const (
	// shutdownGrace lets a try end and be recorded, or the next node would repeat it.
	shutdownGrace    = 3 * time.Second
	finishRetryDelay = 250 * time.Millisecond
)

// deliverLoop gives each try a goroutine, so a slow receiver holds up only its own channel.
func (s *Service) deliverLoop(ctx context.Context, due loop.Signal) {
	tryCtx, abandon := context.WithCancel(context.WithoutCancel(ctx))
	defer abandon()
	var tries sync.WaitGroup
	lease := 2 * s.Timing.SendTimeout
	failure := loop.FailureLog{Log: s.Log, Action: "claim the deliveries of alerts"}
	for ok := true; ok; ok = due.Wait(ctx, s.Timing.PollInterval) {
		// Set before the claim is made, so that a try is over before its claim is.
		deadline := time.Now().Add(s.Timing.SendTimeout)
		claimCtx, cancel := context.WithDeadline(ctx, deadline)
		claims, err := s.Queue.ClaimDeliveries(claimCtx, lease, 2*max(lease, s.Timing.MaxBackoff))
		cancel()
		failure.Note(ctx, err)
		for _, claim := range claims {
			tries.Go(func() {
				result := s.try(tryCtx, claim, deadline)
				s.finishTry(tryCtx, claim, result)
				// The poll finds a channel that is paused for longer.
				if result.Pause < s.Timing.PollInterval && loop.Sleep(ctx, result.Pause) {
					due.Notify()
				}
			})
		}
	}
	defer time.AfterFunc(shutdownGrace, abandon).Stop()
	tries.Wait()
}

func (s *Service) try(ctx context.Context, claim Claim, deadline time.Time) TryResult {
	ctx, cancel := context.WithDeadline(ctx, deadline)
	defer cancel()
	channel, err := s.channelFor(ctx, claim.Notice)
	// A notice that has been tried may have arrived, so it must stay what its id stands for.
	if err == nil && claim.Try == 1 {
		claim.Notice, err = s.Queue.MergeBacklog(ctx, claim, mergeBacklog)
	}
	if err != nil {
		return s.resultOf(claim, err)
	}
	err = s.Sender.Send(ctx, channel.Channel, claim.Notice)
	result := s.resultOf(claim, err)
	throttled, _ := errors.AsType[Throttled](err)
	result.Pause = min(max(s.Timing.sendIntervalOf(channel.Type), throttled.For), MaxPause)
	if result.State == api.DeliveryPending {
		result.RetryIn = max(result.RetryIn, result.Pause)
	}
	return result
}

func (s *Service) resultOf(claim Claim, err error) TryResult {
	log := s.Log.With("channel", claim.Notice.Channel, "delivery", claim.Notice.ID, "error", err)
	brief, shortened := shorten(claim.Notice)
	switch rejected := errors.Is(err, ErrRejected); {
	case err == nil:
		return TryResult{State: api.DeliverySent}
	case errors.Is(err, ErrPartlySent):
		log.Warn("a notice missed some of its recipients")
		return TryResult{State: api.DeliverySent, Error: text.Of(err)}
	// The rejection of its shortest form is the last, so that the notices behind it wait no longer.
	case claim.At.Sub(claim.Notice.At) >= s.Timing.MaxAge, rejected && !shortened && claim.Try > 1:
		log.Error("gave up a delivery", "tries", claim.Try)
		return TryResult{State: api.DeliveryFailed, Error: text.Of(err)}
	case rejected:
		log.Warn("a notice was rejected; trying again with a shorter one")
		return TryResult{State: api.DeliveryPending, Error: text.Of(err), Replacement: &brief}
	case claim.Try == 1:
		log.Warn("cannot deliver a notice; trying again")
	}
	backoff := exponentialDelay(s.Timing.Backoff, 2, claim.Try-1, s.Timing.MaxBackoff)
	return TryResult{State: api.DeliveryPending, Error: text.Of(err), RetryIn: backoff}
}

// channelFor reads the Config again, so that a corrected channel or a disallowed host counts at once.
func (s *Service) channelFor(ctx context.Context, notice api.Notice) (Channel, error) {
	config, err := s.Configs.Config(ctx)
	if err != nil {
		return Channel{}, text.Errorf("channel-not-loaded", "the channel could not be read from the database")
	}
	channel, err := config.channel(notice.Channel)
	if err != nil {
		return Channel{}, err
	}
	return channel, config.requireAllowedHost(channel.URL)
}

// finishTry retries until the result is stored, since a success that is not recorded is sent again.
func (s *Service) finishTry(ctx context.Context, claim Claim, result TryResult) {
	ctx, cancel := context.WithTimeout(ctx, 2*s.Timing.SendTimeout)
	defer cancel()
	for {
		err := s.Queue.FinishTry(ctx, claim, result)
		if err == nil {
			return
		}
		if !loop.Sleep(ctx, finishRetryDelay) {
			s.Log.Warn("cannot record a try; the notice may be sent again",
				"channel", claim.Notice.Channel, "delivery", claim.Notice.ID, "error", err)
			return
		}
	}
}
