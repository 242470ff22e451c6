package cli

import (
	"context"
	"encoding/base64"
	"io"
	"os"
	"time"

	"github.com/hotaru/hotaru/contracts/api"
	"github.com/hotaru/hotaru/shared/domain/tzdb"
)

type zonesCommand struct {
	Show showZonesCommand `cmd:"" default:"1" help:"Show the release in force, and the jobs whose slots it moved."`
	Load loadZonesCommand `cmd:"" help:"Put newer time zone data in force on every node."`
}

type showZonesCommand struct{}

func (*showZonesCommand) Run(ctx context.Context, hotaru *server, out *output) error {
	zones, err := hotaru.Zones(ctx)
	if err != nil {
		return err
	}
	out.result(zones, func() {
		out.line("The release %s of %s is in force, since %s.", zones.Release, zones.Date.Format(time.DateOnly), stamp(zones.LoadedAt))
		showZoneChanges(out, zones)
	})
	return nil
}

type loadZonesCommand struct {
	Path   string `arg:"" type:"path" help:"A wheel from 'pip download tzdata', or a folder such as /usr/share/zoneinfo."`
	DryRun bool   `help:"Only show what would change."`
	Reason string `help:"Why."`
}

func (c *loadZonesCommand) Run(ctx context.Context, hotaru *server, out *output) error {
	data, err := readZoneData(c.Path)
	if err != nil {
		return invalid("%s: %w", c.Path, err)
	}
	archive := base64.StdEncoding.EncodeToString([]byte(data.Archive()))
	loaded, err := hotaru.LoadZones(ctx, api.LoadZonesRequest{Archive: archive, DryRun: c.DryRun, Reason: c.Reason})
	if err != nil {
		return err
	}
	out.result(loaded, func() {
		switch {
		case loaded.Outcome == api.Unchanged:
			out.line("The release %s is in force already.", loaded.Release)
			return
		case c.DryRun:
			out.line("The release %s would be put in force. Nothing was changed.", loaded.Release)
		default:
			out.line("The release %s is in force.", loaded.Release)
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

func showZoneChanges(out *output, zones api.ZoneData) {
	if zones.Previous == "" {
		return
	}
	out.line("Compared with %s, it changes %s and affects %s%s.",
		zones.Previous, counted(len(zones.Changes), "zone"), when(zones.MoreJobs, "more than "), counted(len(zones.Jobs), "job"))
	var changes, jobs [][]string
	for _, change := range zones.Changes {
		changes = append(changes, []string{change.Zone, stamp(change.From), change.OldOffset, change.NewOffset})
	}
	for _, job := range zones.Jobs {
		jobs = append(jobs, []string{job.ID, job.Group, job.Zone, stamp(job.OldSlot), stamp(job.NewSlot)})
	}
	out.further([]string{"ZONE", "FROM", "OLD OFFSET", "NEW OFFSET"}, changes)
	out.further([]string{"JOB", "GROUP", "ZONE", "FIRST MOVED SLOT", "MOVED TO"}, jobs)
}
