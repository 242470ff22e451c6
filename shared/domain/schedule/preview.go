package schedule

import (
	"time"

	"github.com/hotaru/hotaru/contracts/spec"
	"github.com/hotaru/hotaru/shared/domain/text"
)

// Preview shows what doc would do for a job created at after: up to count
// slots, a description and warnings. The caller bounds count. Times and
// warnings are never nil, and the only errors are those of Compile.
//
// For Delay, the times are those of executions that take no time.
func Preview(doc spec.Schedule, after time.Time, count int, zones Zones) (
	times []time.Time, description text.Message, warnings []text.Message, err error,
) {
	s, err := Compile(doc, after, zones)
	if err != nil {
		return nil, text.Message{}, nil, err
	}
	times, warnings = []time.Time{}, []text.Message{}
	for slot := s.Next(after); !slot.IsZero() && len(times) < count; slot = s.Next(slot) {
		times = append(times, slot)
	}
	if s.kind != Manual && s.Next(after).IsZero() {
		path, cause := s.whyNoSlot(after)
		warnings = append(warnings, text.New("schedule-no-slot-ahead", "The schedule has no slot ahead (%s: %s).", path, cause))
	}
	return times, s.Describe(), append(warnings, s.Warnings(times, after)...), nil
}
