package api

import "time"

// TroubleKind says what is wrong.
type TroubleKind string

// The kinds of trouble.
const (
	// TroubleFailed: an execution failed for good, and none has succeeded since.
	TroubleFailed TroubleKind = "failed"
	// TroubleMissed: a slot was a misfire or was skipped, and no execution has succeeded since.
	TroubleMissed TroubleKind = "missed"
	// TroubleDeadline: the latest slot whose deadline has passed has not succeeded.
	TroubleDeadline TroubleKind = "deadline"
	// TroubleUnstopped: a handler still runs 30 s after it was told to stop.
	TroubleUnstopped TroubleKind = "unstopped"
	// TroubleSilent: an instance that may be running an attempt is frozen or cut off.
	TroubleSilent TroubleKind = "silent"
	// TroubleOffline: an executor that active jobs name has no instance.
	TroubleOffline TroubleKind = "offline"
)

// Trouble is something that needs a person, from its first occurrence to its recovery.
type Trouble struct {
	ID         string      `json:"id" doc:"The same for as long as it lasts. That of a deadline or an offline executor is used again when it comes back."`
	Kind       TroubleKind `json:"kind" enum:"failed,missed,deadline,offline,unstopped,silent"`
	Job        string      `json:"job,omitempty" doc:"Absent for offline."`
	Executor   string      `json:"executor"`
	Groups     []string    `json:"groups" doc:"That of the job, or those of the executor's jobs."`
	Since      time.Time   `json:"since,omitzero" required:"false" doc:"Absent for offline."`
	ResolvedAt time.Time   `json:"resolvedAt,omitzero" required:"false"`
	Count      int64       `json:"count" doc:"The failures, missed slots or attempts so far, or the jobs of the executor."`
	Detail     string      `json:"detail" doc:"The latest occurrence, in words."`
	// Coded is for Detail.
	Coded
	Execution string   `json:"execution,omitempty"`
	Owner     string   `json:"owner,omitempty"`
	Runbook   string   `json:"runbook,omitempty"`
	Channels  []string `json:"channels,omitempty"`
	Muted     bool     `json:"muted,omitempty"`
}

// Diagnosis is what is wrong with the installation. It is well if there is no finding.
type Diagnosis struct {
	Findings []Finding `json:"findings"`
}

// Finding is one thing that is wrong.
type Finding struct {
	Check  string `json:"check" doc:"held, clock, shards, gateways, cursors, outbox, instances, capacity, attempts, readiness or scheduler."`
	Detail string `json:"detail"`
	// Coded is for Detail.
	Coded
	Advice      string   `json:"advice"`
	CodedAdvice Coded    `json:"codedAdvice,omitzero" required:"false"`
	Groups      []string `json:"groups,omitempty" doc:"The groups whose jobs it names. Absent if it names none."`
}
