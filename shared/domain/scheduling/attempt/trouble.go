package attempt

import (
	"fmt"

	"github.com/hotaru/hotaru/contracts/api"
	"github.com/hotaru/hotaru/shared/domain/execution"
)

// Trouble is an open attempt that holds up its job: its process is silent, or its handler does not stop.
type Trouble struct {
	Kind   api.TroubleKind
	Detail string
}

// TroubleDetail describes the execution's first open attempt that is in that kind of trouble. It returns "" if there is none.
func TroubleDetail(e *execution.Execution, kind api.TroubleKind) string {
	for i := range e.Items {
		if attempt := e.Items[i].Open(); attempt != nil {
			if detail := describeTrouble(attempt, kind); detail != "" {
				return detail
			}
		}
	}
	return ""
}

// describeTrouble returns "" unless the open attempt is in that kind of trouble.
func describeTrouble(attempt *execution.Attempt, kind api.TroubleKind) string {
	switch {
	case kind == api.TroubleSilent && !attempt.SilentSince.IsZero():
		return attempt.Silence()
	case kind == api.TroubleUnstopped && attempt.StopOverdue:
		return fmt.Sprintf("its handler on instance %s has not stopped: %s", attempt.Instance, attempt.Detail)
	default:
		return ""
	}
}

// raiseTrouble is for an attempt that has just been marked as being in that kind of trouble.
func (s *step) raiseTrouble(attempt *execution.Attempt, kind api.TroubleKind) {
	s.markChanged()
	s.result.Troubles = append(s.result.Troubles, Trouble{Kind: kind, Detail: describeTrouble(attempt, kind)})
}
