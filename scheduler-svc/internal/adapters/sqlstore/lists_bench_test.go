package sqlstore

import (
	"fmt"
	"testing"
	"time"

	"github.com/hotaru/hotaru/contracts/spec"
	"github.com/hotaru/hotaru/scheduler-svc/internal/app/query"
	"github.com/hotaru/hotaru/shared/control"
	"github.com/hotaru/hotaru/shared/database"
	"github.com/hotaru/hotaru/shared/domain/execution"
	"github.com/hotaru/hotaru/shared/domain/ident"
	"github.com/hotaru/hotaru/shared/domain/job"
	"github.com/hotaru/hotaru/shared/domain/scheduling/shard"
	"github.com/hotaru/hotaru/shared/testserver"
)

const benchJobs = 50_000

// benchJob is rare in every way if it is one of the oldest three, which a list reaches last.
func benchJob(n int) job.Record {
	record := newJob(n%testShards, n+1)
	doc := spec.Job{
		ID: fmt.Sprintf("billing.tenant-%d.daily", n), Name: fmt.Sprint("Daily bills of tenant ", n), Group: fmt.Sprint("team-", n%20),
		Labels: map[string]string{"db": "orders", "tier": "2"}, Executor: "billing-executor", Handler: "generateBills",
		Params: map[string]string{"tenant": fmt.Sprint(n), "tier": "1"}, Schedule: spec.Schedule{Cron: "0 0 2 * * *", Zone: "Asia/Shanghai"},
	}
	if n < 3 {
		doc.Name, doc.Group, doc.Executor, doc.Labels["tier"], record.Pause = "Überfällig", "rare", "rare", "1", &job.Pause{Actor: "ann", At: epoch}
	}
	record.ID, record.Group, record.Executor, record.Document, record.Cursor.Next = doc.ID, doc.Group, doc.Executor, job.Encode(doc), at(6*hour)
	return record
}

// BenchmarkLists reads what a console asks for, from 50,000 jobs and a day of 240,000 executions.
func BenchmarkLists(b *testing.B) {
	b.Run("sqlite", func(b *testing.B) { benchmarkLists(b, database.Config{DataDir: b.TempDir()}) })
	b.Run("postgres", func(b *testing.B) { benchmarkLists(b, database.Config{URL: testserver.PostgresURL(b)}) })
}

func benchmarkLists(b *testing.B, cfg database.Config) {
	f := open(b, cfg)
	lease, records := f.acquire("a", 0), make([]job.Record, benchJobs)
	for n := range records {
		records[n] = benchJob(n)
	}
	for first := 0; first < benchJobs; first += 10_000 {
		f.write(shard.Changes{Lease: lease, Jobs: records[first : first+10_000]})
	}
	for past := range 24 {
		changes := shard.Changes{Lease: lease}
		for n := range 10_000 {
			e := startedAfter(time.Millisecond, newExecution(records[benchJobs-1-n%1000], 0, -past*hour+n/1000*60, execution.Succeeded))
			e.ID += ident.NewExecution(int64(n), 0)
			changes.Executions = append(changes.Executions, created(e)...)
		}
		f.write(changes)
	}
	if cfg.URL != "" {
		must(f.db.Write.ExecContext(f.ctx, `VACUUM ANALYZE`)) // As autovacuum does within a minute.
	}

	for _, c := range []struct {
		name   string
		filter control.JobQuery
		found  int
	}{
		{"all", control.JobQuery{}, 50},
		{"search-common", control.JobQuery{Search: "BILLS"}, 50},
		{"search-rare", control.JobQuery{Search: "überFÄLLIG"}, 3},
		{"search-none", control.JobQuery{Search: "nowhere"}, 0},
		{"search-only-in-other-fields", control.JobQuery{Search: "shanghai"}, 0},
		{"paused", control.JobQuery{Paused: true}, 3},
		{"executor", control.JobQuery{Executor: "rare"}, 3},
		{"groups", control.JobQuery{Groups: []string{"rare", "none"}}, 3},
		{"labels", control.JobQuery{Labels: map[string]string{"db": "orders", "tier": "1"}}, 3},
		{"ids", control.JobQuery{IDs: []string{records[0].ID, records[9].ID, "none"}}, 2},
	} {
		b.Run(c.name, func(b *testing.B) {
			for b.Loop() {
				if found := len(must(f.ListJobs(f.ctx, c.filter, query.Page{Limit: 50}))); found != c.found {
					b.Fatalf("found %d", found)
				}
			}
		})
	}
	b.Run("recent-50x10", func(b *testing.B) {
		var keys []job.Key
		for _, record := range records[benchJobs-50:] {
			keys = append(keys, record.Key)
		}
		for b.Loop() {
			must(f.RecentExecutions(f.ctx, keys, 10))
		}
	})
	b.Run("activity-first", func(b *testing.B) {
		for b.Loop() {
			f.viewer().get()
		}
	})
	b.Run("activity-every-5s", func(b *testing.B) {
		v := f.viewer()
		for v.get(); b.Loop(); v.get() {
			v.now = v.now.Add(5 * time.Second)
		}
	})
}

// BenchmarkSearchColumns is what lists add to the saving of a job.
func BenchmarkSearchColumns(b *testing.B) {
	for record := benchJob(9); b.Loop(); {
		searchColumnsOf(&record)
	}
}
