package cli

import (
	"context"
	"strconv"
	"strings"
)

type calendarsCommand struct {
	List   listCalendarsCommand  `cmd:"" default:"1" help:"List calendars. This is the default."`
	Show   showCalendarCommand   `cmd:"" help:"Show one calendar."`
	Delete deleteCalendarCommand `cmd:"" help:"Delete a calendar that no job names."`
}

type calendarArgument struct {
	Name string `arg:"" help:"The calendar's name."`
}

func (a calendarArgument) Validate() error { return checkSegment("a calendar's name", a.Name) }

func adviseOnCalendar(err error) error {
	return advise(err, "`hotaru calendars` lists the calendars.", exitNotFound)
}

type listCalendarsCommand struct{}

func (*listCalendarsCommand) Run(ctx context.Context, hotaru *server, out *output) error {
	calendars, err := fetch(ctx, out, hotaru.Calendars(), 0)
	if err != nil {
		return err
	}
	out.result(calendars, func() {
		var rows [][]string
		for _, c := range calendars {
			rows = append(rows, []string{c.Name, strings.Join(c.Weekend, ","), strconv.Itoa(len(c.Excluded)), strconv.Itoa(len(c.Working)), brief(c.Description)})
		}
		out.table("No calendars found. `hotaru apply -f FILE` creates them.", []string{"NAME", "WEEKEND", "EXCLUDED RANGES", "WORKING RANGES", "DESCRIPTION"}, rows)
	})
	return nil
}

type showCalendarCommand struct{ calendarArgument }

func (c *showCalendarCommand) Run(ctx context.Context, hotaru *server, out *output) error {
	calendar, err := hotaru.Calendar(ctx, c.Name)
	if err != nil {
		return adviseOnCalendar(err)
	}
	out.result(calendar, func() {
		out.details([]detail{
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

func (c *deleteCalendarCommand) Run(ctx context.Context, hotaru *server, out *output) error {
	if err := hotaru.DeleteCalendar(ctx, c.Name, c.Reason); err != nil {
		return adviseOnCalendar(err)
	}
	out.result(map[string]any{"name": c.Name, "deleted": true}, func() { out.line("Deleted the calendar %s.", c.Name) })
	return nil
}
