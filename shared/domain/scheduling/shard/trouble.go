package shard

import (
	"cmp"
	"slices"
	"time"

	"github.com/hotaru/hotaru/contracts/spec"
	"github.com/hotaru/hotaru/shared/domain/execution"
	"github.com/hotaru/hotaru/shared/domain/ident"
	"github.com/hotaru/hotaru/shared/domain/job"
	"github.com/hotaru/hotaru/shared/domain/scheduling/attempt"
	"github.com/hotaru/hotaru/shared/domain/scheduling/instant"
	"github.com/hotaru/hotaru/shared/domain/text"
	"github.com/hotaru/hotaru/shared/message"
)

const (
	// FinishedJobTroubleTTL is how long the troubles of a job last once it has no slot left, and so no success to end them.
	FinishedJobTroubleTTL = 24 * time.Hour
	maxTroubleDetail      = 1024
	// troubleExpiryInterval is how often old troubles are looked for. The first look after a load waits as long,
	// so that a long outage ends no trouble before its alert has been sent.
	troubleExpiryInterval = 10 * time.Minute
)

// TroubleRecord is a job's failures, or its missed slots, from the first until an execution succeeds.
// Or it is a job's unstopped or silent attempts, for as long as it has any.
// It is committed with what caused it, so it cannot come and go unseen between two checks for alerts.
type TroubleRecord struct {
	// ID is unique as an execution's is.
	ID         int64
	Job        job.Key
	Kind       job.TroubleKind
	Since      time.Time
	ResolvedAt time.Time
	Count      int64
	// Detail and Execution are of the latest occurrence. Coded is for Detail.
	Detail    string
	Coded     text.Coded
	Execution ident.Execution
}

// setLatest describes the trouble by its latest occurrence. id is zero if that has no execution.
func (t *TroubleRecord) setLatest(detail text.Message, id ident.Execution) {
	detail = execution.Shorten(detail, func(words string) string { return message.CleanText(words, maxTroubleDetail) })
	t.Detail, t.Coded, t.Execution = detail.Text, detail.Coded, id
}

// occurrence is one or more failures, missed slots or attempts that add to a TroubleRecord.
type occurrence struct {
	kind      job.TroubleKind
	count     int64
	detail    text.Message
	execution ident.Execution
}

type troubleKey struct {
	job  job.Key
	kind job.TroubleKind
}

// attemptTroubleKinds last while an open attempt of the job is in that trouble. Such a trouble always
// names an execution that has one of those attempts, so only that execution's review can end it.
var attemptTroubleKinds = [...]job.TroubleKind{job.TroubleUnstopped, job.TroubleSilent}

// troubleLog has a shard's unresolved troubles, at most one for each job and kind.
type troubleLog struct {
	ids  *idSource
	open map[troubleKey]*openTrouble
	// changed has those that were raised, revised or resolved since the last takeChanges.
	changed []*openTrouble
	// expiredAt is when expire last looked.
	expiredAt time.Time
}

type openTrouble struct {
	TroubleRecord
	// job is nil if its record is missing.
	job *jobState
	// changed is set while it is in troubleLog.changed.
	changed bool
}

func (l *troubleLog) load(stored TroubleRecord, j *jobState, now time.Time) {
	t := &openTrouble{TroubleRecord: stored, job: j}
	l.expiredAt = now
	l.open[troubleKey{t.Job, t.Kind}] = t
	if j != nil && slices.Contains(attemptTroubleKinds[:], t.Kind) {
		l.revise(t, now) // The load may have abandoned its execution.
	}
}

// raise adds an occurrence to the job's trouble of that kind, and opens one if there is none.
func (l *troubleLog) raise(j *jobState, latest occurrence, now time.Time) {
	if j.Deleted() {
		return
	}
	key := troubleKey{j.Key, latest.kind}
	t := l.open[key]
	if t == nil {
		t = &openTrouble{TroubleRecord: TroubleRecord{ID: int64(l.ids.nextID(now)), Job: j.Key, Kind: latest.kind, Since: now}, job: j}
		l.open[key] = t
	}
	t.Count += latest.count
	t.setLatest(latest.detail, latest.execution)
	l.markChanged(t)
}

