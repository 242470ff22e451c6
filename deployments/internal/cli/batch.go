package cli

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/hotaru/hotaru/contracts/api"
	"github.com/hotaru/hotaru/contracts/spec"
	"github.com/hotaru/hotaru/deployments/internal/cli/format"
	"github.com/hotaru/hotaru/deployments/internal/jobfile"
)

// What one call may carry. The server takes twice as many bytes.
const (
	maxJobsPerCall  = 10_000
	maxBytesPerCall = 32 << 20
)

// batch is the part of a change set that goes in one call, which is all or nothing.
type batch struct {
	calendars []spec.Calendar
	jobs      []jobfile.Job
	deletions []api.Deletion
}

// batches cuts the change set into as few calls as it needs. Calendars go in the first,
// since any job may name them, and nothing is deleted before every job is saved.
func (p changeSet) batches() []batch {
	all := []batch{{}}
	for _, cal := range p.calendars {
		if cal.isChange() {
			all[0].calendars = append(all[0].calendars, cal.doc)
		}
	}
	size := encodedSize(all[0].calendars)
	for _, job := range p.jobs {
		own := encodedSize(job.Job)
		if size+own > maxBytesPerCall || len(all[len(all)-1].jobs) == maxJobsPerCall {
			all = append(all, batch{})
			size = 0
		}
		last := &all[len(all)-1]
		last.jobs = append(last.jobs, job)
		size += own
	}
	for deletions := range slices.Chunk(p.pruned, maxJobsPerCall) {
		if len(all[len(all)-1].deletions) > 0 {
			all = append(all, batch{})
		}
		all[len(all)-1].deletions = deletions
	}
	return slices.DeleteFunc(all, func(b batch) bool { return len(b.calendars)+len(b.jobs)+len(b.deletions) == 0 })
}

func encodedSize(doc any) int {
	encoded, _ := json.Marshal(doc) // What was read from JSON encodes.
	return len(encoded)
}

func (b batch) request(reason string) api.ApplyRequest {
	request := api.ApplyRequest{Jobs: make([]api.Job, len(b.jobs)), Calendars: b.calendars, Delete: b.deletions, Reason: reason}
	for i, job := range b.jobs {
		request.Jobs[i] = api.Job{Job: job.Job, Status: api.JobStatus{Version: job.Version}}
	}
	return request
}

func joinBatches(batches []batch) (all batch) {
	for _, b := range batches {
		all.calendars = append(all.calendars, b.calendars...)
		all.jobs = append(all.jobs, b.jobs...)
		all.deletions = append(all.deletions, b.deletions...)
	}
	return all
}

// String names the jobs by the first and the last, in the order of the files.
func (b batch) String() string {
	var parts []string
	if len(b.calendars) > 0 {
		parts = append(parts, format.Count(len(b.calendars), "calendar"))
	}
	if count := len(b.jobs); count > 0 {
		ids := b.jobs[0].ID + format.If(count > 1, " to "+b.jobs[count-1].ID)
		parts = append(parts, fmt.Sprintf("%s (%s)", format.Count(count, "job"), ids))
	}
	if len(b.deletions) > 0 {
		parts = append(parts, format.Count(len(b.deletions), "deletion"))
	}
	return cmp.Or(strings.Join(parts, ", "), "nothing")
}
