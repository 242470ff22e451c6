package cli

import (
	"context"
	"strconv"
	"strings"

	"github.com/hotaru/hotaru/deployments/internal/cli/exit"
	"github.com/hotaru/hotaru/deployments/internal/cli/format"
	"github.com/hotaru/hotaru/deployments/internal/cli/output"
	"github.com/hotaru/hotaru/deployments/internal/cli/remote"
)

type calendarsCommand struct {
	List   listCalendarsCommand  `cmd:"" default:"1" help:"List calendars. This is the default."`
	Show   showCalendarCommand   `cmd:"" help:"Show one calendar."`
	Delete deleteCalendarCommand `cmd:"" help:"Delete a calendar that no job names."`
}

type calendarArgument struct {
	Name string `arg:"" help:"The calendar's name."`
}

func (a calendarArgument) Validate() error { return checkPathSegment("a calendar's name", a.Name) }

func adviseOnCalendar(err error) error {
	return exit.Advise(err, "`hotaru calendars` lists the calendars.", exit.NotFound)
}

type listCalendarsCommand struct{}

func (*listCalendarsCommand) Run(ctx context.Context, hotaru *remote.Server, out *output.Printer) error {
	calendars, err := fetchList(ctx, out, hotaru.Calendars(), 0)
	if err != nil {
		return err
	}
	out.Result(calendars, func() {
		var rows [][]string
		for _, c := range calendars {
			rows = append(rows, []string{
				c.Name, strings.Join(c.Weekend, ","), strconv.Itoa(len(c.Excluded)), strconv.Itoa(len(c.Working)),
				format.Brief(c.Description),
			})
		}
		header := []string{"NAME", "WEEKEND", "EXCLUDED RANGES", "WORKING RANGES", "DESCRIPTION"}
		out.Table("No calendars found. `hotaru apply -f FILE` creates them.", header, rows)
	})
	return nil
}

type showCalendarCommand struct{ calendarArgument }

func (c *showCalendarCommand) Run(ctx context.Context, hotaru *remote.Server, out *output.Printer) error {
	calendar, err := hotaru.Calendar(ctx, c.Name)
	if err != nil {
		return adviseOnCalendar(err)
	}
	out.Result(calendar, func() {
		out.Details([]output.Detail{
			{"Calendar", calendar.Name},
			{"Version", strconv.FormatInt(calendar.Version, 10)},
			{"Description", calendar.Description},
			{"Weekend", strings.Join(calendar.Weekend, ", ")},
			{"Excluded", strings.Join(calendar.Excluded, "\n")},
			{"Working", strings.Join(calendar.Working, "\n")},
		})
	})
	return nil
}

type deleteCalendarCommand struct {
	calendarArgument
	Reason string `help:"Why, for the audit log."`
}

func (c *deleteCalendarCommand) Run(ctx context.Context, hotaru *remote.Server, out *output.Printer) error {
	if err := hotaru.DeleteCalendar(ctx, c.Name, c.Reason); err != nil {
		return adviseOnCalendar(err)
	}
	out.Result(map[string]any{"name": c.Name, "deleted": true}, func() { out.Line("Deleted the calendar %s.", c.Name) })
	return nil
}
