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
	"github.com/hotaru/hotaru/deployments/internal/moment"
)

type executionsCommand struct {
	ID         *string    `arg:"" optional:"" help:"Show this execution, with its attempts and timeline."`
	Job        string     `complete:"job" help:"Only the executions of this job."`
	Group      string     `help:"Only those of this group's jobs."`
	Unfinished bool       `help:"Only those that have not ended."`
	Since      *string    `placeholder:"TIME" help:"Only those created then or later. Default zone: that of --job, else UTC."`
	State      *api.State `enum:"waiting,dispatched,running,stopping,succeeded,failed,cancelled,skipped" help:"Only those in this state: ${enum}."`
	Limit      int        `default:"20" help:"How many to list; 0 is all."`
}

func (c *executionsCommand) Run(ctx context.Context, hotaru *server, out *output) error {
	if c.ID != nil {
		return c.show(ctx, hotaru, out)
	}
	times := timesIn(hotaru, time.UTC)
	if c.Job != "" {
		times = timesOf(ctx, hotaru, c.Job)
	}
	since, err := times.optional("--since", c.Since, moment.Past)
	if err != nil {
		return err
	}
	filter := client.ExecutionFilter{Job: c.Job, Group: c.Group, Unfinished: c.Unfinished, Since: since}
	if c.State != nil {
		filter.State = *c.State
	}
	executions, err := fetch(ctx, out, hotaru.Executions(filter), c.Limit)
	if err != nil {
		return adviseOnJob(err)
	}
	out.result(executions, func() {
		var rows [][]string
		for _, e := range executions {
			rows = append(rows, []string{e.ID, e.Job, stamp(e.ScheduledAt), e.Cause, string(e.State), took(e.RunningSince(), e.EndedAt), why(e)})
		}
		out.table("No executions found.", []string{"ID", "JOB", "SCHEDULED", "CAUSE", "STATE", "TOOK", "REASON"}, rows)
	})
	return nil
}

func (c *executionsCommand) show(ctx context.Context, hotaru *server, out *output) error {
	switch {
	case *c.ID == "":
		return invalid("the execution's id is empty")
	case c.Job != "" || c.State != nil || c.Group != "" || c.Unfinished || c.Since != nil:
		return invalid("give an execution's id, or filters, but not both")
	}
	execution, err := hotaru.Execution(ctx, *c.ID)
	if err != nil {
		return adviseOnExecution(err)
	}
	out.result(execution, func() {
		showExecution(out, execution)
		showTimeline(out, execution.Timeline)
	})
	return nil
}

// executionArgument is embedded in each command that acts on one execution.
type executionArgument struct {
	ID string `arg:"" help:"The execution's id."`
}

func (a executionArgument) Validate() error { return checkSegment("an execution's id", a.ID) }

func adviseOnExecution(err error) error {
	return advise(err, "To list the executions of a job, run `hotaru executions --job JOB`.", exitNotFound, exitInvalid)
}

func why(e api.Execution) string { return joined(": ", e.Reason, brief(e.Detail)) }

func showExecution(out *output, e api.ExecutionDetail) {
	state := string(e.State)
	if e.RetriesExhausted {
		state += ", with no attempt left"
	}
	out.details([]detail{
		{"Execution", e.ID},
		{"Job", fmt.Sprintf("%s, version %d", e.Job, e.JobVersion)},
		{"Cause", joined(", by ", e.Cause, e.Actor)},
		{"Follows", e.Follows},
		{"Retried by", e.RetriedBy},
		{"Params", pairs(e.Params, "\n")},
		{"State", state},
		{"Reason", e.Reason},
		{"Detail", e.Detail},
		{"Blocker", e.Blocker},
		{"Scheduled", stamp(e.ScheduledAt)},
		{"Retried", stamp(e.RetriedAt)},
		{"Started", stamp(e.StartedAt)},
		{"Ended", stamp(e.EndedAt)},
		{"Took", took(e.RunningSince(), e.EndedAt)},
	})
	showItems(out, e.Items)
	showAttempts(out, e.Attempts)
	showFollowUps(out, e.FollowUps)
}

func showTimeline(out *output, timeline []api.Moment) {
	var rows [][]string
	for i, step := range timeline {
		after := when(i > 0, took(timeline[max(i-1, 0)].At, step.At))
		line, _, _ := strings.Cut(step.Text, "\n")
		rows = append(rows, []string{step.At.Format("2006-01-02T15:04:05.000Z07:00"), after, step.Kind, line})
	}
	out.further([]string{"TIME", "AFTER", "STEP", "DETAIL"}, rows)
}

// showItems leaves out a lone item that has nothing to add to its execution.
func showItems(out *output, items []api.Item) {
	if len(items) == 1 && items[0].Checkpoint == "" && items[0].Progress == (api.Progress{}) {
		return
	}
	var rows [][]string
	for _, item := range items {
		rows = append(rows, []string{
			strconv.Itoa(item.Number), item.Instance, string(item.State), progress(item.Progress), brief(item.Checkpoint), joined(": ", item.Reason, brief(item.Detail)),
		})
	}
	out.further([]string{"ITEM", "INSTANCE", "STATE", "PROGRESS", "CHECKPOINT", "REASON"}, rows)
}

func progress(p api.Progress) string {
	if p.Total > 0 {
		return fmt.Sprintf("%d/%d (%.0f%%)", p.Done, p.Total, math.Floor(100*float64(p.Done)/float64(p.Total)))
	}
	return when(p.Done != 0, strconv.FormatInt(p.Done, 10))
}

func showFollowUps(out *output, followUps []api.FollowUp) {
	var rows [][]string
	for _, f := range followUps {
		rows = append(rows, []string{f.Job, string(f.On), f.Execution, brief(f.Error)})
	}
	out.further([]string{"FOLLOW-UP", "ON", "EXECUTION", "ERROR"}, rows)
}

func showAttempts(out *output, attempts []api.Attempt) {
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
			stamp(a.DispatchedAt), took(a.StartedAt, a.EndedAt), joined(": ", a.Reason, brief(a.Error)),
		})
	}
	out.line("")
	out.table("No attempt has been made.", []string{"ITEM", "ATTEMPT", "INSTANCE", "STATE", "DISPATCHED", "TOOK", "REASON"}, rows)
}
