package cli

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/hotaru/hotaru/contracts/api"
	"github.com/hotaru/hotaru/contracts/spec"
	"github.com/hotaru/hotaru/deployments/internal/cli/exit"
	"github.com/hotaru/hotaru/deployments/internal/cli/format"
	"github.com/hotaru/hotaru/deployments/internal/cli/output"
	"github.com/hotaru/hotaru/deployments/internal/cli/remote"
)

type jobsCommand struct {
	List     listJobsCommand  `cmd:"" default:"withargs" help:"List jobs. This is the default."`
	Show     showJobCommand   `cmd:"" help:"Show one job."`
	Pause    pauseJobCommand  `cmd:"" help:"Make the slots of a job, or of many, a gap until it is resumed."`
	Resume   resumeJobCommand `cmd:"" help:"End a pause. None of the paused slots is run."`
	Delete   deleteJobCommand `cmd:"" help:"Delete a job. Its history is kept."`
	Gaps     gapsCommand      `cmd:"" help:"List the slots of a job that led to no execution."`
	Versions versionsCommand  `cmd:"" help:"List the versions of a job, or print one."`
	Rollback rollbackCommand  `cmd:"" help:"Save an earlier version of a job as its next."`
}

// jobArgument is embedded in each command that acts on one job.
type jobArgument struct {
	Job string `arg:"" predictor:"job" help:"The job's id."`
}

func (a jobArgument) Validate() error { return checkPathSegment("a job's id", a.Job) }

// checkPathSegment stops an unset shell variable from addressing another route.
func checkPathSegment(what, value string) error {
	if value == "" || value == "." || value == ".." {
		return fmt.Errorf("expected %s, not %q", what, value)
	}
	return nil
}

func adviseOnJob(err error) error {
	return exit.Advise(err, "`hotaru jobs` lists the jobs.", exit.NotFound)
}

type listJobsCommand struct {
	selectionFlags
	Search string `short:"s" placeholder:"TEXT" help:"Only those with this in their id, name, executor or handler."`
	Paused bool   `help:"Only those that are paused."`
}

func (c *listJobsCommand) Run(ctx context.Context, hotaru *remote.Server, out *output.Printer) error {
	filter := c.filter()
	filter.Search, filter.Paused = c.Search, c.Paused
	jobs, err := fetchList(ctx, out, hotaru.Jobs(filter), 0)
	if err != nil {
		return err
	}
	slices.SortFunc(jobs, func(a, b api.Job) int { return cmp.Compare(a.ID, b.ID) })
	out.Result(jobs, func() {
		var rows [][]string
		for _, job := range jobs {
			rows = append(rows, []string{
				job.ID, format.Brief(job.Name), job.Group, job.Executor, describeSchedule(job.Schedule), nextSlot(hotaru, job),
			})
		}
		unfiltered := !c.given() && c.Search == "" && !c.Paused
		header := []string{"ID", "NAME", "GROUP", "EXECUTOR", "SCHEDULE", "NEXT SLOT"}
		out.Table("No jobs found."+format.If(unfiltered, " `hotaru apply -f FILE` creates them."), header, rows)
	})
	return nil
}

func describeSchedule(s spec.Schedule) string {
	switch {
	case s.Cron != "":
		return format.Join(" ", s.Cron, s.Zone)
	case s.Every != "":
		return "every " + string(s.Every)
	case s.Delay != "":
		return "delay " + string(s.Delay)
	case s.At != "":
		return "at " + s.At
	}
	return "manual"
}

// nextSlot returns the next slot in the job's zone, or else why there is none.
func nextSlot(hotaru *remote.Server, job api.Job) string {
	switch {
	case job.Status.Corrupt != "":
		return "corrupt"
	case job.Status.Pause != nil:
		return format.Join(" until ", "paused", format.Time(job.Status.Pause.Until.In(hotaru.TimeZones.ForDisplay(job.Job))))
	}
	return format.Time(job.Status.NextSlot.In(hotaru.TimeZones.ForDisplay(job.Job)))
}

type showJobCommand struct{ jobArgument }

func (c *showJobCommand) Run(ctx context.Context, hotaru *remote.Server, out *output.Printer) error {
	job, err := hotaru.Job(ctx, c.Job)
	if err != nil {
		return adviseOnJob(err)
	}
	out.Result(job, func() { out.Details(jobDetails(hotaru, job)) })
	return nil
}

