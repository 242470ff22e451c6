package cli

import (
	"cmp"
	"context"
	"errors"
	"sync"
	"time"

	"github.com/hotaru/hotaru/deployments/internal/moment"
)

// times reads the times of one command line.
type times struct {
	now   time.Time
	zones serverZones
	// zone is asked only for a time that names none. It gives nil if there is no one zone to assume.
	zone func() (*time.Location, error)
}

func timesIn(hotaru *server, zone *time.Location) times {
	return times{time.Now(), hotaru.zones, func() (*time.Location, error) { return zone, nil }}
}

// timesOf reads times in a job's zone.
func timesOf(ctx context.Context, hotaru *server, id string) times {
	return times{time.Now(), hotaru.zones, sync.OnceValues(func() (*time.Location, error) {
		job, err := hotaru.Job(ctx, id)
		if err != nil {
			return nil, advise(adviseOnJob(err), "For one that was deleted, name the zone of each time.", exitNotFound)
		}
		return hotaru.zones.Load(cmp.Or(job.Schedule.Zone, "UTC"))
	})}
}

func (t times) read(flag, text string, leaning moment.Leaning) (time.Time, error) {
	at, err := moment.Parse(text, t.now, nil, leaning, t.zones)
	if errors.Is(err, moment.ErrNoZone) {
		zone, zoneErr := t.zone()
		switch {
		case zoneErr != nil:
			return at, zoneErr
		case zone == nil:
			return at, invalid(`%s: the selected jobs may differ in zone, so name one, as in "%s UTC"`, flag, text)
		}
		at, err = moment.Parse(text, t.now, zone, leaning, t.zones)
	}
	if unanswered, ok := errors.AsType[*failure](err); ok {
		return at, unanswered
	}
	if err != nil {
		return at, invalid("%s: %.64q %w", flag, text, err)
	}
	return at, nil
}

// optional returns the zero time for a flag that was not given.
func (t times) optional(flag string, text *string, leaning moment.Leaning) (time.Time, error) {
	if text == nil {
		return time.Time{}, nil
	}
	return t.read(flag, *text, leaning)
}

// stamp writes at in the zone that times are read in, or in UTC if that cannot be had.
func (t times) stamp(at time.Time) string {
	zone, err := t.zone()
	if err != nil || zone == nil {
		zone = time.UTC
	}
	// A slot of a fixed rate can have a fraction, without which it is another instant.
	return at.In(zone).Format(time.RFC3339Nano)
}

// period is embedded in each command that takes a stretch of a job's past.
type period struct {
	From string  `required:"" placeholder:"TIME" help:"The start, such as \"2030-01-31 02:00\", yesterday or \"3h ago\". Default zone: the job's."`
	To   *string `placeholder:"TIME" help:"The end, inclusive. A date stands for all of that day. Default: now."`
}

// bounds returns a zero end for now, which is for the server's clock to tell.
func (p period) bounds(t times) (from, to time.Time, err error) {
	from, err = t.read("--from", p.From, moment.Past)
	if err != nil {
		return from, to, err
	}
	to, err = t.optional("--to", p.To, moment.Through)
	if err != nil || to.IsZero() {
		return from, to, err
	}
	if to.Before(from) {
		return from, to, invalid("--to, %s, is before --from, %s", t.stamp(to), t.stamp(from))
	}
	if !to.Before(t.now) {
		to = time.Time{}
	}
	return from, to, nil
}
