//go:build linux

package bench_test

import (
	"context"
	"crypto/rand"
	"fmt"
	"log/slog"
	"maps"
	"net/http"
	"net/http/httptest"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/prometheus/procfs"

	"github.com/hotaru/hotaru/contracts/api"
	"github.com/hotaru/hotaru/contracts/client"
	"github.com/hotaru/hotaru/contracts/executor"
	"github.com/hotaru/hotaru/contracts/spec"
	"github.com/hotaru/hotaru/e2e/harness"
	"github.com/hotaru/hotaru/shared/domain/ident"
)

func procOf(t *testing.T, process *harness.Process) procfs.Proc {
	return harness.Must(procfs.NewProc(process.PID()))(t)
}

func statOf(t *testing.T, process *harness.Process) procfs.ProcStat {
	return harness.Must(procOf(t, process).Stat())(t)
}

// machineCPU returns the seconds that all processors have worked, so that servers count too.
func machineCPU(t *testing.T) float64 {
	cpu := harness.Must(harness.Must(procfs.NewDefaultFS())(t).Stat())(t).CPUTotal
	return cpu.User + cpu.Nice + cpu.System + cpu.IRQ + cpu.SoftIRQ
}

// idle restarts Hotaru on many jobs that are not due, and one in each shard that is.
func (b *bench) idle(t *testing.T) {
	in := b.serve(t)
	server, later := in.processes[0], time.Now().Add(12*time.Hour)
	in.apply(b.idleJobs, func(i int) spec.Job { return daily(i, later.Add(time.Duration(i%3600)*time.Second)) })
	in.StartRecorder("a")
	// With a channel, Hotaru keeps looking for troubles.
	hook := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {}))
	defer hook.Close()
	harness.Must(in.API.AllowHost(t.Context(), hook.Listener.Addr().String(), ""))(t)
	harness.Must(in.API.PutChannel(t.Context(), api.Channel{Name: "hook", Type: api.ChannelWebhook, URL: hook.URL, Secret: rand.Text()}, ""))(t)
	probes := map[int]spec.Job{}
	for i, shards := 0, len(in.AwaitShares(1).Shards); len(probes) < shards; i++ {
		probes[ident.JobShard(steadyID(i), shards)] = spec.Job{ID: steadyID(i), Schedule: spec.Schedule{Every: "1s"}}
	}
	for range b.runs {
		in.Apply(slices.Collect(maps.Values(probes))...)
		server.Stop()
		began := time.Now()
		server.Start()
		first := map[string]time.Time{}
		var last time.Time
		harness.AwaitThat(t, "every shard fires", func() bool {
			for _, start := range in.Starts("") {
				if start.At.After(began) && first[start.Job].IsZero() {
					first[start.Job], last = start.At, start.At
				}
			}
			return len(first) == len(probes)
		})
		in.AwaitReady()
		for _, probe := range probes {
			if err := in.API.DeleteJob(t.Context(), probe.ID, ""); err != nil {
				t.Fatal(err)
			}
		}
		before, machine, from := statOf(t, server), machineCPU(t), time.Now()
		time.Sleep(b.idleFor)
		b.results.add(t, "idle", figures{
			"firing": last.Sub(began).Seconds(), "core": 100 * (statOf(t, server).CPUTime() - before.CPUTime()) / time.Since(from).Seconds(),
			"machine": 100 * (machineCPU(t) - machine) / time.Since(from).Seconds(),
			"peak":    float64(harness.Must(procOf(t, server).NewStatus())(t).VmHWM) / (1 << 20),
		})
	}
}

// crowd connects instances of 100 executors to one gateway.
func (b *bench) crowd(t *testing.T) figures {
	in := b.cluster(t)
	gateway := in.processes[1]
	before := statOf(t, gateway).ResidentMemory()
	ctx, stop := context.WithCancel(t.Context())
	var instances sync.WaitGroup
	defer instances.Wait()
	defer stop()
	for i := range b.executors {
		instance := executor.New(executor.Config{
			Name: fmt.Sprint("service-", i%100), Instance: fmt.Sprint("pod-", i), Gateways: in.Gateways, Key: in.Key, Log: slog.New(slog.DiscardHandler),
		})
		instance.Handle("work", func(context.Context, *executor.Execution) error { return nil })
		instances.Go(func() {
			if err := instance.Run(ctx); err != nil {
				t.Error(err)
			}
		})
	}
	harness.AwaitThat(t, "all are listed", func() bool {
		listed := 0
		for _, e := range harness.Must(harness.All(t.Context(), in.API.Executors()))(t) {
			listed += len(e.Instances)
		}
		return listed == b.executors
	})
	time.Sleep(b.idleFor / 10) // Several heartbeats.
	return figures{"each": float64(statOf(t, gateway).ResidentMemory()-before) / 1024 / float64(b.executors)}
}

// longHistory fires steadily while retention works through a history of which half has expired.
func (b *bench) longHistory(t *testing.T) {
	in := b.serve(t)
	b.steadyOn(t, in)
	in.processes[0].Stop()
	// No API writes the past, so real executions are copied back in time, over 60 days.
	apart := (59 * 24 * time.Hour / time.Duration(b.history)).Microseconds()
	run(t, in.url, fmt.Sprintf(`
		INSERT INTO scheduler.history (id, job_key, version, scheduled_at, ended_at, state, body)
		SELECT id - back * 1024, job_key, version, scheduled_at - back, ended_at - back, state, body
		FROM (SELECT step * %d::bigint AS back FROM generate_series(%d, 1, -1) AS step) AS steps,
			(SELECT DISTINCT ON (job_key) * FROM scheduler.history) AS model`, apart*int64(b.perSecond), b.history/b.perSecond),
		`VACUUM ANALYZE scheduler.history`, `CHECKPOINT`)
	db := harness.Must(pgx.Connect(t.Context(), in.url))(t)
	defer db.Close(t.Context())
	oldest := func() (id int64) {
		if err := db.QueryRow(t.Context(), `SELECT min(id) FROM scheduler.history`).Scan(&id); err != nil {
			t.Fatal(err)
		}
		return id
	}
	seeded := oldest()
	in.processes[0].Start()
	harness.AwaitThat(t, "retention deletes", func() bool { return oldest() > seeded })
	in.AwaitReady()

	for n := range b.runs {
		result := b.steadyOn(t, in)
		began := time.Now()
		page := harness.Must(in.API.Executions(client.ExecutionFilter{Job: steadyID(n)}).Page(t.Context(), 0, ""))(t)
		result["page"] = time.Since(began).Seconds() * 1000
		if len(page.Items) != 100 {
			t.Errorf("a page has %d executions", len(page.Items))
		}
		if at := oldest(); *full {
			harness.AwaitThat(t, "retention was still deleting", func() bool { return oldest() > at })
		}
		b.results.add(t, "history", result)
	}
}
