package api

import (
	"encoding/json"
	"time"
)

// AuditEntry is one change, or one refusal.
type AuditEntry struct {
	ID      string    `json:"id"`
	At      time.Time `json:"at"`
	Actor   string    `json:"actor" doc:"user:<name>, key:<name>, hotaru for what happens by itself, host for a command run on the database, or anonymous."`
	Action  string    `json:"action" doc:"Such as job.update, job.pause, execution.cancel or user.create."`
	Subject string    `json:"subject" doc:"The job's id, also for an action on one of its executions; else the name of what was acted on."`
	Group   string    `json:"group,omitempty" doc:"Absent for what belongs to no group."`
	Reason  string    `json:"reason,omitempty"`
	Refusal string    `json:"refusal,omitempty" doc:"Why it was refused. It then changed nothing."`
	// Coded is for Refusal.
	Coded
	Before json.RawMessage `json:"before,omitempty"`
	After  json.RawMessage `json:"after,omitempty"`
}
