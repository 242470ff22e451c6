package shard_test

import (
	"maps"
	"slices"
	"testing"
	"time"

	"github.com/hotaru/hotaru/contracts/event"
	"github.com/hotaru/hotaru/shared/domain/execution"
	"github.com/hotaru/hotaru/shared/domain/ident"
	"github.com/hotaru/hotaru/shared/domain/job"
	"github.com/hotaru/hotaru/shared/domain/scheduling/shard"
	"github.com/hotaru/hotaru/shared/domain/tzdb"
)

// memory is a store. It makes the checks that the real ones make, and keeps
// executions in their stored form, so that a reload remembers nothing else.
type memory struct {
	t *testing.T

	serial, reportPosition int64
	jobs                   map[job.Key]job.Record
	superseded             []job.Version
	journal                []shard.JournalEntry
	gaps                   []job.Gap
	executions             map[ident.Execution]row
	outcomes               map[string]shard.RequestResult
	events                 []event.Execution
	followUps              []shard.Request
	audit                  []shard.AuditEntry
	troubles               []shard.TroubleRecord
	restored               bool
	zoneRelease            string
	// zones is the data of that release, unless it is the built-in.
	zones *tzdb.Data
}

type row struct {
	table   shard.Table
	columns execution.Execution
	body    []byte
}

func (r row) read() *execution.Execution { return r.columns.WithBody(r.body) }

func newMemory(t *testing.T) *memory {
	return &memory{t: t, jobs: map[job.Key]job.Record{}, executions: map[ident.Execution]row{}, outcomes: map[string]shard.RequestResult{}}
}

func (m *memory) commit(c shard.Changes, now time.Time) {
	if c.LatestSlot.After(now) || c.Serial <= m.serial || c.PreviousSerial != m.serial {
		m.t.Fatalf("at %v, a commit has the slot %v and serial %d after %d", now, c.LatestSlot, c.Serial, m.serial)
	}
	m.serial, m.reportPosition, m.restored = c.Serial, c.ReportPosition, false
	if c.ZoneRelease != "" {
		m.zoneRelease = c.ZoneRelease
	}
	m.audit = append(m.audit, c.Audit...)
	for _, trouble := range c.Troubles {
		m.troubles = append(slices.DeleteFunc(m.troubles, func(old shard.TroubleRecord) bool { return old.ID == trouble.ID }), trouble)
	}
	m.superseded = slices.DeleteFunc(append(m.superseded, c.Superseded...), func(v job.Version) bool {
		return slices.Contains(c.Expired, job.Version{Key: v.Key, Version: v.Version})
	})
	m.putGaps(c.Gaps)
	m.followUps = append(m.followUps, c.FollowUps...)
	for _, key := range c.Purged {
		delete(m.jobs, key)
	}
	m.events = append(m.events, c.Events...)
	before := len(m.journal)
	m.journal = slices.DeleteFunc(m.journal, func(e shard.JournalEntry) bool { return slices.Contains(c.Flushed, e.Serial) })
	if before-len(m.journal) != len(c.Flushed) {
		m.t.Fatalf("the entries %v are flushed, and not all of them are there", c.Flushed)
	}
	if len(c.Journal) > 0 {
		m.journal = append(m.journal, shard.JournalEntry{Serial: c.Serial, Fires: c.Journal})
	}
	for _, record := range c.Jobs {
		m.jobs[record.Key] = record
	}
	for _, move := range c.Cursors {
		record := m.jobs[move.Job]
		if !record.Cursor.Next.Equal(move.From) {
			m.t.Fatalf("the cursor of %s is at %v, and is moved from %v", record.ID, record.Cursor.Next, move.From)
		}
		record.Cursor = move.To
		m.jobs[move.Job] = record
	}
	for _, e := range c.Executions {
		body, err := e.Body()
		if err != nil || m.executions[e.ID].table != e.From {
			m.t.Fatalf("execution %s is in table %d, and is written from %d: %v", e.ID, m.executions[e.ID].table, e.From, err)
		}
		columns := execution.Execution{ID: e.ID, JobKey: e.JobKey, Version: e.Version, ScheduledAt: e.ScheduledAt, EndedAt: e.EndedAt, State: e.State}
		m.executions[e.ID] = row{table: e.To, columns: columns, body: body}
	}
	for _, outcome := range c.Results {
		m.outcomes[outcome.Key] = outcome
	}
}

// putGaps replaces a gap that has grown. One statement cannot write a row twice.
func (m *memory) putGaps(gaps []job.Gap) {
	for n, gap := range gaps {
		same := func(other job.Gap) bool { return other.Job == gap.Job && other.First.Equal(gap.First) }
		if slices.ContainsFunc(gaps[:n], same) {
			m.t.Fatalf("one commit has the gap from %v twice", gap.First)
		}
		m.gaps = append(slices.DeleteFunc(m.gaps, same), gap)
	}
}

func (m *memory) snapshot(lease shard.Lease) shard.Snapshot {
	snapshot := shard.Snapshot{Lease: lease, Serial: m.serial, ReportPosition: m.reportPosition, Journal: m.journal, Events: true, Versions: m.superseded}
	snapshot.Restored, snapshot.ZoneRelease = m.restored, m.zoneRelease
	if m.zones != nil && m.zones.Release == m.zoneRelease {
		snapshot.Zones = m.zones
	}
	snapshot.Troubles = slices.DeleteFunc(slices.Clone(m.troubles), func(t shard.TroubleRecord) bool { return !t.ResolvedAt.IsZero() })
	for _, key := range slices.Sorted(maps.Keys(m.jobs)) {
		snapshot.Jobs = append(snapshot.Jobs, m.jobs[key])
	}
	snapshot.Unfinished = m.find(slices.Collect(maps.Keys(m.executions)), shard.Unfinished)
	return snapshot
}

// find returns those of the executions that are in one of the tables, oldest first.
func (m *memory) find(ids []ident.Execution, tables ...shard.Table) []*execution.Execution {
	var found []*execution.Execution
	for _, id := range slices.Compact(slices.Sorted(slices.Values(ids))) {
		if r := m.executions[id]; slices.Contains(tables, r.table) {
			found = append(found, r.read())
		}
	}
	return found
}

func (m *memory) all() []*execution.Execution {
	return m.find(slices.Collect(maps.Keys(m.executions)), shard.Unfinished, shard.History)
}

// job returns the zero record if there is none.
func (m *memory) job(id string) job.Record {
	for _, record := range m.jobs {
		if record.ID == id {
			return record
		}
	}
	return job.Record{}
}
