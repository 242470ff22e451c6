package sqlstore

import (
	"fmt"
	"log/slog"
	"strings"
	"testing"

	"github.com/hotaru/hotaru/contracts/api"
	"github.com/hotaru/hotaru/contracts/spec"
	"github.com/hotaru/hotaru/scheduler-svc/internal/app/engine"
	"github.com/hotaru/hotaru/scheduler-svc/internal/app/query"
	"github.com/hotaru/hotaru/shared/control"
	"github.com/hotaru/hotaru/shared/domain/execution"
	"github.com/hotaru/hotaru/shared/domain/fault"
	"github.com/hotaru/hotaru/shared/domain/job"
	"github.com/hotaru/hotaru/shared/domain/scheduling/shard"
)

// readInPairs reads a whole list in pages of two, so that ties straddle pages.
func readInPairs[T any](t *testing.T, list func(query.Page) ([]T, error), position func(T) query.Position) []T {
	t.Helper()
	var all []T
	for page := (query.Page{Limit: 2}); len(all) < 100; {
		rows := must(list(page))
		if len(rows) > page.Limit {
			t.Fatalf("a page has %d rows", len(rows))
		}
		all = append(all, rows...)
		if len(rows) < page.Limit {
			break
		}
		page.After = position(rows[len(rows)-1])
	}
	return all
}

func TestJobsAreListedNewestFirst(t *testing.T) {
	onEachStore(t, func(t *testing.T, f *fixture) {
		a, b, c, d, deleted := newJob(0, 1), newJob(0, 2), newJob(0, 3), newJob(0, 4), newJob(0, 5)
		a.CreatedAt, c.CreatedAt, d.CreatedAt = at(9), b.CreatedAt, b.CreatedAt
		b.Group, c.Group, c.Executor, deleted.DeletedAt = "reports", "reports", "printer", at(9)
		f.write(shard.Changes{Lease: f.acquire("a", 0), Jobs: []job.Record{a, b, c, d, deleted}})
		list := func(filter control.JobQuery) []job.Record {
			return readInPairs(t, func(page query.Page) ([]job.Record, error) { return f.ListJobs(f.ctx, filter, page) },
				func(r job.Record) query.Position {
					return query.Position{Major: r.CreatedAt.UnixMicro(), Minor: int64(r.Key)}
				})
		}
		equal(t, "all", list(control.JobQuery{}), []job.Record{a, d, c, b})
		equal(t, "by group", list(control.JobQuery{Groups: []string{"reports", "other"}}), []job.Record{c, b})
		equal(t, "by executor", list(control.JobQuery{Executor: "billing"}), []job.Record{a, d, b})
		equal(t, "by both", list(control.JobQuery{Groups: []string{"reports"}, Executor: "billing"}), []job.Record{b})
		equal(t, "by ids", list(control.JobQuery{IDs: []string{b.ID, "unknown", deleted.ID, a.ID, d.ID}}), []job.Record{a, d, b})
		equal(t, "by ids and group", list(control.JobQuery{IDs: []string{b.ID, a.ID}, Groups: []string{"reports"}}), []job.Record{b})
		equal(t, "by id", must(f.Jobs(f.ctx, []string{"unknown", deleted.ID, c.ID})), []job.Record{c})
		equal(t, "by no id", must(f.Jobs(f.ctx, nil)), nil)
	})
}

