package attempt

import (
	"cmp"
	"slices"
	"time"

	"github.com/hotaru/hotaru/shared/domain/execution"
	"github.com/hotaru/hotaru/shared/domain/job"
	"github.com/hotaru/hotaru/shared/domain/scheduling/instant"
	"github.com/hotaru/hotaru/shared/domain/text"
	"github.com/hotaru/hotaru/shared/message"
)

// reviewWaiting dispatches the next attempt of an item that has none open, or has the item wait, or ends it.
func (r *review) reviewWaiting(i int) time.Time {
	item, state := &r.Items[i], &r.states[i]
	switch stop := r.StopReason(r.job); {
	case stop != nil:
		r.endItem(i, execution.Cancelled, *stop, r.now)
		return time.Time{}
	case !r.hasHandler():
		r.endItem(i, execution.Failed, jobUnreadable, r.now)
		return time.Time{}
	case r.now.Before(item.NotBefore):
		return item.NotBefore
	case !r.evidence.IsFresh():
		item.Why = noRoster
		return time.Time{}
	case item.Reason == execution.NoRoom:
		state.waitCountedTo = r.now // It has waited for its own execution, not for an instance.
	}

	candidates := r.eligible()
	if item.Target != "" {
		candidates = withID(candidates, item.Target)
	}
	if len(candidates) == 0 {
		return r.awaitInstance(i)
	}
	if state.takenBack > 0 || item.Reason == execution.NoInstance {
		r.countWait(i)
		if item.Waited >= r.Def.StartWithin {
			r.failUnstarted(i, r.Def.StartWithin)
			return time.Time{}
		}
	}
	if splitAt := r.maySplitAt(candidates); r.Mode != "" && r.now.Before(splitAt) && r.Attempts() == 0 {
		item.Why = reconnecting
		return splitAt
	}
	if r.Mode == job.Broadcast && item.Target == "" {
		r.expandBroadcast(candidates)
		return r.reviewWaiting(0)
	}
	instance, wake := r.choose(i, candidates)
	if instance == nil {
		return wake
	}
	r.dispatch(i, instance)
	return r.now.Add(askDelay(1))
}

// withID returns those of the instances, which are sorted by id, that have this one.
func withID(instances []*message.Instance, id string) []*message.Instance {
	first, _ := slices.BinarySearchFunc(instances, id, func(i *message.Instance, id string) int { return cmp.Compare(i.ID, id) })
	end := first
	for end < len(instances) && instances[end].ID == id {
		end++
	}
	return instances[first:end]
}

// maySplitAt returns when the instances can be trusted to be all there. Work that
// is split sooner would go whole to the first one that connected again.
func (r *review) maySplitAt(candidates []*message.Instance) time.Time {
	if r.Mode == job.Broadcast && (!candidates[0].Native || candidates[0].XXL) {
		return r.evidence.CompleteFrom
	}
	return r.evidence.NativeCompleteFrom()
}

// expandBroadcast gives a broadcast one item for each instance.
func (r *review) expandBroadcast(instances []*message.Instance) {
	waited := r.Items[0].Waited
	r.Items, r.states = nil, nil
	for i, instance := range instances {
		if i == 0 || instance.ID != instances[i-1].ID {
			r.Items = append(r.Items, execution.Item{Target: instance.ID, Waited: waited})
			r.states = append(r.states, itemState{waitCountedTo: r.now})
		}
	}
	r.markChanged()
}

// dispatch pins a new attempt of the item to an instance, and sends its trigger.
func (r *review) dispatch(i int, instance *message.Instance) {
	item, state := &r.Items[i], &r.states[i]
	item.Why = execution.Why{}
	item.Attempts = append(item.Attempts, execution.Attempt{
		Nonce:        r.dispatcher.ids.Random(),
		Token:        r.dispatcher.ids.NextSerial(r.now),
		Instance:     instance.ID,
		Process:      instance.Process,
		Native:       instance.Native,
		Session:      instance.Sessions[state.takenBack%len(instance.Sessions)],
		DispatchedAt: r.now,
	})
	if instance.Process != state.reservedOn {
		r.places.Take(instance)
	}
	if r.open != nil {
		r.open[instance.Process]++
	}
	r.job.Routing.last = r.ID
	state.reservedOn = ""
	state.contact = contact{unanswered: 1, askedAt: r.now, freshSince: r.evidence.FreshSince}
	state.absence.NotePresent(&r.evidence)
	r.markChanged()
	r.send(r.triggerCommand(i))
}

// takeBack removes an open attempt that provably never started, at no cost to its item.
func (s *step) takeBack(i int, cause text.Message) {
	item, state := &s.Items[i], &s.states[i]
	attempt := item.Open()
	detail := text.New("instance-did-not-take", "instance %s did not take it: %s", attempt.Instance, cause)
	item.Why = execution.NewWhy(execution.NoInstance, detail)
	state.takenBack++
	state.waitCountedTo = instant.Latest(state.waitCountedTo, attempt.DispatchedAt)
	item.Attempts = item.Attempts[:len(item.Attempts)-1]
	s.markChanged()
	// A late result that this attempt had made stale counts after all.
	if last := item.Last(); last != nil && last.Stale && item.Current(last) {
		last.Stale = false
		if last.Outcome == execution.Succeeded {
			item.End(execution.Succeeded, execution.Why{}, last.EndedAt)
		}
	}
}
