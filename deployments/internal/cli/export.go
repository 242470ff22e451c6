package cli

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/hotaru/hotaru/contracts/api"
	"github.com/hotaru/hotaru/contracts/spec"
	"github.com/hotaru/hotaru/deployments/internal/cli/exit"
	"github.com/hotaru/hotaru/deployments/internal/cli/format"
	"github.com/hotaru/hotaru/deployments/internal/cli/output"
	"github.com/hotaru/hotaru/deployments/internal/cli/remote"
	"github.com/hotaru/hotaru/deployments/internal/jobfile"
	"github.com/hotaru/hotaru/shared/domain/job"
)

type exportCommand struct {
	Jobs []string `arg:"" optional:"" name:"job" sep:"none" predictor:"job" help:"The ids of the jobs. Default: the selected jobs, or all."`
	selectionFlags
	destinationFlags
}

func (c *exportCommand) Run(ctx context.Context, hotaru *remote.Server, out *output.Printer) error {
	jobs, err := c.jobs(ctx, hotaru, out)
	if err != nil {
		return err
	}
	slices.SortFunc(jobs, func(a, b api.Job) int { return cmp.Compare(a.ID, b.ID) })
	file := jobfile.File{Jobs: []spec.Job{}}
	named, masked := map[string]bool{}, 0
	var corrupt []string
	for _, found := range slices.CompactFunc(jobs, func(a, b api.Job) bool { return a.ID == b.ID }) {
		if found.Status.Corrupt != "" {
			corrupt = append(corrupt, found.ID)
			continue
		}
		if slices.ContainsFunc(found.SecretParams, func(name string) bool { return found.Params[name] == spec.Masked }) {
			masked++
		}
		file.Jobs = append(file.Jobs, job.WithoutDefaults(found.Job))
		named[found.Schedule.Calendar] = true
	}
	file.Calendars, err = fetchList(ctx, out, hotaru.Calendars(), 0)
	if err != nil {
		return err
	}
	if len(c.Jobs) > 0 || c.given() {
		file.Calendars = slices.DeleteFunc(file.Calendars, func(cal spec.Calendar) bool { return !named[cal.Name] })
	}
	for i := range file.Calendars {
		file.Calendars[i].Version = 0 // It means nothing in a file.
	}
	slices.SortFunc(file.Calendars, func(a, b spec.Calendar) int { return cmp.Compare(a.Name, b.Name) })

	if err := c.write(out, file, file.YAML); err != nil {
		return err
	}
	if len(jobs) == 0 {
		out.Note("warning: no jobs were found")
	}
	if masked > 0 {
		out.Note("Secret parameters are masked in %s. Applied here, the masks keep the stored values; elsewhere, fill them in.",
			format.Count(masked, "job"))
	}
	if len(corrupt) > 0 {
		return fmt.Errorf("left out as corrupt: %s", strings.Join(corrupt, ", "))
	}
	return nil
}

func (c *exportCommand) jobs(ctx context.Context, hotaru *remote.Server, out *output.Printer) ([]api.Job, error) {
	if len(c.Jobs) == 0 {
		return fetchList(ctx, out, hotaru.Jobs(c.filter()), 0)
	}
	if c.given() {
		return nil, exit.Invalidf("give ids or a selection, but not both")
	}
	var jobs []api.Job
	for _, id := range c.Jobs {
		if err := checkPathSegment("a job's id", id); err != nil {
			return nil, exit.Invalidf("%w", err)
		}
		found, err := hotaru.Job(ctx, id)
		if err != nil {
			return nil, adviseOnJob(err)
		}
		jobs = append(jobs, found)
	}
	return jobs, nil
}
