package calendar

import (
	"time"

	"github.com/hotaru/hotaru/contracts/api"
	"github.com/hotaru/hotaru/contracts/spec"
	"github.com/hotaru/hotaru/shared/domain/schedule"
	"github.com/hotaru/hotaru/shared/domain/text"
)

// Preview is schedule.Preview without the slots that the calendar excludes.
func (c *Calendar) Preview(doc spec.Schedule, after time.Time, count int, zones schedule.Zones) (api.Preview, error) {
	times, description, warnings, err := schedule.Preview(doc, after, count, zones)
	if err != nil {
		return api.Preview{}, err
	}
	if c != nil {
		s, _ := schedule.Compile(doc, after, zones) // It has just compiled.
		times = times[:0]
		for slot := c.FirstFrom(s, s.Next(after)); !slot.IsZero() && len(times) < count; slot = c.FirstFrom(s, s.Next(slot)) {
			times = append(times, slot)
		}
		description = Describe(s, doc.Calendar)
		warnings = append(warnings, c.Warnings(s, after)...)
	}
	return api.Preview{
		Times:         times,
		Description:   description.Text,
		Warnings:      append([]string{}, text.English(warnings)...), // The API gives an empty list, not null.
		CodedWarnings: text.Views(warnings),
	}, nil
}

// Describe returns a schedule as a sentence, with the name of its calendar if it has one.
func Describe(s schedule.Schedule, name string) text.Message {
	if name == "" {
		return s.Describe()
	}
	return text.New("calendar-schedule-sentence", "%s, but not on the days that the calendar %s excludes.", s.Clause(), name)
}