func TestJobsAreFoundByLabelAndTextOnlyWhereTheyStand(t *testing.T) {
	onEachStore(t, func(t *testing.T, f *fixture) {
		var records []job.Record
		for n, doc := range []spec.Job{
			{Labels: map[string]string{"db": "a_<b>", "tier": "1"}, Name: "Nightly 100%"},
			{Labels: map[string]string{"db": "ax<b>"}, Name: "Nightly 1000"},
			{Params: map[string]string{"db": "a_<b>", "note": "nightly"}},
			{Params: map[string]string{"db": "a_<b>"}},
			{Labels: map[string]string{`x"db`: "a_<b>", "DB": "a_<b>", "db": "a_<b>c"}, Name: "Überfällige ΟΔΟΣ"},
		} {
			record := newJob(0, n+1)
			doc.ID, doc.Executor, doc.Handler = record.ID, "billing", "bill"
			record.Document = job.Encode(doc)
			records = append(records, record)
		}
		records[1].Pause = &job.Pause{Actor: "ann", At: at(5), Until: at(9)}
		f.write(shard.Changes{Lease: f.acquire("a", 0), Jobs: records})
		list := func(filter control.JobQuery) []job.Record {
			return must(f.ListJobs(f.ctx, filter, query.Page{Limit: 2}))
		}
		equal(t, "by label", list(control.JobQuery{Labels: map[string]string{"db": "a_<b>"}}), records[:1])
		equal(t, "by all labels", list(control.JobQuery{Labels: map[string]string{"db": "ax<b>", "tier": "1"}}), nil)
		equal(t, "in any case", list(control.JobQuery{Search: "NIGHTLY"}), []job.Record{records[1], records[0]})
		equal(t, "with a wildcard of SQL", list(control.JobQuery{Search: "100%"}), records[:1])
		equal(t, "in any case beyond ASCII", list(control.JobQuery{Search: "üBERFÄLLIGE οδος"}), records[4:])
		equal(t, "by id", list(control.JobQuery{Search: "账单.0.3"}), records[2:3])
		equal(t, "not by a key of the document", list(control.JobQuery{Search: "handler"}), nil)
		equal(t, "paused", list(control.JobQuery{Paused: true}), records[1:2])
	})
}

func TestGapsAreListedNewestFirst(t *testing.T) {
	onEachStore(t, func(t *testing.T, f *fixture) {
		record := newJob(0, 1)
		gaps := []job.Gap{newGap(record, 10, 20), newGap(record, 50, 60), newGap(record, 30, 40), newGap(newJob(0, 2), 10, 20)}
		f.write(shard.Changes{Lease: f.acquire("a", 0), Gaps: gaps})
		got := readInPairs(t, func(page query.Page) ([]job.Gap, error) { return f.ListGaps(f.ctx, record.Key, page) },
			func(g job.Gap) query.Position { return query.Position{Major: g.First.UnixMicro()} })
		equal(t, "gaps", got, []job.Gap{gaps[1], gaps[2], gaps[0]})
	})
}

func TestExecutionListsMergeUnfinishedAndHistory(t *testing.T) {
	onEachStore(t, func(t *testing.T, f *fixture) {
		deleted, other := newJob(0, 1), newJob(0, 2)
		deleted.DeletedAt, other.Group = at(9), "reports"
		a, b := newExecution(deleted, 0, 10, execution.Succeeded), newExecution(deleted, 0, 20, execution.Running)
		c, d := newExecution(other, 0, 30, execution.Failed), newExecution(deleted, 0, 40, execution.Failed)
		late := newExecution(deleted, 0, 50, execution.Waiting)
		late.ScheduledAt, a.ScheduledAt = at(5), b.ScheduledAt
		f.write(shard.Changes{Lease: f.acquire("a", 0), Jobs: []job.Record{deleted, other}, Executions: created(a, b, c, d, late)})

		type list = []*execution.Execution
		read := func(jobID string, state execution.State) list {
			return readInPairs(t, func(page query.Page) (list, error) {
				return f.ListExecutions(f.ctx, control.ExecutionQuery{Job: jobID, State: api.State(state)}, page)
			},
				func(e *execution.Execution) query.Position {
					return query.Position{Major: e.ScheduledAt.UnixMicro(), Minor: int64(e.ID)}
				})
		}
		equal(t, "all", read("", ""), list{late, d, c, b, a})
		equal(t, "by job", read(deleted.ID, ""), list{d, b, a, late})
		equal(t, "failed", read("", execution.Failed), list{d, c})
		equal(t, "succeeded", read("", execution.Succeeded), list{a})
		equal(t, "by job and state", read(deleted.ID, execution.Running), list{b})
		equal(t, "of an unknown job", read("unknown", ""), nil)
		for want, filter := range map[*list]control.ExecutionQuery{
			{c}: {Groups: []string{"reports"}}, {late, b}: {Unfinished: true}, {late, d}: {Since: at(40)},
			{c}: {Jobs: []string{other.ID, "unknown"}}, {late, b}: {Jobs: []string{other.ID, deleted.ID}, Unfinished: true},
			{b, a}: {Before: at(30)}, {d, c}: {Since: at(30), Before: at(50)}, {c}: {Before: at(40), State: api.Failed}, {b}: {Before: at(50), Unfinished: true},
			{b, a}:             {Before: at(40), Job: deleted.ID, Groups: []string{"default"}},
			{late, d, c, b, a}: {Before: epoch.AddDate(7000, 0, 0)}, {}: {Since: epoch.AddDate(7000, 0, 0)},
		} {
			equal(t, fmt.Sprintf("%+v", filter), must(f.ListExecutions(f.ctx, filter, firstPage)), *want)
		}
	})
}

