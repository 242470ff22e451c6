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
	lookTimeout = 30 * time.Second
	// lookOverlap allows for a resolution that was committed later than it is dated.
	lookOverlap = time.Minute
	// maxLookBack is how long the scheduler lists a resolved trouble.
	maxLookBack = 24 * time.Hour
)

func (s *Service) watch(ctx context.Context, due loop.Signal) {
	failure := loop.FailureLog{Log: s.Log, Action: "look for troubles to alert on"}
	for ok := true; ok; ok = loop.Sleep(ctx, s.Timing.Poll) {
		failure.Note(ctx, s.look(ctx, due))
	}
}

// look holds no lock while it waits for the scheduler. Of the nodes that read
// the same turn only one commits, so none acts on an older reading than the last.
func (s *Service) look(ctx context.Context, due loop.Signal) error {
	ctx, cancel := context.WithTimeout(ctx, lookTimeout)
	defer cancel()
	watch, now, err := s.Watches.Watch(ctx)
	// The margin keeps a node from skipping its own next look.
	if err != nil || !passed(watch.LookedAt, s.Timing.Poll*9/10, now) {
		return err
	}
	setup, err := s.Setups.Setup(ctx)
	if err != nil || len(setup.Channels) == 0 {
		return err
	}
	oldest := slices.MinFunc(setup.Channels, func(a, b Channel) int { return a.CreatedAt.Compare(b.CreatedAt) })
	unwatched := max(0, min(now.Sub(watch.LookedAt), now.Sub(oldest.CreatedAt), maxLookBack-lookOverlap))
	troubles, err := s.Troubles(ctx, control.TroubleQuery{ResolvedWithin: unwatched + lookOverlap})
	if err != nil {
		return fmt.Errorf("list the troubles: %w", err)
	}
	tracks, err := s.Watches.Tracks(ctx)
	if err != nil {
		return err
	}
	look := decide(watch, tracks, setup.Channels, troubles, s.Timing, now)
	if len(look.Notices) > 0 {
		defer due.Notify()
	}
	return s.Watches.CommitLook(ctx, look)
}
