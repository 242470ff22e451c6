package client

import (
	"context"
	"net/http"
	"net/url"

	"github.com/hotaru/hotaru/contracts/spec"
)

func calendarPath(name string) string { return v1 + "/calendars/" + url.PathEscape(name) }

// Calendars lists the calendars.
func (c *Client) Calendars() List[spec.Calendar] {
	return List[spec.Calendar]{client: c, path: v1 + "/calendars"}
}

// Calendar returns one calendar.
func (c *Client) Calendar(ctx context.Context, name string) (spec.Calendar, error) {
	return call[spec.Calendar](ctx, c, request{method: http.MethodGet, path: calendarPath(name)})
}

// PutCalendar creates or replaces the calendar with calendar.Name. If calendar.ExpectedVersion is
// set and the calendar has been edited since, it is a 409. So it is for api.Absent, if the calendar exists.
func (c *Client) PutCalendar(ctx context.Context, calendar spec.Calendar, reason string) error {
	_, err := call[spec.Calendar](ctx, c, request{
		method: http.MethodPut, path: calendarPath(calendar.Name), query: url.Values{"reason": {reason}}, body: calendar,
	})
	return err
}

// DeleteCalendar deletes a calendar that no job names.
func (c *Client) DeleteCalendar(ctx context.Context, name, reason string) error {
	return c.remove(ctx, calendarPath(name), url.Values{"reason": {reason}})
}
