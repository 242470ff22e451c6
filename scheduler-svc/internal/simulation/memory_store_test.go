package simulation_test

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/hotaru/hotaru/scheduler-svc/internal/app/engine"
	"github.com/hotaru/hotaru/shared/domain/execution"
	"github.com/hotaru/hotaru/shared/domain/ident"
	"github.com/hotaru/hotaru/shared/domain/job"
	"github.com/hotaru/hotaru/shared/domain/scheduling/balance"
	"github.com/hotaru/hotaru/shared/domain/scheduling/shard"
)

// memoryStore is a store that makes the checks of the real ones, and keeps executions in their stored form.
type memoryStore struct {
	now        func() time.Time
	nodes      []balance.Node
	shards     [shards]shardRows
	executions map[ident.Execution]executionRow
	gaps       map[job.Key][]job.Gap
}

type shardRows struct {
	balance.Holder
	serial, reportPosition int64
	jobs                   map[job.Key]job.Record
	versions               []job.Version
	journal                []shard.JournalEntry
	troubles               []shard.TroubleRecord
	outbox                 []engine.CommandBatch
	// requests has the unanswered ones, and deadlines every key that was ever stored.
	requests  []shard.Request
	deadlines map[string]time.Time
}

type executionRow struct {
	table   shard.Table
	columns execution.Execution
	body    []byte
}

func newMemoryStore(now func() time.Time) *memoryStore {
	m := &memoryStore{now: now, executions: map[ident.Execution]executionRow{}, gaps: map[job.Key][]job.Gap{}}
	for i := range m.shards {
		m.shards[i].jobs, m.shards[i].deadlines = map[job.Key]job.Record{}, map[string]time.Time{}
	}
	return m
}

func (m *memoryStore) Renew(_ context.Context, node balance.Node, ttl time.Duration) (cluster balance.Cluster, _ error) {
	node.ExpiresAt = m.now().Add(ttl)
	if at := slices.IndexFunc(m.nodes, func(n balance.Node) bool { return n.ID == node.ID }); at >= 0 {
		m.nodes[at] = node
	} else {
		m.nodes = append(m.nodes, node)
	}
	cluster.Nodes = m.live()
	for i := range m.nodes {
		if m.nodes[i].ExpiresAt.After(node.ExpiresAt.Add(ttl)) {
			m.nodes[i].ExpiresAt = node.ExpiresAt
		}
	}
	for i := range m.shards {
		cluster.Shards = append(cluster.Shards, m.shards[i].Holder)
	}
	return cluster, nil
}

func (m *memoryStore) live() []balance.Node {
	now := m.now()
	return slices.DeleteFunc(slices.Clone(m.nodes), func(n balance.Node) bool { return !n.ExpiresAt.After(now) })
}

func (m *memoryStore) Acquire(_ context.Context, node string, number int) (shard.Lease, bool, error) {
	rows := &m.shards[number]
	if rows.Owner != node && slices.ContainsFunc(m.live(), func(n balance.Node) bool { return n.ID == rows.Owner }) {
		return shard.Lease{}, false, nil
	}
	rows.Owner, rows.Token = node, rows.Token+1
	return shard.Lease{Shard: number, Token: rows.Token}, true, nil
}

func (m *memoryStore) Release(_ context.Context, lease shard.Lease) error {
	if rows := &m.shards[lease.Shard]; rows.Token == lease.Token {
		rows.Owner = ""
	}
	return nil
}

func (m *memoryStore) Load(_ context.Context, lease shard.Lease) (shard.Snapshot, error) {
	rows := &m.shards[lease.Shard]
	snapshot := shard.Snapshot{
		Lease: lease, Serial: rows.serial, ReportPosition: rows.reportPosition, Versions: rows.versions, Journal: rows.journal, Troubles: rows.troubles,
		Unfinished: m.where(func(r executionRow) bool { return r.table == shard.Unfinished && r.columns.ID.Shard() == lease.Shard }),
	}
	for _, key := range slices.Sorted(maps.Keys(rows.jobs)) {
		snapshot.Jobs = append(snapshot.Jobs, rows.jobs[key])
	}
	return snapshot, nil
}

// where sorts by id.
func (m *memoryStore) where(match func(executionRow) bool) (found []*execution.Execution) {
	for _, row := range m.executions {
		if match(row) {
			found = append(found, row.columns.WithBody(row.body))
		}
	}
	slices.SortFunc(found, func(a, b *execution.Execution) int { return cmp.Compare(a.ID, b.ID) })
	return found
}

func (m *memoryStore) Finished(_ context.Context, ids []ident.Execution) (found []*execution.Execution, _ error) {
	for _, id := range slices.Compact(slices.Sorted(slices.Values(ids))) {
		if row := m.executions[id]; row.table == shard.History {
			found = append(found, row.columns.WithBody(row.body))
		}
	}
	return found, nil
}

func (m *memoryStore) Commit(_ context.Context, changes []shard.Changes) error {
	for i := range changes {
		if changes[i].LatestSlot.After(m.now()) {
			return engine.ErrEarly
		}
	}
	for i := range changes {
		if changes[i].Token != m.shards[changes[i].Shard].Token {
			return engine.ErrFenced
		}
	}
	for i := range changes {
		if deadline := changes[i].Deadline; !deadline.IsZero() && m.now().After(deadline) {
			return engine.ErrLate
		}
	}
	for i := range changes {
		if err := m.write(&changes[i]); err != nil {
			return err
		}
	}
	return nil
}

