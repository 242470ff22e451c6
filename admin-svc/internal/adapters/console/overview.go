package console

import (
	"context"
	"slices"
	"time"

	"github.com/hotaru/hotaru/admin-svc/internal/app/cluster"
	"github.com/hotaru/hotaru/admin-svc/internal/app/identity"
	"github.com/hotaru/hotaru/admin-svc/internal/app/jobs"
	"github.com/hotaru/hotaru/contracts/api"
	"github.com/hotaru/hotaru/shared/control"
	"github.com/hotaru/hotaru/shared/domain/text"
)

const (
	itemsUnfolded = 4
	itemsListed   = 50
)

type overviewPage struct {
	// NoJobs is set until there is a job.
	NoJobs    bool
	Executors []api.Executor
	// Findings are about the installation, not about jobs.
	Findings []api.Finding
	Lists    []*attentionList
	Charts   []chart
}

// attentionList is one kind of thing that needs attention.
type attentionList struct {
	// All is the list that has them all, if there is one.
	Kind, Title, All string
	Items            []attentionItem
	// More is set if there are others than Items.
	More bool
}

type attentionItem struct {
	Subject, Link, Detail, Owner, Runbook string
	Since                                 time.Time
	Count                                 int64
}

func (c *attentionList) add(item attentionItem) {
	if len(c.Items) < itemsListed {
		c.Items = append(c.Items, item)
	} else {
		c.More = true
	}
}

// First and Rest split the items at the fold.
func (c *attentionList) First() []attentionItem { return c.Items[:min(len(c.Items), itemsUnfolded)] }
func (c *attentionList) Rest() []attentionItem  { return c.Items[len(c.First()):] }

// AllClear reports whether nothing needs attention.
func (p overviewPage) AllClear() bool {
	return len(p.Findings) == 0 && !slices.ContainsFunc(p.Lists, func(c *attentionList) bool { return len(c.Items) > 0 })
}

func (s *server) overview(r *request) (page, error) {
	if !r.MayInSomeGroup(identity.Read) {
		return page{Template: "no-role", Title: r.T("No role"), Refresh: defaultRefresh}, nil
	}
	failed := &attentionList{Kind: "failed", Title: r.T("Failed"), All: "/executions?state=failed"}
	late := &attentionList{Kind: "late", Title: r.T("Late")}
	stuck := &attentionList{Kind: "stuck", Title: r.T("Stuck"), All: "/executions?state=unfinished"}
	offline := &attentionList{Kind: "offline", Title: r.T("No instance")}
	paused := &attentionList{Kind: "paused", Title: r.T("Paused"), All: "/jobs?paused=on"}
	data := &overviewPage{Lists: []*attentionList{failed, late, stuck, offline, paused}}
	p := page{Template: "overview", Title: r.T("Overview"), Data: data, Refresh: 3 * time.Second}

	diagnosis, err := s.Doctor.Diagnose(r.ctx, r.caller)
	if err != nil {
		return p, err
	}
	for _, finding := range diagnosis.Findings {
		detail, advice := text.FromView(finding.Detail, finding.Coded), text.FromView(finding.Advice, finding.CodedAdvice)
		item := attentionItem{Detail: r.locale().Sentences(detail, advice)}
		switch finding.Check {
		case "attempts": // Its troubles are listed, with links.
		case "instances", "capacity":
			item.Subject, item.Link = r.T("Executors"), "/executors"
			offline.add(item)
		case "cursors":
			item.Subject, item.Link = r.T("Overdue"), "/cluster"
			late.add(item)
		default:
			data.Findings = append(data.Findings, finding)
		}
	}
	// Without a scheduler there is nothing else to show, and no all-clear to give.
	if cluster.SchedulerUnavailable(diagnosis) {
		data.Lists = nil
		return p, nil
	}

	first, err := s.Jobs.List(r.ctx, r.caller, "", control.JobQuery{Paging: control.Paging{Limit: 1}})
	if err != nil {
		return p, err
	}
	data.NoJobs = len(first.Items) == 0 && first.Next == ""
	if data.NoJobs {
		executors, err := s.Cluster.Executors(r.ctx, r.caller, control.Paging{Limit: itemsUnfolded})
		data.Executors = executors.Items
		return p, err
	}
	if err := s.addTroubles(r, failed, late, stuck); err != nil {
		return p, err
	}
	if err := s.addStuck(r, stuck); err != nil {
		return p, err
	}
	if err := s.addPaused(r, paused); err != nil {
		return p, err
	}
	// The first count of a large installation takes long, and must not hold up what needs attention. The stream waits for it.
	timeout := time.Second
	if r.wantsStream() {
		timeout = 10 * time.Second
	}
	ctx, cancel := context.WithTimeout(r.ctx, timeout)
	defer cancel()
	if activity, err := s.Jobs.Activity(ctx, r.caller); err == nil {
		data.Charts = []chart{r.outcomesChart(activity.Past), r.latenessChart(activity.Past), r.loadChart(activity.Coming)}
	}
	return p, nil
}

