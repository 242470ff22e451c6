package app

import (
	"context"
	"fmt"
	"slices"

	"github.com/hotaru/hotaru/contracts/api"
)

// warnOfUnknownChannels calls warn with the index of each job that names an alert channel which does not
// exist. Such a job is saved all the same: only an admin can add a channel, and the job must run meanwhile.
func (j Jobs) warnOfUnknownChannels(ctx context.Context, jobs []api.Job, warn func(index int, warning string)) {
	if !slices.ContainsFunc(jobs, func(job api.Job) bool { return len(job.Alerts.Channels) > 0 }) {
		return
	}
	known, err := j.ChannelNames(ctx)
	if err != nil {
		return // The jobs are saved, and doctor names them too.
	}
	for i := range jobs {
		for _, name := range jobs[i].Alerts.Channels {
			if !slices.Contains(known, name) {
				warn(i, fmt.Sprintf("The alert channel %q does not exist.", name))
			}
		}
	}
}
