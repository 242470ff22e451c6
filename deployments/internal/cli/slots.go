package cli

import (
	"context"

	"github.com/hotaru/hotaru/contracts/api"
	"github.com/hotaru/hotaru/contracts/client"
	"github.com/hotaru/hotaru/deployments/internal/cli/exit"
	"github.com/hotaru/hotaru/deployments/internal/cli/format"
	"github.com/hotaru/hotaru/deployments/internal/cli/output"
	"github.com/hotaru/hotaru/deployments/internal/cli/remote"
	"github.com/hotaru/hotaru/deployments/internal/cli/timeparse"
)

type whyCommand struct {
	jobArgument
	At string `required:"" placeholder:"TIME" help:"The instant, such as 02:00, \"yesterday 02:00\" or \"2030-01-31 02:00\". Default zone: the job's."`
}

func (c *whyCommand) Run(ctx context.Context, hotaru *remote.Server, out *output.Printer) error {
	times := timeReaderFor(ctx, hotaru, c.Job)
	at, err := times.read("--at", c.At, timeparse.Past)
	if err != nil {
		return err
	}
	answer, err := hotaru.Why(ctx, c.Job, at)
	if err != nil {
		return adviseOnJob(err)
	}
	out.Result(answer, func() {
		out.Line("%s at %s: %s", c.Job, times.format(at), answer.Outcome)
		out.Line("%s", answer.Explanation)
		if answer.Execution != "" {
			out.Note("`hotaru executions %s` has its timeline.", answer.Execution)
		}
	})
	return nil
}

type slotsCommand struct {
	jobArgument
	periodFlags
	Limit int `default:"1000" help:"How many to list; 0 is all."`
}

func (c *slotsCommand) Run(ctx context.Context, hotaru *remote.Server, out *output.Printer) error {
	if c.Limit < 0 {
		return exit.Invalidf("--limit must be a positive number, or 0 for all")
	}
	times := timeReaderFor(ctx, hotaru, c.Job)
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
			out.Note("These are the first %d. For more, raise --limit, or go on with --from %s.", len(slots), times.format(from))
			break
		}
		page, err := hotaru.Slots(ctx, c.Job, from, to, size)
		if err != nil {
			return adviseOnJob(err)
		}
		slots = append(slots, page.Slots...)
		if !page.Next.IsZero() {
			if err := checkNextPage(len(slots), !page.Next.Equal(from)); err != nil {
				return err
			}
			out.Status("Read %d so far...", len(slots))
		}
		from = page.Next
	}
	out.Result(slots, func() { showOutcomes(out, "The period has no slot.", slots, times) })
	return nil
}

func showOutcomes(out *output.Printer, none string, slots []api.Slot, times timeReader) {
	var counts format.Tally
	var rows [][]string
	for _, slot := range slots {
		counts.Add(slot.Outcome)
		rows = append(rows, []string{times.format(slot.At), slot.Outcome, slot.Execution, string(slot.Repair)})
	}
	out.Table(none, []string{"SLOT", "OUTCOME", "EXECUTION", "REPAIR"}, rows)
	if len(slots) > 0 {
		out.Note("%s: %s.", format.Count(len(slots), "slot"), counts)
	}
}
