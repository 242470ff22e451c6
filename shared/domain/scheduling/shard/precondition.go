package shard

import (
	"slices"

	"github.com/hotaru/hotaru/shared/domain/fault"
	"github.com/hotaru/hotaru/shared/domain/job"
)

// precondition returns what must hold for the request to change a job.
func (r *Request) precondition(id string) job.Precondition {
	return job.Precondition{Executor: r.OnlyExecutor, Groups: r.OnlyGroups, Version: r.Versions[id]}
}

func (r *Request) allowsGroup(group string) bool {
	return len(r.OnlyGroups) == 0 || slices.Contains(r.OnlyGroups, group)
}

// checkGroups refuses a request about a job or an execution that is not in one of its caller's groups.
// The caller's rights were checked before, but the job may have been moved since.
func (s *Shard) checkGroups(request Request) error {
	if request.Kind != Cancel && request.Kind != Retry {
		return s.checkJobGroup(request, request.Job)
	}
	subject := request.Finished
	if e := s.executions[request.Execution]; e != nil {
		subject = e.Execution
	}
	switch {
	case subject == nil:
		return nil
	case !request.allowsGroup(subject.Group):
		return fault.New(fault.Forbidden, "execution-group-not-changeable",
			"execution %s is in a group that the caller may not change", subject.ID)
	case request.Kind == Retry:
		return s.checkJobGroup(request, subject.Job) // A retry runs the job as it is now.
	}
	return nil
}

func (s *Shard) checkJobGroup(request Request, id string) error {
	if j := s.jobs[id]; j != nil && !j.Deleted() && !request.allowsGroup(j.Group) {
		return fault.New(fault.Forbidden, "job-group-not-changeable", "job %q is in a group that the caller may not change", id)
	}
	return nil
}

// SavedJobs returns the ids of the jobs that a Save saves, or that a Prepare is to.
func (r *Request) SavedJobs() []string {
	if r.Reservation != nil {
		return r.Reservation.Saves
	}
	ids := make([]string, len(r.Jobs))
	for i := range r.Jobs {
		ids[i] = r.Jobs[i].ID
	}
	return ids
}

// Calendars returns the calendars that those jobs name.
func (r *Request) Calendars() (names []string) {
	if r.Reservation != nil {
		return r.Reservation.UsesCalendars
	}
	for i := range r.Jobs {
		if name := r.Jobs[i].Schedule.Calendar; name != "" && !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	return names
}

// checkEdit checks the preconditions of a Save or a Prepare against the jobs and calendars as they are now.
func (s *Shard) checkEdit(request Request) error {
	for _, id := range request.SavedJobs() {
		j := s.jobs[id]
		if j == nil || request.CreateOnly && !j.Deleted() {
			continue
		}
		if err := request.precondition(id).Check(&j.Record); err != nil {
			return err
		}
	}
	for _, id := range request.Deletes {
		if j := s.jobs[id]; j != nil && !j.Deleted() {
			if err := request.precondition(id).Check(&j.Record); err != nil {
				return err
			}
		}
	}
	for _, name := range request.Calendars() {
		if _, exists := s.rules.Calendars[name]; !exists && !slices.Contains(request.NewCalendars, name) {
			return fault.New(fault.Conflict, "calendar-just-deleted", "the calendar %q has just been deleted", name)
		}
	}
	return nil
}
