package cli

import (
	"context"

	"github.com/hotaru/hotaru/contracts/api"
	"github.com/hotaru/hotaru/contracts/client"
	"github.com/hotaru/hotaru/deployments/internal/moment"
)

type whyCommand struct {
	jobArgument
	At string `required:"" placeholder:"TIME" help:"The instant, such as 02:00, \"yesterday 02:00\" or \"2030-01-31 02:00\". Default zone: the job's."`
}

func (c *whyCommand) Run(ctx context.Context, hotaru *server, out *output) error {
	times := timesOf(ctx, hotaru, c.Job)
	at, err := times.read("--at", c.At, moment.Past)
	if err != nil {
		return err
	}
	answer, err := hotaru.Why(ctx, c.Job, at)
	if err != nil {
		return adviseOnJob(err)
	}
	out.result(answer, func() {
		out.line("%s at %s: %s", c.Job, times.stamp(at), answer.Outcome)
		out.line("%s", answer.Explanation)
		if answer.Execution != "" {
			out.note("`hotaru executions %s` has its timeline.", answer.Execution)
		}
	})
	return nil
}

type slotsCommand struct {
	jobArgument
	period
	Limit int `default:"1000" help:"How many to list; 0 is all."`
}

func (c *slotsCommand) Run(ctx context.Context, hotaru *server, out *output) error {
	if c.Limit < 0 {
		return invalid("--limit must be a positive number, or 0 for all")
	}
	times := timesOf(ctx, hotaru, c.Job)
	from, to, err := c.bounds(times)
	if err != nil {
		return err
	}
	slots := []api.Slot{}
	for !from.IsZero() {
		size := client.MaxPageSize
		if c.Limit > 0 {
			size = min(size, c.Limit-len(slots))
		}
		if size <= 0 {
			out.note("These are the first %d. For more, raise --limit, or go on with --from %s.", len(slots), times.stamp(from))
			break
		}
		page, err := hotaru.Slots(ctx, c.Job, from, to, size)
		if err != nil {
			return adviseOnJob(err)
		}
		slots = append(slots, page.Slots...)
		if !page.Next.IsZero() {
			if err := checkProgress(len(slots), !page.Next.Equal(from)); err != nil {
				return err
			}
			out.status("Read %d so far...", len(slots))
		}
		from = page.Next
	}
	out.result(slots, func() { showOutcomes(out, "The period has no slot.", slots, times) })
	return nil
}

func showOutcomes(out *output, none string, slots []api.Slot, times times) {
	var counts tally
	var rows [][]string
	for _, slot := range slots {
		counts.add(slot.Outcome)
		rows = append(rows, []string{times.stamp(slot.At), slot.Outcome, slot.Execution, string(slot.Repair)})
	}
	out.table(none, []string{"SLOT", "OUTCOME", "EXECUTION", "REPAIR"}, rows)
	if len(slots) > 0 {
		out.note("%s: %s.", counted(len(slots), "slot"), counts)
	}
}
