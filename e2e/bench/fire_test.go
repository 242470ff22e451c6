//go:build linux

package bench_test

import (
	"crypto/rand"
	"encoding/json"
	"fmt"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/riverqueue/river"
	"github.com/riverqueue/river/riverdriver/riverpgxv5"
	"github.com/riverqueue/river/rivermigrate"

	"github.com/hotaru/hotaru/contracts/api"
	"github.com/hotaru/hotaru/contracts/client"
	"github.com/hotaru/hotaru/contracts/spec"
	"github.com/hotaru/hotaru/e2e/harness"
	"github.com/hotaru/hotaru/e2e/stopwatch"
)

const workerProgram = "e2e/cmd/worker"

// dueTime leaves room to set up that many jobs.
func (b *bench) dueTime(jobs int) time.Time {
	return time.Now().Add(b.lead + time.Duration(jobs)*200*time.Microsecond).Truncate(time.Second).Add(time.Second)
}

// measure waits for a worker to have done count jobs, the first of which is due at due.
func measure(t *testing.T, worker *harness.Process, count int, due time.Time, servers ...*harness.Process) figures {
	t.Helper()
	if *full && time.Until(due) < time.Second {
		t.Fatal("setting up took until the work was due")
	}
	time.Sleep(time.Until(due))
	busy := machineCPU(t)
	code := worker.Wait()
	busy = machineCPU(t) - busy

	var reading stopwatch.Reading
	lines := strings.Split(strings.TrimSpace(worker.Output()), "\n")
	if err := json.Unmarshal([]byte(lines[len(lines)-1]), &reading); err != nil || code != 0 || strings.Contains(worker.Output(), "before Hotaru has every result") {
		t.Fatalf("the worker ended with %d: %v", code, err)
	}
	if reading.Starts != count || reading.Distinct != count || reading.Min < 0 {
		t.Fatalf("%d jobs should each start once, and not early: %+v", count, reading)
	}
	peak := reading.PeakMemory
	for _, server := range servers {
		peak += harness.Must(procOf(t, server).NewStatus())(t).VmHWM
	}
	return figures{
		"last": reading.Max.Seconds(), "durable": reading.Durable.Sub(due).Seconds(), "cpu": busy, "peak": float64(peak) / (1 << 20),
		"p50": reading.P50.Seconds() * 1000, "p99": reading.P99.Seconds() * 1000,
	}
}

func (in installation) startWorker(count int) *harness.Process {
	return in.StartExecutor(strings.ToLower(rand.Text()), nil, workerProgram, "-count", strconv.Itoa(count))
}

func (b *bench) burstOn(t *testing.T, in installation, count int) figures {
	worker, due := in.startWorker(count), b.dueTime(count)
	took := in.apply(count, func(i int) spec.Job { return daily(i, due) })
	if in.url != "" {
		run(t, in.url, `VACUUM ANALYZE`)
	}
	result := measure(t, worker, count, due, in.processes...)
	result["apply"] = took.Seconds()

	in.expectSuccesses(t, due, count)
	return result
}

// expectSuccesses looks for a second execution of a slot, which the worker may have left too soon to see.
// The jobs have no retries, so one that succeeded had one attempt that started.
func (in installation) expectSuccesses(t *testing.T, since time.Time, count int) {
	t.Helper()
	succeeded := 0
	for e, err := range in.API.Executions(client.ExecutionFilter{Since: since}).All(t.Context()) {
		succeeded++
		if err != nil || e.State != api.Succeeded {
			t.Fatalf("got %+v: %v", e, err)
		}
	}
	if succeeded != count {
		t.Fatalf("%d executions for %d slots", succeeded, count)
	}
}

func steadyID(i int) string { return fmt.Sprint("pulse.", i) }

// steadyOn has each job fire every second, and the jobs spread evenly over the second.
func (b *bench) steadyOn(t *testing.T, in installation) figures {
	count := b.perSecond * b.seconds
	worker, due := in.startWorker(count), b.dueTime(0)
	in.apply(b.perSecond, func(i int) spec.Job {
		start := due.Add(time.Duration(i) * time.Second / time.Duration(b.perSecond))
		end := start.Add(time.Duration(b.seconds)*time.Second - time.Millisecond)
		return spec.Job{ID: steadyID(i), Schedule: spec.Schedule{Every: "1s", Start: start.Format(time.RFC3339Nano), End: end.Format(time.RFC3339Nano)}}
	})
	result := measure(t, worker, count, due, in.processes...)
	in.expectSuccesses(t, due, count)
	return result
}

func (b *bench) riverBurst(t *testing.T) figures {
	return b.river(t, b.burst, 0, "-workers=10000", "-poll=10ms")
}

func (b *bench) riverSteady(t *testing.T) figures {
	return b.river(t, b.perSecond*b.seconds, time.Second/time.Duration(b.perSecond), "-workers=2000", "-poll=1ms")
}

// river schedules count jobs, each apart from the one before.
func (b *bench) river(t *testing.T, count int, apart time.Duration, tuning ...string) figures {
	url := b.database(t)
	pool := harness.Must(pgxpool.New(t.Context(), url))(t)
	defer pool.Close()
	harness.Must(harness.Must(rivermigrate.New(riverpgxv5.New(pool), nil))(t).Migrate(t.Context(), rivermigrate.DirectionUp, nil))(t)
	worker := harness.Start(t, "river", nil, append([]string{harness.Program(t, workerProgram), "-river", url, "-count", strconv.Itoa(count)}, tuning...)...)

	// River makes scheduled jobs available ahead of their time, in a pass every 5 s.
	due, jobs := b.dueTime(count), make([]river.InsertManyParams, count)
	if *full {
		due = due.Add(b.lead)
	}
	for i := range jobs {
		jobs[i] = river.InsertManyParams{Args: stopwatch.RiverJob{Key: strconv.Itoa(i)}, InsertOpts: &river.InsertOpts{ScheduledAt: due.Add(time.Duration(i) * apart)}}
	}
	harness.Must(harness.Must(river.NewClient(riverpgxv5.New(pool), &river.Config{}))(t).InsertManyFast(t.Context(), jobs))(t)
	run(t, url, `VACUUM ANALYZE`)
	return measure(t, worker, count, due)
}