// noteOutcome raises or resolves the job's troubles for an execution that has ended.
func (l *troubleLog) noteOutcome(j *jobState, e *execution.Execution, now time.Time) {
	switch e.State {
	case execution.Succeeded:
		l.resolveKinds(j, now, job.TroubleFailed, job.TroubleMissed)
	case execution.Failed:
		detail := text.New("trouble-failed", "%s: %s", e.Reason, e.DetailMessage())
		l.raise(j, occurrence{kind: job.TroubleFailed, count: 1, detail: detail, execution: e.ID}, now)
	}
}

// resolveAll is for a job that has been deleted.
func (l *troubleLog) resolveAll(j *jobState, now time.Time) {
	l.resolveKinds(j, now, job.TroubleFailed, job.TroubleMissed, job.TroubleUnstopped, job.TroubleSilent)
}

func (l *troubleLog) resolveKinds(j *jobState, now time.Time, kinds ...job.TroubleKind) {
	for _, kind := range kinds {
		if t := l.open[troubleKey{j.Key, kind}]; t != nil {
			l.resolve(t, now)
		}
	}
}

func (l *troubleLog) resolve(t *openTrouble, now time.Time) {
	delete(l.open, troubleKey{t.Job, t.Kind})
	t.ResolvedAt = now
	l.markChanged(t)
}

// reviseAfterReview revises the troubles that name an execution whose attempts are no longer in them.
func (l *troubleLog) reviseAfterReview(e *execution.Execution, now time.Time) {
	for _, kind := range attemptTroubleKinds {
		t := l.open[troubleKey{e.JobKey, kind}]
		if t == nil || t.Execution != e.ID {
			continue
		}
		if _, lasts := attempt.TroubleDetail(e, kind); !lasts {
			l.revise(t, now)
		}
	}
}

// revise has a trouble of attempts name an execution that is still in it, or else resolves it.
func (l *troubleLog) revise(t *openTrouble, now time.Time) {
	for _, e := range t.job.line.Entries() {
		detail, found := attempt.TroubleDetail(e.Execution, t.Kind)
		if !found {
			continue
		}
		if t.Execution != e.ID {
			t.setLatest(detail, e.ID)
			l.markChanged(t)
		}
		return
	}
	l.resolve(t, now)
}

// expire resolves the old troubles of jobs whose schedule is over.
func (l *troubleLog) expire(now time.Time) {
	if len(l.open) == 0 || now.Sub(l.expiredAt).Abs() < troubleExpiryInterval {
		return
	}
	l.expiredAt = now
	var expired []*openTrouble
	for _, t := range l.open {
		if j := t.job; j != nil && now.Sub(instant.Latest(t.Since, j.Cursor.Last)) >= FinishedJobTroubleTTL && j.isScheduleOver() {
			expired = append(expired, t)
		}
	}
	slices.SortFunc(expired, func(a, b *openTrouble) int { return cmp.Compare(a.ID, b.ID) })
	for _, t := range expired {
		l.resolve(t, now)
	}
}

// isScheduleOver reports whether the job has had the last slot of its schedule, and has nothing left to do.
func (j *jobState) isScheduleOver() bool {
	return j.Cursor.Next.IsZero() && j.line.Len() == 0 && j.Current().Job().Schedule != spec.Schedule{}
}

func (l *troubleLog) markChanged(t *openTrouble) {
	if !t.changed {
		t.changed = true
		l.changed = append(l.changed, t)
	}
}

func (l *troubleLog) hasChanges() bool { return len(l.changed) > 0 }

func (l *troubleLog) takeChanges() (changes []TroubleRecord) {
	for _, t := range l.changed {
		changes = append(changes, t.TroubleRecord)
		t.changed = false
	}
	l.changed = nil
	return changes
}
