package attempt

import (
	"github.com/hotaru/hotaru/shared/domain/job"
	"github.com/hotaru/hotaru/shared/domain/text"
	"github.com/hotaru/hotaru/shared/message"
)

// Shortage is the first condition for taking a job that none of its executor's instances meets.
type Shortage uint8

// The shortages, in the order in which their conditions are checked.
const (
	// NoneConnected: the executor has no instance.
	NoneConnected Shortage = iota
	// NoHandler: none offers the handler.
	NoHandler
	// NoLabels: none that offers it has the selector's labels.
	NoLabels
	// AllCordoned: each that has both is cordoned.
	AllCordoned
	// AllDraining: each of those that is not cordoned is shutting down.
	AllDraining
	// NoShortage: an instance can take the job.
	NoShortage
)

// FindShortage says why none of an executor's instances can take a job that has this handler and selector.
func FindShortage(executor, handler string, selector map[string]string, instances []message.Instance, cordons Cordons) Shortage {
	furthest := NoneConnected
	for i := range instances {
		furthest = max(furthest, shortageOf(executor, handler, selector, &instances[i], cordons))
	}
	return furthest
}

// shortageOf is FindShortage for one instance.
func shortageOf(executor, handler string, selector map[string]string, instance *message.Instance, cordons Cordons) Shortage {
	switch {
	case !instance.Offers(handler):
		return NoHandler
	case !job.HasLabels(instance.Labels, selector):
		return NoLabels
	case cordons.Cordoned(executor, instance.ID):
		return AllCordoned
	case instance.Draining:
		return AllDraining
	default:
		return NoShortage
	}
}

// whyNoInstance says in words why an item has no instance. target is that of a broadcast's item, or empty.
func (r *review) whyNoInstance(target string) text.Message {
	if target != "" {
		return text.New("instance-left", "instance %s has left, or takes no more work", target)
	}
	def := r.Def
	switch FindShortage(def.Executor, def.Handler, def.Dispatch.Selector, r.evidence.Instances(), r.dispatcher.cordons) {
	case NoneConnected:
		return text.New("no-instance-connected", "no instance of %s is connected", def.Executor)
	case NoHandler:
		return text.New("no-instance-with-handler", "no instance of %s offers the handler %s", def.Executor, def.Handler)
	case NoLabels:
		return text.New("no-instance-with-labels", "no instance of %s with the handler %s has the labels %s",
			def.Executor, def.Handler, def.Dispatch.SelectorText)
	case AllCordoned:
		return text.New("no-instance-all-cordoned", "every instance of %s that could run it is cordoned", def.Executor)
	default:
		return text.New("no-instance-all-draining", "every instance of %s that could run it is shutting down", def.Executor)
	}
}
