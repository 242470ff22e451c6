package cli

import (
	"context"
	"encoding/base64"
	"io"
	"os"
	"time"

	"github.com/hotaru/hotaru/contracts/api"
	"github.com/hotaru/hotaru/deployments/internal/cli/exit"
	"github.com/hotaru/hotaru/deployments/internal/cli/format"
	"github.com/hotaru/hotaru/deployments/internal/cli/output"
	"github.com/hotaru/hotaru/deployments/internal/cli/remote"
	"github.com/hotaru/hotaru/shared/domain/tzdb"
)

type zonesCommand struct {
	Show showZonesCommand `cmd:"" default:"1" help:"Show the release in force, and the jobs whose slots it moved."`
	Load loadZonesCommand `cmd:"" help:"Put newer time zone data in force on every node."`
}

type showZonesCommand struct{}

func (*showZonesCommand) Run(ctx context.Context, hotaru *remote.Server, out *output.Printer) error {
	zones, err := hotaru.Zones(ctx)
	if err != nil {
		return err
	}
	out.Result(zones, func() {
		out.Line("The release %s of %s is in force, since %s.", zones.Release, zones.Date.Format(time.DateOnly),
			format.Time(zones.LoadedAt))
		showZoneChanges(out, zones)
	})
	return nil
}

type loadZonesCommand struct {
	Path   string `arg:"" type:"path" help:"A wheel from 'pip download tzdata', or a folder such as /usr/share/zoneinfo."`
	DryRun bool   `help:"Only show what would change."`
	Reason string `help:"Why."`
}

func (c *loadZonesCommand) Run(ctx context.Context, hotaru *remote.Server, out *output.Printer) error {
	data, err := readZoneData(c.Path)
	if err != nil {
		return exit.Invalidf("%s: %w", c.Path, err)
	}
	archive := base64.StdEncoding.EncodeToString([]byte(data.Archive()))
	loaded, err := hotaru.LoadZones(ctx, api.LoadZonesRequest{Archive: archive, DryRun: c.DryRun, Reason: c.Reason})
	if err != nil {
		return err
	}
	out.Result(loaded, func() {
		switch {
		case loaded.Outcome == api.Unchanged:
			out.Line("The release %s is in force already.", loaded.Release)
			return
		case c.DryRun:
			out.Line("The release %s would be put in force. Nothing was changed.", loaded.Release)
		default:
			out.Line("The release %s is in force.", loaded.Release)
		}
		showZoneChanges(out, loaded.ZoneData)
	})
	return nil
}

func readZoneData(path string) (*tzdb.Data, error) {
	if info, err := os.Stat(path); err == nil && info.IsDir() {
		return tzdb.Pack(os.DirFS(path))
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	archive, err := io.ReadAll(io.LimitReader(file, tzdb.MaxArchiveBytes+1))
	if err != nil {
		return nil, err
	}
	return tzdb.PackZip(archive)
}

func showZoneChanges(out *output.Printer, zones api.ZoneData) {
	if zones.Previous == "" {
		return
	}
	out.Line("Compared with %s, it changes %s and affects %s%s.",
		zones.Previous, format.Count(len(zones.Changes), "zone"), format.If(zones.MoreJobs, "more than "),
		format.Count(len(zones.Jobs), "job"))
	var changes, jobs [][]string
	for _, change := range zones.Changes {
		changes = append(changes, []string{change.Zone, format.Time(change.From), change.OldOffset, change.NewOffset})
	}
	for _, job := range zones.Jobs {
		jobs = append(jobs, []string{job.ID, job.Group, job.Zone, format.Time(job.OldSlot), format.Time(job.NewSlot)})
	}
	out.ExtraTable([]string{"ZONE", "FROM", "OLD OFFSET", "NEW OFFSET"}, changes)
	out.ExtraTable([]string{"JOB", "GROUP", "ZONE", "FIRST MOVED SLOT", "MOVED TO"}, jobs)
}
