//go:build linux

// Package bench_test measures Hotaru beside River. `make bench` runs it in full.
// As a test it runs at a small size, and checks all but the figures.
package bench_test

import (
	"context"
	"flag"
	"fmt"
	"maps"
	"os"
	"slices"
	"strconv"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/hotaru/hotaru/contracts/spec"
	"github.com/hotaru/hotaru/e2e/harness"
	"github.com/hotaru/hotaru/shared/database"
	"github.com/hotaru/hotaru/shared/testserver"
)

var (
	full  = flag.Bool("full", false, "measure at the full size")
	runs  = flag.Int("runs", 3, "how many runs each median is of, with -full")
	chart = flag.String("chart", "", "a file to draw the chart in, with -full")
)

func TestMain(m *testing.M) { testserver.Main(m) }

// size is how much work there is.
type size struct {
	runs, burst, perSecond, seconds, idleJobs, executors, history int
	// busyJobs fire each second beside each number of clients.
	busyJobs int
	clients  []int
	// lead is the least time between setting work up and its being due.
	lead, idleFor time.Duration
}

// bench is one whole benchmark. Every run has a new database on the same server.
type bench struct {
	size
	postgres *testserver.Postgres
	results  results
}

func TestBench(t *testing.T) {
	b := &bench{size: size{
		runs: 1, burst: 100, perSecond: 20, seconds: 1, idleJobs: 500, executors: 20, history: 5000,
		busyJobs: 20, clients: []int{10}, lead: 5 * time.Second,
	}}
	b.results.runs = map[string][]figures{}
	settings := []string{"fsync=off", "jit=off"}
	if *full {
		// Idling for over two minutes takes in the collection that Go forces.
		b.size = size{
			runs: *runs, burst: 50_000, perSecond: 1000, seconds: 20, idleJobs: 1_000_000, executors: 5000, history: 10_000_000,
			busyJobs: 200, clients: []int{50, 500}, lead: 4 * time.Second, idleFor: 125 * time.Second,
		}
		settings = []string{"shared_buffers=1GB", "max_wal_size=8GB", "jit=off"}
	}
	b.postgres = testserver.StartPostgres(t, settings...)
	harness.Program(t, workerProgram)

	// The systems take turns, so that a slow spell of the machine falls on all of them.
	for _, works := range []map[string]func(*testing.T) figures{
		{
			"burst/river":    b.riverBurst,
			"burst/postgres": func(t *testing.T) figures { return b.burstOn(t, b.serve(t), b.burst) },
			"burst/sqlite": func(t *testing.T) figures {
				return b.burstOn(t, serveOn(t, database.Config{DataDir: t.TempDir()}), b.burst)
			},
			"burst/cluster": func(t *testing.T) figures { return b.burstOn(t, b.cluster(t), b.burst) },
		},
		{
			"steady/river":    b.riverSteady,
			"steady/postgres": func(t *testing.T) figures { return b.steadyOn(t, b.serve(t)) },
			"steady/cluster":  func(t *testing.T) figures { return b.steadyOn(t, b.cluster(t)) },
		},
		{"tenfold": func(t *testing.T) figures { return b.burstOn(t, b.serve(t), 10*b.burst) }},
		b.busyWorks(),
	} {
		for range b.runs {
			for _, name := range slices.Sorted(maps.Keys(works)) {
				runWork(t, name, func(t *testing.T) { b.results.add(t, name, works[name](t)) })
			}
		}
	}
	runWork(t, "history", b.longHistory)
	for range b.runs {
		runWork(t, "crowd", func(t *testing.T) { b.results.add(t, "crowd", b.crowd(t)) })
	}
	runWork(t, "idle", b.idle)

	if !*full || t.Failed() {
		return // A median without the failed run would flatter.
	}
	fmt.Print(b.results.table(b.clients))
	if *chart != "" {
		if err := os.WriteFile(*chart, []byte(b.results.chart()), 0o644); err != nil {
			t.Fatal(err)
		}
	}
}

// runWork gives a work the machine to itself only if its figures count.
func runWork(t *testing.T, name string, work func(*testing.T)) {
	t.Run(name, func(t *testing.T) {
		if !*full {
			t.Parallel()
		}
		work(t)
	})
}

// installation is Hotaru with its default settings.
type installation struct {
	*harness.Hotaru
	processes []*harness.Process
	url       string
}

func serveOn(t *testing.T, store database.Config) installation {
	h, server := harness.Serve(t, store)
	return installation{h, []*harness.Process{server}, store.URL}
}

func (b *bench) serve(t *testing.T) installation {
	return serveOn(t, database.Config{URL: b.database(t)})
}

func (b *bench) cluster(t *testing.T) installation { return clusterOn(t, b.database(t)) }

// clusterOn has one of each service, the gateway second.
func clusterOn(t *testing.T, url string) installation {
	c := harness.StartCluster(t, harness.Backing{DatabaseURL: url, RedisURL: testserver.RedisURL(t), Brokers: testserver.KafkaBrokers(t)}, 1)
	in := installation{Hotaru: c.Hotaru, url: url}
	for _, node := range c.Nodes() {
		in.processes = append(in.processes, node.Process)
	}
	return in
}

// database is emptied afterwards, so that no later run pays for its vacuuming.
func (b *bench) database(t *testing.T) string {
	url := b.postgres.NewDatabase(t)
	t.Cleanup(func() { run(t, url, `DROP SCHEMA IF EXISTS public, scheduler, admin CASCADE`, `CHECKPOINT`) })
	return url
}

func run(t *testing.T, url string, statements ...string) {
	t.Helper()
	ctx := context.WithoutCancel(t.Context())
	db := harness.Must(pgx.Connect(ctx, url))(t)
	defer db.Close(ctx)
	for _, statement := range statements {
		harness.Must(db.Exec(ctx, statement))(t)
	}
}

// apply saves that many jobs, 10,000 a call, and returns how long it took.
func (in installation) apply(count int, job func(i int) spec.Job) time.Duration {
	began := time.Now()
	for first := 0; first < count; first += 10_000 {
		jobs := make([]spec.Job, min(10_000, count-first))
		for i := range jobs {
			jobs[i] = job(first + i)
			jobs[i].Executor, jobs[i].Handler = "worker", "work"
		}
		in.Apply(jobs...)
	}
	return time.Since(began)
}

// daily returns a job of its own that is due each day at that time.
func daily(i int, at time.Time) spec.Job {
	return spec.Job{
		ID: fmt.Sprint("bills.", i), Params: map[string]string{"account": strconv.Itoa(i)},
		Schedule: spec.Schedule{Cron: at.In(time.FixedZone("", 8*60*60)).Format("5 4 15 * * *"), Zone: "Asia/Shanghai"},
	}
}