// write does not undo itself, since a history ends with a commit that is refused under the current token.
func (m *memoryStore) write(c *shard.Changes) error {
	rows := &m.shards[c.Shard]
	rows.serial, rows.reportPosition, rows.versions = c.Serial, c.ReportPosition, append(rows.versions, c.Superseded...)
	for _, record := range c.Jobs {
		rows.jobs[record.Key] = record
	}
	for _, move := range c.Cursors {
		record := rows.jobs[move.Job]
		if !record.Cursor.Next.Equal(move.From) {
			return engine.ErrStale
		}
		record.Cursor = move.To
		rows.jobs[move.Job] = record
	}
	for _, gap := range c.Gaps {
		m.gaps[gap.Job] = append(slices.DeleteFunc(m.gaps[gap.Job], func(old job.Gap) bool { return old.First.Equal(gap.First) }), gap)
	}
	for _, e := range c.Executions {
		if m.executions[e.ID].table != e.From {
			return engine.ErrStale
		}
		columns := execution.Execution{ID: e.ID, JobKey: e.JobKey, Version: e.Version, ScheduledAt: e.ScheduledAt, EndedAt: e.EndedAt, State: e.State}
		m.executions[e.ID] = executionRow{table: e.To, columns: columns, body: must(e.Body())}
	}
	for _, t := range c.Troubles {
		rows.troubles = slices.DeleteFunc(rows.troubles, func(old shard.TroubleRecord) bool { return old.ID == t.ID })
		if t.ResolvedAt.IsZero() {
			rows.troubles = append(rows.troubles, t)
		}
	}
	requests, entries := len(rows.requests), len(rows.journal)
	rows.requests = slices.DeleteFunc(rows.requests, func(r shard.Request) bool {
		return slices.ContainsFunc(c.Results, func(o shard.RequestResult) bool { return o.Key == r.Key })
	})
	rows.journal = slices.DeleteFunc(rows.journal, func(e shard.JournalEntry) bool { return slices.Contains(c.Flushed, e.Serial) })
	if requests-len(rows.requests) != len(c.Results) || entries-len(rows.journal) != len(c.Flushed) {
		return engine.ErrStale
	}
	if len(c.Journal) > 0 {
		rows.journal = append(rows.journal, shard.JournalEntry{Serial: c.Serial, Fires: c.Journal})
	}
	if len(c.Commands) > 0 {
		rows.outbox = append(rows.outbox, engine.CommandBatch{Shard: c.Shard, Serial: c.Serial, Commands: c.Commands})
	}
	for _, request := range c.FollowUps {
		request.Shard = ident.JobShard(request.Job, shards)
		if err := m.Submit(context.Background(), []shard.Request{request}, request.At.AddDate(0, 0, 30)); err != nil {
			return err
		}
	}
	return nil
}

func (m *memoryStore) Submit(_ context.Context, requests []shard.Request, deadline time.Time) error {
	for _, request := range requests {
		rows := &m.shards[request.Shard]
		if _, used := rows.deadlines[request.Key]; used {
			return fmt.Errorf("the request %q is stored twice", request.Key)
		}
		request.Deadline = deadline
		rows.requests, rows.deadlines[request.Key] = append(rows.requests, request), deadline
		slices.SortStableFunc(rows.requests, func(a, b shard.Request) int { return a.At.Compare(b.At) })
	}
	return nil
}

func (m *memoryStore) Requests(_ context.Context, numbers []int, now time.Time, limit int) (found []shard.Request, _ error) {
	for _, number := range numbers {
		rows, end := &m.shards[number], len(found)+limit
		for i := 0; i < len(rows.requests) && len(found) < end; i++ {
			if rows.deadlines[rows.requests[i].Key].After(now) {
				found = append(found, rows.requests[i])
			}
		}
	}
	return found, nil
}

func (m *memoryStore) CommandBatches(_ context.Context, number int) ([]engine.CommandBatch, error) {
	return slices.Clone(m.shards[number].outbox), nil
}

func (m *memoryStore) DeleteCommandBatches(_ context.Context, upTo map[int]int64) error {
	for number, serial := range upTo {
		m.shards[number].outbox = slices.DeleteFunc(m.shards[number].outbox, func(p engine.CommandBatch) bool { return p.Serial <= serial })
	}
	return nil
}

// ExecutionsBetween is asked only for all time, as is GapsBetween.
func (m *memoryStore) ExecutionsBetween(_ context.Context, key job.Key, _, _ time.Time, _ int) ([]*execution.Execution, error) {
	found := m.where(func(r executionRow) bool { return r.columns.JobKey == key })
	slices.SortStableFunc(found, func(a, b *execution.Execution) int { return a.ScheduledAt.Compare(b.ScheduledAt) })
	return found, nil
}

func (m *memoryStore) GapsBetween(_ context.Context, key job.Key, _, _ time.Time, _ int) ([]job.Gap, error) {
	return slices.SortedFunc(slices.Values(m.gaps[key]), func(a, b job.Gap) int { return a.First.Compare(b.First) }), nil
}
