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
	Job string `arg:"" complete:"job" help:"The job's id."`
}

func (a jobArgument) Validate() error { return checkSegment("a job's id", a.Job) }

// checkSegment stops an unset shell variable from addressing another route.
func checkSegment(what, value string) error {
	if value == "" || value == "." || value == ".." {
		return fmt.Errorf("expected %s, not %q", what, value)
	}
	return nil
}

func adviseOnJob(err error) error {
	return advise(err, "`hotaru jobs` lists the jobs.", exitNotFound)
}

type listJobsCommand struct {
	selection
	Search string `short:"s" placeholder:"TEXT" help:"Only those with this in their id, name, executor or handler."`
	Paused bool   `help:"Only those that are paused."`
}

func (c *listJobsCommand) Run(ctx context.Context, hotaru *server, out *output) error {
	filter := c.filter()
	filter.Search, filter.Paused = c.Search, c.Paused
	jobs, err := fetch(ctx, out, hotaru.Jobs(filter), 0)
	if err != nil {
		return err
	}
	slices.SortFunc(jobs, func(a, b api.Job) int { return cmp.Compare(a.ID, b.ID) })
	out.result(jobs, func() {
		var rows [][]string
		for _, job := range jobs {
			rows = append(rows, []string{job.ID, brief(job.Name), job.Group, job.Executor, rule(job.Schedule), nextSlot(hotaru, job)})
		}
		unfiltered := !c.given() && c.Search == "" && !c.Paused
		out.table("No jobs found."+when(unfiltered, " `hotaru apply -f FILE` creates them."), []string{"ID", "NAME", "GROUP", "EXECUTOR", "SCHEDULE", "NEXT SLOT"}, rows)
	})
	return nil
}

func rule(s spec.Schedule) string {
	switch {
	case s.Cron != "":
		return joined(" ", s.Cron, s.Zone)
	case s.Every != "":
		return "every " + string(s.Every)
	case s.Delay != "":
		return "delay " + string(s.Delay)
	case s.At != "":
		return "at " + s.At
	}
	return "manual"
}

// nextSlot is in the job's own zone, or else says why there is none.
func nextSlot(hotaru *server, job api.Job) string {
	switch {
	case job.Status.Corrupt != "":
		return "corrupt"
	case job.Status.Pause != nil:
		return joined(" until ", "paused", stamp(job.Status.Pause.Until.In(hotaru.zones.forShowing(job.Job))))
	}
	return stamp(job.Status.NextSlot.In(hotaru.zones.forShowing(job.Job)))
}

type showJobCommand struct{ jobArgument }

func (c *showJobCommand) Run(ctx context.Context, hotaru *server, out *output) error {
	job, err := hotaru.Job(ctx, c.Job)
	if err != nil {
		return adviseOnJob(err)
	}
	out.result(job, func() { out.details(jobDetails(hotaru, job)) })
	return nil
}

func jobDetails(hotaru *server, job api.Job) []detail {
	var paused string
	if pause := job.Status.Pause; pause != nil {
		paused = joined(": ", fmt.Sprintf("by %s at %s", pause.Actor, stamp(pause.At)), pause.Reason)
	}
	misfire := joined(", grace ", job.Misfire.Policy, string(job.Misfire.Grace))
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
		retry = joined(", ", retry, labelled("scope", r.Scope))
	}
	return []detail{
		{"Job", job.ID},
		{"Name", job.Name},
		{"Corrupt", job.Status.Corrupt},
		{"Group", job.Group},
		{"Labels", pairs(job.Labels, "\n")},
		{"Executor", job.Executor},
		{"Handler", job.Handler},
		{"Params", pairs(job.Params, "\n")},
		{"Schedule", joined("\n", rule(job.Schedule), job.Status.Description)},
		{"Calendar", job.Schedule.Calendar},
		{"Spread", string(job.Schedule.Spread)},
		{"Next slot", nextSlot(hotaru, job)},
		{"Paused", paused},
		{"Misfire", misfire},
		{"Overlap", overlap},
		{"Dispatch", dispatch(job.Dispatch)},
		{"Selector", pairs(job.Dispatch.Selector, "\n")},
		{"Item params", itemParams(job.Dispatch.ItemParams)},
		{"Retry", retry},
		{"On lost", job.OnLost},
		{"Lost after", string(job.LostAfter)},
		{"Start within", string(job.StartWithin)},
		{"Timeout", string(job.Timeout)},
		{"On success", strings.Join(job.Then.Success, "\n")},
		{"On failure", strings.Join(job.Then.Failure, "\n")},
		{"Deadline", job.Alerts.Deadline},
		{"Alerts", joined(", ", strings.Join(job.Alerts.Channels, ", "), when(job.Alerts.Mute, "muted"))},
		{"Retention", string(job.Retention)},
		{"Owner", job.Owner},
		{"Runbook", job.Runbook},
		{"Version", joined(", saved at ", strconv.FormatInt(job.Status.Version, 10), stamp(job.Status.UpdatedAt))},
		{"Language", job.Script.Language},
		{"Script", job.Script.Source},
	}
}

func dispatch(d spec.Dispatch) string {
	return joined(", ", d.Mode, d.Route, labelled("key", d.Key), when(d.Items > 0, fmt.Sprintf("%d items", d.Items)), d.Allocation,
		when(d.PerInstance > 0, fmt.Sprintf("%d per instance", d.PerInstance)), labelled("complete", d.Complete))
}

// itemParams puts item 2 before item 10.
func itemParams(params map[string]string) string {
	var lines []string
	for _, item := range slices.SortedFunc(maps.Keys(params), func(a, b string) int { return cmp.Or(len(a)-len(b), cmp.Compare(a, b)) }) {
		lines = append(lines, escape(item+"="+params[item]))
	}
	return strings.Join(lines, "\n")
}

type deleteJobCommand struct {
	jobArgument
	Reason string `help:"Why."`
}

func (c *deleteJobCommand) Run(ctx context.Context, hotaru *server, out *output) error {
	if err := hotaru.DeleteJobWith(ctx, c.Job, c.Reason); err != nil {
		return adviseOnJob(err)
	}
	out.result(map[string]any{"id": c.Job, "deleted": true}, func() { out.line("Deleted %s.", c.Job) })
	return nil
}

type gapsCommand struct {
	jobArgument
	Limit int `default:"20" help:"How many to list; 0 is all."`
}

func (c *gapsCommand) Run(ctx context.Context, hotaru *server, out *output) error {
	gaps, err := fetch(ctx, out, hotaru.Gaps(c.Job), c.Limit)
	if err != nil {
		return adviseOnJob(err)
	}
	out.result(gaps, func() {
		var rows [][]string
		for _, gap := range gaps {
			rows = append(rows, []string{stamp(gap.First), stamp(gap.Last), strconv.FormatInt(gap.Slots, 10), gap.Reason, gap.Actor, brief(gap.Detail)})
		}
		out.table("No gaps found.", []string{"FIRST", "LAST", "SLOTS", "REASON", "BY", "DETAIL"}, rows)
	})
	return nil
}
