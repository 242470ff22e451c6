// Package control lists the calls that one service makes to another. The
// callee trusts the caller: admin-svc has authorised whatever it asks for.
package control

import (
	"time"

	"github.com/hotaru/hotaru/contracts/api"
	"github.com/hotaru/hotaru/contracts/spec"
	"github.com/hotaru/hotaru/shared/message"
	"github.com/hotaru/hotaru/shared/rpc"
)

// The calls that scheduler-svc answers. A change returns once it is committed.
var (
	// SaveJobs does all of a call or none of it. Faults name fields as
	// "jobs[2].schedule.zone".
	SaveJobs  = rpc.Method[Save, api.Applied]("scheduler/save-jobs")
	DeleteJob = rpc.Method[JobChange, struct{}]("scheduler/delete-job")
	PauseJob  = rpc.Method[JobChange, api.Job]("scheduler/pause-job")
	ResumeJob = rpc.Method[JobChange, api.Job]("scheduler/resume-job")
	// PlanJobs checks the jobs as SaveJobs does, and writes nothing.
	PlanJobs    = rpc.Method[Save, api.Plan]("scheduler/plan-jobs")
	RollbackJob = rpc.Method[Rollback, api.Job]("scheduler/rollback-job")
	BackfillJob = rpc.Method[Backfill, api.Backfill]("scheduler/backfill-job")
	// ReleaseFiring ends the hold that a restored database starts with.
	ReleaseFiring = rpc.Method[Origin, struct{}]("scheduler/release-firing")
	// TriggerJob is a Conflict that names the blocker if the overlap policy refuses it.
	TriggerJob = rpc.Method[Trigger, api.ExecutionDetail]("scheduler/trigger-job")
	// CancelExecution returns once the stop is committed, which may be before it is confirmed.
	CancelExecution = rpc.Method[ExecutionChange, api.ExecutionDetail]("scheduler/cancel-execution")
	RetryExecution  = rpc.Method[ExecutionChange, api.ExecutionDetail]("scheduler/retry-execution")
	// The next three return once every shard has applied the change.
	SaveCalendar   = rpc.Method[CalendarChange, spec.Calendar]("scheduler/save-calendar")
	DeleteCalendar = rpc.Method[CalendarChange, struct{}]("scheduler/delete-calendar")
	SetCordon      = rpc.Method[CordonChange, struct{}]("scheduler/set-cordon")
	// LoadZones returns once every shard has planned its slots by the new data.
	LoadZones = rpc.Method[ZoneLoad, api.LoadedZones]("scheduler/load-zones")
	// AppendLogs is for gateways. A chunk that is sent again is stored once.
	AppendLogs = rpc.Method[[]message.LogChunk, struct{}]("scheduler/append-logs")
	// ConfirmClock accepts a jump of the database's clock, so that firing goes on.
	ConfirmClock = rpc.Method[Origin, struct{}]("scheduler/confirm-clock")
	DrainNode    = rpc.Method[Drain, struct{}]("scheduler/drain-node")

	// ExplainSlot and ListSlots also answer for a deleted job, and say its group.
	ExplainSlot = rpc.Method[Period, Grouped[api.Why]]("scheduler/explain-slot")
	ListSlots   = rpc.Method[Period, Grouped[api.Slots]]("scheduler/list-slots")
	// ListAudit has the changes that the scheduler has made, each written in the
	// transaction that made it. Refusals are for admin-svc to record.
	ListAudit = rpc.Method[AuditQuery, []api.AuditEntry]("scheduler/list-audit")
	// ListTroubles is cheap enough to call every few seconds.
	ListTroubles = rpc.Method[TroubleQuery, Troubles]("scheduler/list-troubles")
	Diagnose     = rpc.Method[struct{}, Diagnosis]("scheduler/diagnose")
	GetCluster   = rpc.Method[struct{}, api.Cluster]("scheduler/get-cluster")
	GetZones     = rpc.Method[ZoneQuery, api.ZoneData]("scheduler/get-zones")
	// GetZoneArchive takes the name of the caller's zone data. It is cheap while that is the data in force.
	GetZoneArchive = rpc.Method[string, api.ZoneArchive]("scheduler/get-zone-archive")
	GetJob         = rpc.Method[string, api.Job]("scheduler/get-job")
	ListJobs       = rpc.Method[JobQuery, api.Page[api.Job]]("scheduler/list-jobs")
	ListGaps       = rpc.Method[JobPaging, api.Page[api.Gap]]("scheduler/list-gaps")
	ListVersions   = rpc.Method[JobPaging, api.Page[api.JobVersion]]("scheduler/list-versions")
	ListCalendars  = rpc.Method[struct{}, []spec.Calendar]("scheduler/list-calendars")
	ListCordons    = rpc.Method[struct{}, []api.Cordon]("scheduler/list-cordons")
	GetLogs        = rpc.Method[LogQuery, api.Logs]("scheduler/get-logs")
	GetExecution   = rpc.Method[string, api.ExecutionDetail]("scheduler/get-execution")
	ListExecutions = rpc.Method[ExecutionQuery, api.Page[api.Execution]]("scheduler/list-executions")
	ListExecutors  = rpc.Method[struct{}, api.Page[api.Executor]]("scheduler/list-executors")
	// GetActivity is cheap enough to call every few seconds.
	GetActivity = rpc.Method[ActivityQuery, api.Activity]("scheduler/get-activity")
	// SchedulerReady is Unavailable, with the cause, while the node cannot work.
	SchedulerReady = rpc.Method[struct{}, struct{}]("scheduler/ready")
)

