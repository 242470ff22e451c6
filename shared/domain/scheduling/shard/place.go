package shard

import (
	"cmp"
	"slices"
	"time"

	"github.com/hotaru/hotaru/contracts/api"
	"github.com/hotaru/hotaru/shared/domain/execution"
	"github.com/hotaru/hotaru/shared/domain/job"
	"github.com/hotaru/hotaru/shared/message"
)

const (
	// waitedStep is the most of an item's wait that a crash can make it wait again.
	waitedStep = time.Minute
	// regroupTime is how long our own clients need to connect again after a disturbance.
	regroupTime = 3 * time.Second
)

// place starts the next attempt of an item that has none open, or has it wait.
func (s *Shard) place(r *run, i int, held *holdings, now time.Time) time.Time {
	item, w, v := &r.Items[i], &r.watches[i], s.viewOf(r.def.Executor)
	switch stop := r.stopped(); {
	case stop != nil:
		s.endItem(r, i, api.Cancelled, *stop, now)
		return time.Time{}
	case r.def.Handler == "":
		s.endItem(r, i, api.Failed, execution.Why{Reason: execution.Corrupt, Detail: "its job cannot be read"}, now)
		return time.Time{}
	case now.Before(item.NotBefore):
		return item.NotBefore
	case !v.fresh(now):
		item.Why = execution.Why{Reason: execution.Outage, Detail: "Hotaru has no word from its gateways"}
		return time.Time{}
	case item.Reason == execution.NoRoom:
		w.countedTo = now // It has waited for its own execution, not for an instance.
	}

	candidates := v.offering(r.def, s.rules)
	if item.Target != "" {
		candidates = named(candidates, item.Target)
	}
	if len(candidates) == 0 {
		return s.awaitInstance(r, i, now)
	}
	if (w.moves > 0 || item.Reason == execution.NoInstance) && s.outwaited(r, i, r.def.StartWithin, now) {
		return time.Time{}
	}
	if regrouped := v.regrouped(r, candidates); r.Mode != "" && now.Before(regrouped) && r.Attempts() == 0 {
		item.Why = execution.Why{Reason: execution.Outage, Detail: "instances are still connecting again"}
		return regrouped
	}
	if r.Mode == job.Broadcast && item.Target == "" {
		s.address(r, candidates, now)
		return s.place(r, 0, held, now)
	}
	instance, wake := s.choose(r, i, candidates, held, now)
	if instance == nil {
		return wake
	}
	s.dispatch(r, i, instance, now)
	held.add(instance.Process)
	return now.Add(askDelay(1))
}

// named returns those of the instances, which are sorted, that have the id.
func named(instances []*message.Instance, id string) []*message.Instance {
	first, _ := slices.BinarySearchFunc(instances, id, func(i *message.Instance, id string) int { return cmp.Compare(i.ID, id) })
	end := first
	for end < len(instances) && instances[end].ID == id {
		end++
	}
	return instances[first:end]
}

// regrouped returns when the instances can be trusted to be all there. Work that
// is split sooner would go whole to the first one that came back.
func (v *view) regrouped(r *run, candidates []*message.Instance) time.Time {
	if r.Mode == job.Broadcast && (!candidates[0].Native || candidates[0].XXL) {
		return v.completeFrom
	}
	return v.regroupedAt()
}

// regroupedAt returns when our own clients have had time to connect again after the latest disturbance.
func (v *view) regroupedAt() time.Time {
	return v.completeFrom.Add(regroupTime - message.ReconnectWindow)
}

// address gives a broadcast one item for each instance.
func (s *Shard) address(r *run, instances []*message.Instance, now time.Time) {
	waited := r.Items[0].Waited
	r.Items, r.watches = nil, nil
	for i, instance := range instances {
		if i == 0 || instance.ID != instances[i-1].ID {
			r.Items, r.watches = append(r.Items, execution.Item{Target: instance.ID, Waited: waited}), append(r.watches, watch{countedTo: now})
		}
	}
	s.touch(r)
}
