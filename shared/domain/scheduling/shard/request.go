package shard

import (
	"errors"
	"time"

	"github.com/hotaru/hotaru/contracts/spec"
	"github.com/hotaru/hotaru/shared/domain/auditlog"
	"github.com/hotaru/hotaru/shared/domain/execution"
	"github.com/hotaru/hotaru/shared/domain/fault"
	"github.com/hotaru/hotaru/shared/domain/ident"
	"github.com/hotaru/hotaru/shared/domain/job"
	"github.com/hotaru/hotaru/shared/domain/scheduling/instant"
	"github.com/hotaru/hotaru/shared/domain/text"
)

// RequestKind says what a request asks for.
type RequestKind string

// The kinds of request.
const (
	Save     RequestKind = "save"
	Delete   RequestKind = "delete"
	Pause    RequestKind = "pause"
	Resume   RequestKind = "resume"
	Trigger  RequestKind = "trigger"
	Cancel   RequestKind = "cancel"
	Retry    RequestKind = "retry"
	Backfill RequestKind = "backfill"
	// FollowUp comes from the shard of an execution that has ended.
	FollowUp RequestKind = "follow-up"
	// RefreshRules changes nothing. Its answer shows that the owner has the Rules of when it was made.
	RefreshRules RequestKind = "sync"
	// Prepare checks a shard's part of a change that spans shards, and takes a Reservation for it.
	Prepare RequestKind = "prepare"
	// ReleaseReservation ends the Reservation of a change that will not be made.
	ReleaseReservation RequestKind = "release"
)

// CommitWindow is how long after its deadline the answer to a request may still be committed.
const CommitWindow = 2 * time.Second

// Request asks a shard's owner for a change. It is stored as JSON.
type Request struct {
	Shard int `json:"-"`
	// Key is unique within the shard. A request is applied once.
	Key    string      `json:"-"`
	Kind   RequestKind `json:"kind"`
	Actor  string      `json:"actor"`
	Reason string      `json:"reason,omitempty"`
	// At is when it was made.
	At time.Time `json:"at"`
	// Deadline is until when it may be applied, or zero for ever.
	Deadline time.Time `json:"-"`

	Job    string            `json:"job,omitempty"`
	Params map[string]string `json:"params,omitempty"`

	// Execution is what Cancel and Retry are about, and what a FollowUp follows.
	Execution ident.Execution `json:"execution,omitempty"`
	Force     bool            `json:"force,omitempty"`
	// Finished is for Retry: the execution as history has it now, or nil.
	Finished    *execution.Execution `json:"-"`
	ScheduledAt time.Time            `json:"scheduledAt,omitzero"`
	// Until is the end of a Pause, and Slots are those of a Backfill.
	Until time.Time   `json:"until,omitzero"`
	Slots []time.Time `json:"slots,omitempty"`
	Chain []string    `json:"chain,omitempty"`

	Jobs         []spec.Job       `json:"jobs,omitempty"`
	CreateOnly   bool             `json:"createOnly,omitempty"`
	OnlyExecutor string           `json:"onlyExecutor,omitempty"`
	OnlyGroups   []string         `json:"onlyGroups,omitempty"`
	Versions     map[string]int64 `json:"versions,omitempty"`
	// AllowedGroups is that of the jobs to save, or of the job that a FollowUp follows.
	AllowedGroups string `json:"reach,omitempty"`
	Rollback      bool   `json:"rollback,omitempty"`
	// Deletes has the ids of the jobs that a Save deletes, if they exist.
	Deletes []string `json:"deletes,omitempty"`
	// NewCalendars are saved by the same change, so its jobs may name them already.
	NewCalendars []string `json:"newCalendars,omitempty"`

	// Reservation is what a Prepare asks for.
	Reservation *Reservation `json:"reservation,omitempty"`
	// Reserved is the change whose reservation a ReleaseReservation ends, or a Save carries out.
	Reserved string `json:"reserved,omitempty"`
}

// NeedsRules reports whether the shard must apply rules that were read after the request was.
func (r *Request) NeedsRules() bool {
	return r.Kind == RefreshRules || r.Reserved != "" || len(r.Calendars()) > 0
}

// RequestResult is the owner's answer to a request. It is stored as JSON.
type RequestResult struct {
	Key string `json:"-"`
	// Fault is set if the request was refused. It has then changed nothing.
	Fault *fault.Error `json:"fault,omitempty"`
	// Busy is set if another change has reserved what the request needs. It has then changed nothing.
	Busy bool `json:"busy,omitempty"`
	// Deleted has those of Request.Deletes that existed.
	Deleted []string `json:"deleted,omitempty"`
	// Saved is in the order of Request.Jobs.
	Saved     []job.SaveOutcome `json:"saved,omitempty"`
	Execution ident.Execution   `json:"execution,omitempty"`
	// Executions are those of a Backfill.
	Executions []ident.Execution `json:"executions,omitempty"`
}

// ApplyRequest answers a request. The answer is part of the shard's changes. A request
// that is past its deadline gets none, so that a repeat with its key can still be applied.
func (s *Shard) ApplyRequest(request Request, now time.Time) {
	if !request.Deadline.IsZero() {
		if !now.Before(request.Deadline) {
			return
		}
		s.pending.Deadline = instant.Earliest(s.pending.Deadline, request.Deadline.Add(CommitWindow))
	}
	result := RequestResult{Key: request.Key}
	err := s.routeRequest(request, &result, now)
	if err != nil {
		var ok bool
		result.Fault, ok = errors.AsType[*fault.Error](err)
		if !ok {
			result.Fault = fault.With(fault.Invalid, text.Of(err))
		}
	}
	s.pending.Results = append(s.pending.Results, result)
	s.pending.urgent = true
}

func (s *Shard) routeRequest(request Request, result *RequestResult, now time.Time) (err error) {
	if err := s.checkGroups(request); err != nil {
		return err
	}
	if s.reservations.blocks(request) {
		result.Busy = true
		return nil
	}
	switch request.Kind {
	case Save:
		s.release(request.Reserved)
		return s.saveAll(request, result, now)
	case Prepare:
		return s.prepare(request, now)
	case ReleaseReservation:
		s.release(request.Reserved)
		return nil
	case Cancel:
		return s.cancel(request, now)
	case Retry:
		return s.retry(request, now)
	case RefreshRules:
		return nil
	}
	j := s.activateByID(request.Job)
	if j == nil || j.Deleted() {
		return job.NotFound(request.Job)
	}
	if err := request.precondition(j.ID).Check(&j.Record); err != nil {
		return err
	}
	switch pause := j.Pause; request.Kind {
	case Delete:
		s.deleteJob(j, request, now)
	case Pause:
		s.pause(j, job.Pause{Actor: request.Actor, Reason: request.Reason, At: now, Until: request.Until}, now)
		s.audit(request, auditlog.PauseJob, j, pause, j.Pause, now)
	case Resume:
		s.resume(j, now)
		s.audit(request, auditlog.ResumeJob, j, pause, nil, now)
	case Backfill:
		result.Executions, err = s.backfill(j, request, now)
	case Trigger:
		result.Execution, err = s.trigger(j, request, now)
	case FollowUp:
		result.Execution, err = s.followUp(j, request, now)
	default:
		err = fault.New(fault.Unavailable, "request-kind-unknown", "the shard's owner runs a version that cannot %s", request.Kind)
	}
	return err
}