func TestListedJobsHaveTheirLatestExecutionsFinishedOrNot(t *testing.T) {
	onEachStore(t, func(t *testing.T, f *fixture) {
		var records []job.Record
		for n := range 60 {
			records = append(records, newJob(0, n+1))
		}
		oldest, newest := records[0], records[59]
		f.write(shard.Changes{Lease: f.acquire("a", 0), Jobs: records, Executions: created(
			newExecution(oldest, 0, 10, execution.Succeeded), newExecution(oldest, 0, 20, execution.Running), newExecution(oldest, 0, 30, execution.Failed),
			newExecution(oldest, 0, 40, execution.Waiting), newExecution(oldest, 0, 5, execution.Stopping), newExecution(oldest, 0, 6, execution.Cancelled),
			newExecution(newest, 0, 50, execution.Skipped),
		)})
		jobs := query.Jobs{Finder: f.Store, Lister: f.Store, RulesCache: engine.NewRulesCache(f.Store, slog.New(slog.DiscardHandler))}
		recent := func(filter control.JobQuery) map[string][]api.State {
			states := map[string][]api.State{}
			for _, found := range must(jobs.List(f.ctx, filter)).Items {
				for _, e := range found.Status.Recent {
					states[found.ID] = append(states[found.ID], e.State)
				}
			}
			return states
		}
		equal(t, "none", recent(control.JobQuery{}), nil)
		equal(t, "two", recent(control.JobQuery{Recent: 2}), map[string][]api.State{oldest.ID: {api.Waiting, api.Failed}, newest.ID: {api.Skipped}})
		equal(t, "four, by id", recent(control.JobQuery{Recent: 4, IDs: []string{"\x00", oldest.ID}}),
			map[string][]api.State{oldest.ID: {api.Waiting, api.Failed, api.Running, api.Succeeded}})
		equal(t, "by an id that none can have", recent(control.JobQuery{Recent: 1, IDs: []string{"\x00"}}), nil)
		equal(t, "the next page of a search that finds nothing",
			must(jobs.List(f.ctx, control.JobQuery{Search: "every", Paging: control.Paging{Limit: 1}})), api.Page[api.Job]{})

		_, err := jobs.List(f.ctx, control.JobQuery{Recent: control.MaxRecent + 1, IDs: make([]string, control.MaxJobIDs+1)})
		if !fault.Is(err, fault.Invalid) || !strings.Contains(err.Error(), "recent: ") || !strings.Contains(err.Error(), "ids: ") {
			t.Errorf("too much of both: %v", err)
		}
	})
}
