package console

import (
	"slices"

	"github.com/hotaru/hotaru/admin-svc/internal/app/cluster"
	"github.com/hotaru/hotaru/contracts/api"
	"github.com/hotaru/hotaru/shared/domain/auditlog"
)

type clusterPage struct {
	api.Cluster
	Findings []api.Finding
	// Alerts is nil for a caller who may not see the channels.
	Alerts      *api.Integration
	ClockJumped bool
}

// ColorIndex tells the owners of shards apart.
func (p clusterPage) ColorIndex(shards []api.Shard, owner string) int {
	const hues = 6
	var owners []string
	for _, shard := range shards {
		owners = append(owners, shard.Owner)
	}
	return slices.Index(distinct(owners), owner) % hues
}

func (s *server) cluster(r *request) (page, error) {
	diagnosis, err := s.Doctor.Diagnose(r.ctx, r.caller)
	if err == nil && cluster.SchedulerUnavailable(diagnosis) {
		// A scheduler that is too slow for a diagnosis may still name its nodes, so that one can be drained.
		diagnosis.Cluster, err = s.Cluster.Get(r.ctx, r.caller)
	}
	if err != nil {
		return page{}, err
	}
	data := clusterPage{
		Cluster:     diagnosis.Cluster,
		ClockJumped: slices.ContainsFunc(diagnosis.Cluster.Nodes, func(n api.Node) bool { return n.ClockJumpMillis != 0 }),
		Findings:    slices.DeleteFunc(diagnosis.Findings, func(f api.Finding) bool { return f.Check == "instances" }),
	}
	if r.IsAdmin() {
		health, err := s.Alerts.Health(r.ctx, r.caller)
		if err != nil {
			return page{}, err
		}
		data.Alerts = r.describeAlerts(health)
	}
	return page{Template: "cluster", Title: r.T("Cluster"), Data: data, Refresh: defaultRefresh}, nil
}

func (s *server) drain(draining bool) func(*request) (*form, error) {
	return func(r *request) (*form, error) {
		node := r.query.Get("node")
		f := form{Title: r.T("Undrain"), Intro: r.T("It takes its share of the shards again.")}
		action, done := auditlog.UndrainNode, r.T("Undrained.")
		if draining {
			f = form{Title: r.T("Drain"), Intro: r.T("It hands its shards to the other schedulers."), Danger: true}
			action, done = auditlog.DrainNode, r.T("It is draining.")
		}
		f.Submit, f.Subject, f.Back = f.Title, node, "/cluster"
		do := func(reason string) error { return s.Cluster.Drain(r.ctx, r.caller, node, draining, reason) }
		return r.reasonForm(f, done, do), r.requireAdmin(action, node)
	}
}

func (s *server) confirmClock(r *request) (*form, error) {
	f := form{Title: r.T("Accept the clock"), Submit: r.T("Accept the clock"), Back: "/cluster", Danger: true,
		Intro: r.T("Firing goes on by the database's clock as it is now. Do this only if that clock is right.")}
	do := func(reason string) error { return s.Cluster.ConfirmClock(r.ctx, r.caller, reason) }
	return r.reasonForm(f, r.T("Firing goes on."), do), r.requireAdmin(auditlog.ConfirmClock, "")
}

func (s *server) releaseFiring(r *request) (*form, error) {
	f := form{Title: r.T("Release firing"), Submit: r.T("Release firing"), Back: "/cluster", Danger: true,
		Intro: r.T("Firing has been held since the database was restored. Check first what ran after the backup was made.")}
	do := func(reason string) error { return s.Cluster.ReleaseFiring(r.ctx, r.caller, reason) }
	return r.reasonForm(f, r.T("Firing goes on."), do), r.requireAdmin(auditlog.ReleaseFiring, "")
}
