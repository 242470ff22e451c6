package app

import (
	"cmp"
	"slices"
	"sync/atomic"
	"time"

	"github.com/hotaru/hotaru/contracts/api"
	"github.com/hotaru/hotaru/shared/domain/ident"
	"github.com/hotaru/hotaru/shared/domain/scheduling/shard"
	"github.com/hotaru/hotaru/shared/message"
)

// rosterBoard shows the latest roster of each gateway shard. One goroutine
// posts to it, and any may read it.
type rosterBoard [ident.GatewayShards]atomic.Pointer[message.Roster]

// post reports whether the roster was news. That of a former holder is not.
func (b *rosterBoard) post(roster *message.Roster) bool {
	if roster.Shard < 0 || roster.Shard >= len(b) {
		return false
	}
	if last := b[roster.Shard].Load(); last != nil && !roster.Supersedes(last) {
		return false
	}
	b[roster.Shard].Store(roster)
	return true
}

// fresh returns a gateway shard's roster, or nil if Hotaru is blind to it.
func (b *rosterBoard) fresh(gatewayShard int, now time.Time) *message.Roster {
	if roster := b[gatewayShard].Load(); shard.IsRosterFresh(roster, now) {
		return roster
	}
	return nil
}

// executors lists by name the executors that are known to be connected.
func (b *rosterBoard) executors(rules *shard.Rules, now time.Time) []api.Executor {
	executors := []api.Executor{}
	for gatewayShard := range b {
		roster := b.fresh(gatewayShard, now)
		if roster == nil {
			continue
		}
		for name, instances := range roster.Executors {
			executor := api.Executor{Name: name}
			for _, instance := range instances {
				executor.Instances = append(executor.Instances, instanceView(instance, rules.Cordoned(name, instance.ID)))
			}
			executors = append(executors, executor)
		}
	}
	slices.SortFunc(executors, func(a, b api.Executor) int { return cmp.Compare(a.Name, b.Name) })
	return executors
}

func instanceView(instance message.Instance, cordoned bool) api.Instance {
	view := api.Instance{ID: instance.ID, Handlers: instance.Handlers, Labels: instance.Labels, Draining: instance.Draining, Cordoned: cordoned, Load: instance.Load}
	for _, session := range instance.Sessions {
		view.Gateways = append(view.Gateways, session.Gateway)
	}
	return view
}

// Connected reports whether a process is in the latest roster of any executor.
func (n *Node) Connected(process string) bool {
	isProcess := func(instance message.Instance) bool { return instance.Process == process }
	for gatewayShard := range n.rosters {
		roster := n.rosters.fresh(gatewayShard, n.clock.Now())
		if roster == nil {
			continue
		}
		for _, instances := range roster.Executors {
			if slices.ContainsFunc(instances, isProcess) {
				return true
			}
		}
	}
	return false
}
