package cli

import (
	"context"
	"fmt"
	"strconv"

	"github.com/hotaru/hotaru/contracts/api"
	"github.com/hotaru/hotaru/deployments/internal/cli/exit"
	"github.com/hotaru/hotaru/deployments/internal/cli/format"
	"github.com/hotaru/hotaru/deployments/internal/cli/output"
	"github.com/hotaru/hotaru/deployments/internal/cli/remote"
)

type versionsCommand struct {
	jobArgument
	Number *int64 `arg:"" optional:"" help:"Print this version's document, which apply takes."`
	Limit  int    `default:"20" help:"How many to list; 0 is all."`
}

func (c *versionsCommand) Run(ctx context.Context, hotaru *remote.Server, out *output.Printer) error {
	if c.Number != nil {
		return c.show(ctx, hotaru, out)
	}
	versions, err := fetchList(ctx, out, hotaru.Versions(c.Job), c.Limit)
	if err != nil {
		return adviseOnJob(err)
	}
	out.Result(versions, func() {
		var rows [][]string
		for _, v := range versions {
			rows = append(rows, []string{
				strconv.FormatInt(v.Version, 10), format.Time(v.SavedAt), v.SavedBy, v.Job.Handler, describeSchedule(v.Job.Schedule),
				scriptSize(v),
			})
		}
		out.Table("No versions found.", []string{"VERSION", "SAVED", "BY", "HANDLER", "SCHEDULE", "SCRIPT"}, rows)
	})
	return nil
}

func scriptSize(v api.JobVersion) string {
	if v.Job.Script.Source == "" {
		return ""
	}
	return format.Join(", ", v.Job.Script.Language, fmt.Sprintf("%d bytes", len(v.Job.Script.Source)))
}

// show prints the bare document, so that piping it into apply goes back to it.
func (c *versionsCommand) show(ctx context.Context, hotaru *remote.Server, out *output.Printer) error {
	for v, err := range hotaru.Versions(c.Job).All(ctx) {
		if err != nil {
			return adviseOnJob(err)
		}
		if v.Version == *c.Number {
			out.Note("Version %d was saved by %s at %s.", v.Version, v.SavedBy, format.Time(v.SavedAt))
			out.Encode(v.Job)
			return nil
		}
	}
	return &exit.Error{
		Code: exit.NotFound, Err: fmt.Errorf("no version %d of the job %s is kept", *c.Number, c.Job),
		Advice: fmt.Sprintf("`hotaru jobs versions %s` lists them.", c.Job),
	}
}

type rollbackCommand struct {
	jobArgument
	Number          int64  `arg:"" help:"The version to go back to."`
	ExpectedVersion int64  `placeholder:"N" help:"Refuse unless the job is still at this version."`
	Reason          string `help:"Why."`
}

func (c *rollbackCommand) Run(ctx context.Context, hotaru *remote.Server, out *output.Printer) error {
	job, err := hotaru.Rollback(ctx, c.Job, api.RollbackRequest{Version: c.Number, ExpectedVersion: c.ExpectedVersion, Reason: c.Reason})
	if err != nil {
		return exit.Advise(err, fmt.Sprintf("`hotaru jobs versions %s` lists the versions.", c.Job), exit.NotFound, exit.Invalid,
			exit.Conflict)
	}
	out.Result(job, func() {
		done := fmt.Sprintf("Rolled %s back to version %d, as version %d", job.ID, c.Number, job.Status.Version)
		out.Line("%s.", format.Join(". Its next slot is ", done, nextSlot(hotaru, job)))
	})
	return nil
}
