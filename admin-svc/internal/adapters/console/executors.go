package console

import (
	"slices"

	"github.com/hotaru/hotaru/admin-svc/internal/app/cluster"
	"github.com/hotaru/hotaru/contracts/api"
	"github.com/hotaru/hotaru/shared/domain/auditlog"
)

// instancesShown bounds the instances of one executor on the page.
const instancesShown = 200

type executorsPage struct {
	Executors []executorRow
	Next      string
	// Cordons are those of executors and instances that are not connected.
	Cordons []api.Cordon
	Refused []api.RefusedConnection
}

type executorRow struct {
	api.Executor
	Handlers []string
	// Cordon is that of the executor as a whole, and Cordons has those of its instances.
	Cordon  *api.Cordon
	Cordons map[string]*api.Cordon
	// Count is of all instances, Load of all their attempts, and Busiest the load of the busiest.
	Count, Load, Busiest int
}

// shows reports whether a cordon appears in the row.
func (row *executorRow) shows(cordon api.Cordon) bool {
	listed := slices.ContainsFunc(row.Instances, func(instance api.Instance) bool { return instance.ID == cordon.Instance })
	return cordon.Executor == row.Name && (cordon.Instance == "" || listed)
}

func (s *server) executors(r *request) (page, error) {
	executors, err := s.Cluster.Executors(r.ctx, r.caller, r.paging())
	if err != nil {
		return page{}, err
	}
	cordons, err := s.Cluster.Cordons(r.ctx, r.caller, unpaged)
	if err != nil {
		return page{}, err
	}
	state, err := s.Cluster.Get(r.ctx, r.caller)
	data := executorsPage{Next: executors.Next, Refused: state.Refused, Cordons: slices.Clone(cordons.Items)}
	for _, executor := range executors.Items {
		row := executorRow{Executor: executor, Count: len(executor.Instances), Busiest: 1, Cordons: map[string]*api.Cordon{}}
		for _, instance := range executor.Instances {
			row.Load += instance.Load
			row.Busiest = max(row.Busiest, instance.Load)
		}
		row.Handlers = cluster.HandlersOf(executor)
		row.Instances = row.Instances[:min(row.Count, instancesShown)]
		for _, cordon := range cordons.Items {
			if cordon.Executor == executor.Name {
				row.Cordons[cordon.Instance] = &cordon
			}
		}
		row.Cordon = row.Cordons[""]
		data.Cordons = slices.DeleteFunc(data.Cordons, row.shows)
		data.Executors = append(data.Executors, row)
	}
	return page{Template: "executors", Title: r.T("Executors"), Data: data, Refresh: defaultRefresh}, err
}

func (s *server) cordon(cordoned bool) func(*request) (*form, error) {
	return func(r *request) (*form, error) {
		executor, instance := r.query.Get("executor"), r.query.Get("instance")
		f := form{Title: r.T("Uncordon"), Intro: r.T("It gets new attempts again.")}
		action, done := auditlog.Uncordon, r.T("Uncordoned.")
		if cordoned {
			f = form{Title: r.T("Cordon"), Intro: r.T("It gets no new attempts. Those under way go on.")}
			action, done = auditlog.Cordon, r.T("Cordoned.")
		}
		f.Submit, f.Subject, f.Back = f.Title, executor, "/executors"
		if instance != "" {
			f.Subject += " / " + instance
		}
		return r.reasonForm(f, done, func(reason string) error {
			return s.Cluster.SetCordon(r.ctx, r.caller, executor, api.CordonRequest{Instance: instance, Reason: reason}, cordoned)
		}), r.requireAdmin(action, executor)
	}
}
