package job

import (
	"encoding/json"
	"slices"
	"time"

	"github.com/hotaru/hotaru/contracts/api"
	"github.com/hotaru/hotaru/contracts/spec"
	"github.com/hotaru/hotaru/shared/domain/calendar"
	"github.com/hotaru/hotaru/shared/domain/fault"
	"github.com/hotaru/hotaru/shared/domain/schedule"
	"github.com/hotaru/hotaru/shared/domain/text"
)

// Key stands for a job's id in tables, where a number is much cheaper than text.
type Key int64

// keyShift puts the shard on top, so that a shard's jobs are one range of keys.
const keyShift = 53

// NewKey returns the key for a serial that the shard has not used before.
func NewKey(shard int, serial int64) Key { return Key(int64(shard)<<keyShift | serial) }

// KeyRange returns the first and last key of a shard.
func KeyRange(shard int) (first, last Key) { return NewKey(shard, 0), NewKey(shard, 1<<keyShift-1) }

// Cursor is how far a job's slots are accounted for.
type Cursor struct {
	// Next is the earliest slot that has neither an execution nor a gap. It is
	// zero if none is planned, and stands still while the job is paused.
	Next time.Time
	// Last is the latest slot that has either. No edit plans a slot at or before
	// it, even if the clock has gone back.
	Last time.Time
}

// Pause says who paused a job and why. Audit entries have its JSON.
type Pause struct {
	Actor  string    `json:"actor"`
	Reason string    `json:"reason,omitempty"`
	At     time.Time `json:"at"`
	// Until is when it ends by itself, or zero for never.
	Until time.Time `json:"until,omitzero"`
}

// Lasts reports whether the pause lasts until a time at least. The zero time is never.
func (p *Pause) Lasts(until time.Time) bool { return p.view().Lasts(until) }

func (p *Pause) view() *api.Pause {
	return &api.Pause{Actor: p.Actor, Reason: p.Reason, At: p.At, Until: p.Until}
}

// SaveOutcome says what saving did to a job or a calendar. It is stored in the answer to a request.
type SaveOutcome string

// The outcomes of saving.
const (
	Created   SaveOutcome = "created"
	Updated   SaveOutcome = "updated"
	Unchanged SaveOutcome = "unchanged"
	// Kept: the job exists and differs, and the caller asked only to create it.
	Kept SaveOutcome = "kept"
)

// Record is a job as it is stored. A deleted job keeps its record for as long as its history. So the history can
// still be read, and a new job of the same id cannot repeat a slot.
type Record struct {
	Key     Key
	ID      string
	Version int64
	// Document is the JSON of the spec.Job as it was written.
	Document string
	// Group and Executor repeat the document, for lists and in case it is corrupt.
	Group    string
	Executor string
	// Retention, Requirements and HasDeadline repeat the document, so that SQL can select by them. Requirements is
	// from RequirementsOf.
	Retention    time.Duration
	Requirements string
	// AllowedGroups has the groups whose jobs may be its follow-ups, as EncodeAllowedGroups writes them.
	AllowedGroups string
	CreatedAt     time.Time
	UpdatedAt     time.Time
	UpdatedBy     string
	Pause         *Pause
	DeletedAt     time.Time
	Cursor        Cursor
	// NoCursor is set if the store has lost the job's cursor.
	NoCursor    bool
	HasDeadline bool
}

// Deleted reports whether the job has been deleted.
func (r *Record) Deleted() bool { return !r.DeletedAt.IsZero() }

// KeptVersions is how many superseded versions of a job are kept.
const KeptVersions = 100

// Version is a job's document as one edit left it.
type Version struct {
	Key      Key
	Version  int64
	Document string
	SavedAt  time.Time
	SavedBy  string
}

// Current returns the record's own version.
func (r *Record) Current() Version {
	return Version{Key: r.Key, Version: r.Version, Document: r.Document, SavedAt: r.UpdatedAt, SavedBy: r.UpdatedBy}
}

