package sqlstore

import (
	"context"
	"crypto/rand"
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/hotaru/hotaru/contracts/spec"
	"github.com/hotaru/hotaru/scheduler-svc/internal/app/command"
	"github.com/hotaru/hotaru/scheduler-svc/internal/app/query"
	"github.com/hotaru/hotaru/shared/database"
	"github.com/hotaru/hotaru/shared/domain/execution"
	"github.com/hotaru/hotaru/shared/domain/ident"
	"github.com/hotaru/hotaru/shared/domain/job"
	"github.com/hotaru/hotaru/shared/domain/scheduling/balance"
	"github.com/hotaru/hotaru/shared/domain/scheduling/shard"
	"github.com/hotaru/hotaru/shared/message"
	"github.com/hotaru/hotaru/shared/testserver"
)

func TestMain(m *testing.M) { testserver.Main(m) }

const testShards = 4

// epoch is in the past, so that the database's clock has reached every slot near it.
var epoch = time.Date(2025, 3, 1, 12, 0, 0, 0, time.UTC)

func at(seconds int) time.Time { return epoch.Add(time.Duration(seconds) * time.Second) }

// fixture is an empty store. Tests use its ports, and SQL only to do damage.
type fixture struct {
	*Store
	t   testing.TB
	ctx context.Context
	cfg database.Config
}

// onEachStore runs test on SQLite and on PostgreSQL.
func onEachStore(t *testing.T, test func(t *testing.T, f *fixture)) {
	t.Helper()
	testserver.Databases(t, func(t *testing.T, cfg database.Config) { test(t, open(t, cfg)) })
}

func open(t testing.TB, cfg database.Config) *fixture {
	t.Helper()
	store, err := Open(t.Context(), cfg, testShards)
	f := &fixture{Store: store, t: t, ctx: t.Context(), cfg: cfg}
	f.ok(err)
	t.Cleanup(func() { _ = store.Close() })
	return f
}

func (f *fixture) ok(err error) {
	f.t.Helper()
	if err != nil {
		f.t.Fatal(err)
	}
}

// must panics, which fails the test with the caller's line in the trace.
func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func equal[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got, cmpopts.EquateEmpty()); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

func (f *fixture) join(node string, ttl time.Duration) balance.Cluster {
	f.t.Helper()
	return must(f.Renew(f.ctx, balance.Node{ID: node, StartedAt: epoch}, ttl))
}

func (f *fixture) acquire(node string, number int) shard.Lease {
	f.t.Helper()
	lease, acquired, err := f.Acquire(f.ctx, node, number)
	if err != nil || !acquired {
		f.t.Fatalf("%s did not get shard %d: %v", node, number, err)
	}
	return lease
}

func (f *fixture) write(changes ...shard.Changes) {
	f.t.Helper()
	f.ok(f.Commit(f.ctx, changes))
}

// load sorts the jobs, whose order the port leaves open.
func (f *fixture) load(lease shard.Lease) shard.Snapshot {
	snapshot := must(f.Load(f.ctx, lease))
	slices.SortFunc(snapshot.Jobs, func(a, b job.Record) int { return int(a.Key - b.Key) })
	return snapshot
}

func (f *fixture) damage(statement string, args ...any) {
	f.t.Helper()
	if count := must(rowsAffected(f.db.Write.ExecContext(f.ctx, statement, args...))); count == 0 {
		f.t.Fatalf("no row matches %s", statement)
	}
}

// newJob returns the nth job of a shard, created n seconds after the epoch.
func newJob(number, n int) job.Record {
	id := fmt.Sprintf("账单.%d.%d", number, n)
	doc := spec.Job{ID: id, Executor: "billing", Handler: "bill", Schedule: spec.Schedule{Every: "10s"}}
	return job.Record{
		Key: job.NewKey(number, int64(n)), ID: id, Version: 1, Document: job.Encode(doc), Group: "default", Executor: doc.Executor,
		CreatedAt: at(n), UpdatedAt: at(n), Cursor: job.Cursor{Next: at(n + 10)},
	}
}

// newExecution returns an execution that was scheduled and created that many
// seconds after the epoch. If state is final, it took a second.
func newExecution(of job.Record, number, second int, state execution.State) *execution.Execution {
	e := &execution.Execution{
		ID: ident.NewExecution(shard.SerialAt(at(second)), number), JobKey: of.Key, Version: of.Version, ScheduledAt: at(second), State: state,
		Job: of.ID, Group: of.Group, Cause: execution.Scheduled, CreatedAt: at(second),
		Items: []execution.Item{{Attempts: []execution.Attempt{{Nonce: 1<<64 - 1, Process: "p", DispatchedAt: at(second)}}}},
	}
	if state.Finished() {
		e.EndedAt = at(second + 1)
	}
	return e
}

func created(executions ...*execution.Execution) []shard.ExecutionWrite {
	writes := make([]shard.ExecutionWrite, len(executions))
	for i, e := range executions {
		writes[i] = shard.ExecutionWrite{Execution: e, To: shard.Unfinished}
		if e.State.Finished() {
			writes[i].To = shard.History
		}
	}
	return writes
}

func newGap(of job.Record, first, last int) job.Gap {
	return job.Gap{Job: of.Key, First: at(first), Last: at(last), Slots: 2, Reason: job.GapPaused, Actor: "ann", Detail: "audit", Awaited: 7}
}

func newCommands(nonce uint64) []message.Command {
	return []message.Command{{
		Kind: message.Trigger, Session: message.Session{Gateway: "g", ID: "1"}, Attempt: ident.Attempt{Execution: 1024, Nonce: nonce},
		IssuedAt: epoch, Work: &message.Work{Job: "j", Handler: "bill", Params: map[string]string{"tenant": `"甲"\`}, ScheduledAt: epoch},
	}}
}

func newRequest(number int, key string, second int) shard.Request {
	return shard.Request{Shard: number, Key: key, Kind: shard.Trigger, Actor: "ann", At: at(second), Job: "j", Params: map[string]string{"a": "b"}}
}

var firstPage = query.Page{Limit: 100}

func newEntry() shard.AuditEntry {
	return shard.AuditEntry{ID: rand.Text(), At: epoch, Actor: "ann", Action: "test", Subject: "rules"}
}

// change makes a change to the rules under a new key.
func (f *fixture) change(write func(command.Transaction) error) error {
	_, err := f.Decide(f.ctx, rand.Text(), time.Now().Add(time.Hour), func(tx command.Transaction) (command.Decision, error) {
		if _, err := tx.LockRules(f.ctx); err != nil {
			return command.Decision{}, err
		}
		return command.Decision{}, write(tx)
	})
	return err
}

// waiting returns a shard's requests as they were submitted, which is without their deadlines.
func (f *fixture) waiting(number int, now time.Time, limit int) []shard.Request {
	requests := must(f.Requests(f.ctx, []int{number}, now, limit))
	for i := range requests {
		requests[i].Deadline = time.Time{}
	}
	return requests
}

// results returns the results so far of the requests with a key, by shard.
func (f *fixture) results(key string) map[int]shard.RequestResult {
	return must(f.ResultsByKey(f.ctx, []string{key}))[key]
}
