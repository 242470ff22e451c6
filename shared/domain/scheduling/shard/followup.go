package shard

import (
	"slices"
	"strings"
	"time"

	"github.com/hotaru/hotaru/shared/domain/execution"
	"github.com/hotaru/hotaru/shared/domain/ident"
	"github.com/hotaru/hotaru/shared/domain/job"
	"github.com/hotaru/hotaru/shared/domain/text"
)

// requestFollowUps requests the jobs that follow an execution's outcome. The
// requests are committed with that outcome, and only the first time that it has it.
func (s *Shard) requestFollowUps(e *executionState, def *job.Definition, now time.Time) {
	var ids []string
	switch {
	case def.Then == nil || slices.ContainsFunc(e.FollowUps, func(asked execution.FollowUpRef) bool { return asked.On == e.State }):
	case e.State == execution.Succeeded:
		ids = def.Then.Success
	case e.State == execution.Failed:
		ids = def.Then.Failure
	}
	for _, id := range ids {
		ref := execution.FollowUpRef{Job: id, On: e.State}
		e.FollowUps = append(e.FollowUps, ref)
		s.pending.FollowUps = append(s.pending.FollowUps, Request{
			Kind: FollowUp, Key: e.RequestKey(ref), Actor: "job:" + e.Job, At: now,
			Job: id, Execution: e.ID, ScheduledAt: e.ScheduledAt,
			Chain: append(slices.Clip(e.Chain), e.Job), AllowedGroups: s.jobs[e.Job].AllowedGroups,
		})
		s.pending.addExecution(e)
	}
}

// followUp creates an execution even if it cannot run, so that it shows why.
func (s *Shard) followUp(j *jobState, request Request, now time.Time) (ident.Execution, error) {
	if j.Def() == nil {
		return 0, corruptFault(j)
	}
	e := s.newExecution(j, execution.FollowUp, request.ScheduledAt, now)
	e.Actor, e.Follows, e.Chain = request.Actor, request.Execution, request.Chain
	if why, refused := whyNotFollow(j, request); refused {
		e.End(execution.Skipped, why, now)
		s.addExecution(e)
		s.pending.addExecution(e)
	} else {
		s.submitOrSkip(e, conflict{blocker: j.line.First()}, now)
	}
	return e.ID, nil
}

// whyNotFollow checks a request for a follow-up against the job that it asks for.
func whyNotFollow(j *jobState, request Request) (why execution.Why, refused bool) {
	var reason execution.Reason
	var detail text.Message
	switch {
	case !job.AllowsGroup(request.AllowedGroups, j.Group):
		reason = execution.NotAllowed
		detail = text.New("follow-up-not-allowed", "whoever saved the job that it follows could not trigger jobs of this group")
	case j.Pause != nil:
		reason, detail = execution.Paused, text.New("follow-up-job-paused", "the job was paused by %s", j.Pause.Actor)
	case slices.Contains(request.Chain, j.ID):
		// Saving refuses a cycle, but two saves at once can still make one.
		reason, detail = execution.Cycle, text.New("follow-up-of-itself", "it would follow itself: %s", strings.Join(request.Chain, " → "))
	case len(request.Chain) > job.MaxChain:
		reason = execution.Cycle
		detail = text.New("follow-up-chain-too-long", "no more than %d executions may follow one another", job.MaxChain)
	}
	return execution.NewWhy(reason, detail), reason != ""
}
