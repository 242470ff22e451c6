package sqlstore

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/hotaru/hotaru/scheduler-svc/internal/adapters/sqlstore/dialect"
	"github.com/hotaru/hotaru/scheduler-svc/internal/app/engine"
	"github.com/hotaru/hotaru/shared/domain/ident"
	"github.com/hotaru/hotaru/shared/domain/job"
	"github.com/hotaru/hotaru/shared/domain/scheduling/shard"
	"github.com/hotaru/hotaru/shared/unixmicro"
)

// followUpTTL is how long a follow-up waits for the owner of its job. It is long, because no caller would send it again.
const followUpTTL = 30 * 24 * time.Hour

// executionWrites is the three operations on one table of executions.
type executionWrites struct{ inserts, updates, removes *dialect.Write }

func newExecutionWrites(table string) executionWrites {
	const columns = "job_key version scheduled_at ended_at state body"
	return executionWrites{
		inserts: dialect.NewWrite(dialect.Insert, table, "id", columns),
		updates: dialect.NewWrite(dialect.Update, table, "id", columns),
		removes: dialect.NewWrite(dialect.Delete, table, "id", ""),
	}
}

// commitRows is the changes of several shards, as rows to write.
type commitRows struct {
	// fence matches each shard's token, and so refuses the commit of a former owner.
	fence *dialect.Write

	jobs, newCursors, superseded, expired, purgedJobs, purgedCursors *dialect.Write
	moves, gaps, journal, flushed, zones                             *dialect.Write
	results, followUps, reserved, released                           *dialect.Write
	outbox, audit, troubles                                          *dialect.Write
	tables                                                           map[shard.Table]executionWrites

	shards int
	window dialect.TimeBounds
}

// Commit implements engine.ShardStore.
func (s *Store) Commit(ctx context.Context, changes []shard.Changes) error {
	b := commitRows{
		fence: dialect.NewWrite(dialect.Update, "shards", "shard token serial", "serial report_position restored").
			AtLeast("serial").OrRefuse(engine.ErrFenced),
		jobs:          dialect.NewWrite(dialect.Upsert, "jobs", "job_key", jobWriteColumns),
		newCursors:    dialect.NewWrite(dialect.Upsert, "cursors", "job_key", "next_at last_at"),
		superseded:    dialect.NewWrite(dialect.Upsert, "superseded_jobs", "job_key version", "document saved_at saved_by schedule_spread"),
		expired:       dialect.NewWrite(dialect.Delete, "superseded_jobs", "job_key version", ""),
		purgedJobs:    dialect.NewWrite(dialect.Delete, "jobs", "job_key", ""),
		purgedCursors: dialect.NewWrite(dialect.Delete, "cursors", "job_key", ""),
		journal:       dialect.NewWrite(dialect.Insert, "journal", "shard serial", "body"),
		flushed:       dialect.NewWrite(dialect.Delete, "journal", "shard serial", "").OrRefuse(engine.ErrStale),
		audit:         dialect.NewWrite(dialect.Insert, "audit", "", auditColumns),
		troubles:      dialect.NewWrite(dialect.Upsert, "troubles", "id", strings.TrimPrefix(troubleColumns, "id")),
		followUps:     dialect.NewWrite(dialect.Insert, "requests", "request_key shard", "made_at deadline actor body"),
		shards:        s.Shards,
		moves:         dialect.NewWrite(dialect.Update, "cursors", "job_key next_at", "next_at last_at").OrRefuse(engine.ErrStale),
		gaps:          dialect.NewWrite(dialect.Upsert, "gaps", "job_key first_at", "last_at slots reason actor detail awaited_id"),
		results:       dialect.NewWrite(dialect.Update, "requests", "request_key shard outcome", "outcome body").OrRefuse(engine.ErrStale),
		reserved:      dialect.NewWrite(dialect.Insert, "reservations", "shard change_key", "deadline body"),
		released:      dialect.NewWrite(dialect.Delete, "reservations", "shard change_key", ""),
		zones:         dialect.NewWrite(dialect.Upsert, "shard_zones", "shard", "name"),
		outbox:        dialect.NewWrite(dialect.Insert, "outbox", "topic shard serial", "body"),
		tables: map[shard.Table]executionWrites{
			shard.Unfinished: newExecutionWrites("unfinished"),
			shard.History:    newExecutionWrites("history"),
		},
	}
	for i := range changes {
		if err := b.add(&changes[i]); err != nil {
			return fmt.Errorf("shard %d: %w", changes[i].Shard, err)
		}
	}
	writes := []*dialect.Write{
		b.jobs, b.newCursors, b.superseded, b.expired, b.purgedJobs, b.purgedCursors, b.moves, b.gaps,
		b.results, b.followUps, b.outbox, b.journal, b.flushed, b.audit, b.troubles, b.reserved, b.released, b.zones,
	}
	for _, table := range []shard.Table{shard.Unfinished, shard.History} {
		writes = append(writes, b.tables[table].inserts, b.tables[table].updates, b.tables[table].removes)
	}
	writes = slices.DeleteFunc(writes, func(w *dialect.Write) bool { return w.Rows() == 0 })
	return s.CommitWrites(ctx, b.fence, writes, b.window)
}

