package cli

import (
	"context"
	"time"

	"github.com/hotaru/hotaru/contracts/api"
	"github.com/hotaru/hotaru/deployments/internal/cli/format"
	"github.com/hotaru/hotaru/deployments/internal/cli/output"
	"github.com/hotaru/hotaru/deployments/internal/cli/remote"
	"github.com/hotaru/hotaru/deployments/internal/cli/timeparse"
	"github.com/hotaru/hotaru/shared/settings"
)

type pauseJobCommand struct {
	jobOrSelection
	Until  *string           `xor:"end" placeholder:"TIME" help:"When the pause ends by itself. Default zone: the job's."`
	For    settings.Duration `xor:"end" placeholder:"DURATION" help:"How long the pause lasts, such as 90m or 2d."`
	Reason string            `help:"Why, for whoever finds the job paused."`
}

func (c *pauseJobCommand) Run(ctx context.Context, hotaru *remote.Server, out *output.Printer) error {
	if err := c.check("a job's id", c.Job, nil); err != nil {
		return err
	}
	times := timeReaderIn(hotaru, nil)
	if c.Job != nil {
		times = timeReaderFor(ctx, hotaru, *c.Job)
	}
	until, err := times.optional("--until", c.Until, timeparse.Future)
	if err != nil {
		return err
	}
	if c.For > 0 {
		until = times.now.Add(time.Duration(c.For))
	}
	if c.Job == nil {
		return c.run(ctx, out, "paused", hotaru.BulkPause, api.BulkRequest{Reason: c.Reason, Until: until})
	}
	job, err := hotaru.Pause(ctx, *c.Job, api.PauseRequest{Reason: c.Reason, Until: until})
	if err != nil {
		return adviseOnJob(err)
	}
	var ends time.Time
	if job.Status.Pause != nil {
		ends = job.Status.Pause.Until
	}
	out.Result(job, func() {
		out.Line("Paused %s.", format.Join(" until ", job.ID, format.Time(ends.In(hotaru.TimeZones.ForDisplay(job.Job)))))
	})
	if job.Status.Pause != nil && ends.Sub(until).Abs() > time.Second {
		out.Note("warning: it was already paused for longer by %s; resume it first to shorten that", job.Status.Pause.Actor)
	}
	return nil
}

type resumeJobCommand struct {
	jobOrSelection
	Reason string `help:"Why."`
}

func (c *resumeJobCommand) Run(ctx context.Context, hotaru *remote.Server, out *output.Printer) error {
	if err := c.check("a job's id", c.Job, nil); err != nil {
		return err
	}
	if c.Job == nil {
		return c.run(ctx, out, "resumed", hotaru.BulkResume, api.BulkRequest{Reason: c.Reason})
	}
	job, err := hotaru.Resume(ctx, *c.Job, c.Reason)
	if err != nil {
		return adviseOnJob(err)
	}
	out.Result(job, func() { out.Line("Resumed %s.", format.Join(". Its next slot is ", job.ID, nextSlot(hotaru, job))) })
	return nil
}
