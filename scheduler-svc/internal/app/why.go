package app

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

func inZone(t time.Time, zone *time.Location) string {
	return t.In(zone).Format(localTime) + " " + zone.String()
}

// Why says what became of one instant of a job.
func (l Ledger) Why(ctx context.Context, query control.Period) (control.Grouped[api.Why], error) {
	var none control.Grouped[api.Why]
	record, err := findJob(ctx, l.Jobs.EvenDeleted, query.Job)
	if err != nil {
		return none, err
	}
	at := query.From.UTC().Truncate(time.Microsecond)
	// People give whole seconds, and the slots of a fixed rate have the fraction of their job's creation.
	last := at
	if at.Nanosecond() == 0 {
		last = at.Add(time.Second - time.Microsecond)
	}
	accounts, _, err := l.accounts(ctx, record, at, last, 1)
	if err != nil {
		return none, err
	}
	versions, err := versionsOf(ctx, l.Jobs, record)
	if err != nil {
		return none, fmt.Errorf("read versions: %w", err)
	}
	zones, err := l.Rulings.zones.inForceAt(ctx, l.Rulings.book, at)
	if err != nil {
		return none, err
	}
	then := versions.scheduleAt(at, zones)
	var why api.Why
	if len(accounts) > 0 {
		why = accounts[0].explain(then.Zone())
	} else {
		why = api.Why{Outcome: api.NotScheduled, Explanation: l.whyNothing(record, versions, then, at)}
	}
	return control.Grouped[api.Why]{Group: record.Group, Answer: why}, nil
}

func (a *account) explain(zone *time.Location) api.Why {
	const mostTold = 5
	view, others := a.view(), a.others
	why := api.Why{Outcome: view.Outcome, Execution: view.Execution}
	switch {
	case a.own != nil:
		why.Explanation = fmt.Sprintf("The slot %s fired. %s", inZone(a.at, zone), a.own.Explain())
	case a.gap != nil:
		why.Explanation = fmt.Sprintf("The slot %s %s.", inZone(a.at, zone), explainGap(a.gap))
		if a.gap.Slots > 1 {
			why.Explanation += fmt.Sprintf(" It is one of %d, from %s to %s.", a.gap.Slots, inZone(a.gap.First, zone), inZone(a.gap.Last, zone))
		}
	default:
		latest := others[len(others)-1]
		why = api.Why{Outcome: string(latest.State), Execution: latest.ID.String(), Explanation: fmt.Sprintf("The job had no slot at %s.", inZone(a.at, zone))}
	}
	for _, other := range others[max(len(others)-mostTold, 0):] {
		why.Explanation += " " + other.Explain()
	}
	return why
}

func explainGap(gap *api.Gap) string {
	if gap.Reason == job.GapRestored {
		return "came between a backup and its restore, so it may have run without a record"
	}
	return "did not run: " + causeOf(gap)
}

func causeOf(gap *api.Gap) string {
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

// whyNothing explains an instant for which nothing is recorded.
func (l Ledger) whyNothing(record *job.Record, kept versions, then schedule.Schedule, at time.Time) string {
	now, when := l.Requester.Clock.Now(), inZone(at, then.Zone())
	isSlot := then.IsSlot(at, record.Cursor.Next)
	_, def, _ := record.Read(l.Rulings.Zones())
	switch retention := cmp.Or(record.Retention, l.Retention); {
	case at.Before(record.CreatedAt) && kept.at(at).SavedAt.Before(at):
		return fmt.Sprintf("Nothing is recorded for %s. The job has since been deleted, and created again at %s.", when, inZone(record.CreatedAt, then.Zone()))
	case at.Before(record.CreatedAt):
		return fmt.Sprintf("The job did not exist at %s; it was created at %s.", when, inZone(record.CreatedAt, then.Zone()))
	case record.Deleted() && at.After(record.DeletedAt):
		return fmt.Sprintf("The job had been deleted by %s.", when)
	case isSlot && at.After(now):
		return fmt.Sprintf("The slot %s is still ahead.", when) + l.obstacles(record, at.In(then.Zone()))
	case isSlot && def != nil && now.Before(at.Add(def.Offset)):
		return fmt.Sprintf("The slot %s waits out the job's spread, and fires at %s.", when, inZone(at.Add(def.Offset), then.Zone()))
	case isSlot && !record.Cursor.Next.IsZero() && !at.Before(record.Cursor.Next):
		return fmt.Sprintf("The slot %s has come, and has no record yet: it has just fired in a burst, or waits for news of an earlier execution, or firing is held. See `hotaru doctor`.", when)
	case now.Sub(at) > retention && (isSlot || then.Kind() == schedule.Delay):
		return fmt.Sprintf("Nothing is known of %s any more: history is kept for %s.", when, spec.DurationOf(retention))
	case then.Kind() == schedule.Manual:
		return fmt.Sprintf("The job had no schedule at %s, and nobody triggered it for that time.", when)
	}
	text := fmt.Sprintf("The job was not scheduled for %s. Its schedule was: %s", when, then.Describe())
	if before := then.Latest(then.Next(at.AddDate(-1, 0, -1)), at, 1); len(before) > 0 && before[0].After(record.CreatedAt) && then.Kind() != schedule.Delay {
		text += fmt.Sprintf(" The slot before by that was %s.", inZone(before[0], then.Zone()))
	}
	if next := then.Next(at); !next.IsZero() && then.Kind() != schedule.Delay {
		text += fmt.Sprintf(" The next slot by that was %s.", inZone(next, then.Zone()))
	}
	return text + l.obstacles(record, at.In(then.Zone()))
}

// obstacles tells of the job's present pause and calendar, if they cover an instant.
func (l Ledger) obstacles(record *job.Record, local time.Time) (text string) {
	if pause := record.Pause; pause != nil && !local.Before(pause.At) && pause.Lasts(local.Add(1)) {
		text = strings.Replace(fmt.Sprintf(" The job is paused by %s (%s), since %s.", pause.Actor, pause.Reason, inZone(pause.At, local.Location())), " (),", ",", 1)
	}
	name := record.Current().Job().Schedule.Calendar
	if days := l.Rulings.current.Load().Calendars[name]; days != nil && days.Excludes(local) {
		text += fmt.Sprintf(" The calendar %s excludes that day.", name)
	}
	return text
}
