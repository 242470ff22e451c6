package console

import (
	"slices"
	"strconv"
	"time"

	"github.com/hotaru/hotaru/admin-svc/internal/app/audit"
	"github.com/hotaru/hotaru/admin-svc/internal/app/identity"
	"github.com/hotaru/hotaru/admin-svc/internal/app/jobs"
	"github.com/hotaru/hotaru/contracts/api"
	"github.com/hotaru/hotaru/contracts/spec"
	"github.com/hotaru/hotaru/shared/control"
	"github.com/hotaru/hotaru/shared/domain/auditlog"
)

const (
	attemptsShown = 50
	momentsShown  = 40
)

type executionList struct {
	Items []api.Execution
	// Zones has the zone of each job that still exists and may be read.
	Zones    map[string]string
	OfOneJob bool
}

type executionsPage struct {
	List     executionList
	Next     string
	Filtered bool
	States   []api.State
}

func (s *server) executions(r *request) (_ page, err error) {
	query := control.ExecutionQuery{Paging: r.paging(), Job: r.Query("job")}
	if state := r.Query("state"); state == "unfinished" {
		query.Unfinished = true
	} else {
		query.State = api.State(state)
	}
	if within, err := spec.Duration(r.Query("within")).Parse(); err == nil {
		query.Since = r.Now().Add(-within)
	}
	var found api.Page[api.Execution]
	if !r.filtersOnUnreadableGroup() {
		found, err = s.Executions.List(r.ctx, r.caller, r.Query("group"), query)
		if err != nil {
			return page{}, err
		}
	}
	data := executionsPage{
		List: executionList{Items: found.Items}, Next: found.Next,
		Filtered: r.Query("job")+r.Query("state")+r.Query("within")+r.Query("group") != "",
		States: []api.State{
			api.Waiting, api.Dispatched, api.Running, api.Stopping, api.Succeeded, api.Failed, api.Cancelled, api.Skipped,
		},
	}
	data.List.Zones, err = s.zonesOf(r, found.Items...)
	return page{Template: "executions", Title: r.T("Executions"), Data: data, Refresh: defaultRefresh}, err
}

func (s *server) zonesOf(r *request, executions ...api.Execution) (map[string]string, error) {
	zones := map[string]string{}
	if len(executions) == 0 {
		return zones, nil
	}
	var ids []string
	for _, e := range executions {
		ids = append(ids, e.Job)
	}
	found, err := s.Jobs.List(r.ctx, r.caller, "", control.JobQuery{IDs: distinct(ids)})
	for _, job := range found.Items {
		zones[job.ID] = job.Schedule.Zone
	}
	return zones, err
}

type executionPage struct {
	api.ExecutionDetail
	Zone string
	// JobGone is set if the job has been deleted, or moved out of the caller's groups.
	JobGone bool
	// Start is the first moment, from which the timeline counts.
	Start time.Time
	// Item is the one that attempts, timeline and logs are narrowed to, or nil.
	Item *api.Item
	// Succeeded counts items.
	Succeeded                 int
	MoreAttempts, MoreMoments int
}

// Grid has the items, unless there is only one and it has nothing to add to the execution's state.
func (p executionPage) Grid() []api.Item {
	if len(p.Items) == 1 && p.Items[0].Progress == (api.Progress{}) && p.Items[0].Checkpoint == "" {
		return nil
	}
	return p.Items
}

// Retriable reports whether to offer a retry.
func (p executionPage) Retriable() bool { return !p.JobGone && jobs.IsRetriable(p.ExecutionDetail) }

