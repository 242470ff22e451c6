package shard

import (
	"encoding/json"
	"slices"
	"time"

	"github.com/hotaru/hotaru/contracts/api"
	"github.com/hotaru/hotaru/contracts/spec"
	"github.com/hotaru/hotaru/shared/domain/auditlog"
	"github.com/hotaru/hotaru/shared/domain/job"
	"github.com/hotaru/hotaru/shared/message"
)

// AuditEntry is one change that a scheduler has made. Refusals are recorded by admin-svc.
type AuditEntry struct {
	ID      string
	At      time.Time
	Actor   string
	Action  string
	Subject string
	// Group is empty for what belongs to no group.
	Group  string
	Reason string
	// Before and After are only ever shown, so they keep the form that they had when they were written.
	Before, After json.RawMessage
}

// View returns the entry as the API shows it.
func (e *AuditEntry) View() api.AuditEntry {
	return api.AuditEntry{
		ID: e.ID, At: e.At, Actor: e.Actor, Action: e.Action, Subject: e.Subject, Group: e.Group, Reason: e.Reason,
		Before: e.Before, After: e.After,
	}
}

// auditView returns an execution as an audit entry has it. The code of its detail would only repeat the text.
func auditView(e *executionState) api.Execution {
	view := e.View()
	view.Coded = api.Coded{}
	return view
}

// audit records a change that a request has made to a job or one of its executions.
// It is committed with the change. before and after must hold no secret.
func (s *Shard) audit(request Request, action string, j *jobState, before, after any, now time.Time) {
	s.pending.Audit = append(s.pending.Audit, AuditEntry{
		ID: s.ids.nextID(now).String(), At: now, Actor: request.Actor, Reason: request.Reason,
		Action: action, Subject: j.ID, Group: j.Group, Before: message.AuditValue(before), After: message.AuditValue(after),
	})
}

// auditSave records an edit. superseded is empty for a new job.
func (s *Shard) auditSave(request Request, j *jobState, superseded string, doc spec.Job, now time.Time) {
	action, secrets, formerGroup := auditlog.CreateJob, doc.SecretParams, j.Group
	var before, after any = nil, json.RawMessage(j.Document)
	if superseded != "" {
		old := job.Version{Document: superseded}.Job()
		secrets = slices.Concat(secrets, old.SecretParams)
		action, before = auditlog.UpdateJob, job.Masked(old, secrets...)
		formerGroup = job.WithDefaults(old).Group
	}
	if len(secrets) > 0 {
		after = job.Masked(doc, secrets...)
	}
	if request.Rollback {
		action = auditlog.RollbackJob
	}
	s.audit(request, action, j, before, after, now)
	if formerGroup != j.Group {
		// The group that it leaves cannot read the other entry.
		s.audit(request, auditlog.MoveJob, j, map[string]string{"group": formerGroup}, map[string]string{"group": j.Group}, now)
		s.pending.Audit[len(s.pending.Audit)-1].Group = formerGroup
	}
}
