package cli

import (
	"cmp"
	"context"
	"errors"
	"sync"
	"time"

	"github.com/hotaru/hotaru/deployments/internal/cli/exit"
	"github.com/hotaru/hotaru/deployments/internal/cli/remote"
	"github.com/hotaru/hotaru/deployments/internal/cli/timeparse"
)

// timeReader parses and formats the times of one command line.
type timeReader struct {
	now   time.Time
	zones remote.Zones
	// zone returns the zone of a time that names none, or nil if there is no default.
	zone func() (*time.Location, error)
}

func timeReaderIn(hotaru *remote.Server, zone *time.Location) timeReader {
	return timeReader{time.Now(), hotaru.TimeZones, func() (*time.Location, error) { return zone, nil }}
}

// timeReaderFor reads times in a job's zone.
func timeReaderFor(ctx context.Context, hotaru *remote.Server, id string) timeReader {
	return timeReader{time.Now(), hotaru.TimeZones, sync.OnceValues(func() (*time.Location, error) {
		job, err := hotaru.Job(ctx, id)
		if err != nil {
			return nil, exit.Advise(adviseOnJob(err), "For one that was deleted, name the zone of each time.", exit.NotFound)
		}
		return hotaru.TimeZones.Load(cmp.Or(job.Schedule.Zone, "UTC"))
	})}
}

func (t timeReader) read(flag, text string, bias timeparse.Bias) (time.Time, error) {
	at, err := timeparse.Parse(text, t.now, nil, bias, t.zones)
	if errors.Is(err, timeparse.ErrNoZone) {
		zone, zoneErr := t.zone()
		switch {
		case zoneErr != nil:
			return at, zoneErr
		case zone == nil:
			return at, exit.Invalidf(`%s: the selected jobs may differ in zone, so name one, as in "%s UTC"`, flag, text)
		}
		at, err = timeparse.Parse(text, t.now, zone, bias, t.zones)
	}
	if unanswered, ok := errors.AsType[*exit.Error](err); ok {
		return at, unanswered
	}
	if err != nil {
		return at, exit.Invalidf("%s: %.64q %w", flag, text, err)
	}
	return at, nil
}

// optional returns the zero time for a flag that was not given.
func (t timeReader) optional(flag string, text *string, bias timeparse.Bias) (time.Time, error) {
	if text == nil {
		return time.Time{}, nil
	}
	return t.read(flag, *text, bias)
}

// format writes at in the zone that times are read in, or in UTC if that cannot be had.
func (t timeReader) format(at time.Time) string {
	zone, err := t.zone()
	if err != nil || zone == nil {
		zone = time.UTC
	}
	// A slot of a fixed rate can have a fraction, without which it is another instant.
	return at.In(zone).Format(time.RFC3339Nano)
}

// periodFlags is embedded in each command that takes a stretch of a job's past.
type periodFlags struct {
	From string  `required:"" placeholder:"TIME" help:"The start, such as \"2030-01-31 02:00\", yesterday or \"3h ago\". Default zone: the job's."`
	To   *string `placeholder:"TIME" help:"The end, inclusive. A date stands for all of that day. Default: now."`
}

// bounds returns a zero end for now, so that the server's clock decides it.
func (p periodFlags) bounds(t timeReader) (from, to time.Time, err error) {
	from, err = t.read("--from", p.From, timeparse.Past)
	if err != nil {
		return from, to, err
	}
	to, err = t.optional("--to", p.To, timeparse.PeriodEnd)
	if err != nil || to.IsZero() {
		return from, to, err
	}
	if to.Before(from) {
		return from, to, exit.Invalidf("--to, %s, is before --from, %s", t.format(to), t.format(from))
	}
	if !to.Before(t.now) {
		to = time.Time{}
	}
	return from, to, nil
}
