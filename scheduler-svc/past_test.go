package scheduler_test

import (
	"log/slog"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/hotaru/hotaru/contracts/spec"
	"github.com/hotaru/hotaru/scheduler-svc/internal/adapters/sqlstore"
	"github.com/hotaru/hotaru/scheduler-svc/internal/app/command"
	"github.com/hotaru/hotaru/scheduler-svc/internal/app/diagnostics"
	"github.com/hotaru/hotaru/scheduler-svc/internal/app/engine"
	"github.com/hotaru/hotaru/scheduler-svc/internal/app/query"
	"github.com/hotaru/hotaru/shared/database"
	"github.com/hotaru/hotaru/shared/domain/ident"
	"github.com/hotaru/hotaru/shared/domain/scheduling/shard"
	"github.com/hotaru/hotaru/shared/message"
	"github.com/hotaru/hotaru/shared/testserver"
)

func TestMain(m *testing.M) { testserver.Main(m) }

const jobID = "bills"

// past plays the days before today on one shard, into a real store, which the use cases then read.
type past struct {
	t          *testing.T
	store      *sqlstore.Store
	shard      *shard.Shard
	slots      query.Slots
	executions command.Executions
	finder     *diagnostics.Troubles
	doctor     diagnostics.Doctor
	begin, now time.Time
	// result is how the one instance answers an attempt.
	result   message.ReportKind
	sequence int64
}

func onEachStore(t *testing.T, test func(t *testing.T, p *past)) {
	t.Helper()
	testserver.Databases(t, func(t *testing.T, cfg database.Config) {
		store, log := must(sqlstore.Open(t.Context(), cfg, 1)), slog.New(slog.DiscardHandler)
		t.Cleanup(func() { _ = store.Close() })
		clock := must(engine.NewClock(t.Context(), store, log))
		lease, _, err := store.Acquire(t.Context(), "node", 0)
		p := &past{t: t, store: store, begin: clock.Now().UTC().Truncate(24*time.Hour).AddDate(0, 0, -3), result: message.Succeeded}
		p.now, p.shard = p.begin, shard.Load(must(shard.Snapshot{Lease: lease}, err), rand.New(rand.NewPCG(1, 2)).Uint64, p.begin)
		rules := engine.NewRulesCache(store, log)
		node := engine.NewNode(engine.NodeConfig{ID: "node", Shards: 1, CommitLoops: 1}, engine.Stores{}, nil, clock, rules, log)
		p.slots = query.Slots{Store: store, Jobs: store, Zones: store, RulesCache: rules, Clock: clock, Retention: 30 * 24 * time.Hour}
		p.executions = command.Executions{Slots: p.slots, Requester: command.Requester{Clock: clock}}
		p.finder = &diagnostics.Troubles{Store: store, Jobs: store, Slots: p.slots, Rosters: &node.Rosters}
		p.doctor = diagnostics.Doctor{
			Cluster:  diagnostics.Cluster{Store: store, Node: node, RulesCache: rules, Clock: clock, Integrations: &diagnostics.Integrations{}},
			Troubles: store, Jobs: store, Rosters: &node.Rosters, Rules: rules.Current, Vacuum: &diagnostics.VacuumMonitor{Store: store, Now: clock.Now},
		}
		test(t, p)
	})
}

// must panics, which fails the test with the caller's line in the trace.
func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func (p *past) hour(n float64) time.Time { return p.begin.Add(time.Duration(n * float64(time.Hour))) }

// wakeAt moves the clock at once, so the slots on the way are missed.
func (p *past) wakeAt(hours ...float64) {
	for _, n := range hours {
		p.now = p.hour(n)
		p.settle()
	}
}

func (p *past) settle() {
	p.sequence++
	instance := message.Instance{ID: "host-a", Process: "a", Native: true, Handlers: []string{"bill"}, Sessions: []message.Session{{Gateway: "g", ID: "1"}}}
	p.shard.ApplyRoster(&message.Roster{
		Shard: ident.GatewayShard("billing"), Token: 1, Sequence: p.sequence, At: p.now, Executors: map[string][]message.Instance{"billing": {instance}},
	}, p.now)
	for batch := (message.ReportBatch{Drained: true}); ; {
		p.shard.ApplyReports(batch, nil, p.now, p.now)
		if p.shard.Advance(p.now, 100) == 0 && p.shard.Urgency() == shard.NoChanges {
			return
		}
		changes := p.shard.TakeChanges(p.now, false)
		changes.Results, batch.Reports = nil, nil // No request was stored.
		must(0, p.store.Commit(p.t.Context(), []shard.Changes{changes}))
		for _, c := range slices.Concat(changes.Commands, changes.Transient) {
			if c.Kind == message.Trigger || c.Kind == message.Query {
				batch.Reports = append(batch.Reports, message.Report{Kind: p.result, Attempt: c.Attempt, Session: c.Session, At: p.now, Error: "no paper"})
			}
		}
	}
}

func (p *past) ask(request shard.Request) {
	request.Job, request.Actor, request.At = jobID, "user:ann", p.now
	p.shard.ApplyRequest(request, p.now)
	p.settle()
}

func (p *past) save(doc spec.Job) {
	doc.ID, doc.Executor, doc.Handler = jobID, "billing", "bill"
	p.ask(shard.Request{Kind: shard.Save, Jobs: []spec.Job{doc}})
}

func mentions(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%q lacks %q", text, part)
		}
	}
}
