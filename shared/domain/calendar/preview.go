package calendar

import (
	"strings"
	"time"

	"github.com/hotaru/hotaru/contracts/api"
	"github.com/hotaru/hotaru/contracts/spec"
	"github.com/hotaru/hotaru/shared/domain/schedule"
)

// Preview is schedule.Preview without the slots that the calendar excludes.
func (c *Calendar) Preview(doc spec.Schedule, after time.Time, count int, zones schedule.Zones) (preview api.Preview, err error) {
	preview.Times, preview.Description, preview.Warnings, err = schedule.Preview(doc, after, count, zones)
	if err != nil || c == nil {
		return preview, err
	}
	s, err := schedule.Compile(doc, after, zones)
	preview.Times = preview.Times[:0]
	for slot := c.FirstFrom(s, s.Next(after)); !slot.IsZero() && len(preview.Times) < count; slot = c.FirstFrom(s, s.Next(slot)) {
		preview.Times = append(preview.Times, slot)
	}
	preview.Description, preview.Warnings = Describe(s, doc.Calendar), append(preview.Warnings, c.Warnings(s, after)...)
	return preview, err
}

// Describe returns a schedule as a sentence, with the name of its calendar if it has one.
func Describe(s schedule.Schedule, name string) string {
	if name == "" {
		return s.Describe()
	}
	return strings.TrimSuffix(s.Describe(), ".") + ", but not on the days that the calendar " + name + " excludes."
}
