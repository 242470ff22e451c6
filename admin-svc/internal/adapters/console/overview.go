package console

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/hotaru/hotaru/admin-svc/internal/app"
	"github.com/hotaru/hotaru/contracts/api"
	"github.com/hotaru/hotaru/shared/control"
	"github.com/hotaru/hotaru/shared/domain/execution"
)

const (
	// An execution counts as stuck if it has not started, or not stopped, within stuckWaiting, or has run for stuckRunning.
	stuckWaiting = 5 * time.Minute
	stuckRunning = time.Hour

	concernsUnfolded = 4
	concernsListed   = 50
)

type overviewPage struct {
	// Unused is set until there is a job.
	Unused    bool
	Executors []api.Executor
	// Findings are about the installation, not about jobs.
	Findings []api.Finding
	Concerns []*concerns
	Charts   []chart
}

// concerns is one kind of thing that needs attention.
type concerns struct {
	// All is the list that has them all, if there is one.
	Kind, Title, All string
	Items            []concern
	// More is set if there are others than Items.
	More bool
}

type concern struct {
	Subject, Link, Detail, Owner, Runbook string
	Since                                 time.Time
	Count                                 int64
}

func (c *concerns) add(item concern) {
	if len(c.Items) < concernsListed {
		c.Items = append(c.Items, item)
	} else {
		c.More = true
	}
}

// First and Rest split the items at the fold.
func (c *concerns) First() []concern { return c.Items[:min(len(c.Items), concernsUnfolded)] }
func (c *concerns) Rest() []concern  { return c.Items[len(c.First()):] }

// AllWell reports whether nothing needs attention.
func (p overviewPage) AllWell() bool {
	return len(p.Findings) == 0 && !slices.ContainsFunc(p.Concerns, func(c *concerns) bool { return len(c.Items) > 0 })
}

func (s *server) overview(v *visit) (page, error) {
	if !v.MaySomewhere(app.Read) {
		return page{Template: "no-role", Title: v.T("No role"), Refresh: usualRefresh}, nil
	}
	failed, late, stuck := &concerns{Kind: "failed", Title: v.T("Failed"), All: "/executions?state=failed"}, &concerns{Kind: "late", Title: v.T("Late")}, &concerns{Kind: "stuck", Title: v.T("Stuck"), All: "/executions?state=unfinished"}
	offline, paused := &concerns{Kind: "offline", Title: v.T("No instance")}, &concerns{Kind: "paused", Title: v.T("Paused"), All: "/jobs?paused=on"}
	data := &overviewPage{Concerns: []*concerns{failed, late, stuck, offline, paused}}
	p := page{Template: "overview", Title: v.T("Overview"), Data: data, Refresh: 3 * time.Second}

	diagnosis, err := s.Doctor.Diagnose(v.ctx, v.caller)
	if err != nil {
		return p, err
	}
	for _, finding := range diagnosis.Findings {
		item := concern{Detail: v.say(finding.Detail) + " " + v.say(finding.Advice)}
		switch finding.Check {
		case "attempts": // Its troubles are listed, with links.
		case "instances", "capacity":
			item.Subject, item.Link = v.T("Executors"), "/executors"
			offline.add(item)
		case "cursors":
			item.Subject, item.Link = v.T("Overdue"), "/cluster"
			late.add(item)
		default:
			data.Findings = append(data.Findings, finding)
		}
	}
	// Without a scheduler there is nothing else to show, and no all-clear to give.
	if unexamined(data.Findings) {
		data.Concerns = nil
		return p, nil
	}

	jobs, err := s.Jobs.List(v.ctx, v.caller, "", control.JobQuery{Paging: control.Paging{Limit: 1}})
	if err != nil {
		return p, err
	}
	data.Unused = len(jobs.Items) == 0 && jobs.Next == ""
	if data.Unused {
		executors, err := s.Cluster.Executors(v.ctx, v.caller, control.Paging{Limit: concernsUnfolded})
		data.Executors = executors.Items
		return p, err
	}
	if err := s.addTroubles(v, failed, late, stuck); err != nil {
		return p, err
	}
	if err := s.addStuck(v, stuck); err != nil {
		return p, err
	}
	if err := s.addPaused(v, paused); err != nil {
		return p, err
	}
	// The first count of a large installation takes long, and must not hold up what needs attention. The stream waits for it.
	patience := time.Second
	if v.wantsStream() {
		patience = 10 * time.Second
	}
	ctx, cancel := context.WithTimeout(v.ctx, patience)
	defer cancel()
	if activity, err := s.Jobs.Activity(ctx, v.caller); err == nil {
		data.Charts = []chart{v.outcomesChart(activity.Past), v.latenessChart(activity.Past), v.loadChart(activity.Coming)}
	}
	return p, nil
}

