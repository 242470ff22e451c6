package query

import (
	"cmp"
	"slices"

	"github.com/hotaru/hotaru/contracts/api"
	"github.com/hotaru/hotaru/scheduler-svc/internal/app/engine"
	"github.com/hotaru/hotaru/shared/domain/ident"
	"github.com/hotaru/hotaru/shared/message"
)

// Executors reads which executors are connected, from the rosters that are fresh.
type Executors struct {
	Rosters    *engine.RosterSet
	RulesCache *engine.RulesCache
	Clock      *engine.Clock
}

// List returns the executors that have an instance connected, by name.
func (e Executors) List() api.Page[api.Executor] {
	rules, executors := e.RulesCache.Current(), []api.Executor{}
	for name, instances := range e.all {
		executor := api.Executor{Name: name}
		for _, instance := range instances {
			executor.Instances = append(executor.Instances, instanceView(instance, rules.Cordoned(name, instance.ID)))
		}
		executors = append(executors, executor)
	}
	slices.SortFunc(executors, func(a, b api.Executor) int { return cmp.Compare(a.Name, b.Name) })
	return api.Page[api.Executor]{Items: executors}
}

// Connected reports whether a process is an instance of any executor.
func (e Executors) Connected(process string) bool {
	for _, instances := range e.all {
		if slices.ContainsFunc(instances, func(instance message.Instance) bool { return instance.Process == process }) {
			return true
		}
	}
	return false
}

// all yields each executor's name and instances.
func (e Executors) all(yield func(string, []message.Instance) bool) {
	now := e.Clock.Now()
	for gatewayShard := range ident.GatewayShards {
		roster := e.Rosters.Fresh(gatewayShard, now)
		if roster == nil {
			continue
		}
		for name, instances := range roster.Executors {
			if !yield(name, instances) {
				return
			}
		}
	}
}

func instanceView(instance message.Instance, cordoned bool) api.Instance {
	view := api.Instance{
		ID: instance.ID, Handlers: instance.Handlers, Labels: instance.Labels,
		Draining: instance.Draining, Cordoned: cordoned, Load: instance.Load,
	}
	for _, session := range instance.Sessions {
		view.Gateways = append(view.Gateways, session.Gateway)
	}
	return view
}
