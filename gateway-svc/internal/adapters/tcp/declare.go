package tcp

import (
	"context"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/hotaru/hotaru/contracts/api"
	"github.com/hotaru/hotaru/contracts/protocol"
	"github.com/hotaru/hotaru/contracts/spec"
	"github.com/hotaru/hotaru/shared/control"
	"github.com/hotaru/hotaru/shared/domain/document"
	"github.com/hotaru/hotaru/shared/domain/fault"
	"github.com/hotaru/hotaru/shared/message"
)

const (
	declareTimeout = 30 * time.Second
	// maxReplyText bounds the error or the warnings of a reply. A client disconnects at a frame that is too long,
	// and would then declare the same jobs for ever.
	maxReplyText = 64 << 10
)

// jobsOf orders jobs by their keys, since a payload has no order and the answer names jobs by number.
func jobsOf(frame *protocol.Frame) ([]spec.Job, error) {
	documents := maps.Collect(frame.Under(protocol.JobPrefix))
	if len(documents) > control.MaxJobsPerSave {
		return nil, fault.New(fault.Invalid, "declaration-too-many-jobs",
			"the frame has %d jobs; the most is %d", len(documents), control.MaxJobsPerSave)
	}
	jobs := make([]spec.Job, len(documents))
	var faults fault.Fields
	for i := range jobs {
		number := strconv.Itoa(i)
		if text, ok := documents[number]; ok {
			faults.Nest("jobs["+number+"]", document.Decode([]byte(text), &jobs[i]))
			delete(documents, number)
		}
	}
	for _, stray := range slices.Sorted(maps.Keys(documents)) {
		faults.Add(protocol.JobPrefix+message.CleanText(stray, 64), "declaration-misnumbered", "jobs must be numbered from 0, with no gap")
	}
	return jobs, faults.Err()
}

// declare answers from another goroutine, so that results do not wait for admin-svc.
func (c *connection) declare(frame *protocol.Frame) {
	jobs, err := jobsOf(frame)
	update := frame.Is(protocol.KeyUpdate)
	c.workers.Go(func() {
		ctx, cancel := context.WithTimeout(c.ctx, declareTimeout)
		defer cancel()
		var applied api.Applied
		if err == nil {
			applied, err = c.session.Declare(ctx, jobs, update)
		}
		c.declaring.Store(false)
		c.reply(func(out *protocol.Encoder) {
			defer out.Begin(protocol.Declared).End()
			if err != nil {
				out.Text(protocol.KeyError, message.CleanText(err.Error(), maxReplyText))
				out.Flag(protocol.KeyRetry, fault.Is(err, fault.Unavailable))
				return
			}
			room := maxReplyText
			for i, saved := range applied.Jobs {
				out.Text(protocol.OutcomePrefix+strconv.Itoa(i), string(saved.Outcome))
				if warning := strings.Join(saved.Warnings, " "); warning != "" && len(warning) <= room {
					room -= len(warning)
					out.Text(protocol.WarningPrefix+strconv.Itoa(i), warning)
				}
			}
		})
	})
}
