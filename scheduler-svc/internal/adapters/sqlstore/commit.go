package sqlstore

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/hotaru/hotaru/contracts/api"
	"github.com/hotaru/hotaru/scheduler-svc/internal/app"
	"github.com/hotaru/hotaru/shared/database"
	"github.com/hotaru/hotaru/shared/domain/ident"
	"github.com/hotaru/hotaru/shared/domain/job"
	"github.com/hotaru/hotaru/shared/domain/scheduling/shard"
)

// followUpLife is how long a follow-up waits for the owner of its job. Nobody gives up on it sooner.
const followUpLife = 30 * 24 * time.Hour

// executionWrites is the three operations on one table of executions.
type executionWrites struct{ inserts, updates, removes *write }

func newExecutionWrites(table string) executionWrites {
	const columns = "job_key version scheduled_at ended_at state body"
	return executionWrites{newWrite(insert, table, "id", columns), newWrite(update, table, "id", columns), newWrite(remove, table, "id", "")}
}

// window is when, on the database's clock, a commit may be made. A zero time is no bound.
type window struct{ latestSlot, deadline time.Time }

func (w *window) narrow(latestSlot, deadline time.Time) {
	if latestSlot.After(w.latestSlot) {
		w.latestSlot = latestSlot
	}
	if !deadline.IsZero() && (w.deadline.IsZero() || deadline.Before(w.deadline)) {
		w.deadline = deadline
	}
}

// batch is the changes of several shards as rows.
type batch struct {
	fence, jobs, newCursors, superseded, expired, purgedJobs, purgedCursors, moves, gaps, outcomes, followUps, outbox, journal, filed, audit, troubles *write

	reserved, released, zones *write

	shards int
	places map[shard.Table]executionWrites
	window window
}

// Commit implements app.Shards.
func (s *Store) Commit(ctx context.Context, changes []shard.Changes) error {
	b := batch{
		fence: newWrite(update, "shards", "shard token serial", "serial report_position restored").atLeast("serial").orRefuse(app.ErrFenced),
		jobs: newWrite(upsert, "jobs", "job_key",
			"id version document job_group executor created_at updated_at updated_by deleted_at paused_at paused_by pause_reason paused_until retention has_deadline needs reach search_text labels"),
		newCursors:    newWrite(upsert, "cursors", "job_key", "next_at last_at"),
		superseded:    newWrite(upsert, "superseded_jobs", "job_key version", "document saved_at saved_by"),
		expired:       newWrite(remove, "superseded_jobs", "job_key version", ""),
		purgedJobs:    newWrite(remove, "jobs", "job_key", ""),
		purgedCursors: newWrite(remove, "cursors", "job_key", ""),
		journal:       newWrite(insert, "journal", "shard serial", "body"),
		filed:         newWrite(remove, "journal", "shard serial", "").orRefuse(app.ErrStale),
		audit:         newWrite(insert, "audit", "", auditColumns),
		troubles:      newWrite(upsert, "troubles", "id", strings.TrimPrefix(troubleColumns, "id")),
		followUps:     newWrite(insert, "requests", "request_key shard", "made_at deadline actor body"),
		shards:        s.Shards,
		moves:         newWrite(update, "cursors", "job_key next_at", "next_at last_at").orRefuse(app.ErrStale),
		gaps:          newWrite(upsert, "gaps", "job_key first_at", "last_at slots reason actor detail"),
		outcomes:      newWrite(update, "requests", "request_key shard outcome", "outcome body").orRefuse(app.ErrStale),
		reserved:      newWrite(insert, "reservations", "shard change_key", "deadline body"),
		released:      newWrite(remove, "reservations", "shard change_key", ""),
		zones:         newWrite(upsert, "shard_zones", "shard", "name"),
		outbox:        newWrite(insert, "outbox", "topic shard serial", "body"),
		places:        map[shard.Table]executionWrites{shard.Unfinished: newExecutionWrites("unfinished"), shard.History: newExecutionWrites("history")},
	}
	for i := range changes {
		if err := b.add(&changes[i]); err != nil {
			return fmt.Errorf("shard %d: %w", changes[i].Shard, err)
		}
	}
	writes := []*write{b.jobs, b.newCursors, b.superseded, b.expired, b.purgedJobs, b.purgedCursors, b.moves, b.gaps, b.outcomes, b.followUps, b.outbox, b.journal, b.filed, b.audit, b.troubles}
	writes = append(writes, b.reserved, b.released, b.zones)
	for _, place := range []shard.Table{shard.Unfinished, shard.History} {
		writes = append(writes, b.places[place].inserts, b.places[place].updates, b.places[place].removes)
	}
	return s.commit(ctx, b.fence, slices.DeleteFunc(writes, func(w *write) bool { return len(w.values) == 0 }), b.window)
}

