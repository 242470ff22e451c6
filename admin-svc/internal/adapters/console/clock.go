package console

import (
	"fmt"
	"html/template"
	"time"

	"github.com/hotaru/hotaru/shared/domain/schedule"
)

const (
	shownTime = "2006-01-02 15:04:05"
	// localInput is what an input of type datetime-local holds. Browsers leave out seconds that are zero.
	localInput = "2006-01-02T15:04:05"
	day        = 24 * time.Hour
)

// Now is this node's time, which is only shown and never decides anything.
func (v *visit) Now() time.Time { return time.Now() }

// Zone returns the zone in which to show the times of a job that has jobZone, which may be empty.
func (v *visit) Zone(jobZone string) *time.Location {
	switch v.Zones {
	case "utc":
		return time.UTC
	case "job":
		if zone, err := v.zoneData().Load(jobZone); err == nil {
			return zone
		}
	}
	return v.viewerZone
}

// Stamp returns a time with the name of its zone.
func (v *visit) Stamp(t time.Time, jobZone string) string {
	zone := v.Zone(jobZone)
	return onWall(t.In(zone)) + " " + zone.String()
}

func onWall(t time.Time) string { return t.Format(shownTime) + offsetIfTwice(t) }

// offsetIfTwice tells apart the two instants that have one wall time when the clocks go back.
func offsetIfTwice(t time.Time) string {
	if len(schedule.Instants(schedule.Wall(t), t.Location())) > 1 {
		return t.Format(" -07:00")
	}
	return ""
}

// Time is Stamp as an element.
func (v *visit) Time(t time.Time, jobZone string) template.HTML {
	if t.IsZero() {
		return "–"
	}
	zone := v.Zone(jobZone)
	return template.HTML(fmt.Sprintf(`<time datetime="%s" title="%s"><span>%s</span> <small>%s</small></time>`,
		instant(t), t.In(zone).Format(time.RFC3339Nano), onWall(t.In(zone)), template.HTMLEscapeString(zone.String())))
}

// Relative says roughly how far a time is from now.
func (v *visit) Relative(t time.Time) string {
	distance := time.Until(t)
	text := v.T("%d s", distance.Abs()/time.Second)
	switch size := distance.Abs(); {
	case size >= 2*day:
		text = v.T("%d d", size/day)
	case size >= 2*time.Hour:
		text = v.T("%d h", size/time.Hour)
	case size >= 2*time.Minute:
		text = v.T("%d min", size/time.Minute)
	}
	if distance > 0 {
		return v.T("in %s", text)
	}
	return v.T("%s ago", text)
}

// Took is the time between two instants, up to now if the second has not come.
func (v *visit) Took(from, to time.Time) string {
	switch {
	case from.IsZero():
		return "–"
	case to.IsZero():
		return v.length(time.Since(from).Truncate(time.Second))
	default:
		return v.length(to.Sub(from))
	}
}

// Millis is a length of time as the API gives it.
func (v *visit) Millis(count int64) string { return v.length(time.Duration(count) * time.Millisecond) }

func (v *visit) length(d time.Duration) string {
	switch {
	case d < 0:
		return "−" + v.length(d.Abs())
	case d < time.Second:
		return v.T("%d ms", d.Milliseconds())
	case d < time.Minute:
		return v.T("%.3g s", d.Seconds())
	case d < time.Hour:
		return v.T("%d min", d/time.Minute) + " " + v.T("%d s", d%time.Minute/time.Second)
	case d < day:
		return v.T("%d h", d/time.Hour) + " " + v.T("%d min", d%time.Hour/time.Minute)
	default:
		return v.T("%d d", d/day) + " " + v.T("%d h", d%day/time.Hour)
	}
}

// readTime reads RFC 3339, or a time on the wall of zone. If it cannot, it says why.
func (v *visit) readTime(text string, zone *time.Location) (time.Time, string) {
	t, cause := v.readAnyTime(text, zone)
	// The zero time would pass for none, and later years cannot be written in JSON.
	if year := t.UTC().Year(); cause == "" && (year < 1970 || year > 9999) {
		return time.Time{}, v.T("%.40q is not between 1970 and 9999.", text)
	}
	return t.UTC(), cause
}

func (v *visit) readAnyTime(text string, zone *time.Location) (_ time.Time, cause string) {
	if t, err := time.Parse(time.RFC3339Nano, text); err == nil {
		return t, ""
	}
	if len(text) == len("2006-01-02T15:04") {
		text += ":00"
	}
	wall, err := time.Parse(localInput, text)
	if err != nil {
		return time.Time{}, v.T("%.40q is not a date and time.", text)
	}
	switch found := schedule.Instants(wall, zone); len(found) {
	case 0:
		return time.Time{}, v.T("That time does not exist in %s, as the clocks go forward.", zone)
	case 1:
		return found[0], ""
	default:
		return time.Time{}, v.T("That time comes twice in %s, as the clocks go back. Show times in UTC to name it.", zone)
	}
}

// instant is a time as a link has it.
func instant(t time.Time) string { return t.UTC().Format(time.RFC3339Nano) }
