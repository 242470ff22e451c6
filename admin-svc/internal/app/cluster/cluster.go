// Package cluster has the use cases of the installation as a whole: its executors, its scheduler
// nodes, its time zone data, and the diagnosis of what is wrong.
//
// None of these belongs to a group. Whoever may read some group may see them, less what would tell
// of other groups or name a host. Only an admin of all groups may change them.
package cluster

import (
	"context"
	"math"
	"slices"

	"github.com/hotaru/hotaru/admin-svc/internal/app/audit"
	"github.com/hotaru/hotaru/admin-svc/internal/app/identity"
	"github.com/hotaru/hotaru/contracts/api"
	"github.com/hotaru/hotaru/shared/control"
	"github.com/hotaru/hotaru/shared/domain/auditlog"
)

// The names of these use cases in the audit log.
const (
	ActionRead         = "cluster.read"
	ActionReadExecutor = "executor.read"
)

// Service shows and controls executors and scheduler nodes.
type Service struct {
	Scheduler control.SchedulerClient
}

// Executors returns a page of the connected executors, by name.
func (c Service) Executors(ctx context.Context, caller identity.Caller, paging control.Paging) (api.Page[api.Executor], error) {
	if err := caller.RequireReader(ctx, ActionReadExecutor); err != nil {
		return api.Page[api.Executor]{}, err
	}
	all, err := control.Call(ctx, c.Scheduler, control.ListExecutors, struct{}{})
	if err != nil {
		return api.Page[api.Executor]{}, err
	}
	return control.PageByName(all.Items, paging, func(executor api.Executor) string { return executor.Name }), nil
}

// Handlers returns the sorted handlers that the connected instances of each executor offer.
func (c Service) Handlers(ctx context.Context, caller identity.Caller) (map[string][]string, error) {
	executors, err := c.Executors(ctx, caller, control.Paging{Limit: math.MaxInt})
	handlers := map[string][]string{}
	for _, executor := range executors.Items {
		handlers[executor.Name] = HandlersOf(executor)
	}
	return handlers, err
}

// HandlersOf returns the sorted handlers that any instance of an executor offers.
func HandlersOf(executor api.Executor) []string {
	var handlers []string
	for _, instance := range executor.Instances {
		handlers = append(handlers, instance.Handlers...)
	}
	slices.Sort(handlers)
	return slices.Compact(handlers)
}

// Cordons returns a page of the cordons, by executor and instance.
func (c Service) Cordons(ctx context.Context, caller identity.Caller, paging control.Paging) (api.Page[api.Cordon], error) {
	if err := caller.RequireReader(ctx, ActionReadExecutor); err != nil {
		return api.Page[api.Cordon]{}, err
	}
	all, err := control.Call(ctx, c.Scheduler, control.ListCordons, struct{}{})
	return control.PageByName(all, paging, func(cordon api.Cordon) string { return cordon.Executor + "\t" + cordon.Instance }), err
}

// SetCordon sets or lifts a cordon. An executor may run the jobs of any group.
func (c Service) SetCordon(
	ctx context.Context, caller identity.Caller, executor string, request api.CordonRequest, cordoned bool,
) (err error) {
	action := audit.Action{Name: auditlog.Uncordon, Subject: executor, Reason: request.Reason}
	if cordoned {
		action.Name = auditlog.Cordon
	}
	defer caller.AuditRefusal(ctx, &action, &err)
	if err := caller.RequireAdmin(identity.SubjectExecutors); err != nil {
		return err
	}
	_, err = control.Call(ctx, c.Scheduler, control.SetCordon, control.CordonChange{
		Origin: caller.Origin(request.Reason), Executor: executor, Instance: request.Instance, Cordoned: cordoned,
	})
	return err
}

// ConfirmClock accepts a jump of the database's clock, so that firing goes on.
func (c Service) ConfirmClock(ctx context.Context, caller identity.Caller, reason string) (err error) {
	defer caller.AuditRefusal(ctx, &audit.Action{Name: auditlog.ConfirmClock, Reason: reason}, &err)
	if err := caller.RequireAdmin(identity.SubjectCluster); err != nil {
		return err
	}
	_, err = control.Call(ctx, c.Scheduler, control.ConfirmClock, caller.Origin(reason))
	return err
}

// ReleaseFiring ends the hold that a restored database starts with.
func (c Service) ReleaseFiring(ctx context.Context, caller identity.Caller, reason string) (err error) {
	defer caller.AuditRefusal(ctx, &audit.Action{Name: auditlog.ReleaseFiring, Reason: reason}, &err)
	if err := caller.RequireAdmin(identity.SubjectCluster); err != nil {
		return err
	}
	_, err = control.Call(ctx, c.Scheduler, control.ReleaseFiring, caller.Origin(reason))
	return err
}

// Get returns the state of the nodes, the shards and the integrations.
func (c Service) Get(ctx context.Context, caller identity.Caller) (api.Cluster, error) {
	if err := caller.RequireReader(ctx, ActionRead); err != nil {
		return api.Cluster{}, err
	}
	cluster, err := control.Call(ctx, c.Scheduler, control.GetCluster, struct{}{})
	return redact(caller, cluster), err
}

// redact removes what may name hosts, or the executors of other groups, unless the caller may read all groups.
func redact(caller identity.Caller, cluster api.Cluster) api.Cluster {
	if caller.May(identity.Read, identity.AllGroups) {
		return cluster
	}
	cluster.Refused = []api.RefusedConnection{}
	for i := range cluster.Integrations {
		cluster.Integrations[i].Detail, cluster.Integrations[i].Coded = "", api.Coded{}
	}
	return cluster
}

// Drain sets whether a scheduler node should hold no shards.
func (c Service) Drain(ctx context.Context, caller identity.Caller, node string, draining bool, reason string) (err error) {
	action := audit.Action{Name: auditlog.UndrainNode, Subject: node, Reason: reason}
	if draining {
		action.Name = auditlog.DrainNode
	}
	defer caller.AuditRefusal(ctx, &action, &err)
	if err := caller.RequireAdmin(identity.SubjectCluster); err != nil {
		return err
	}
	_, err = control.Call(ctx, c.Scheduler, control.DrainNode, control.Drain{
		Origin: caller.Origin(reason), Node: node, Draining: draining,
	})
	return err
}