func jobDetails(hotaru *remote.Server, job api.Job) []output.Detail {
	var paused string
	if pause := job.Status.Pause; pause != nil {
		paused = format.Join(": ", fmt.Sprintf("by %s at %s", pause.Actor, format.Time(pause.At)), pause.Reason)
	}
	misfire := format.Join(", grace ", job.Misfire.Policy, string(job.Misfire.Grace))
	if job.Misfire.Policy == "catch-up" {
		misfire += fmt.Sprintf(", limit %d", job.Misfire.Limit)
	}
	overlap := job.Overlap.Policy
	if overlap == "queue" {
		overlap += fmt.Sprintf(", limit %d", job.Overlap.Limit)
	}
	retry := "none"
	if r := job.Retry; r.Attempts > 1 {
		retry = fmt.Sprintf("%d attempts, backoff %s, factor %v, max backoff %s", r.Attempts, r.Backoff, r.Factor, r.MaxBackoff)
		retry = format.Join(", ", retry, format.Labelled("scope", r.Scope))
	}
	return []output.Detail{
		{"Job", job.ID},
		{"Name", job.Name},
		{"Corrupt", job.Status.Corrupt},
		{"Group", job.Group},
		{"Labels", format.Pairs(job.Labels, "\n")},
		{"Executor", job.Executor},
		{"Handler", job.Handler},
		{"Params", format.Pairs(job.Params, "\n")},
		{"Schedule", format.Join("\n", describeSchedule(job.Schedule), job.Status.Description)},
		{"Calendar", job.Schedule.Calendar},
		{"Spread", string(job.Schedule.Spread)},
		{"Next slot", nextSlot(hotaru, job)},
		{"Paused", paused},
		{"Misfire", misfire},
		{"Overlap", overlap},
		{"Dispatch", describeDispatch(job.Dispatch)},
		{"Selector", format.Pairs(job.Dispatch.Selector, "\n")},
		{"Item params", itemParams(job.Dispatch.ItemParams)},
		{"Retry", retry},
		{"On lost", job.OnLost},
		{"Lost after", string(job.LostAfter)},
		{"Start within", string(job.StartWithin)},
		{"Timeout", string(job.Timeout)},
		{"On success", strings.Join(job.Then.Success, "\n")},
		{"On failure", strings.Join(job.Then.Failure, "\n")},
		{"Deadline", job.Alerts.Deadline},
		{"Alerts", format.Join(", ", strings.Join(job.Alerts.Channels, ", "), format.If(job.Alerts.Mute, "muted"))},
		{"Retention", string(job.Retention)},
		{"Owner", job.Owner},
		{"Runbook", job.Runbook},
		{"Version", format.Join(", saved at ", strconv.FormatInt(job.Status.Version, 10), format.Time(job.Status.UpdatedAt))},
		{"Language", job.Script.Language},
		{"Script", job.Script.Source},
	}
}

func describeDispatch(d spec.Dispatch) string {
	return format.Join(", ", d.Mode, d.Route, format.Labelled("key", d.Key), format.If(d.Items > 0, fmt.Sprintf("%d items", d.Items)),
		d.Allocation, format.If(d.PerInstance > 0, fmt.Sprintf("%d per instance", d.PerInstance)), format.Labelled("complete", d.Complete))
}

// itemParams puts item 2 before item 10.
func itemParams(params map[string]string) string {
	var lines []string
	for _, item := range slices.SortedFunc(maps.Keys(params), func(a, b string) int { return cmp.Or(len(a)-len(b), cmp.Compare(a, b)) }) {
		lines = append(lines, format.Escape(item+"="+params[item]))
	}
	return strings.Join(lines, "\n")
}

type deleteJobCommand struct {
	jobArgument
	Reason string `help:"Why."`
}

func (c *deleteJobCommand) Run(ctx context.Context, hotaru *remote.Server, out *output.Printer) error {
	if err := hotaru.DeleteJob(ctx, c.Job, c.Reason); err != nil {
		return adviseOnJob(err)
	}
	out.Result(map[string]any{"id": c.Job, "deleted": true}, func() { out.Line("Deleted %s.", c.Job) })
	return nil
}

type gapsCommand struct {
	jobArgument
	Limit int `default:"20" help:"How many to list; 0 is all."`
}

func (c *gapsCommand) Run(ctx context.Context, hotaru *remote.Server, out *output.Printer) error {
	gaps, err := fetchList(ctx, out, hotaru.Gaps(c.Job), c.Limit)
	if err != nil {
		return adviseOnJob(err)
	}
	out.Result(gaps, func() {
		var rows [][]string
		for _, gap := range gaps {
			rows = append(rows, []string{
				format.Time(gap.First), format.Time(gap.Last), strconv.FormatInt(gap.Slots, 10), gap.Reason, gap.Actor,
				format.Brief(gap.Detail),
			})
		}
		out.Table("No gaps found.", []string{"FIRST", "LAST", "SLOTS", "REASON", "BY", "DETAIL"}, rows)
	})
	return nil
}
