package shard

import (
	"fmt"
	"time"

	"github.com/hotaru/hotaru/contracts/api"
	"github.com/hotaru/hotaru/shared/domain/execution"
	"github.com/hotaru/hotaru/shared/message"
)

// attemptTroubles are the kinds that last while an open attempt of the job keeps its place without making way.
// Such a trouble always names an execution that has one of those attempts, so only that one's review can end it.
var attemptTroubles = [...]api.TroubleKind{api.TroubleUnstopped, api.TroubleSilent}

// troubleDetail returns "" unless the open attempt is in that kind of trouble.
func troubleDetail(attempt *execution.Attempt, kind api.TroubleKind) string {
	switch {
	case kind == api.TroubleSilent && !attempt.SilentSince.IsZero():
		return attempt.Silence()
	case kind == api.TroubleUnstopped && attempt.StopOverdue:
		return fmt.Sprintf("its handler on instance %s has not stopped: %s", attempt.Instance, attempt.Detail)
	default:
		return ""
	}
}

// troubleDetail returns that of the first open attempt that is in that kind of trouble, or "".
func (r *run) troubleDetail(kind api.TroubleKind) string {
	for i := range r.Items {
		if attempt := r.Items[i].Open(); attempt != nil {
			if detail := troubleDetail(attempt, kind); detail != "" {
				return detail
			}
		}
	}
	return ""
}

// noteAttemptTrouble is for an attempt that has just been marked as being in that kind of trouble.
func (s *Shard) noteAttemptTrouble(r *run, attempt *execution.Attempt, kind api.TroubleKind, now time.Time) {
	s.touch(r)
	s.noteTrouble(r.job, Trouble{Kind: kind, Count: 1, Detail: troubleDetail(attempt, kind), Execution: r.ID}, now)
}

// reviewAttemptTroubles revises the troubles that name an execution which has just been reviewed.
func (s *Shard) reviewAttemptTroubles(r *run, now time.Time) {
	for _, kind := range attemptTroubles {
		if t := s.troubles[troubleKey{r.JobKey, kind}]; t != nil && t.Execution == r.ID && r.troubleDetail(kind) == "" {
			s.reviseAttemptTrouble(t, now)
		}
	}
}

// reviseAttemptTrouble has a trouble name an execution that is still in it, or else resolves it.
func (s *Shard) reviseAttemptTrouble(t *trouble, now time.Time) {
	for _, r := range t.job.unfinished {
		detail := r.troubleDetail(t.Kind)
		if detail == "" {
			continue
		}
		if t.Execution != r.ID {
			t.Detail, t.Execution = message.CleanText(detail, maxTroubleDetail), r.ID
			s.touchTrouble(t)
		}
		return
	}
	s.resolve(t, now)
}
