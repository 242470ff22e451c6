package cli

import (
	"context"
	"errors"
	"strings"
	"time"

	"github.com/hotaru/hotaru/contracts/api"
	"github.com/hotaru/hotaru/contracts/spec"
	"github.com/hotaru/hotaru/deployments/internal/cli/exit"
	"github.com/hotaru/hotaru/deployments/internal/cli/output"
	"github.com/hotaru/hotaru/deployments/internal/cli/remote"
	"github.com/hotaru/hotaru/shared/domain/calendar"
	"github.com/hotaru/hotaru/shared/domain/fault"
	"github.com/hotaru/hotaru/shared/domain/job"
	"github.com/hotaru/hotaru/shared/domain/tzdb"
)

type previewCommand struct {
	Cron     []string      `arg:"" optional:"" sep:"none" help:"A cron expression, in quotes."`
	Every    spec.Duration `placeholder:"DURATION" help:"A fixed rate, such as 90s, PT5M or 7d."`
	Delay    spec.Duration `placeholder:"DURATION" help:"A fixed delay after each execution."`
	At       string        `placeholder:"TIME" help:"One time."`
	Zone     string        `help:"An IANA name or a fixed offset. Required with a cron expression."`
	Dialect  string        `help:"spring, quartz or unix. Default: by the number of fields."`
	DST      string        `name:"dst" placeholder:"RULE" help:"The daylight-saving rule: once (default) or wall."`
	Start    string        `placeholder:"TIME" help:"No slot is earlier."`
	End      string        `placeholder:"TIME" help:"No slot is later."`
	Calendar string        `placeholder:"NAME" help:"Leave out the days that this calendar excludes. It is read from the server."`
	After    string        `placeholder:"TIME" help:"Show the slots after this RFC 3339 time. Default: now."`
	Count    int           `short:"n" default:"5" help:"How many slots to show."`
}

func (c *previewCommand) Run(ctx context.Context, o options, out *output.Printer) error {
	doc, err := c.schedule()
	if err != nil {
		return err
	}
	if c.Count < 1 || c.Count > api.MaxPreviewCount {
		return exit.Invalidf("--count must be between 1 and %d", api.MaxPreviewCount)
	}
	after := time.Now().Truncate(time.Second)
	if c.After != "" {
		if err := after.UnmarshalText([]byte(c.After)); err != nil {
			return exit.Invalidf("--after must be an RFC 3339 time, such as 2030-01-31T02:00:00+08:00, not %q", c.After)
		}
	}
	cal, err := c.calendar(ctx, o)
	if err != nil {
		return err
	}
	zones := previewZones(ctx, o, out, doc.Zone)
	preview, err := cal.Preview(doc, after, c.Count, zones)
	if err != nil {
		return nameFlags(err)
	}
	zone := time.UTC
	if doc.Zone != "" {
		zone, err = zones.Load(doc.Zone)
		if err != nil {
			return exit.Invalidf("--zone: %w", err)
		}
	}
	out.Result(preview, func() {
		out.Line("%s", preview.Description)
		showSlots(out, preview.Times, zone)
		for _, warning := range preview.Warnings {
			out.Note("warning: %s", warning)
		}
	})
	return nil
}

func (c *previewCommand) schedule() (spec.Schedule, error) {
	doc := spec.Schedule{
		Every: c.Every, Delay: c.Delay, At: c.At, Zone: c.Zone, Dialect: c.Dialect, DST: c.DST, Start: c.Start, End: c.End,
		Calendar: c.Calendar,
	}
	if len(c.Cron) > 1 {
		return doc, exit.Invalidf("put the cron expression in quotes, or the shell splits it and replaces each * with file names")
	}
	doc.Cron = strings.Join(c.Cron, "")
	if doc.Cron == "" && c.Every == "" && c.Delay == "" && c.At == "" {
		return doc, exit.Invalidf("give a cron expression, or one of --every, --delay and --at")
	}
	return doc, nil
}

// previewZones returns the server's zone data if the user is logged in, and else this program's, since a preview needs no server.
func previewZones(ctx context.Context, o options, out *output.Printer, zone string) *tzdb.Data {
	const timeout = 3 * time.Second
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	hotaru, err := remote.Connect(ctx, o.URL, o.RequestTimeout)
	if err != nil || !hotaru.LoggedIn || !tzdb.IsPlace(zone) {
		return tzdb.BuiltIn()
	}
	data, err := hotaru.TimeZones.Data()
	if err != nil {
		out.Note("The server gave no zone data, so this is by the release %s, which this program has.", tzdb.BuiltIn().Release)
		return tzdb.BuiltIn()
	}
	return data
}

// calendar returns nil, and needs no server, unless one is named.
func (c *previewCommand) calendar(ctx context.Context, o options) (*calendar.Calendar, error) {
	if c.Calendar == "" {
		return nil, nil
	}
	if err := job.CheckName("--calendar", c.Calendar); err != nil {
		return nil, err
	}
	hotaru, err := remote.Connect(ctx, o.URL, o.RequestTimeout)
	if err != nil {
		return nil, err
	}
	doc, err := hotaru.Calendar(ctx, c.Calendar)
	if err != nil {
		return nil, adviseOnCalendar(err)
	}
	return calendar.Compile(doc)
}

// nameFlags rewrites a fault of the schedule in the terms of the command line.
func nameFlags(err error) error {
	if refusal, ok := errors.AsType[*fault.Error](err); ok {
		for i, field := range refusal.Fields {
			if field.Path != "cron" && field.Path != "" {
				refusal.Fields[i].Path = "--" + field.Path
			}
		}
	}
	return err
}

func showSlots(out *output.Printer, times []time.Time, zone *time.Location) {
	const local = "Mon 2006-01-02 15:04:05.999 -07:00"
	var rows [][]string
	for _, slot := range times {
		rows = append(rows, []string{slot.In(zone).Format(local), slot.UTC().Format(time.RFC3339Nano)})
	}
	out.Line("")
	out.Table("No slot lies ahead.", []string{"IN " + zone.String(), "UTC"}, rows)
}
