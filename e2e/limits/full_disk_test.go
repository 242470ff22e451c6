//go:build linux

package limits_test

import (
	"context"
	"database/sql"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/hotaru/hotaru/contracts/api"
	"github.com/hotaru/hotaru/contracts/client"
	"github.com/hotaru/hotaru/contracts/executor"
	"github.com/hotaru/hotaru/contracts/spec"
	"github.com/hotaru/hotaru/e2e/harness"
)

func TestAFullDiskIsNamedAndCostsOnlyTime(t *testing.T) {
	t.Parallel()
	disks := map[string]func(*testing.T) disk{"a limit on files": limitedFiles}
	if err := canMount(t); err == nil {
		disks["no space"] = smallFileSystem
	} else {
		t.Logf("only a limit on files is tried, since this system lets no user mount: %v", err)
	}
	t.Run("PostgreSQL, then room", func(t *testing.T) {
		t.Parallel()
		testFullDisk(t, tablesThatCannotGrow(t), false)
	})
	for name, newDisk := range disks {
		for ending, crashes := range map[string]bool{"then room": false, "then a crash": true} {
			t.Run(name+", "+ending, func(t *testing.T) {
				t.Parallel()
				testFullDisk(t, newDisk(t), crashes)
			})
		}
	}
}

const tickInterval = 200 * time.Millisecond

func testFullDisk(t *testing.T, d disk, crashes bool) {
	ctx := t.Context()
	h, server, url := harness.Launch(t, d.launcher, d.store, "HOTARU_SHARDS=2")
	h.LogIn(url)
	handlers := &witness{release: make(chan struct{}), starts: map[string]int{}}
	h.RunExecutor("billing", 1, h.Key, handlers.work)
	tick := billingJob("tick")
	tick.Schedule, tick.Overlap = spec.Schedule{Every: spec.Duration(tickInterval.String())}, spec.Overlap{Policy: "allow"}
	h.Apply(tick, billingJob("ordinary"), billingJob("held"))
	awaitTickAfter(t, h, time.Now())
	held := h.AwaitState(h.Trigger("held"), api.Running).ID

	d.fill(server)
	harness.AwaitThat(t, "/readyz names the cause", func() bool { return isRefusal(h.API.Ready(ctx), http.StatusServiceUnavailable, d.cause) })
	close(handlers.release)
	keys := checkChangesAreRefused(t, h, d.cause)
	// An operator can still look.
	harness.Must(h.API.Login(ctx, "admin", h.Password))(t)
	h.AwaitState(held, api.Running)
	harness.Result{Stdout: server.Output()}.Expect(t, true, d.cause)

	if crashes {
		crashAndMakeRoom(t, d, server)
	} else {
		d.free(server)
	}
	h.AwaitReady()
	if attempts := h.AwaitState(held, api.Succeeded).Attempts; len(attempts) != 1 {
		t.Errorf("the execution that ended meanwhile has the attempts %+v", attempts)
	}
	awaitTickAfter(t, h, time.Now())
	runOrdinaryJob(h)
	checkHistory(t, h, handlers)
	if stored := harness.Must(harness.All(ctx, h.API.Keys()))(t); len(stored) != 1+keys {
		t.Errorf("%d keys were added to the first, and there are %+v", keys, stored)
	}
	if jobs := harness.Must(harness.All(ctx, h.API.Jobs(client.JobFilter{})))(t); len(jobs) != 3 {
		t.Errorf("the jobs are %+v", jobs)
	}
	server.Stop()
	if d.view != "" {
		checkIntegrity(t, d.view)
	}
}

// checkChangesAreRefused returns how many keys it could add first, since admin's file may have had some room left.
func checkChangesAreRefused(t *testing.T, h *harness.Hotaru, cause string) (keys int) {
	ctx := t.Context()
	wantRefusal(t, http.StatusServiceUnavailable, cause, func() error { return errorOf(h.API.Trigger(ctx, "ordinary", api.TriggerRequest{}, "")) })
	wantRefusal(t, http.StatusServiceUnavailable, cause, func() error { return errorOf(h.API.Apply(ctx, api.NewApplyRequest(billingJob("refused")))) })
	wantRefusal(t, http.StatusServiceUnavailable, cause, func() error {
		for ; keys < 100; keys++ {
			if _, err := h.API.CreateKey(ctx, api.KeyRequest{Name: fmt.Sprint("key-", keys), Executors: []string{"billing"}}); err != nil {
				return err
			}
		}
		return nil
	})
	return keys
}