func (s *server) addTroubles(v *visit, failed, late, stuck *concerns) error {
	found, err := s.Doctor.Troubles(v.ctx, v.caller, unpaged)
	if err != nil {
		return err
	}
	troubles := found.Items
	slices.SortStableFunc(troubles, func(a, b api.Trouble) int { return b.Since.Compare(a.Since) })
	for _, trouble := range troubles {
		into := late
		switch trouble.Kind {
		case api.TroubleOffline:
			continue // The diagnosis has it, and also the handlers that no instance offers.
		case api.TroubleFailed:
			into = failed
		case api.TroubleUnstopped, api.TroubleSilent:
			into = stuck
		}
		item := concern{Subject: trouble.Job, Link: pathOf("/jobs", trouble.Job), Owner: trouble.Owner, Runbook: trouble.Runbook, Since: trouble.Since, Count: trouble.Count}
		if trouble.Execution != "" {
			item.Link = pathOf("/executions", trouble.Execution)
		}
		if len(into.Items) < concernsListed {
			item.Detail = v.say(trouble.Detail)
		}
		into.add(item)
	}
	return nil
}

func (s *server) addStuck(v *visit, stuck *concerns) error {
	for _, state := range []api.State{api.Stopping, api.Dispatched, api.Waiting, api.Running} {
		patience := stuckWaiting
		if state == api.Running {
			patience = stuckRunning
		}
		found, err := s.Executions.List(v.ctx, v.caller, "", control.ExecutionQuery{
			Paging: control.Paging{Limit: control.MaxPageSize}, State: state, Unfinished: true, Before: v.Now().Add(-patience),
		})
		if err != nil {
			return err
		}
		for _, e := range found.Items {
			link, since := pathOf("/executions", e.ID), cmp.Or(e.RetriedAt, e.CreatedAt)
			reason := execution.Reason(e.Reason)
			waitsAsItShould := reason == execution.Backoff || reason == execution.Overlap
			// One that has only just been retried, or has just left its queue, has not been at it for long.
			young := v.Now().Sub(since) <= patience || state == api.Running && v.Now().Sub(e.StartedAt) <= patience
			listed := slices.ContainsFunc(stuck.Items, func(c concern) bool { return c.Link == link })
			if !waitsAsItShould && !young && !listed {
				stuck.add(concern{Subject: e.Job, Link: link, Since: since, Detail: v.T("Still %s.", v.tongue().word(state)) + " " + v.say(e.Detail)})
			}
		}
		if found.Next != "" && !stuck.More {
			stuck.add(concern{Subject: v.T("Executions"), Link: "/executions?state=" + string(state), Detail: v.T("More than 1,000 have been %s for long.", v.tongue().word(state))})
		}
	}
	return nil
}

func (s *server) addPaused(v *visit, paused *concerns) error {
	found, err := s.Jobs.List(v.ctx, v.caller, "", control.JobQuery{Paging: control.Paging{Limit: concernsListed + 1}, Paused: true})
	for _, job := range found.Items {
		if pause := job.Status.Pause; pause != nil {
			paused.add(concern{Subject: job.ID, Link: pathOf("/jobs", job.ID), Since: pause.At, Detail: v.DescribePause(pause, job.Schedule.Zone)})
		}
	}
	return err
}
