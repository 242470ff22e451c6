package query

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/hotaru/hotaru/contracts/api"
	"github.com/hotaru/hotaru/contracts/spec"
	"github.com/hotaru/hotaru/shared/control"
	"github.com/hotaru/hotaru/shared/domain/job"
	"github.com/hotaru/hotaru/shared/domain/schedule"
)

const localTime = "2006-01-02 15:04:05.999"

// FormatInZone returns a time as explanations show it: local, and with the zone's name.
func FormatInZone(t time.Time, zone *time.Location) string {
	return t.In(zone).Format(localTime) + " " + zone.String()
}

// Why says what became of one instant of a job.
func (s Slots) Why(ctx context.Context, query control.Period) (control.Grouped[api.Why], error) {
	var none control.Grouped[api.Why]
	record, err := FindJob(ctx, s.Jobs.JobsIncludingDeleted, query.Job)
	if err != nil {
		return none, err
	}
	at := StoredTime(query.From)
	// People give whole seconds, and the slots of a fixed rate have the fraction of their job's creation.
	last := at
	if at.Nanosecond() == 0 {
		last = at.Add(time.Second - time.Microsecond)
	}
	records, _, err := s.Records(ctx, record, at, last, 1)
	if err != nil {
		return none, err
	}
	versions, err := ReadVersions(ctx, s.Jobs, record)
	if err != nil {
		return none, fmt.Errorf("read versions: %w", err)
	}
	zones, err := s.RulesCache.ZonesAt(ctx, at)
	if err != nil {
		return none, err
	}
	inForce := versions.ScheduleAt(at, zones)
	var why api.Why
	if len(records) > 0 {
		why = records[0].Explain(inForce.Zone())
	} else {
		why = api.Why{Outcome: api.NotScheduled, Explanation: s.explainNoRecord(record, versions, inForce, at)}
	}
	return control.Grouped[api.Why]{Group: record.Group, Answer: why}, nil
}

// Explain says in sentences what became of the instant.
func (r *SlotRecord) Explain(zone *time.Location) api.Why {
	const maxExplained = 5
	view, others := r.View(), r.others
	why := api.Why{Outcome: view.Outcome, Execution: view.Execution}
	switch {
	case r.scheduled != nil:
		why.Explanation = fmt.Sprintf("The slot %s fired. %s", FormatInZone(r.At, zone), r.scheduled.Explain())
	case r.gap != nil:
		why.Explanation = fmt.Sprintf("The slot %s %s.", FormatInZone(r.At, zone), explainGap(r.gap))
		if r.gap.Slots > 1 {
			why.Explanation += fmt.Sprintf(" It is one of %d, from %s to %s.",
				r.gap.Slots, FormatInZone(r.gap.First, zone), FormatInZone(r.gap.Last, zone))
		}
	default:
		latest := others[len(others)-1]
		why = api.Why{Outcome: string(latest.State), Execution: latest.ID.String()}
		why.Explanation = fmt.Sprintf("The job had no slot at %s.", FormatInZone(r.At, zone))
	}
	for _, other := range others[max(len(others)-maxExplained, 0):] {
		why.Explanation += " " + other.Explain().Text
	}
	return why
}

func explainGap(gap *job.Gap) string {
	if gap.Reason == job.GapRestored {
		return "came between a backup and its restore, so it may have run without a record"
	}
	return "did not run: " + causeOf(gap)
}

func causeOf(gap *job.Gap) string {
	switch gap.Reason {
	case job.GapPaused:
		return strings.TrimSuffix(fmt.Sprintf("the job was paused by %s (%s)", gap.Actor, gap.Detail), " ()")
	case job.GapCalendar:
		return fmt.Sprintf("the calendar %s excluded that day", gap.Detail)
	case job.GapMisfire:
		return cmp.Or(gap.Detail, "it was missed in an outage of Hotaru or its database") + ", and the job's misfire policy left it out"
	case job.GapDeleted:
		return "the job was deleted while the slot waited out its spread"
	default:
		return "the job could not be read, and was set aside"
	}
}

// explainNoRecord explains an instant for which nothing is recorded.
func (s Slots) explainNoRecord(record *job.Record, kept JobVersions, inForce schedule.Schedule, at time.Time) string {
	now, when := s.Clock.Now(), FormatInZone(at, inForce.Zone())
	isSlot := inForce.IsSlot(at, record.Cursor.Next)
	_, def, _ := record.Read(s.RulesCache.Zones())
	switch retention := cmp.Or(record.Retention, s.Retention); {
	case at.Before(record.CreatedAt) && kept.at(at).SavedAt.Before(at):
		return fmt.Sprintf("Nothing is recorded for %s. The job has since been deleted, and created again at %s.",
			when, FormatInZone(record.CreatedAt, inForce.Zone()))
	case at.Before(record.CreatedAt):
		return fmt.Sprintf("The job did not exist at %s; it was created at %s.", when, FormatInZone(record.CreatedAt, inForce.Zone()))
	case record.Deleted() && at.After(record.DeletedAt):
		return fmt.Sprintf("The job had been deleted by %s.", when)
	case isSlot && at.After(now):
		return fmt.Sprintf("The slot %s is still ahead.", when) + s.explainPauseAndCalendar(record, at.In(inForce.Zone()))
	case isSlot && def != nil && now.Before(at.Add(def.Offset)):
		return fmt.Sprintf("The slot %s waits out the job's spread, and fires at %s.",
			when, FormatInZone(at.Add(def.Offset), inForce.Zone()))
	case isSlot && !record.Cursor.Next.IsZero() && !at.Before(record.Cursor.Next):
		return fmt.Sprintf("The slot %s has come, and has no record yet: it has just fired in a burst, "+
			"or waits for news of an earlier execution, or firing is held. See `hotaru doctor`.", when)
	case now.Sub(at) > retention && (isSlot || inForce.Kind() == schedule.Delay):
		return fmt.Sprintf("Nothing is known of %s any more: history is kept for %s.", when, spec.DurationOf(retention))
	case inForce.Kind() == schedule.Manual:
		return fmt.Sprintf("The job had no schedule at %s, and nobody triggered it for that time.", when)
	}
	text := fmt.Sprintf("The job was not scheduled for %s. Its schedule was: %s", when, inForce.Describe())
	before := inForce.Latest(inForce.Next(at.AddDate(-1, 0, -1)), at, 1)
	if len(before) > 0 && before[0].After(record.CreatedAt) && inForce.Kind() != schedule.Delay {
		text += fmt.Sprintf(" The slot before by that was %s.", FormatInZone(before[0], inForce.Zone()))
	}
	if next := inForce.Next(at); !next.IsZero() && inForce.Kind() != schedule.Delay {
		text += fmt.Sprintf(" The next slot by that was %s.", FormatInZone(next, inForce.Zone()))
	}
	return text + s.explainPauseAndCalendar(record, at.In(inForce.Zone()))
}

// explainPauseAndCalendar describes the job's current pause and calendar, if they cover an instant.
func (s Slots) explainPauseAndCalendar(record *job.Record, local time.Time) (text string) {
	if pause := record.Pause; pause != nil && !local.Before(pause.At) && pause.Lasts(local.Add(1)) {
		text = fmt.Sprintf(" The job is paused by %s (%s), since %s.", pause.Actor, pause.Reason, FormatInZone(pause.At, local.Location()))
		text = strings.Replace(text, " (),", ",", 1)
	}
	name := record.Current().Job().Schedule.Calendar
	if days := s.RulesCache.Calendars()[name]; days != nil && days.Excludes(local) {
		text += fmt.Sprintf(" The calendar %s excludes that day.", name)
	}
	return text
}