func crashAndMakeRoom(t *testing.T, d disk, server *harness.Process) {
	server.Kill()
	if d.launcher != nil {
		before := len(server.Output())
		server.Start()
		harness.AwaitThat(t, "a start on the full disk names the cause", func() bool { return strings.Contains(server.Output()[before:], d.cause) })
		server.Kill() // It may have got as far as serving, in the room of a file that it has made anew.
		d.free(server)
	}
	server.Start()
}

// witness counts the starts of each execution, and holds the job "held" until release is closed.
type witness struct {
	release chan struct{}
	mu      sync.Mutex
	starts  map[string]int
}

func (w *witness) work(ctx context.Context, e *executor.Execution) error {
	w.mu.Lock()
	w.starts[e.ID]++
	w.mu.Unlock()
	if e.Job != "held" {
		return nil
	}
	select {
	case <-w.release:
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

func awaitTickAfter(t *testing.T, h *harness.Hotaru, instant time.Time) {
	harness.AwaitThat(t, "the job fires", func() bool {
		page := harness.Must(h.API.Executions(client.ExecutionFilter{Job: "tick", State: api.Succeeded}).Page(t.Context(), 1, ""))(t)
		return len(page.Items) > 0 && page.Items[0].ScheduledAt.After(instant)
	})
}

// checkHistory holds what is stored against what the executor has seen, and against the schedule.
func checkHistory(t *testing.T, h *harness.Hotaru, handlers *witness) {
	ctx := t.Context()
	harness.Must(h.API.Pause(ctx, "tick", api.PauseRequest{}))(t)
	var history []api.Execution
	harness.AwaitThat(t, "every execution has ended", func() bool {
		history = harness.Must(harness.All(ctx, h.API.Executions(client.ExecutionFilter{})))(t)
		return !slices.ContainsFunc(history, func(e api.Execution) bool { return !e.State.Finished() })
	})
	handlers.mu.Lock()
	defer handlers.mu.Unlock()
	var ticks []time.Time
	for _, execution := range history {
		if starts := handlers.starts[execution.ID]; starts != 1 || execution.State != api.Succeeded {
			t.Errorf("%+v was started %d times", execution, starts)
		}
		if execution.Job == "tick" {
			ticks = append(ticks, execution.ScheduledAt)
		}
	}
	if len(handlers.starts) != len(history) || len(history) != len(ticks)+2 {
		t.Errorf("%d executions were started, and %d are stored, of which all but two should be the %d ticks", len(handlers.starts), len(history), len(ticks))
	}

	slices.SortFunc(ticks, time.Time.Compare)
	first, last := ticks[0], ticks[len(ticks)-1]
	accounted := len(ticks)
	for _, gap := range harness.Must(harness.All(ctx, h.API.Gaps("tick")))(t) {
		if gap.First.After(first) && gap.Last.Before(last) {
			accounted += 1 + int(gap.Last.Sub(gap.First)/tickInterval)
		}
	}
	if due := 1 + int(last.Sub(first)/tickInterval); accounted != due || len(slices.CompactFunc(ticks, time.Time.Equal)) != len(ticks) {
		t.Errorf("%d slots were due, and %d have an execution or a gap; the executions are for %v", due, accounted, ticks)
	}
}

// checkIntegrity reads copies, since SQLite would resolve the path into the test's own mounts.
func checkIntegrity(t *testing.T, view string) {
	copies := t.TempDir()
	check(t, os.CopyFS(copies, os.DirFS(view)))
	for _, name := range []string{"scheduler.db", "admin.db"} {
		db := harness.Must(sql.Open("sqlite", "file:"+filepath.Join(copies, name)+"?mode=rw"))(t)
		var verdict string
		if err := db.QueryRowContext(t.Context(), `PRAGMA integrity_check`).Scan(&verdict); err != nil || verdict != "ok" {
			t.Errorf("%s: %s %v", name, verdict, err)
		}
		check(t, db.Close())
	}
}
