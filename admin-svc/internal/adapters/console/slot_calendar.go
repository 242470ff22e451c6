package console

import (
	"net/url"
	"slices"
	"time"

	"github.com/hotaru/hotaru/admin-svc/internal/app/jobs"
	"github.com/hotaru/hotaru/contracts/api"
	"github.com/hotaru/hotaru/shared/control"
	"github.com/hotaru/hotaru/shared/domain/schedule"
	"github.com/hotaru/hotaru/shared/domain/tzdb"
)

// span is how much time one view of the calendar covers.
type span string

const (
	monthSpan  span = "month"
	daySpan    span = "day"
	hourSpan   span = "hour"
	minuteSpan span = "minute"
	secondSpan span = "second"
)

// spans are from the widest. The cells of a view are the next.
var spans = []span{monthSpan, daySpan, hourSpan, minuteSpan, secondSpan}

// The layouts of a view's title, and of its cells' labels.
var (
	titleLayouts = map[span]string{
		monthSpan: "2006-01", daySpan: time.DateOnly, hourSpan: "2006-01-02 15:04", minuteSpan: "2006-01-02 15:04",
	}
	labelLayouts = map[span]string{monthSpan: "2", daySpan: "15:04", hourSpan: "15:04", minuteSpan: ":05"}
)

func (s span) cell() span { return spans[slices.Index(spans, s)+1] }

// bounds returns the start of the span that has t, in t's zone, and that of the next.
func (s span) bounds(t time.Time) (from, to time.Time) {
	year, month, date := t.Date()
	startOf := func(month time.Month, date int) time.Time {
		return schedule.Reached(time.Date(year, month, date, 0, 0, 0, 0, time.UTC), t.Location())
	}
	switch s {
	case monthSpan:
		return startOf(month, 1), startOf(month+1, 1)
	case daySpan:
		return startOf(month, date), startOf(month, date+1)
	}
	// Going back from t, not building a wall time, keeps apart the hour that comes twice.
	length := map[span]time.Duration{hourSpan: time.Hour, minuteSpan: time.Minute, secondSpan: time.Second}[s]
	sinceHour := time.Duration(t.Minute())*time.Minute + time.Duration(t.Second())*time.Second + time.Duration(t.Nanosecond())
	from = t.Add(-sinceHour % length)
	return from, from.Add(length)
}

// slotCalendar is a job's slots over a month, day, hour or minute.
type slotCalendar struct {
	Span           span
	Title, Zone    string
	Earlier, Later string
	Spans          []option
	// Blanks are the days of the first week that come before the month.
	Blanks []struct{}
	Cells  []slotCell
	// Outcomes are those that occur, for the legend.
	Outcomes []string
	// Truncated is set if there are more slots than are shown.
	Truncated bool
}

type slotCell struct {
	Label, Link    string
	Now, Truncated bool
	Slots          []api.Slot
}

func (s *server) slotCalendar(r *request, subject api.Job) (slotCalendar, error) {
	now, zone := r.Now(), r.Zone(subject.Schedule.Zone)
	at := now
	if asked, err := parseTime(r.Query("at"), zone); err == nil {
		at = asked
	}
	at = at.In(zone)
	view := span(r.Query("span"))
	if !slices.Contains(spans[:len(spans)-1], view) {
		view = widestThatFits(subject, at, r.zoneData())
	}
	from, to := view.bounds(at)
	projected, err := s.Jobs.ProjectSlots(r.ctx, r.caller, subject, from, to, now)
	if err != nil {
		return slotCalendar{}, err
	}
	slots := projected.Slots

	link := func(s span, at time.Time) string {
		return pathOf("/jobs", subject.ID) + "?" + url.Values{"span": {string(s)}, "at": {formatInstant(at)}}.Encode() + "#slots"
	}
	c := slotCalendar{
		Span: view, Zone: zone.String(), Earlier: link(view, from.Add(-time.Second)), Later: link(view, to),
		Truncated: !projected.Next.IsZero(),
		Title:     from.Format(titleLayouts[view]) + offsetIfAmbiguous(from),
	}
	for _, each := range spans[:len(spans)-1] {
		c.Spans = append(c.Spans, option{Value: link(each, at.Truncate(time.Minute)), Label: string(each)})
	}
	if view == monthSpan {
		c.Blanks = make([]struct{}, (from.Weekday()+6)%7)
	}
	for _, slot := range slots {
		c.Outcomes = append(c.Outcomes, slot.Outcome)
	}
	c.Outcomes = distinct(c.Outcomes)
	for start := from; start.Before(to); {
		_, end := view.cell().bounds(start)
		count := 0
		for count < len(slots) && slots[count].At.Before(end) {
			count++
		}
		cell := slotCell{
			Label: start.Format(labelLayouts[view]),
			Now:   !now.Before(start) && now.Before(end), Truncated: c.Truncated && end.After(projected.Next), Slots: slots[:count],
		}
		if view == daySpan {
			cell.Label += offsetIfAmbiguous(start)
		}
		if view != minuteSpan {
			cell.Link = link(view.cell(), start)
		}
		c.Cells = append(c.Cells, cell)
		slots, start = slots[count:], end
	}
	return c, nil
}

// widestThatFits returns the widest view around an instant that can show all of a job's slots.
func widestThatFits(subject api.Job, at time.Time, zones *tzdb.Data) span {
	for _, view := range spans[:slices.Index(spans, minuteSpan)] {
		from, to := view.bounds(at)
		if jobs.EstimateSlots(subject, from, to, zones) <= control.MaxPageSize {
			return view
		}
	}
	return minuteSpan
}
