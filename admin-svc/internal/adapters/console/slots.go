package console

import (
	"net/url"
	"slices"
	"time"

	"github.com/hotaru/hotaru/contracts/api"
	"github.com/hotaru/hotaru/shared/control"
	"github.com/hotaru/hotaru/shared/domain/calendar"
	"github.com/hotaru/hotaru/shared/domain/fault"
	"github.com/hotaru/hotaru/shared/domain/schedule"
)

// mostSlots is how many slots one view of the calendar shows.
const mostSlots = control.MaxPageSize

// ahead is the outcome of a slot that has not come.
const ahead = "ahead"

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

func (s span) cell() span { return spans[slices.Index(spans, s)+1] }

// around returns the start of the span that has t, on t's wall, and that of the next.
func (s span) around(t time.Time) (from, to time.Time) {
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
	// Cut is set if there are more slots than are shown.
	Cut bool
}

type slotCell struct {
	Label, Link string
	Now, Unread bool
	Slots       []api.Slot
}

func (s *server) slotCalendar(v *visit, of api.Job) (slotCalendar, error) {
	// A corrupt job has no schedule, and still has a past.
	rule, _ := schedule.Compile(of.Schedule, of.Status.CreatedAt, v.zoneData())
	now, zone := v.Now(), v.Zone(of.Schedule.Zone)
	at := now
	if asked, cause := v.readTime(v.Query("at"), zone); cause == "" {
		at = asked
	}
	at = at.In(zone)
	view := span(v.Query("span"))
	if !slices.Contains(spans[:len(spans)-1], view) {
		view = widestThatFits(rule, of, at)
	}
	from, to := view.around(at)
	slots, cutAt, err := s.slotsBetween(v, of, rule, from, to)
	if err != nil {
		return slotCalendar{}, err
	}

	link := func(s span, at time.Time) string {
		return pathOf("/jobs", of.ID) + "?" + url.Values{"span": {string(s)}, "at": {instant(at)}}.Encode() + "#slots"
	}
	c := slotCalendar{
		Span: view, Zone: zone.String(), Earlier: link(view, from.Add(-time.Second)), Later: link(view, to), Cut: !cutAt.IsZero(),
		Title: from.Format(map[span]string{monthSpan: "2006-01", daySpan: time.DateOnly, hourSpan: "2006-01-02 15:04", minuteSpan: "2006-01-02 15:04"}[view]) + offsetIfTwice(from),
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
		_, end := view.cell().around(start)
		count := 0
		for count < len(slots) && slots[count].At.Before(end) {
			count++
		}
		cell := slotCell{
			Label: start.Format(map[span]string{monthSpan: "2", daySpan: "15:04", hourSpan: "15:04", minuteSpan: ":05"}[view]),
			Now:   !now.Before(start) && now.Before(end), Unread: c.Cut && end.After(cutAt), Slots: slots[:count],
		}
		if view == daySpan {
			cell.Label += offsetIfTwice(start)
		}
		if view != minuteSpan {
			cell.Link = link(view.cell(), start)
		}
		c.Cells, slots, start = append(c.Cells, cell), slots[count:], end
	}
	return c, nil
}

func widestThatFits(rule schedule.Schedule, of api.Job, at time.Time) span {
	delay, _ := of.Schedule.Delay.Parse()
	for _, view := range spans[:slices.Index(spans, minuteSpan)] {
		var count int64
		from, to := view.around(at)
		if delay > 0 {
			count = int64(to.Sub(from) / delay)
		} else if first := rule.Next(from.Add(-1)); !first.IsZero() && first.Before(to) {
			count, _ = rule.Span(first, to.Add(-1))
		}
		// A new job's first day is short, and must not pick a view that its second day overflows.
		if every, _ := of.Schedule.Every.Parse(); every > 0 {
			count = int64(to.Sub(from) / every)
		}
		if count <= mostSlots {
			return view
		}
	}
	return minuteSpan
}

// slotsBetween returns the slots that have come and then those ahead. If there are too many, cutAt is the first left out.
func (s *server) slotsBetween(v *visit, of api.Job, rule schedule.Schedule, from, to time.Time) (slots []api.Slot, cutAt time.Time, err error) {
	if from.Before(v.Now()) {
		past, err := s.Jobs.Slots(v.ctx, v.caller, control.Period{Job: of.ID, From: from, To: to.Add(-time.Microsecond), Limit: mostSlots})
		slots = past.Slots
		if err != nil || !past.Next.IsZero() {
			return slots, past.Next, err
		}
	}
	var days *calendar.Calendar
	if name := of.Schedule.Calendar; name != "" {
		doc, err := s.Calendars.Get(v.ctx, v.caller, name)
		if err != nil && !fault.Is(err, fault.NotFound) {
			return nil, cutAt, err
		}
		days, _ = calendar.Compile(doc)
	}
	next := of.Status.NextSlot
	if rule.Kind() != schedule.Delay {
		// The slots of a paused job are shown too, since it may be resumed before them.
		after := []time.Time{from.Add(-1), v.Now()}
		if len(slots) > 0 {
			after = append(after, slots[len(slots)-1].At)
		}
		next = days.FirstFrom(rule, rule.Next(slices.MaxFunc(after, time.Time.Compare)))
	}
	for ; !next.IsZero() && !next.Before(from) && next.Before(to); next = days.FirstFrom(rule, rule.Next(next)) {
		if len(slots) == mostSlots {
			return slots, next, nil
		}
		slots = append(slots, api.Slot{At: next, Outcome: ahead})
		if rule.Kind() == schedule.Delay {
			break // The slot after depends on when this one's execution ends.
		}
	}
	return slots, cutAt, nil
}
