package console

import (
	"slices"

	"github.com/hotaru/hotaru/contracts/api"
)

type clusterPage struct {
	api.Cluster
	Findings []api.Finding
	// Alerts is nil for a caller who may not see the channels.
	Alerts *api.Integration
	Jumped bool
}

// Hue tells the owners of shards apart.
func (p clusterPage) Hue(shards []api.Shard, owner string) int {
	const hues = 6
	var owners []string
	for _, shard := range shards {
		owners = append(owners, shard.Owner)
	}
	return slices.Index(distinct(owners), owner) % hues
}

// unexamined reports whether the findings say that the scheduler did not answer.
func unexamined(findings []api.Finding) bool {
	return slices.ContainsFunc(findings, func(f api.Finding) bool { return f.Check == "scheduler" })
}

func (s *server) cluster(v *visit) (page, error) {
	diagnosis, err := s.Doctor.Diagnose(v.ctx, v.caller)
	if err == nil && unexamined(diagnosis.Findings) {
		// A scheduler that is too slow for a diagnosis may still name its nodes, so that one can be drained.
		diagnosis.Cluster, err = s.Cluster.Get(v.ctx, v.caller)
	}
	if err != nil {
		return page{}, err
	}
	data := clusterPage{
		Cluster: diagnosis.Cluster, Jumped: slices.ContainsFunc(diagnosis.Cluster.Nodes, func(n api.Node) bool { return n.ClockJumpMillis != 0 }),
		Findings: slices.DeleteFunc(diagnosis.Findings, func(f api.Finding) bool { return f.Check == "instances" }),
	}
	if v.IsAdmin() {
		data.Alerts, err = s.stateOfAlerts(v)
	}
	return page{Template: "cluster", Title: v.T("Cluster"), Data: data, Refresh: usualRefresh}, err
}

func (s *server) drain(draining bool) func(*visit) (*form, error) {
	return func(v *visit) (*form, error) {
		node := v.query.Get("node")
		f, action, done := form{Title: v.T("Undrain"), Intro: v.T("It takes its share of the shards again.")}, "node.undrain", v.T("Undrained.")
		if draining {
			f, action, done = form{Title: v.T("Drain"), Intro: v.T("It hands its shards to the other schedulers."), Danger: true}, "node.drain", v.T("It is draining.")
		}
		f.Submit, f.Subject, f.Back = f.Title, node, "/cluster"
		return v.confirmation(f, done, func(reason string) error { return s.Cluster.Drain(v.ctx, v.caller, node, draining, reason) }), v.administer(action, node)
	}
}

func (s *server) confirmClock(v *visit) (*form, error) {
	f := form{Title: v.T("Accept the clock"), Submit: v.T("Accept the clock"), Back: "/cluster", Danger: true,
		Intro: v.T("Firing goes on by the database's clock as it is now. Do this only if that clock is right.")}
	return v.confirmation(f, v.T("Firing goes on."), func(reason string) error { return s.Cluster.ConfirmClock(v.ctx, v.caller, reason) }), v.administer("clock.confirm", "")
}

func (s *server) releaseFiring(v *visit) (*form, error) {
	f := form{Title: v.T("Release firing"), Submit: v.T("Release firing"), Back: "/cluster", Danger: true,
		Intro: v.T("Firing has been held since the database was restored. Check first what ran after the backup was made.")}
	return v.confirmation(f, v.T("Firing goes on."), func(reason string) error { return s.Cluster.ReleaseFiring(v.ctx, v.caller, reason) }), v.administer("firing.release", "")
}
