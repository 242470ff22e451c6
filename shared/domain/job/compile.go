package job

import (
	"math"
	"time"

	"github.com/hotaru/hotaru/contracts/spec"
	"github.com/hotaru/hotaru/shared/domain/document"
	"github.com/hotaru/hotaru/shared/domain/fault"
	"github.com/hotaru/hotaru/shared/domain/routing"
	"github.com/hotaru/hotaru/shared/domain/schedule"
)

// The limits of a job.
const (
	MaxNameLength = 256
	// MaxParamBytes lets a trigger fit the frame of Firefly's clients.
	MaxParamBytes = 32 << 10
	MaxParams     = 1000
	MaxLabels     = 64
	MaxAttempts   = 100
	MaxFailovers  = 10
	// MaxHandovers is how often an item may be handed over at no cost.
	MaxHandovers = 100
	// MaxUnfinished bounds the executions of one job that wait or run.
	MaxUnfinished = 10_000

	maxRunbookLength = 4096
	maxScriptBytes   = 64 << 10
	maxRetention     = 3660 * 24 * time.Hour
	maxFactor        = 100
	minGrace         = 100 * time.Millisecond
	maxDuration      = 366 * 24 * time.Hour
)

// Compile checks doc and returns its definition, or a fault that names every
// bad field. created anchors a fixed rate that has no start. A schedule that
// has run out is valid here, so that a stored job always loads.
func Compile(doc spec.Job, created time.Time, zones schedule.Zones) (*Definition, error) {
	var c checker
	doc = WithDefaults(doc)
	def := &Definition{
		ID:       c.pathName("id", doc.ID),
		Group:    c.pathName("group", doc.Group),
		Executor: c.name("executor", doc.Executor),
		Handler:  c.name("handler", doc.Handler),
		Params:   c.params(doc.Params),
		Misfire: Misfire{
			Policy: oneOf(&c, "misfire.policy", doc.Misfire.Policy, FireOnce, SkipMissed, CatchUp),
			Grace:  c.duration("misfire.grace", doc.Misfire.Grace, minGrace),
			Limit:  c.count("misfire.limit", doc.Misfire.Limit, MaxUnfinished),
		},
		Overlap: Overlap{
			Policy: oneOf(&c, "overlap.policy", doc.Overlap.Policy, Skip, Allow, Queue, Replace),
			Limit:  c.count("overlap.limit", doc.Overlap.Limit, MaxUnfinished),
		},
		Retry:       c.retry(doc.Retry),
		OnLost:      oneOf(&c, "onLost", doc.OnLost, RetryLost, Failover, FailLost),
		LostAfter:   c.duration("lostAfter", doc.LostAfter, time.Second),
		StartWithin: c.duration("startWithin", doc.StartWithin, time.Millisecond),
	}
	if doc.Timeout != "" {
		def.Timeout = c.duration("timeout", doc.Timeout, 0)
	}
	def.Dispatch = c.dispatch(doc.Dispatch, doc.Retry)
	def.Then = c.then(doc.Then)
	def.Script = c.script(doc.Script)
	def.Retry.All = doc.Retry.Scope == "all" && def.Dispatch.Mode != Unicast
	if doc.Schedule.Calendar != "" {
		def.Calendar = c.pathName("schedule.calendar", doc.Schedule.Calendar)
	}
	if doc.Schedule.Spread != "" {
		def.SpreadOffset = offset(doc.ID, c.duration("schedule.spread", doc.Schedule.Spread, 0))
	}
	c.text("name", doc.Name, MaxNameLength)
	c.text("owner", doc.Owner, MaxNameLength)
	c.text("runbook", doc.Runbook, maxRunbookLength)
	c.labels("labels", doc.Labels)

	var err error
	def.Schedule, err = schedule.Compile(doc.Schedule, created, zones)
	c.Nest("schedule", err)
	if err == nil {
		def.Deadline = c.alerts(doc.Alerts, def.Schedule)
	}
	def.Secrets = c.names("secretParams", doc.SecretParams, MaxParams)
	if doc.Retention != "" {
		def.Retention = c.retention(doc.Retention)
	}
	if err := c.Err(); err != nil {
		return nil, err
	}
	return def, nil
}

// CheckParams returns a fault if params could not be given to a handler.
func CheckParams(params map[string]string) error {
	var c checker
	c.params(params)
	return c.Err()
}

// CheckText returns a fault if an operator's note at path is too long or holds NUL.
func CheckText(path, text string) error {
	var c checker
	c.text(path, text, maxRunbookLength)
	return c.Err()
}

// CheckName returns a fault if name, at path, could not stand in a URL's path.
func CheckName(path, name string) error {
	var c checker
	c.pathName(path, name)
	return c.Err()
}

// OffsetOf returns how long after each slot a job with that schedule fires.
func OffsetOf(id string, doc spec.Schedule) time.Duration {
	spread, _ := doc.Spread.Parse() // One that is missing or corrupt is none.
	return offset(id, spread)
}

// offset returns a job's share of spread, in whole milliseconds. It must never
// change, or an upgrade would move the times that jobs fire at.
func offset(id string, spread time.Duration) time.Duration {
	if spread < time.Millisecond {
		return 0
	}
	return time.Duration(routing.Hash(id)%uint64(spread/time.Millisecond)) * time.Millisecond
}

func (c *checker) retry(doc spec.Retry) Retry {
	retry := Retry{
		Attempts:   c.count("retry.attempts", doc.Attempts, MaxAttempts),
		Backoff:    c.duration("retry.backoff", doc.Backoff, 0),
		Factor:     doc.Factor,
		MaxBackoff: c.duration("retry.maxBackoff", doc.MaxBackoff, 0),
	}
	if math.IsNaN(doc.Factor) || doc.Factor < 1 || doc.Factor > maxFactor {
		c.AddMessage("retry.factor", notBetweenOneAnd(maxFactor, doc.Factor))
	}
	return retry
}

func (c *checker) script(doc spec.Script) *spec.Script {
	switch {
	case doc == spec.Script{}:
		return nil
	case doc.Source == "":
		c.AddMessage("script.source", fault.Required())
	case len(doc.Source) > maxScriptBytes:
		c.Add("script.source", "job-script-too-large", "takes %d bytes; the most is %d (64 KiB)", len(doc.Source), maxScriptBytes)
	default:
		c.text("script.source", doc.Source, maxScriptBytes)
	}
	c.name("script.language", doc.Language)
	return &doc
}

func (c *checker) retention(written spec.Duration) time.Duration {
	value, err := document.ParseDuration(written)
	c.Nest("retention", err)
	if err == nil && (value < time.Second || value > maxRetention) {
		c.Add("retention", "job-retention-out-of-range", "%s is not between 1s and 3660d", written)
	}
	return value
}
