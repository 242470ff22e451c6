package cli

import (
	"context"
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/hotaru/hotaru/contracts/api"
	"github.com/hotaru/hotaru/contracts/client"
	"github.com/hotaru/hotaru/deployments/internal/cli/exit"
	"github.com/hotaru/hotaru/deployments/internal/cli/format"
	"github.com/hotaru/hotaru/deployments/internal/cli/output"
	"github.com/hotaru/hotaru/deployments/internal/cli/remote"
	"github.com/hotaru/hotaru/deployments/internal/cli/timeparse"
)

type executionsCommand struct {
	ID         *string    `arg:"" optional:"" help:"Show this execution, with its attempts and timeline."`
	Job        string     `predictor:"job" help:"Only the executions of this job."`
	Group      string     `help:"Only those of this group's jobs."`
	Unfinished bool       `help:"Only those that have not ended."`
	Since      *string    `placeholder:"TIME" help:"Only those created then or later. Default zone: that of --job, else UTC."`
	State      *api.State `enum:"waiting,dispatched,running,stopping,succeeded,failed,cancelled,skipped" help:"Only those in this state: ${enum}."`
	Limit      int        `default:"20" help:"How many to list; 0 is all."`
}

func (c *executionsCommand) Run(ctx context.Context, hotaru *remote.Server, out *output.Printer) error {
	if c.ID != nil {
		return c.show(ctx, hotaru, out)
	}
	times := timeReaderIn(hotaru, time.UTC)
	if c.Job != "" {
		times = timeReaderFor(ctx, hotaru, c.Job)
	}
	since, err := times.optional("--since", c.Since, timeparse.Past)
	if err != nil {
		return err
	}
	filter := client.ExecutionFilter{Job: c.Job, Group: c.Group, Unfinished: c.Unfinished, Since: since}
	if c.State != nil {
		filter.State = *c.State
	}
	executions, err := fetchList(ctx, out, hotaru.Executions(filter), c.Limit)
	if err != nil {
		return adviseOnJob(err)
	}
	out.Result(executions, func() {
		var rows [][]string
		for _, e := range executions {
			rows = append(rows, []string{
				e.ID, e.Job, format.Time(e.ScheduledAt), e.Cause, string(e.State), format.Elapsed(e.RunningSince(), e.EndedAt),
				describeReason(e),
			})
		}
		out.Table("No executions found.", []string{"ID", "JOB", "SCHEDULED", "CAUSE", "STATE", "TOOK", "REASON"}, rows)
	})
	return nil
}

func (c *executionsCommand) show(ctx context.Context, hotaru *remote.Server, out *output.Printer) error {
	switch {
	case *c.ID == "":
		return exit.Invalidf("the execution's id is empty")
	case c.Job != "" || c.State != nil || c.Group != "" || c.Unfinished || c.Since != nil:
		return exit.Invalidf("give an execution's id, or filters, but not both")
	}
	execution, err := hotaru.Execution(ctx, *c.ID)
	if err != nil {
		return adviseOnExecution(err)
	}
	out.Result(execution, func() {
		showExecution(out, execution)
		showTimeline(out, execution.Timeline)
	})
	return nil
}

// executionArgument is embedded in each command that acts on one execution.
type executionArgument struct {
	ID string `arg:"" help:"The execution's id."`
}

func (a executionArgument) Validate() error { return checkPathSegment("an execution's id", a.ID) }

func adviseOnExecution(err error) error {
	return exit.Advise(err, "To list the executions of a job, run `hotaru executions --job JOB`.", exit.NotFound, exit.Invalid)
}

func describeReason(e api.Execution) string {
	return format.Join(": ", e.Reason, format.Brief(e.Detail))
}

func showExecution(out *output.Printer, e api.ExecutionDetail) {
	state := string(e.State)
	if e.RetriesExhausted {
		state += ", with no attempt left"
	}
	out.Details([]output.Detail{
		{"Execution", e.ID},
		{"Job", fmt.Sprintf("%s, version %d", e.Job, e.JobVersion)},
		{"Cause", format.Join(", by ", e.Cause, e.Actor)},
		{"Follows", e.Follows},
		{"Retried by", e.RetriedBy},
		{"Params", format.Pairs(e.Params, "\n")},
		{"State", state},
		{"Reason", e.Reason},
		{"Detail", e.Detail},
		{"Blocker", e.Blocker},
		{"Scheduled", format.Time(e.ScheduledAt)},
		{"Retried", format.Time(e.RetriedAt)},
		{"Started", format.Time(e.StartedAt)},
		{"Ended", format.Time(e.EndedAt)},
		{"Took", format.Elapsed(e.RunningSince(), e.EndedAt)},
	})
	showItems(out, e.Items)
	showAttempts(out, e.Attempts)
	showFollowUps(out, e.FollowUps)
}

func showTimeline(out *output.Printer, timeline []api.Moment) {
	var rows [][]string
	for i, step := range timeline {
		after := format.If(i > 0, format.Elapsed(timeline[max(i-1, 0)].At, step.At))
		line, _, _ := strings.Cut(step.Text, "\n")
		rows = append(rows, []string{step.At.Format("2006-01-02T15:04:05.000Z07:00"), after, step.Kind, line})
	}
	out.ExtraTable([]string{"TIME", "AFTER", "STEP", "DETAIL"}, rows)
}

// showItems leaves out a lone item that has nothing to add to its execution.
func showItems(out *output.Printer, items []api.Item) {
	if len(items) == 1 && items[0].Checkpoint == "" && items[0].Progress == (api.Progress{}) {
		return
	}
	var rows [][]string
	for _, item := range items {
		rows = append(rows, []string{
			strconv.Itoa(item.Number), item.Instance, string(item.State), formatProgress(item.Progress), format.Brief(item.Checkpoint),
			format.Join(": ", item.Reason, format.Brief(item.Detail)),
		})
	}
	out.ExtraTable([]string{"ITEM", "INSTANCE", "STATE", "PROGRESS", "CHECKPOINT", "REASON"}, rows)
}

func formatProgress(p api.Progress) string {
	if p.Total > 0 {
		return fmt.Sprintf("%d/%d (%.0f%%)", p.Done, p.Total, math.Floor(100*float64(p.Done)/float64(p.Total)))
	}
	return format.If(p.Done != 0, strconv.FormatInt(p.Done, 10))
}

func showFollowUps(out *output.Printer, followUps []api.FollowUp) {
	var rows [][]string
	for _, f := range followUps {
		rows = append(rows, []string{f.Job, string(f.On), f.Execution, format.Brief(f.Error)})
	}
	out.ExtraTable([]string{"FOLLOW-UP", "ON", "EXECUTION", "ERROR"}, rows)
}

func showAttempts(out *output.Printer, attempts []api.Attempt) {
	var rows [][]string
	for _, a := range attempts {
		state := a.State
		if a.Stale {
			state += " (stale)"
		} else if a.Late {
			state += " (late)"
		}
		rows = append(rows, []string{
			strconv.Itoa(a.Item), strconv.Itoa(a.Number), a.Instance, state,
			format.Time(a.DispatchedAt), format.Elapsed(a.StartedAt, a.EndedAt), format.Join(": ", a.Reason, format.Brief(a.Error)),
		})
	}
	out.Line("")
	out.Table("No attempt has been made.", []string{"ITEM", "ATTEMPT", "INSTANCE", "STATE", "DISPATCHED", "TOOK", "REASON"}, rows)
}
