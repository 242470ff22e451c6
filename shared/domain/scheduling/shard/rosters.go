package shard

import (
	"cmp"
	"slices"
	"time"

	"github.com/hotaru/hotaru/shared/domain/scheduling/liveness"
	"github.com/hotaru/hotaru/shared/message"
)

// ApplyRoster takes in a roster. One that is not the latest of its gateway shard is ignored.
func (s *Shard) ApplyRoster(roster *message.Roster, now time.Time) {
	update, accepted := s.monitor.ApplyRoster(roster, now)
	if !accepted {
		return
	}
	s.dispatcher.ForgetRoster(roster.Shard)
	for executor, executions := range s.byExecutor.all {
		switch update.For(executor) {
		case liveness.NoChange:
		case liveness.LoadsChanged:
			s.offerFreePlaces(executor, now)
		case liveness.InstancesChanged:
			for e := range executions {
				s.reviews.setNow(e, now)
			}
		case liveness.OutageEnded:
			for e := range executions {
				e.ResetAfterOutage()
				s.reviews.setNow(e, now)
			}
		}
	}
}

// offerFreePlaces schedules a review of the oldest executions that could use the free places in a new roster.
func (s *Shard) offerFreePlaces(executor string, now time.Time) {
	evidence := s.monitor.Evidence(executor, now)
	free := s.dispatcher.FreePlaces(&evidence)
	if free == 0 {
		return
	}
	var waiting []*executionState
	for e := range s.byExecutor.awaitingPlace[executor] {
		if s.dispatcher.HasPlaceFor(&e.Tracker, &evidence, now) {
			waiting = append(waiting, e)
		}
	}
	slices.SortFunc(waiting, func(a, b *executionState) int { return cmp.Compare(a.ID, b.ID) })
	for _, e := range waiting[:min(len(waiting), free)] {
		s.reviews.setNow(e, now)
	}
}