// View returns the version as the API shows it. It hides the parameters that have since become secret too.
func (v Version) View(secrets ...string) api.JobVersion {
	return api.JobVersion{Version: v.Version, SavedAt: v.SavedAt, SavedBy: v.SavedBy, Job: Masked(v.Job(), secrets...)}
}

// Job returns the version's document, which is empty if it is corrupt.
func (v Version) Job() (doc spec.Job) {
	_ = json.Unmarshal([]byte(v.Document), &doc)
	return doc
}

// Encode returns doc in the form of Record.Document.
func Encode(doc spec.Job) string {
	// Only a NaN factor could fail, and Compile refuses that.
	encoded, _ := json.Marshal(doc)
	return string(encoded)
}

// Read returns the record's document and definition. An error means that the
// job is corrupt.
func (r *Record) Read(zones schedule.Zones) (spec.Job, *Definition, error) {
	var doc spec.Job
	if err := json.Unmarshal([]byte(r.Document), &doc); err != nil {
		return spec.Job{}, nil, text.Errorf("job-document-invalid", "its document is not valid: %v", err)
	}
	if r.NoCursor {
		return doc, nil, text.Errorf("job-cursor-missing", "its cursor is missing")
	}
	doc.ID = r.ID
	def, err := Compile(doc, r.CreatedAt, zones)
	return doc, def, err
}

// View returns the job as the API shows it.
func (r *Record) View(calendars calendar.Set, zones schedule.Zones) api.Job {
	status := api.JobStatus{Version: r.Version, CreatedAt: r.CreatedAt, UpdatedAt: r.UpdatedAt}
	if r.Pause != nil {
		status.Pause = r.Pause.view()
	}
	doc, def, err := r.Read(zones)
	if err != nil {
		doc.ID, doc.Group, doc.Executor = r.ID, r.Group, r.Executor
		status.Corrupt, status.CodedCorrupt = err.Error(), text.Of(err).Coded.View()
		return api.Job{Job: Masked(doc), Status: status}
	}
	status.Description = calendar.Describe(def.Schedule, def.Calendar).Text
	if r.Pause == nil {
		status.NextSlot = calendars[def.Calendar].FirstFrom(def.Schedule, r.Cursor.Next)
	}
	return api.Job{Job: Masked(WithDefaults(doc)), Status: status}
}

// CheckExecutor returns a Conflict if executor is set and the job is another's.
func (r *Record) CheckExecutor(executor string) error {
	if executor != "" && executor != r.Executor {
		return fault.New(fault.Conflict, "job-of-other-executor", "job %q belongs to the executor %q", r.ID, r.Executor)
	}
	return nil
}

// Precondition is what must hold for a stored job to be replaced. The zero value allows all.
type Precondition struct {
	Executor string
	Groups   []string
	// Version may be api.Absent.
	Version int64
}

// Check returns the fault if the job may not be replaced.
func (g Precondition) Check(r *Record) error {
	switch foreign := len(g.Groups) > 0 && !slices.Contains(g.Groups, r.Group); {
	case r.Deleted() && foreign:
		// A new job of that id would inherit its versions and its history.
		return fault.New(fault.Forbidden, "job-id-of-other-group",
			"the id %q is that of a deleted job of another group, until its history has expired", r.ID)
	case r.Deleted() && g.Version > 0:
		return fault.New(fault.Conflict, "job-deleted-since-read", "job %q has been deleted since version %d was read", r.ID, g.Version)
	case r.Deleted():
		return nil
	case foreign:
		return fault.New(fault.Forbidden, "job-group-not-editable", "job %q is in a group that the caller may not edit", r.ID)
	case g.Version == api.Absent:
		return fault.New(fault.Conflict, "job-already-exists", "there is already a job %q", r.ID)
	case g.Version != 0 && g.Version != r.Version:
		return fault.New(fault.Conflict, "job-edited-since-read",
			"job %q has been edited by %s since version %d was read; it is now version %d", r.ID, r.UpdatedBy, g.Version, r.Version)
	}
	return r.CheckExecutor(g.Executor)
}

// NotFound returns the fault for a job that does not exist.
func NotFound(id string) error {
	return fault.New(fault.NotFound, "job-not-found", "there is no job %.256q", id)
}
