package query

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/hotaru/hotaru/contracts/api"
	"github.com/hotaru/hotaru/contracts/spec"
	"github.com/hotaru/hotaru/shared/control"
	"github.com/hotaru/hotaru/shared/domain/job"
	"github.com/hotaru/hotaru/shared/domain/schedule"
	"github.com/hotaru/hotaru/shared/domain/text"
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
		explanation := s.explainNoRecord(record, versions, inForce, at)
		why = api.Why{Outcome: api.NotScheduled, Explanation: explanation.Text, Coded: explanation.Coded.View()}
	}
	return control.Grouped[api.Why]{Group: record.Group, Answer: why}, nil
}

// Explain says in sentences what became of the instant.
func (r *SlotRecord) Explain(zone *time.Location) api.Why {
	const maxExplained = 5
	view, others := r.View(), r.others
	why := api.Why{Outcome: view.Outcome, Execution: view.Execution}
	when := FormatInZone(r.At, zone)
	var sentences []text.Message
	switch {
	case r.scheduled != nil:
		sentences = append(sentences, text.New("slot-fired", "The slot %s fired.", when), r.scheduled.Explain())
	case r.gap != nil:
		sentences = append(sentences, explainGap(r.gap, when))
		if r.gap.Slots > 1 {
			first, last := FormatInZone(r.gap.First, zone), FormatInZone(r.gap.Last, zone)
			sentences = append(sentences, text.New("slot-one-of-gap", "It is one of %d, from %s to %s.", r.gap.Slots, first, last))
		}
	default:
		latest := others[len(others)-1]
		why = api.Why{Outcome: string(latest.State), Execution: latest.ID.String()}
		sentences = append(sentences, text.New("slot-none", "The job had no slot at %s.", when))
	}
	for _, other := range others[max(len(others)-maxExplained, 0):] {
		sentences = append(sentences, other.Explain())
	}
	explanation := text.Sentences(sentences...)
	why.Explanation, why.Coded = explanation.Text, explanation.Coded.View()
	return why
}

func explainGap(gap *job.Gap, when string) text.Message {
	if gap.Reason == job.GapRestored {
		return text.New("slot-lost-in-restore",
			"The slot %s came between a backup and its restore, so it may have run without a record.", when)
	}
	return text.New("slot-not-run", "The slot %s did not run: %s.", when, causeOf(gap))
}

func causeOf(gap *job.Gap) text.Message {
	switch gap.Reason {
	case job.GapPaused:
		if gap.Detail == "" {
			return text.New("gap-paused", "the job was paused by %s", gap.Actor)
		}
		return text.New("gap-paused-with-reason", "the job was paused by %s (%s)", gap.Actor, gap.Detail)
	case job.GapCalendar:
		return text.New("gap-calendar", "the calendar %s excluded that day", gap.Detail)
	case job.GapMisfire:
		cause := gap.DetailMessage()
		if gap.Detail == "" {
			cause = text.New("gap-outage", "it was missed in an outage of Hotaru or its database")
		}
		return text.New("gap-misfire", "%s, and the job's misfire policy left it out", cause)
	case job.GapDeleted:
		return text.New("gap-deleted", "the job was deleted while the slot waited out its spread")
	default:
		return text.New("gap-corrupt", "the job could not be read, and was set aside")
	}
}

// explainNoRecord explains an instant for which nothing is recorded.
func (s Slots) explainNoRecord(record *job.Record, kept JobVersions, inForce schedule.Schedule, at time.Time) text.Message {
	now, when := s.Clock.Now(), FormatInZone(at, inForce.Zone())
	isSlot := inForce.IsSlot(at, record.Cursor.Next)
	_, def, _ := record.Read(s.RulesCache.Zones())
	switch retention := cmp.Or(record.Retention, s.Retention); {
	case at.Before(record.CreatedAt) && kept.at(at).SavedAt.Before(at):
		return text.New("slot-before-recreation", "Nothing is recorded for %s. The job has since been deleted, and created again at %s.",
			when, FormatInZone(record.CreatedAt, inForce.Zone()))
	case at.Before(record.CreatedAt):
		return text.New("slot-before-creation",
			"The job did not exist at %s; it was created at %s.", when, FormatInZone(record.CreatedAt, inForce.Zone()))
	case record.Deleted() && at.After(record.DeletedAt):
		return text.New("slot-after-deletion", "The job had been deleted by %s.", when)
	case isSlot && at.After(now):
		ahead := text.New("slot-ahead", "The slot %s is still ahead.", when)
		return text.Sentences(append([]text.Message{ahead}, s.explainPauseAndCalendar(record, at.In(inForce.Zone()))...)...)
	case isSlot && def != nil && now.Before(at.Add(def.SpreadOffset)):
		return text.New("slot-in-spread", "The slot %s waits out the job's spread, and fires at %s.",
			when, FormatInZone(at.Add(def.SpreadOffset), inForce.Zone()))
	case isSlot && !record.Cursor.Next.IsZero() && !at.Before(record.Cursor.Next):
		return text.New("slot-not-yet-recorded", "The slot %s has come, and has no record yet: it has just fired in a burst, "+
			"or waits for news of an earlier execution, or firing is held. See `hotaru doctor`.", when)
	case now.Sub(at) > retention && (isSlot || inForce.Kind() == schedule.Delay):
		return text.New("slot-past-retention", "Nothing is known of %s any more: history is kept for %s.", when, spec.DurationOf(retention))
	case inForce.Kind() == schedule.Manual:
		return text.New("slot-without-schedule", "The job had no schedule at %s, and nobody triggered it for that time.", when)
	}
	sentences := []text.Message{
		text.New("slot-not-scheduled", "The job was not scheduled for %s. Its schedule was: %s", when, inForce.Describe()),
	}
	before := inForce.Latest(inForce.Next(at.AddDate(-1, 0, -1)), at, 1)
	if len(before) > 0 && before[0].After(record.CreatedAt) && inForce.Kind() != schedule.Delay {
		sentences = append(sentences, text.New("slot-previous", "The slot before by that was %s.", FormatInZone(before[0], inForce.Zone())))
	}
	if next := inForce.Next(at); !next.IsZero() && inForce.Kind() != schedule.Delay {
		sentences = append(sentences, text.New("slot-next", "The next slot by that was %s.", FormatInZone(next, inForce.Zone())))
	}
	return text.Sentences(append(sentences, s.explainPauseAndCalendar(record, at.In(inForce.Zone()))...)...)
}

// explainPauseAndCalendar describes the job's current pause and calendar, if they cover an instant.
func (s Slots) explainPauseAndCalendar(record *job.Record, local time.Time) (sentences []text.Message) {
	if pause := record.Pause; pause != nil && !local.Before(pause.At) && pause.Lasts(local.Add(1)) {
		since := FormatInZone(pause.At, local.Location())
		paused := text.New("slot-job-paused", "The job is paused by %s, since %s.", pause.Actor, since)
		if pause.Reason != "" {
			paused = text.New("slot-job-paused-with-reason", "The job is paused by %s (%s), since %s.", pause.Actor, pause.Reason, since)
		}
		sentences = append(sentences, paused)
	}
	name := record.Current().Job().Schedule.Calendar
	if days := s.RulesCache.Calendars()[name]; days != nil && days.Excludes(local) {
		sentences = append(sentences, text.New("slot-day-excluded", "The calendar %s excludes that day.", name))
	}
	return sentences
}
