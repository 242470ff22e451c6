package app

import (
	"context"

	"github.com/hotaru/hotaru/contracts/api"
	"github.com/hotaru/hotaru/shared/control"
)

// Cluster deals with what belongs to no group.
type Cluster struct {
	Control ClusterControl
}

// Executors returns a page of the connected executors, by name.
func (c Cluster) Executors(ctx context.Context, caller Caller, paging control.Paging) (api.Page[api.Executor], error) {
	if err := caller.requireReader(ctx, "executor.read"); err != nil {
		return api.Page[api.Executor]{}, err
	}
	all, err := c.Control.Executors(ctx)
	if err != nil {
		return api.Page[api.Executor]{}, err
	}
	return PageByName(all, paging, func(executor api.Executor) string { return executor.Name }), nil
}

// Cordons returns a page of the cordons, by executor and instance.
func (c Cluster) Cordons(ctx context.Context, caller Caller, paging control.Paging) (api.Page[api.Cordon], error) {
	if err := caller.requireReader(ctx, "executor.read"); err != nil {
		return api.Page[api.Cordon]{}, err
	}
	all, err := c.Control.Cordons(ctx)
	return PageByName(all, paging, func(cordon api.Cordon) string { return cordon.Executor + "\t" + cordon.Instance }), err
}

// SetCordon sets or lifts a cordon. An executor may run the jobs of any group.
func (c Cluster) SetCordon(ctx context.Context, caller Caller, executor string, request api.CordonRequest, cordoned bool) (err error) {
	defer caller.Audit(ctx, &Act{Action: either(cordoned, "executor.cordon", "executor.uncordon"), Subject: executor, Reason: request.Reason}, &err)
	if err := caller.administer("executors"); err != nil {
		return err
	}
	return c.Control.SetCordon(ctx, control.CordonChange{Origin: caller.origin(request.Reason), Executor: executor, Instance: request.Instance, Cordoned: cordoned})
}

// ConfirmClock accepts a jump of the database's clock, so that firing goes on.
func (c Cluster) ConfirmClock(ctx context.Context, caller Caller, reason string) (err error) {
	defer caller.Audit(ctx, &Act{Action: "clock.confirm", Reason: reason}, &err)
	if err := caller.administer("the cluster"); err != nil {
		return err
	}
	return c.Control.ConfirmClock(ctx, caller.origin(reason))
}

// ReleaseFiring ends the hold that a restored database starts with.
func (c Cluster) ReleaseFiring(ctx context.Context, caller Caller, reason string) (err error) {
	defer caller.Audit(ctx, &Act{Action: "firing.release", Reason: reason}, &err)
	if err := caller.administer("the cluster"); err != nil {
		return err
	}
	return c.Control.ReleaseFiring(ctx, caller.origin(reason))
}

// Get returns how the installation stands.
func (c Cluster) Get(ctx context.Context, caller Caller) (api.Cluster, error) {
	if err := caller.requireReader(ctx, "cluster.read"); err != nil {
		return api.Cluster{}, err
	}
	cluster, err := c.Control.Cluster(ctx)
	return caller.visible(cluster), err
}

// visible keeps what may name hosts, or the executors of other groups, for a caller who may read all groups.
func (c Caller) visible(cluster api.Cluster) api.Cluster {
	if c.May(Read, AllGroups) {
		return cluster
	}
	cluster.Refused = []api.RefusedConnection{}
	for i := range cluster.Integrations {
		cluster.Integrations[i].Detail = ""
	}
	return cluster
}

// Drain sets whether a scheduler node should hold no shards.
func (c Cluster) Drain(ctx context.Context, caller Caller, node string, draining bool, reason string) (err error) {
	defer caller.Audit(ctx, &Act{Action: either(draining, "node.drain", "node.undrain"), Subject: node, Reason: reason}, &err)
	if err := caller.administer("the cluster"); err != nil {
		return err
	}
	return c.Control.Drain(ctx, control.Drain{Origin: caller.origin(reason), Node: node, Draining: draining})
}
