package attempt

import (
	"github.com/hotaru/hotaru/shared/domain/execution"
	"github.com/hotaru/hotaru/shared/domain/job"
	"github.com/hotaru/hotaru/shared/domain/text"
)

// TroubleOccurrence is an open attempt that holds up its job: its process is silent, or its handler does not stop.
type TroubleOccurrence struct {
	Kind   job.TroubleKind
	Detail text.Message
}

// TroubleDetail describes the execution's first open attempt that is in that kind of trouble.
// It reports false if there is none.
func TroubleDetail(e *execution.Execution, kind job.TroubleKind) (text.Message, bool) {
	for i := range e.Items {
		if attempt := e.Items[i].Open(); attempt != nil && isInTrouble(attempt, kind) {
			return describeTrouble(attempt, kind), true
		}
	}
	return text.Message{}, false
}

func isInTrouble(attempt *execution.Attempt, kind job.TroubleKind) bool {
	return kind == job.TroubleSilent && !attempt.SilentSince.IsZero() || kind == job.TroubleUnstopped && attempt.StopOverdue
}

func describeTrouble(attempt *execution.Attempt, kind job.TroubleKind) text.Message {
	if kind == job.TroubleSilent {
		return attempt.Silence()
	}
	return text.New("trouble-unstopped", "its handler on instance %s has not stopped: %s", attempt.Instance, attempt.DetailMessage())
}

// raiseTrouble is for an attempt that has just been marked as being in that kind of trouble.
func (s *step) raiseTrouble(attempt *execution.Attempt, kind job.TroubleKind) {
	s.markChanged()
	s.result.Troubles = append(s.result.Troubles, TroubleOccurrence{Kind: kind, Detail: describeTrouble(attempt, kind)})
}