func (s *server) execution(r *request) (page, error) {
	found, err := s.Executions.Get(r.ctx, r.caller, r.id())
	if err != nil {
		return page{}, err
	}
	zones, err := s.zonesOf(r, found.Execution)
	zone, exists := zones[found.Job]
	data := executionPage{ExecutionDetail: found, Zone: zone, JobGone: !exists, Start: found.CreatedAt}
	if len(found.Timeline) > 0 {
		data.Start = found.Timeline[0].At
	}
	for i, item := range found.Items {
		if item.State == api.Succeeded {
			data.Succeeded++
		}
		if strconv.Itoa(item.Number) == r.Query("item") {
			data.Item = &found.Items[i]
		}
	}
	if data.Item != nil {
		data.Attempts = slices.DeleteFunc(data.Attempts, func(a api.Attempt) bool { return a.Item != data.Item.Number })
		data.Timeline = slices.DeleteFunc(data.Timeline, func(m api.Moment) bool {
			return m.Attempt != "" && !slices.ContainsFunc(data.Attempts, func(a api.Attempt) bool { return a.ID == m.Attempt })
		})
	}
	data.MoreAttempts = max(len(data.Attempts)-attemptsShown, 0)
	if data.MoreAttempts > 0 {
		// Of too many, those that went wrong are the ones to see.
		slices.SortStableFunc(data.Attempts, func(a, b api.Attempt) int { return succeededLast(a) - succeededLast(b) })
		data.Attempts = data.Attempts[:attemptsShown]
	}
	all := len(data.Timeline)
	if data.Item == nil && len(data.Items) > 1 {
		data.Timeline = withoutRepeats(data.Timeline)
	}
	if excess := len(data.Timeline) - momentsShown; excess > 0 {
		data.Timeline = slices.Delete(data.Timeline, momentsShown/2, momentsShown/2+excess)
	}
	data.MoreMoments = all - len(data.Timeline)
	return page{Template: "execution", Title: found.Job, Data: data, Refresh: time.Second}, err
}

// routineSteps are the kinds of step that all items go through.
var routineSteps = []string{"dispatched", "acknowledged", "started", "succeeded", "stopping", "cancelled"}

// withoutRepeats keeps only the first of each routine step.
func withoutRepeats(timeline []api.Moment) (kept []api.Moment) {
	seen := map[string]bool{}
	for _, step := range timeline {
		if !seen[step.Kind] || !slices.Contains(routineSteps, step.Kind) {
			kept = append(kept, step)
		}
		seen[step.Kind] = true
	}
	return kept
}

func succeededLast(a api.Attempt) int {
	if a.State == string(api.Succeeded) {
		return 1
	}
	return 0
}

func (s *server) executionForm(r *request, action, title string) (form, error) {
	found, err := s.Executions.Get(r.ctx, r.caller, r.id())
	if err == nil {
		err = r.require(identity.Operate, audit.Action{Name: action, Subject: found.Job, Group: found.Group})
	}
	return form{Title: title, Submit: title, Subject: found.Job, Back: pathOf("/executions", found.ID)}, err
}

func (s *server) cancelExecution(r *request) (*form, error) {
	f, err := s.executionForm(r, auditlog.CancelExecution, r.T("Cancel execution"))
	f.Intro, f.Danger = r.T("Ends what waits, and tells running attempts to stop."), true
	f.Fields = []field{r.reasonField(), {Name: "force", Kind: checkField, Label: r.T("End it at once, without waiting for its handlers")}}
	f.Do = func(in *input) (formResult, error) {
		_, err := s.Executions.Cancel(r.ctx, r.caller, r.id(), api.CancelRequest{Reason: in.text("reason"), Force: in.checked("force")})
		return formResult{Message: r.T("It was told to stop.")}, err
	}
	return &f, err
}

func (s *server) retryExecution(r *request) (*form, error) {
	f, err := s.executionForm(r, auditlog.RetryExecution, r.T("Retry failed items"))
	f.Intro = r.T("The items that did not succeed get fresh attempts, under the job as it is now. They keep their keys and checkpoints.")
	return r.reasonForm(f, r.T("It is being retried."), func(reason string) error {
		_, err := s.Executions.Retry(r.ctx, r.caller, r.id(), reason)
		return err
	}), err
}