func (s *server) addTroubles(r *request, failed, late, stuck *attentionList) error {
	found, err := s.Doctor.Troubles(r.ctx, r.caller, unpaged)
	if err != nil {
		return err
	}
	troubles := found.Items
	slices.SortStableFunc(troubles, func(a, b api.Trouble) int { return b.Since.Compare(a.Since) })
	for _, trouble := range troubles {
		into := late
		switch {
		case trouble.Kind == api.TroubleOffline:
			continue // The diagnosis has it, and also the handlers that no instance offers.
		case trouble.Kind == api.TroubleFailed:
			into = failed
		case jobs.MeansStuck(trouble.Kind):
			into = stuck
		}
		item := attentionItem{
			Subject: trouble.Job, Link: pathOf("/jobs", trouble.Job),
			Owner: trouble.Owner, Runbook: trouble.Runbook, Since: trouble.Since, Count: trouble.Count,
		}
		if trouble.Execution != "" {
			item.Link = pathOf("/executions", trouble.Execution)
		}
		if len(into.Items) < itemsListed {
			item.Detail = r.locale().translate(trouble.Detail, trouble.Coded)
		}
		into.add(item)
	}
	return nil
}

func (s *server) addStuck(r *request, stuck *attentionList) error {
	found, err := s.Executions.Stuck(r.ctx, r.caller, r.Now())
	for _, inState := range found {
		state := r.locale().Word(inState.State)
		for _, e := range inState.Items {
			link := pathOf("/executions", e.ID)
			if slices.ContainsFunc(stuck.Items, func(item attentionItem) bool { return item.Link == link }) {
				continue // A trouble has listed it.
			}
			detail := r.T("Still %s.", state) + " " + r.locale().translate(e.Detail, e.Coded)
			stuck.add(attentionItem{Subject: e.Job, Link: link, Since: jobs.OpenedAt(e), Detail: detail})
		}
		if inState.Truncated && !stuck.More {
			stuck.add(attentionItem{
				Subject: r.T("Executions"), Link: "/executions?state=" + string(inState.State),
				Detail: r.T("More than 1,000 have been %s for long.", state),
			})
		}
	}
	return err
}

func (s *server) addPaused(r *request, paused *attentionList) error {
	found, err := s.Jobs.List(r.ctx, r.caller, "", control.JobQuery{Paging: control.Paging{Limit: itemsListed + 1}, Paused: true})
	for _, job := range found.Items {
		if pause := job.Status.Pause; pause != nil {
			paused.add(attentionItem{
				Subject: job.ID, Link: pathOf("/jobs", job.ID), Since: pause.At, Detail: r.DescribePause(pause, job.Schedule.Zone),
			})
		}
	}
	return err
}
