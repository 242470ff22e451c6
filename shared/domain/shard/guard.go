package shard

import (
	"slices"

	"github.com/hotaru/hotaru/shared/domain/fault"
	"github.com/hotaru/hotaru/shared/domain/job"
)

// guard returns what must hold for the request to change a job.
func (r *Request) guard(id string) job.Guard {
	return job.Guard{Executor: r.OnlyExecutor, Groups: r.OnlyGroups, Version: r.Versions[id]}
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
	if r := s.runs[request.Execution]; r != nil {
		subject = r.Execution
	}
	switch {
	case subject == nil:
		return nil
	case !request.allowsGroup(subject.Group):
		return fault.New(fault.Forbidden, "execution %s is in a group that the caller may not change", subject.ID)
	case request.Kind == Retry:
		return s.checkJobGroup(request, subject.Job) // A retry runs the job as it is now.
	}
	return nil
}

func (s *Shard) checkJobGroup(request Request, id string) error {
	if j := s.jobs[id]; j != nil && !j.Deleted() && !request.allowsGroup(j.Group) {
		return fault.New(fault.Forbidden, "job %q is in a group that the caller may not change", id)
	}
	return nil
}