func (b *commitRows) add(c *shard.Changes) error {
	number := int64(c.Shard)
	b.fence.Add(number, c.Token, c.PreviousSerial, c.Serial, c.ReportPosition, int64(0))
	b.window.Narrow(c.LatestSlot, c.Deadline)
	if c.ZoneRelease != "" {
		b.zones.Add(number, c.ZoneRelease)
	}
	if err := b.addReservations(c); err != nil {
		return err
	}
	for i := range c.Jobs {
		b.addJob(&c.Jobs[i])
	}
	for _, old := range c.Superseded {
		b.superseded.Add(int64(old.Key), old.Version, old.Document, unixmicro.From(old.SavedAt), old.SavedBy, spreadOf(old.Document))
	}
	for _, old := range c.Expired {
		b.expired.Add(int64(old.Key), old.Version)
	}
	for _, key := range c.Purged {
		b.purgedJobs.Add(int64(key))
		b.purgedCursors.Add(int64(key))
	}
	for _, request := range c.FollowUps {
		body, err := json.Marshal(request)
		if err != nil {
			return fmt.Errorf("encode a follow-up: %w", err)
		}
		b.followUps.Add(request.Key, int64(ident.JobShard(request.Job, b.shards)),
			unixmicro.From(request.At), unixmicro.From(request.At.Add(followUpTTL)), request.Actor, string(body))
	}
	for _, move := range c.Cursors {
		b.moves.Add(int64(move.Job), unixmicro.From(move.From), unixmicro.From(move.To.Next), unixmicro.From(move.To.Last))
	}
	for _, gap := range c.Gaps {
		b.gaps.Add(int64(gap.Job), unixmicro.From(gap.First), unixmicro.From(gap.Last),
			gap.Slots, gap.Reason, gap.Actor, gap.Detail, int64(gap.Awaited))
	}
	for _, e := range c.Executions {
		if err := b.addExecution(e); err != nil {
			return err
		}
	}
	for _, result := range c.Results {
		body, err := json.Marshal(result)
		if err != nil {
			return fmt.Errorf("encode a result: %w", err)
		}
		b.results.Add(result.Key, number, "", string(body), "")
	}
	for i := range c.Audit {
		b.audit.Add(auditRow(&c.Audit[i])...)
	}
	for i := range c.Troubles {
		b.troubles.Add(troubleRow(&c.Troubles[i])...)
	}
	for _, serial := range c.Flushed {
		b.flushed.Add(number, serial)
	}
	if len(c.Journal) > 0 {
		body, err := encodeJournal(c.Journal)
		if err != nil {
			return fmt.Errorf("encode fires: %w", err)
		}
		b.journal.Add(number, c.Serial, body)
	}
	if len(c.Commands) > 0 {
		body, err := json.Marshal(c.Commands)
		if err != nil {
			return fmt.Errorf("encode commands: %w", err)
		}
		b.outbox.Add(commandsTopic, number, c.Serial, string(body))
	}
	if len(c.Events) > 0 {
		body, err := encodeEvents(c.Events)
		if err != nil {
			return fmt.Errorf("encode events: %w", err)
		}
		b.outbox.Add(eventsTopic, number, c.Serial, body)
	}
	return nil
}

func (b *commitRows) addReservations(c *shard.Changes) error {
	for _, reservation := range c.Reserved {
		body, err := json.Marshal(reservation)
		if err != nil {
			return fmt.Errorf("encode a reservation: %w", err)
		}
		b.reserved.Add(int64(c.Shard), reservation.Change, unixmicro.From(reservation.Deadline), string(body))
	}
	for _, change := range c.Released {
		b.released.Add(int64(c.Shard), change)
	}
	return nil
}

const jobWriteColumns = `id version document job_group executor created_at updated_at updated_by deleted_at
	paused_at paused_by pause_reason paused_until retention has_deadline needs reach
	search_text labels schedule_kind schedule_zone schedule_calendar schedule_spread`

func (b *commitRows) addJob(r *job.Record) {
	var pause job.Pause
	if r.Pause != nil {
		pause = *r.Pause
	}
	var hasDeadline int64
	if r.HasDeadline {
		hasDeadline = 1
	}
	search := searchColumnsOf(r)
	b.jobs.Add(int64(r.Key), r.ID, r.Version, r.Document, r.Group, r.Executor,
		unixmicro.From(r.CreatedAt), unixmicro.From(r.UpdatedAt), r.UpdatedBy, unixmicro.From(r.DeletedAt),
		unixmicro.From(pause.At), pause.Actor, pause.Reason, unixmicro.From(pause.Until),
		r.Retention.Microseconds(), hasDeadline, r.Requirements, r.AllowedGroups,
		search.text, search.labels, search.kind, search.zone, search.calendar, search.spread)
	// An empty cursor in place of a lost one would make the job look sound and never fire.
	if !r.NoCursor {
		b.newCursors.Add(int64(r.Key), unixmicro.From(r.Cursor.Next), unixmicro.From(r.Cursor.Last))
	}
}

func (b *commitRows) addExecution(e shard.ExecutionWrite) error {
	body, err := e.Body()
	if err != nil {
		return err
	}
	target := b.tables[e.To].updates
	if e.From != e.To {
		target = b.tables[e.To].inserts
		if e.From != shard.NoTable {
			b.tables[e.From].removes.Add(int64(e.ID))
		}
	}
	target.Add(int64(e.ID), int64(e.JobKey), e.Version,
		unixmicro.From(e.ScheduledAt), unixmicro.From(e.EndedAt), string(e.State), string(body))
	return nil
}
