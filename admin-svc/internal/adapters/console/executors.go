package console

import (
	"slices"

	"github.com/hotaru/hotaru/contracts/api"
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

func (s *server) executors(v *visit) (page, error) {
	executors, err := s.Cluster.Executors(v.ctx, v.caller, v.paging())
	if err != nil {
		return page{}, err
	}
	cordons, err := s.Cluster.Cordons(v.ctx, v.caller, unpaged)
	if err != nil {
		return page{}, err
	}
	cluster, err := s.Cluster.Get(v.ctx, v.caller)
	data := executorsPage{Next: executors.Next, Refused: cluster.Refused, Cordons: cordons.Items}
	for _, executor := range executors.Items {
		row := executorRow{Executor: executor, Count: len(executor.Instances), Busiest: 1, Cordons: map[string]*api.Cordon{}}
		for _, instance := range executor.Instances {
			row.Handlers, row.Load, row.Busiest = append(row.Handlers, instance.Handlers...), row.Load+instance.Load, max(row.Busiest, instance.Load)
		}
		row.Handlers, row.Instances = distinct(row.Handlers), row.Instances[:min(row.Count, instancesShown)]
		data.Cordons = slices.DeleteFunc(data.Cordons, func(c api.Cordon) bool {
			switch {
			case c.Executor != executor.Name:
				return false
			case c.Instance == "":
				row.Cordon = &c
				return true
			default:
				row.Cordons[c.Instance] = &c
				return slices.ContainsFunc(row.Instances, func(i api.Instance) bool { return i.ID == c.Instance })
			}
		})
		data.Executors = append(data.Executors, row)
	}
	return page{Template: "executors", Title: v.T("Executors"), Data: data, Refresh: usualRefresh}, err
}

func (s *server) cordon(cordoned bool) func(*visit) (*form, error) {
	return func(v *visit) (*form, error) {
		executor, instance := v.query.Get("executor"), v.query.Get("instance")
		f, action, done := form{Title: v.T("Uncordon"), Intro: v.T("It gets new attempts again.")}, "executor.uncordon", v.T("Uncordoned.")
		if cordoned {
			f, action, done = form{Title: v.T("Cordon"), Intro: v.T("It gets no new attempts. Those under way go on.")}, "executor.cordon", v.T("Cordoned.")
		}
		f.Submit, f.Subject, f.Back = f.Title, executor, "/executors"
		if instance != "" {
			f.Subject += " / " + instance
		}
		return v.confirmation(f, done, func(reason string) error {
			return s.Cluster.SetCordon(v.ctx, v.caller, executor, api.CordonRequest{Instance: instance, Reason: reason}, cordoned)
		}), v.administer(action, executor)
	}
}
