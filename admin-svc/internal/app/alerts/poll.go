package alerts

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/hotaru/hotaru/shared/control"
	"github.com/hotaru/hotaru/shared/loop"
)

const (
	pollTimeout = 30 * time.Second
	// pollOverlap allows for a resolution that was committed later than it is dated.
	pollOverlap = time.Minute
	// maxLookBack is how long the scheduler lists a resolved trouble.
	maxLookBack = 24 * time.Hour
)

func (s *Service) pollLoop(ctx context.Context, due loop.Signal) {
	failure := loop.FailureLog{Log: s.Log, Action: "look for troubles to alert on"}
	for ok := true; ok; ok = loop.Sleep(ctx, s.Timing.PollInterval) {
		failure.Note(ctx, s.poll(ctx, due))
	}
}

// poll holds no lock while it waits for the scheduler. Of the nodes that read
// the same revision only one commits, so none acts on an older reading than the last.
func (s *Service) poll(ctx context.Context, due loop.Signal) error {
	ctx, cancel := context.WithTimeout(ctx, pollTimeout)
	defer cancel()
	state, now, err := s.Polls.PollState(ctx)
	// The margin keeps a node from skipping its own next poll.
	if err != nil || !hasElapsed(state.PolledAt, s.Timing.PollInterval*9/10, now) {
		return err
	}
	config, err := s.Configs.Config(ctx)
	if err != nil || len(config.Channels) == 0 {
		return err
	}
	oldest := slices.MinFunc(config.Channels, func(a, b Channel) int { return a.CreatedAt.Compare(b.CreatedAt) })
	sinceLastPoll := max(0, min(now.Sub(state.PolledAt), now.Sub(oldest.CreatedAt), maxLookBack-pollOverlap))
	troubles, err := s.Troubles(ctx, control.TroubleQuery{ResolvedWithin: sinceLastPoll + pollOverlap})
	if err != nil {
		return fmt.Errorf("list the troubles: %w", err)
	}
	tracked, err := s.Polls.TrackedTroubles(ctx)
	if err != nil {
		return err
	}
	result := evaluate(state, tracked, config.Channels, troubles, s.Timing, now)
	if len(result.Notices) > 0 {
		defer due.Notify()
	}
	return s.Polls.CommitPoll(ctx, result)
}
