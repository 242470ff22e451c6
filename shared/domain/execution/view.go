package execution

import (
	"cmp"
	"slices"
	"time"

	"github.com/hotaru/hotaru/contracts/api"
	"github.com/hotaru/hotaru/contracts/event"
	"github.com/hotaru/hotaru/shared/domain/ident"
	"github.com/hotaru/hotaru/shared/domain/job"
)

// View returns the execution as lists show it.
func (e *Execution) View() api.Execution {
	view := api.Execution{
		ID:          e.ID.String(),
		Job:         e.Job,
		Group:       e.Group,
		JobVersion:  e.Version,
		Cause:       string(e.Cause),
		Actor:       e.Actor,
		ScheduledAt: e.ScheduledAt,
		CreatedAt:   e.CreatedAt,
		StartedAt:   e.StartedAt(),
		EndedAt:     e.EndedAt,
		State:       api.State(e.State),
		Reason:      string(e.Reason),
		Detail:      e.Detail,
		Coded:       e.DetailMessage().Coded.View(),
		Params:      job.Mask(e.Params, e.Secrets),
		RetriedBy:   e.RetriedBy,
		RetriedAt:   e.RetriedAt,
	}
	view.RetriesExhausted = e.retriesExhausted()
	view.UnconfirmedStops = e.UnconfirmedStops()
	if e.Blocker != 0 {
		view.Blocker = e.Blocker.String()
	}
	if e.Follows != 0 {
		view.Follows = e.Follows.String()
	}
	return view
}

func (e *Execution) retriesExhausted() bool {
	return e.State == Failed && slices.ContainsFunc(e.Items, func(i Item) bool { return i.Exhausted })
}

// DetailView returns the execution with its items and attempts.
func (e *Execution) DetailView() api.ExecutionDetail {
	view, attempts := api.ExecutionDetail{Execution: e.View(), Timeline: e.Timeline()}, []api.Attempt{}
	for _, followUp := range e.FollowUps {
		view.FollowUps = append(view.FollowUps, api.FollowUp{Job: followUp.Job, On: api.State(followUp.On)})
	}
	for i := range e.Items {
		view.Items = append(view.Items, e.Items[i].view(i))
		for n, attempt := range e.Items[i].Attempts {
			state, why := attempt.Status()
			attempts = append(attempts, api.Attempt{
				ID:           ident.Attempt{Execution: e.ID, Nonce: attempt.Nonce}.String(),
				Item:         i,
				Number:       n + 1,
				Token:        attempt.Token,
				Instance:     attempt.Instance,
				State:        string(state),
				Reason:       string(why.Reason),
				Error:        why.Detail,
				Coded:        why.DetailMessage().Coded.View(),
				DispatchedAt: attempt.DispatchedAt,
				AcceptedAt:   attempt.AcceptedAt,
				StartedAt:    attempt.StartedAt,
				EndedAt:      attempt.EndedAt,
				Late:         attempt.Late,
				Stale:        attempt.Stale,
			})
		}
	}
	slices.SortFunc(attempts, func(a, b api.Attempt) int { return cmp.Compare(a.Token, b.Token) })
	view.Attempts = attempts
	return view
}

func (i *Item) view(number int) api.Item {
	state, why := i.Status()
	view := api.Item{
		Number: number, State: api.State(state), Reason: string(why.Reason), Detail: why.Detail, Coded: why.DetailMessage().Coded.View(),
		Instance: i.Target, Checkpoint: i.Checkpoint, Progress: api.Progress{Done: i.Progress.Done, Total: i.Progress.Total},
	}
	if last := i.Last(); last != nil {
		view.Instance = last.Instance
	}
	return view
}

// Event returns the execution as consumers are told of it.
func (e *Execution) Event(at time.Time) event.Execution {
	return event.New(event.Data{Execution: e.View(), Revision: e.Revision, Attempts: e.Attempts()}, at)
}

// FirstEvent returns the event of an execution that was dispatched as it was created, however it stands now.
func (e *Execution) FirstEvent() event.Execution {
	first := Execution{
		ID: e.ID, Version: e.Version, ScheduledAt: e.ScheduledAt, State: Dispatched,
		Job: e.Job, Group: e.Group, Cause: e.Cause, CreatedAt: e.CreatedAt,
	}
	return event.New(event.Data{Execution: first.View(), Revision: 1, Attempts: 1}, e.CreatedAt)
}

// StartedAt returns when a handler first started, or zero. Once an operator's retry has started one, it returns when that was.
func (e *Execution) StartedAt() time.Time {
	started := func(a *Attempt) time.Time { return a.StartedAt }
	if sinceRetry := e.earliest(e.RetriedAt, started); !sinceRetry.IsZero() || e.RetriedAt.IsZero() {
		return sinceRetry
	}
	return e.earliest(time.Time{}, started)
}