func (b *batch) add(c *shard.Changes) error {
	number := int64(c.Shard)
	b.fence.add(number, c.Token, c.PreviousSerial, c.Serial, c.ReportPosition, int64(0))
	b.window.narrow(c.LatestSlot, c.Deadline)
	if c.ZoneRelease != "" {
		b.zones.add(number, c.ZoneRelease)
	}
	if err := b.addReservations(c); err != nil {
		return err
	}
	for i := range c.Jobs {
		b.addJob(&c.Jobs[i])
	}
	for _, old := range c.Superseded {
		b.superseded.add(int64(old.Key), old.Version, old.Document, database.Micros(old.SavedAt), old.SavedBy)
	}
	for _, old := range c.Expired {
		b.expired.add(int64(old.Key), old.Version)
	}
	for _, key := range c.Purged {
		b.purgedJobs.add(int64(key))
		b.purgedCursors.add(int64(key))
	}
	for _, request := range c.FollowUps {
		body, err := json.Marshal(request)
		if err != nil {
			return fmt.Errorf("encode a follow-up: %w", err)
		}
		b.followUps.add(request.Key, int64(ident.JobShard(request.Job, b.shards)), database.Micros(request.At), database.Micros(request.At.Add(followUpLife)), request.Actor, string(body))
	}
	for _, move := range c.Cursors {
		b.moves.add(int64(move.Job), database.Micros(move.From), database.Micros(move.To.Next), database.Micros(move.To.Last))
	}
	for _, gap := range c.Gaps {
		b.gaps.add(int64(gap.Job), database.Micros(gap.First), database.Micros(gap.Last), gap.Slots, gap.Reason, gap.Actor, gap.Detail)
	}
	for _, e := range c.Executions {
		if err := b.addExecution(e); err != nil {
			return err
		}
	}
	for _, outcome := range c.Results {
		body, err := json.Marshal(outcome)
		if err != nil {
			return fmt.Errorf("encode an outcome: %w", err)
		}
		b.outcomes.add(outcome.Key, number, "", string(body), "")
	}
	for i := range c.Audit {
		b.audit.add(auditRow(&c.Audit[i])...)
	}
	for _, t := range c.Troubles {
		b.troubles.add(t.ID, int64(t.Job), string(t.Kind), database.Micros(t.Since), database.Micros(t.ResolvedAt), t.Count, t.Detail, int64(t.Execution))
	}
	for _, serial := range c.Flushed {
		b.filed.add(number, serial)
	}
	if len(c.Journal) > 0 {
		body, err := packJournal(c.Journal)
		if err != nil {
			return fmt.Errorf("encode fires: %w", err)
		}
		b.journal.add(number, c.Serial, body)
	}
	if len(c.Commands) > 0 {
		body, err := json.Marshal(c.Commands)
		if err != nil {
			return fmt.Errorf("encode commands: %w", err)
		}
		b.outbox.add(commandsTopic, number, c.Serial, string(body))
	}
	if len(c.Events) > 0 {
		body, err := packEvents(c.Events)
		if err != nil {
			return fmt.Errorf("encode events: %w", err)
		}
		b.outbox.add(eventsTopic, number, c.Serial, body)
	}
	return nil
}

func (b *batch) addReservations(c *shard.Changes) error {
	for _, reservation := range c.Reserved {
		body, err := json.Marshal(reservation)
		if err != nil {
			return fmt.Errorf("encode a reservation: %w", err)
		}
		b.reserved.add(int64(c.Shard), reservation.Change, database.Micros(reservation.Deadline), string(body))
	}
	for _, change := range c.Released {
		b.released.add(int64(c.Shard), change)
	}
	return nil
}

func (b *batch) addJob(r *job.Record) {
	var pause api.Pause
	if r.Pause != nil {
		pause = *r.Pause
	}
	var hasDeadline int64
	if r.HasDeadline {
		hasDeadline = 1
	}
	text, labels := searchColumns(r)
	b.jobs.add(int64(r.Key), r.ID, r.Version, r.Document, r.Group, r.Executor,
		database.Micros(r.CreatedAt), database.Micros(r.UpdatedAt), r.UpdatedBy, database.Micros(r.DeletedAt), database.Micros(pause.At), pause.Actor, pause.Reason,
		database.Micros(pause.Until), r.Retention.Microseconds(), hasDeadline, r.Requirements, r.AllowedGroups, text, labels)
	// An empty cursor in place of a lost one would make the job look sound and never fire.
	if !r.NoCursor {
		b.newCursors.add(int64(r.Key), database.Micros(r.Cursor.Next), database.Micros(r.Cursor.Last))
	}
}

func (b *batch) addExecution(e shard.ExecutionWrite) error {
	body, err := e.Body()
	if err != nil {
		return err
	}
	target := b.places[e.To].updates
	if e.From != e.To {
		target = b.places[e.To].inserts
		if e.From != shard.NoTable {
			b.places[e.From].removes.add(int64(e.ID))
		}
	}
	target.add(int64(e.ID), int64(e.JobKey), e.Version, database.Micros(e.ScheduledAt), database.Micros(e.EndedAt), string(e.State), string(body))
	return nil
}
