package console

import (
	"slices"
	"strconv"
	"time"

	"github.com/hotaru/hotaru/admin-svc/internal/app"
	"github.com/hotaru/hotaru/contracts/api"
	"github.com/hotaru/hotaru/contracts/spec"
	"github.com/hotaru/hotaru/shared/control"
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

func (s *server) executions(v *visit) (_ page, err error) {
	query := control.ExecutionQuery{Paging: v.paging(), Job: v.Query("job")}
	if state := v.Query("state"); state == "unfinished" {
		query.Unfinished = true
	} else {
		query.State = api.State(state)
	}
	if within, err := spec.Duration(v.Query("within")).Parse(); err == nil {
		query.Since = v.Now().Add(-within)
	}
	var found api.Page[api.Execution]
	if !v.outOfScope() {
		found, err = s.Executions.List(v.ctx, v.caller, v.Query("group"), query)
		if err != nil {
			return page{}, err
		}
	}
	data := executionsPage{
		List: executionList{Items: found.Items}, Next: found.Next, Filtered: v.Query("job")+v.Query("state")+v.Query("within")+v.Query("group") != "",
		States: []api.State{api.Waiting, api.Dispatched, api.Running, api.Stopping, api.Succeeded, api.Failed, api.Cancelled, api.Skipped},
	}
	data.List.Zones, err = s.zonesOf(v, found.Items...)
	return page{Template: "executions", Title: v.T("Executions"), Data: data, Refresh: usualRefresh}, err
}

func (s *server) zonesOf(v *visit, executions ...api.Execution) (map[string]string, error) {
	zones := map[string]string{}
	if len(executions) == 0 {
		return zones, nil
	}
	var ids []string
	for _, e := range executions {
		ids = append(ids, e.Job)
	}
	jobs, err := s.Jobs.List(v.ctx, v.caller, "", control.JobQuery{IDs: distinct(ids)})
	for _, job := range jobs.Items {
		zones[job.ID] = job.Schedule.Zone
	}
	return zones, err
}

type executionPage struct {
	api.ExecutionDetail
	Zone string
	// JobGone is set if the job has been deleted, or moved out of the caller's groups.
	JobGone bool
	// Began is the first moment, from which the timeline counts.
	Began time.Time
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

// Retriable reports whether the execution has ended with something left to try.
func (p executionPage) Retriable() bool {
	return !p.JobGone && p.State.Finished() && (p.State != api.Succeeded || slices.ContainsFunc(p.Items, func(i api.Item) bool { return i.State == api.Failed || i.State == api.Cancelled }))
}

func (s *server) execution(v *visit) (page, error) {
	found, err := s.Executions.Get(v.ctx, v.caller, v.id())
	if err != nil {
		return page{}, err
	}
	zones, err := s.zonesOf(v, found.Execution)
	zone, exists := zones[found.Job]
	data := executionPage{ExecutionDetail: found, Zone: zone, JobGone: !exists, Began: found.CreatedAt}
	if len(found.Timeline) > 0 {
		data.Began = found.Timeline[0].At
	}
	for i, item := range found.Items {
		if item.State == api.Succeeded {
			data.Succeeded++
		}
		if strconv.Itoa(item.Number) == v.Query("item") {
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
		slices.SortStableFunc(data.Attempts, func(a, b api.Attempt) int { return rank(a) - rank(b) })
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

// withoutRepeats keeps only the first of each step that all items go through.
func withoutRepeats(timeline []api.Moment) []api.Moment {
	seen := map[string]bool{}
	return slices.DeleteFunc(timeline, func(m api.Moment) bool {
		repeat := seen[m.Kind]
		seen[m.Kind] = slices.Contains([]string{"dispatched", "acknowledged", "started", "succeeded", "stopping", "cancelled"}, m.Kind)
		return repeat
	})
}

func rank(a api.Attempt) int {
	if a.State == string(api.Succeeded) {
		return 1
	}
	return 0
}

func (s *server) executionForm(v *visit, action, title string) (form, error) {
	found, err := s.Executions.Get(v.ctx, v.caller, v.id())
	if err == nil {
		err = v.require(app.Operate, app.Act{Action: action, Subject: found.Job, Group: found.Group})
	}
	return form{Title: title, Submit: title, Subject: found.Job, Back: pathOf("/executions", found.ID)}, err
}

func (s *server) cancelExecution(v *visit) (*form, error) {
	f, err := s.executionForm(v, "execution.cancel", v.T("Cancel execution"))
	f.Intro, f.Danger = v.T("Ends what waits, and tells running attempts to stop."), true
	f.Fields = []field{v.reasonField(), {Name: "force", Kind: checkField, Label: v.T("End it at once, without waiting for its handlers")}}
	f.Do = func(in *input) (outcome, error) {
		_, err := s.Executions.Cancel(v.ctx, v.caller, v.id(), api.CancelRequest{Reason: in.text("reason"), Force: in.checked("force")})
		return outcome{Message: v.T("It was told to stop.")}, err
	}
	return &f, err
}

func (s *server) retryExecution(v *visit) (*form, error) {
	f, err := s.executionForm(v, "execution.retry", v.T("Retry failed items"))
	f.Intro = v.T("The items that did not succeed get fresh attempts, under the job as it is now. They keep their keys and checkpoints.")
	return v.confirmation(f, v.T("It is being retried."), func(reason string) error {
		_, err := s.Executions.Retry(v.ctx, v.caller, v.id(), reason)
		return err
	}), err
}
