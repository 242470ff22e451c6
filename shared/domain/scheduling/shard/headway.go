package shard

import (
	"time"

	"github.com/hotaru/hotaru/contracts/api"
	"github.com/hotaru/hotaru/shared/domain/execution"
	"github.com/hotaru/hotaru/shared/message"
)

// takeHeadway records an attempt's checkpoint and progress, unless its item has gone on without it.
func (s *Shard) takeHeadway(r *run, i int, attempt *execution.Attempt, report *message.Report, now time.Time) {
	headway := report.Headway
	current := attempt != nil && r.Items[i].Current(attempt) && (attempt.Outcome == "" || attempt.Outcome == execution.Unknown)
	if headway.Sequence > 0 && !report.Kind.IsResult() {
		// This leaves with the commit that records the checkpoint, or after it.
		s.send(message.Command{Kind: message.Confirm, Session: report.Session, Attempt: report.Attempt, Sequence: headway.Sequence, Stale: !current}, now)
	}
	if !current {
		return
	}
	item := &r.Items[i]
	if headway.Sequence > attempt.Sequence {
		attempt.Sequence, item.Checkpoint = headway.Sequence, headway.Checkpoint
		s.touch(r)
	}
	if progress := (api.Progress{Done: headway.Done, Total: headway.Total}); progress != (api.Progress{}) && progress != item.Progress {
		item.Progress = progress
		s.touch(r)
	}
}
