// Package spec is the job document: the one form in which YAML files, the API
// and the client libraries describe a job. A zero field takes its default.
package spec

// Job says what to run, where and when.
type Job struct {
	ID           string            `json:"id,omitempty" doc:"1 to 256 printable characters, with no space or slash."`
	Name         string            `json:"name,omitempty" doc:"A title for people."`
	Group        string            `json:"group,omitempty" doc:"The unit that roles are scoped by. Default: default."`
	Labels       map[string]string `json:"labels,omitempty" maxProperties:"64"`
	Executor     string            `json:"executor" doc:"The application that has the handler."`
	Handler      string            `json:"handler"`
	Params       map[string]string `json:"params,omitempty" maxProperties:"1000" doc:"Given to the handler. 32 KiB in all."`
	SecretParams []string          `json:"secretParams,omitempty" maxItems:"1000" doc:"The names of the parameters whose values only the handler may see."`
	Schedule     Schedule          `json:"schedule,omitzero" required:"false" doc:"Without one, the job is triggered by hand."`
	Misfire      Misfire           `json:"misfire,omitzero" required:"false"`
	Overlap      Overlap           `json:"overlap,omitzero" required:"false"`
	Dispatch     Dispatch          `json:"dispatch,omitzero" required:"false"`
	Retry        Retry             `json:"retry,omitzero" required:"false"`
	OnLost       string            `json:"onLost,omitempty" doc:"What follows an attempt whose outcome is unknown: retry, failover or fail. Default: failover for sharding, else retry."`
	LostAfter    Duration          `json:"lostAfter,omitempty" doc:"How long the attempt of a frozen or cut-off instance counts as running. Default: 5m."`
	StartWithin  Duration          `json:"startWithin,omitempty" doc:"How long to wait for an instance. Default: 1h."`
	Timeout      Duration          `json:"timeout,omitempty" doc:"How long one attempt may run. Default: no limit."`
	Then         Then              `json:"then,omitzero" required:"false"`
	Script       Script            `json:"script,omitzero" required:"false" doc:"Code that is stored and versioned with the job, and given to the handler."`
	Alerts       Alerts            `json:"alerts,omitzero" required:"false"`
	Retention    Duration          `json:"retention,omitempty" doc:"How long its executions, logs and gaps are kept. Default: as the installation has it."`
	Owner        string            `json:"owner,omitempty" doc:"Who to ask about the job."`
	StartPaused  bool              `json:"startPaused,omitempty" doc:"If saving creates the job, it is paused from the start. This is not stored, and does nothing to a job that exists."`
	Runbook      string            `json:"runbook,omitempty" doc:"What to do when it fails, or a link to that."`
}

// Schedule has exactly one of Cron, Every, Delay and At. Times are RFC 3339.
type Schedule struct {
	Cron     string   `json:"cron,omitempty"`
	Every    Duration `json:"every,omitempty" doc:"A fixed rate, counted from start, else from creation."`
	Delay    Duration `json:"delay,omitempty" doc:"A fixed delay after the end of the last execution."`
	At       string   `json:"at,omitempty" doc:"One time."`
	Zone     string   `json:"zone,omitempty" doc:"An IANA name or a fixed offset. Required with cron."`
	Dialect  string   `json:"dialect,omitempty" doc:"spring, quartz or unix. Default: unix for 5 fields, spring for 6, quartz for 7."`
	DST      string   `json:"dst,omitempty" doc:"The daylight-saving rule: once (default) or wall."`
	Start    string   `json:"start,omitempty" doc:"No slot is earlier."`
	End      string   `json:"end,omitempty" doc:"No slot is later."`
	Calendar string   `json:"calendar,omitempty" doc:"The name of a calendar. Slots on its excluded days, in the job's zone, are a gap."`
	Spread   Duration `json:"spread,omitempty" doc:"Each slot fires late by an offset below this, which is always the same for a job."`
}

// Misfire says what becomes of slots that are later than Grace.
type Misfire struct {
	Policy string   `json:"policy,omitempty" doc:"fire-once (default), skip or catch-up."`
	Grace  Duration `json:"grace,omitempty" doc:"Default: 5s."`
	Limit  int      `json:"limit,omitempty" doc:"How many of the latest missed slots catch-up runs. Default: 10."`
}

// Overlap says what a slot or trigger does while the job has an unfinished execution.
type Overlap struct {
	Policy string `json:"policy,omitempty" doc:"skip (default), allow, queue or replace."`
	Limit  int    `json:"limit,omitempty" doc:"How many executions may queue. Default: 1."`
}

// Dispatch says which instances run an execution.
type Dispatch struct {
	Mode     string            `json:"mode,omitempty" doc:"unicast (default), broadcast or sharding."`
	Selector map[string]string `json:"selector,omitempty" maxProperties:"64" doc:"Only instances that have all of these labels."`

	Route string `json:"route,omitempty" doc:"For unicast: round-robin (default), random, first, last, consistent-hash, least-recently-used, least-frequently-used, failover or least-busy."`
	Key   string `json:"key,omitempty" doc:"What consistent-hash hashes. ${name} stands for a parameter. Default: the job's id."`

	Items       int               `json:"items,omitempty" doc:"For sharding: how many items an execution has, up to 1,000."`
	ItemParams  map[string]string `json:"itemParams,omitempty" maxProperties:"1000" doc:"A parameter for each item, by its number from 0."`
	Allocation  string            `json:"allocation,omitempty" doc:"For sharding: contiguous (default), average, rotating or dynamic."`
	PerInstance int               `json:"perInstance,omitempty" doc:"For dynamic: how many items one instance works on at once. Default: 1."`

	Complete string `json:"complete,omitempty" doc:"For broadcast and sharding, which items must succeed: all (default), any or quorum (more than half)."`
}

// Then lists the jobs that follow an execution, with its scheduled time.
type Then struct {
	Success []string `json:"success,omitempty" maxItems:"32" doc:"The ids of the jobs to run when an execution has succeeded."`
	Failure []string `json:"failure,omitempty" maxItems:"32" doc:"The ids of the jobs to run when an execution has failed for good."`
}

// Masked stands for the value of a secret parameter. Saving it keeps the stored value.
const Masked = "********"

// Alerts says who is told of the job's troubles, beyond the channels that take its group's.
type Alerts struct {
	Deadline string   `json:"deadline,omitempty" doc:"When each slot must have succeeded: a time of day in the job's zone, such as 04:00, or a duration after the slot."`
	Channels []string `json:"channels,omitempty" maxItems:"32" doc:"The names of further channels to tell."`
	Mute     bool     `json:"mute,omitempty" doc:"Tell no channel."`
}

// Script is code for a handler that runs it, such as that of hotaru agent.
type Script struct {
	Language string `json:"language,omitempty" doc:"The name of an interpreter that the executor knows. Default: sh."`
	Source   string `json:"source,omitempty" doc:"Up to 64 KiB."`
}

// Retry says how often a failed item is tried, and how long it waits in between.
type Retry struct {
	Attempts   int      `json:"attempts,omitempty" doc:"Counts the first. Default: 1."`
	Backoff    Duration `json:"backoff,omitempty" doc:"The first wait. Default: 1s."`
	Factor     float64  `json:"factor,omitempty" doc:"Each wait is this many times the last. Default: 2."`
	MaxBackoff Duration `json:"maxBackoff,omitempty" doc:"Default: 30s, or backoff if that is longer."`
	Scope      string   `json:"scope,omitempty" doc:"For broadcast and sharding: failed (default) tries each failed item again, and all starts every item afresh."`
}
