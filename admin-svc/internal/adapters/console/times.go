package console

import (
	"fmt"
	"html/template"
	"time"

	"github.com/hotaru/hotaru/shared/control"
	"github.com/hotaru/hotaru/shared/domain/schedule"
	"github.com/hotaru/hotaru/shared/domain/text"
)

const (
	shownTime = "2006-01-02 15:04:05"
	// localInput is what an input of type datetime-local holds. Browsers leave out seconds that are zero.
	localInput = "2006-01-02T15:04:05"
	day        = 24 * time.Hour
)

// Now is this node's time. It decides what is shown, and never what runs.
func (r *request) Now() time.Time { return time.Now() }

// Zone returns the zone in which to show the times of a job that has jobZone, which may be empty.
func (r *request) Zone(jobZone string) *time.Location {
	switch r.Zones {
	case "utc":
		return time.UTC
	case "job":
		if zone, err := r.zoneData().Load(jobZone); err == nil {
			return zone
		}
	}
	return r.viewerZone
}

// FormatTime returns a time with the name of its zone.
func (r *request) FormatTime(t time.Time, jobZone string) string {
	zone := r.Zone(jobZone)
	return formatWallTime(t.In(zone)) + " " + zone.String()
}

func formatWallTime(t time.Time) string { return t.Format(shownTime) + offsetIfAmbiguous(t) }

// offsetIfAmbiguous tells apart the two instants that have one wall time when the clocks go back.
func offsetIfAmbiguous(t time.Time) string {
	if len(schedule.Instants(schedule.Wall(t), t.Location())) > 1 {
		return t.Format(" -07:00")
	}
	return ""
}

// Time is FormatTime as an element.
func (r *request) Time(t time.Time, jobZone string) template.HTML {
	if t.IsZero() {
		return "–"
	}
	zone := r.Zone(jobZone)
	return template.HTML(fmt.Sprintf(`<time datetime="%s" title="%s"><span>%s</span> <small>%s</small></time>`,
		formatInstant(t), t.In(zone).Format(time.RFC3339Nano), formatWallTime(t.In(zone)), template.HTMLEscapeString(zone.String())))
}

// Relative says roughly how far a time is from now.
func (r *request) Relative(t time.Time) string {
	distance := time.Until(t)
	length := r.T("%d s", distance.Abs()/time.Second)
	switch size := distance.Abs(); {
	case size >= 2*day:
		length = r.T("%d d", size/day)
	case size >= 2*time.Hour:
		length = r.T("%d h", size/time.Hour)
	case size >= 2*time.Minute:
		length = r.T("%d min", size/time.Minute)
	}
	if distance > 0 {
		return r.T("in %s", length)
	}
	return r.T("%s ago", length)
}

// Elapsed is the time between two instants, up to now if the second has not come.
func (r *request) Elapsed(from, to time.Time) string {
	switch {
	case from.IsZero():
		return "–"
	case to.IsZero():
		return r.formatDuration(time.Since(from).Truncate(time.Second))
	default:
		return r.formatDuration(to.Sub(from))
	}
}

// Millis is a length of time as the API gives it.
func (r *request) Millis(count int64) string {
	return r.formatDuration(time.Duration(count) * time.Millisecond)
}

func (r *request) formatDuration(d time.Duration) string {
	switch {
	case d < 0:
		return "−" + r.formatDuration(d.Abs())
	case d < time.Second:
		return r.T("%d ms", d.Milliseconds())
	case d < time.Minute:
		return r.T("%.3g s", d.Seconds())
	case d < time.Hour:
		return r.T("%d min", d/time.Minute) + " " + r.T("%d s", d%time.Minute/time.Second)
	case d < day:
		return r.T("%d h", d/time.Hour) + " " + r.T("%d min", d%time.Hour/time.Minute)
	default:
		return r.T("%d d", d/day) + " " + r.T("%d h", d%day/time.Hour)
	}
}

// parseTime reads RFC 3339, or a local time in zone. Its error is for the user to read.
func parseTime(typed string, zone *time.Location) (time.Time, error) {
	t, err := parseAnyTime(typed, zone)
	if err == nil && !control.IsValidTime(t) {
		return time.Time{}, text.Errorf("form-time-out-of-range", "%.40q is not between 1970 and 9999.", typed)
	}
	return t.UTC(), err
}

func parseAnyTime(typed string, zone *time.Location) (time.Time, error) {
	if t, err := time.Parse(time.RFC3339Nano, typed); err == nil {
		return t, nil
	}
	if len(typed) == len("2006-01-02T15:04") {
		typed += ":00"
	}
	wall, err := time.Parse(localInput, typed)
	if err != nil {
		return time.Time{}, text.Errorf("form-time-malformed", "%.40q is not a date and time.", typed)
	}
	switch found := schedule.Instants(wall, zone); len(found) {
	case 0:
		return time.Time{}, text.Errorf("form-time-skipped", "That time does not exist in %s, as the clocks go forward.", zone)
	case 1:
		return found[0], nil
	default:
		return time.Time{}, text.Errorf("form-time-ambiguous",
			"That time comes twice in %s, as the clocks go back. Show times in UTC to name it.", zone)
	}
}

// formatInstant is a time as a link has it.
func formatInstant(t time.Time) string { return t.UTC().Format(time.RFC3339Nano) }
