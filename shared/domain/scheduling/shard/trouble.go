package shard

import (
	"cmp"
	"slices"
	"time"

	"github.com/hotaru/hotaru/contracts/api"
	"github.com/hotaru/hotaru/contracts/spec"
	"github.com/hotaru/hotaru/shared/domain/ident"
	"github.com/hotaru/hotaru/shared/domain/job"
	"github.com/hotaru/hotaru/shared/message"
)

const (
	// FinishedJobTroubleTTL is how long the troubles of a job last once it has no slot left, and so no success to end them.
	FinishedJobTroubleTTL = 24 * time.Hour
	maxTroubleDetail      = 1024
	// troubleExpiryCheck also passes after a load, so that a long outage ends no trouble before it has been told.
	troubleExpiryCheck = 10 * time.Minute
)

// Trouble is a job's failures, or its missed slots, from the first until an execution succeeds.
// Or it is a job's unstopped or silent attempts, for as long as it has any.
// It is committed with what caused it, so no alert can be missed between two looks.
type Trouble struct {
	// ID is unique as an execution's is.
	ID         int64
	Job        job.Key
	Kind       api.TroubleKind
	Since      time.Time
	ResolvedAt time.Time
	Count      int64
	// Detail and Execution are of the latest occurrence.
	Detail    string
	Execution ident.Execution
}

type troubleKey struct {
	job  job.Key
	kind api.TroubleKind
}

type trouble struct {
	Trouble
	// job is nil if its record is missing.
	job     *jobState
	changed bool
}

func (s *Shard) noteTrouble(j *jobState, latest Trouble, now time.Time) {
	if j.Deleted() {
		return
	}
	key := troubleKey{j.Key, latest.Kind}
	t := s.troubles[key]
	if t == nil {
		t = &trouble{Trouble: Trouble{ID: int64(ident.NewExecution(s.nextSerial(now), s.lease.Shard)), Job: j.Key, Kind: latest.Kind, Since: now}, job: j}
		s.troubles[key] = t
	}
	t.Count, t.Detail, t.Execution = t.Count+latest.Count, message.CleanText(latest.Detail, maxTroubleDetail), latest.Execution
	s.touchTrouble(t)
}

func (s *Shard) loadTrouble(stored Trouble, j *jobState, now time.Time) {
	t := &trouble{Trouble: stored, job: j}
	s.troublesCheckedAt = now
	s.troubles[troubleKey{t.Job, t.Kind}] = t
	if j != nil && slices.Contains(attemptTroubles[:], t.Kind) {
		s.reviseAttemptTrouble(t, now) // The load may have abandoned its execution.
	}
}

// resolveTroubles is for a job that has succeeded, or has been deleted.
func (s *Shard) resolveTroubles(j *jobState, now time.Time) {
	for _, kind := range [...]api.TroubleKind{api.TroubleFailed, api.TroubleMissed, api.TroubleUnstopped, api.TroubleSilent} {
		t := s.troubles[troubleKey{j.Key, kind}]
		if t != nil && (j.Deleted() || !slices.Contains(attemptTroubles[:], kind)) {
			s.resolve(t, now)
		}
	}
}

func (s *Shard) resolve(t *trouble, now time.Time) {
	delete(s.troubles, troubleKey{t.Job, t.Kind})
	t.ResolvedAt = now
	s.touchTrouble(t)
}

// expireTroubles ends the old troubles of jobs whose schedule is over.
func (s *Shard) expireTroubles(now time.Time) {
	if len(s.troubles) == 0 || now.Sub(s.troublesCheckedAt).Abs() < troubleExpiryCheck {
		return
	}
	s.troublesCheckedAt = now
	var expired []*trouble
	for _, t := range s.troubles {
		if j := t.job; j != nil && now.Sub(latest(t.Since, j.Cursor.Last)) >= FinishedJobTroubleTTL && j.scheduleOver() {
			expired = append(expired, t)
		}
	}
	slices.SortFunc(expired, func(a, b *trouble) int { return cmp.Compare(a.ID, b.ID) })
	for _, t := range expired {
		s.resolve(t, now)
	}
}

// scheduleOver reports whether the job has had the last slot of its schedule, and has nothing left to do.
func (j *jobState) scheduleOver() bool {
	return j.Cursor.Next.IsZero() && len(j.unfinished) == 0 && j.Current().Job().Schedule != spec.Schedule{}
}

func (s *Shard) touchTrouble(t *trouble) {
	if !t.changed {
		t.changed = true
		s.pending.troubles = append(s.pending.troubles, t)
	}
}

// judge takes the outcome of an execution that has ended.
func (s *Shard) judge(r *run, now time.Time) {
	switch r.State {
	case api.Succeeded:
		s.resolveTroubles(r.job, now)
	case api.Failed:
		s.noteTrouble(r.job, Trouble{Kind: api.TroubleFailed, Count: 1, Detail: string(r.Reason) + ": " + r.Detail, Execution: r.ID}, now)
	}
}