// The limits of one call.
const (
	MaxJobsPerSave  = 10_000
	DefaultPageSize = 100
	MaxPageSize     = 1000
	MaxJobIDs       = 1000
	MaxRecent       = 20
)

// Origin is the envelope of every change: who wants it and why, and the terms
// that are checked in the transaction that makes it.
type Origin struct {
	// Actor is "user:<name>" or "key:<name>".
	Actor  string `json:"actor"`
	Reason string `json:"reason,omitempty"`
	// Key is required. A call that is repeated with the same key within a day
	// is applied once, and gets the first call's reply.
	Key string `json:"key"`
	// Deadline is on the database's clock. The change is committed by then or never, however
	// late the call arrives. Zero means ChangeLifetime after its arrival.
	Deadline time.Time `json:"deadline,omitzero"`
	// OnlyGroups, if set, makes it Forbidden to change a job or an execution of any other group.
	OnlyGroups []string `json:"onlyGroups,omitempty"`
}

// ChangeLifetime is how long a change may take to commit. It is longer than a shard's takeover,
// and keeps a trigger from running long after its caller gave up.
const ChangeLifetime = 20 * time.Second

// ChangeOrigin returns the origin of the call that embeds it.
func (o *Origin) ChangeOrigin() *Origin { return o }

// Save creates or replaces jobs. It keeps their pauses.
type Save struct {
	Origin
	Jobs []spec.Job `json:"jobs"`
	// CreateOnly leaves jobs that exist as they are.
	CreateOnly bool `json:"createOnly,omitempty"`
	// OnlyExecutor, if set, makes it a Conflict to replace another executor's job.
	OnlyExecutor string `json:"onlyExecutor,omitempty"`
	// AllowedGroups, if set, lets only the jobs of these groups run as follow-ups of the jobs.
	AllowedGroups []string `json:"reach,omitempty"`
	// Calendars are saved with the jobs, as by SaveCalendar.
	Calendars []spec.Calendar `json:"calendars,omitempty"`
	// Delete has the ids of jobs to delete, if they exist.
	Delete []string `json:"delete,omitempty"`
	// Versions has the version that each job is expected to have, or api.Absent for no job. A mismatch is a Conflict.
	Versions map[string]int64 `json:"versions,omitempty"`
}

// JobChange deletes, pauses or resumes a job.
type JobChange struct {
	Origin
	Job string `json:"job"`
	// OnlyExecutor, if set, makes it a Conflict if the job is another executor's.
	OnlyExecutor string `json:"onlyExecutor,omitempty"`
	// Version, if set, makes it a Conflict if the job has another version by now.
	Version int64 `json:"version,omitempty"`
	// Until is when a pause ends by itself, or zero.
	Until time.Time `json:"until,omitzero"`
}

// Rollback saves an earlier version of a job as its next.
type Rollback struct {
	Origin
	Job     string `json:"job"`
	Version int64  `json:"version"`
	// ExpectedVersion, if set, makes it a Conflict if the job has another version by now.
	ExpectedVersion int64 `json:"expectedVersion,omitempty"`
	// AllowedGroups is as in Save.
	AllowedGroups []string `json:"reach,omitempty"`
}

// Backfill runs slots of the past.
type Backfill struct {
	Origin
	Job     string              `json:"job"`
	Request api.BackfillRequest `json:"request"`
}

// Period selects a job's slots from From up to and including To. ExplainSlot takes only From.
type Period struct {
	Job  string    `json:"job"`
	From time.Time `json:"from"`
	// A zero To means now, and a zero Limit means DefaultPageSize.
	To    time.Time `json:"to,omitzero"`
	Limit int       `json:"limit,omitempty"`
}

// Grouped is an answer about a job, with the job's group, which decides who may read the answer.
type Grouped[T any] struct {
	Group  string `json:"group"`
	Answer T      `json:"answer"`
}

// AuditQuery selects entries, sorted by time and then by id as bytes, highest first. An empty field selects all.
type AuditQuery struct {
	// BeforeAt and BeforeID are those of the last entry already seen.
	BeforeAt time.Time `json:"beforeAt,omitzero"`
	BeforeID string    `json:"beforeId,omitempty"`
	Since    time.Time `json:"since,omitzero"`
	Subject  string    `json:"subject,omitempty"`
	Actor    string    `json:"actor,omitempty"`
	Groups   []string  `json:"groups,omitempty"`
	// Limit is required, and at most MaxPageSize + 1.
	Limit int `json:"limit"`
}

