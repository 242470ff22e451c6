package app

import (
	"cmp"
	"context"
	"time"

	"github.com/hotaru/hotaru/contracts/api"
	"github.com/hotaru/hotaru/shared/domain/calendar"
	"github.com/hotaru/hotaru/shared/domain/fault"
)

const defaultPreviewCount = 5

// Preview shows what a schedule would do, and saves nothing.
func (c Calendars) Preview(ctx context.Context, caller Caller, request api.PreviewRequest, now time.Time) (api.Preview, error) {
	if err := caller.requireReader(ctx, "schedule.preview"); err != nil {
		return api.Preview{}, err
	}
	var faults fault.Fields
	count := cmp.Or(request.Count, defaultPreviewCount)
	if count < 1 || count > api.MaxPreviewCount {
		faults.Add("count", "%d is not between 1 and %d", count, api.MaxPreviewCount)
		count = 1 // The schedule may have faults of its own to name.
	}
	if request.After.IsZero() {
		request.After = now
	}
	var days *calendar.Calendar
	if name := request.Schedule.Calendar; name != "" {
		doc, err := c.Get(ctx, caller, name)
		if err == nil {
			days, err = calendar.Compile(doc)
		} else if !fault.Is(err, fault.NotFound) {
			return api.Preview{}, err
		}
		faults.Nest("schedule.calendar", err)
	}
	preview, err := days.Preview(request.Schedule, request.After, count, c.Zones.Current())
	faults.Nest("schedule", err)
	return preview, faults.Err()
}