// TroubleQuery selects the unresolved troubles.
type TroubleQuery struct {
	// ResolvedWithin adds the failures and missed slots that were resolved within that time, at most a day.
	// The other kinds are simply absent once they are over.
	ResolvedWithin time.Duration `json:"resolvedWithin,omitempty"`
}

// Troubles lists the problems that need an operator's attention.
type Troubles struct {
	Items []api.Trouble `json:"items"`
	// Unsure has the kinds for which absence from Items does not prove recovery:
	// Hotaru has no complete roster, or there are too many to list.
	Unsure []api.TroubleKind `json:"unsure,omitempty"`
}

// Diagnosis is what is wrong, with the state of the cluster that the findings are based on.
type Diagnosis struct {
	api.Diagnosis
	Cluster api.Cluster `json:"cluster"`
	// Channels has the alert channels that unpaused jobs name. Only admin-svc knows which exist.
	Channels []ChannelUse `json:"channels,omitempty"`
}

// ChannelUse is an alert channel that jobs of a group name, with one such job.
type ChannelUse struct {
	Channel string `json:"channel"`
	Group   string `json:"group"`
	Job     string `json:"job"`
}

// Trigger runs a job now.
type Trigger struct {
	Origin
	Job    string            `json:"job"`
	Params map[string]string `json:"params,omitempty"`
	// For is the scheduled time, or zero for now.
	For time.Time `json:"for,omitzero"`
}

// ExecutionChange cancels or retries an execution.
type ExecutionChange struct {
	Origin
	Execution string `json:"execution"`
	// Force ends a cancelled execution without waiting for its handlers.
	Force bool `json:"force,omitempty"`
}

// CalendarChange saves a calendar, or deletes the one of its name. Saving one
// that has an expected version is a Conflict unless that is the stored one's.
type CalendarChange struct {
	Origin
	Calendar spec.Calendar `json:"calendar"`
}

// CordonChange sets or lifts a cordon. An empty Instance means the whole executor.
type CordonChange struct {
	Origin
	Executor string `json:"executor"`
	Instance string `json:"instance,omitempty"`
	Cordoned bool   `json:"cordoned"`
}

// ZoneLoad puts the zone data of a zip file in force.
type ZoneLoad struct {
	Origin
	Archive []byte `json:"archive"`
	DryRun  bool   `json:"dryRun,omitempty"`
}

// ZoneQuery selects the affected jobs of any of the groups. None selects all.
type ZoneQuery struct {
	Groups []string `json:"groups,omitempty"`
}

// LogQuery selects the chunks of an execution's logs that follow a position.
type LogQuery struct {
	Execution string `json:"execution"`
	After     int    `json:"after,omitempty"`
}

// Drain sets whether a scheduler node should hold no shards.
type Drain struct {
	Origin
	Node     string `json:"node"`
	Draining bool   `json:"draining"`
}

// Paging selects a page. A zero Limit means DefaultPageSize.
type Paging struct {
	Limit int    `json:"limit,omitempty"`
	After string `json:"after,omitempty"`
}

// JobQuery selects jobs. An empty field selects all.
type JobQuery struct {
	Paging
	// Groups selects the jobs of any of them.
	Groups   []string `json:"groups,omitempty"`
	Executor string   `json:"executor,omitempty"`
	// Labels selects the jobs that have all of them.
	Labels map[string]string `json:"labels,omitempty"`
	// Search selects the jobs that have it in their id, name, executor or handler, in any case.
	Search string `json:"search,omitempty"`
	Paused bool   `json:"paused,omitempty"`
	// IDs selects the jobs that have one of them. There are at most MaxJobIDs.
	IDs []string `json:"ids,omitempty"`
	// Recent is how many of its latest executions each job's status has, up to MaxRecent.
	Recent int `json:"recent,omitempty"`
}

// JobPaging selects a page of one job's gaps or versions.
type JobPaging struct {
	Paging
	Job string `json:"job"`
}

// ExecutionQuery selects executions. An empty field selects all.
type ExecutionQuery struct {
	Paging
	Job   string    `json:"job,omitempty"`
	State api.State `json:"state,omitempty"`
	// Jobs selects the executions of any of them. There are at most MaxJobIDs.
	Jobs []string `json:"jobs,omitempty"`
	// Groups selects the executions of the jobs that are now in any of them.
	Groups     []string `json:"groups,omitempty"`
	Unfinished bool     `json:"unfinished,omitempty"`
	// Since selects those that were created then or later.
	Since time.Time `json:"since,omitzero"`
	// Before selects those that were created before then.
	Before time.Time `json:"before,omitzero"`
}

// ActivityQuery selects the work to count.
type ActivityQuery struct {
	// Groups selects the jobs that are now in any of them, and the executions that were created in any. None selects all.
	Groups []string `json:"groups,omitempty"`
}
