//go:build linux

package bench_test

import (
	"errors"
	"fmt"
	"net/http"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/hotaru/hotaru/contracts/api"
	"github.com/hotaru/hotaru/contracts/client"
	"github.com/hotaru/hotaru/contracts/spec"
	"github.com/hotaru/hotaru/e2e/harness"
	"github.com/hotaru/hotaru/shared/database"
)

// busyRoundTrip is how far away PostgreSQL is for the work "busy".
const busyRoundTrip = 20 * time.Millisecond

func busyName(system string, clients int) string { return fmt.Sprint("busy/", system, "-", clients) }

func (b *bench) busyWorks() map[string]func(*testing.T) figures {
	works := map[string]func(*testing.T) figures{}
	for _, clients := range b.clients {
		works[busyName("postgres", clients)] = func(t *testing.T) figures {
			return b.busyOn(t, serveOn(t, database.Config{URL: distant(t, b.database(t), busyRoundTrip)}), clients)
		}
		works[busyName("cluster", clients)] = func(t *testing.T) figures {
			return b.busyOn(t, clusterOn(t, distant(t, b.database(t), busyRoundTrip)), clients)
		}
	}
	return works
}

// busyOn has jobs fire every second while clients trigger others as fast as they are answered.
// Then it pauses the former, in one bulk action.
func (b *bench) busyOn(t *testing.T, in installation, clients int) figures {
	in.StartRecorder("a")
	later := time.Now().Add(12 * time.Hour)
	triggeredJobs := make([]spec.Job, clients)
	for i := range triggeredJobs {
		triggeredJobs[i] = daily(i, later)
		triggeredJobs[i].Overlap.Policy = "allow"
	}
	in.Apply(triggeredJobs...)
	due := b.dueTime(0)
	firstSlots, scheduledJobs := map[string]time.Time{}, make([]spec.Job, b.busyJobs)
	for i := range scheduledJobs {
		first := due.Add(time.Duration(i) * time.Second / time.Duration(b.busyJobs))
		firstSlots[steadyID(i)] = first
		scheduledJobs[i] = spec.Job{ID: steadyID(i), Group: "pulse", Schedule: spec.Schedule{Every: "1s", Start: first.Format(time.RFC3339Nano)}}
	}
	in.Apply(scheduledJobs...)
	if *full && time.Now().After(due) {
		t.Fatal("setting up took until the work was due")
	}

	time.Sleep(time.Until(due))
	began := time.Now()
	triggered, refused := in.triggerFor(t, clients, time.Duration(b.seconds)*time.Second)
	result := figures{"triggers": float64(len(triggered)) / time.Since(began).Seconds(), "refused": float64(refused)}

	began = time.Now()
	paused := harness.Must(in.API.BulkPause(t.Context(), api.BulkRequest{Selector: api.Selector{Group: "pulse"}}))(t)
	result["pause"] = time.Since(began).Seconds()
	if len(paused.Results) != b.busyJobs || slices.ContainsFunc(paused.Results, func(r api.BulkResult) bool { return r.Outcome != api.BulkDone }) {
		t.Fatalf("the bulk pause of %d jobs answered %+v", b.busyJobs, paused.Results)
	}

	slots := 0
	for _, job := range harness.Must(harness.All(t.Context(), in.API.Jobs(client.JobFilter{Group: "pulse"})))(t) {
		slots += int(job.Status.Pause.At.Sub(firstSlots[job.ID])/time.Second) + 1
	}
	lateness := in.awaitLateness(t, triggered, firstSlots)
	if len(lateness) == 0 || len(lateness) > slots || lateness[0] < 0 || !*full && len(lateness) < slots {
		t.Fatalf("%d slots should each start once, and not early, and %d did: %v", slots, len(lateness), lateness)
	}
	result["dropped"] = float64(slots - len(lateness))
	result["p50"] = lateness[len(lateness)/2].Seconds() * 1000
	result["worst"] = lateness[len(lateness)-1].Seconds() * 1000
	return result
}

// triggerFor has each client trigger a job of its own, over and over. It returns the executions
// that they were given, and how often they were told to come back later.
func (in installation) triggerFor(t *testing.T, clients int, duration time.Duration) (executions []string, refused int64) {
	transport := &http.Transport{MaxIdleConnsPerHost: clients}
	defer transport.CloseIdleConnections()
	caller := &client.Client{URL: in.API.URL, Token: in.API.Token, Transport: transport}
	end := time.Now().Add(duration)
	answers := make([][]string, clients)
	var refusals atomic.Int64
	var callers sync.WaitGroup
	for i := range clients {
		callers.Go(func() {
			for id := daily(i, end).ID; time.Now().Before(end); {
				started, err := caller.Trigger(t.Context(), id, api.TriggerRequest{}, "")
				if err == nil {
					answers[i] = append(answers[i], started.ID)
					continue
				}
				if problem, ok := errors.AsType[*api.Problem](err); !ok || problem.Status != http.StatusServiceUnavailable {
					t.Errorf("trigger %s: %v", id, err)
					return
				}
				refusals.Add(1)
				time.Sleep(time.Second)
			}
		})
	}
	callers.Wait()
	return slices.Concat(answers...), refusals.Load()
}

// awaitLateness waits for all work to end, checks that the triggered executions and
// no others have started, and returns how late each slot started, sorted.
func (in installation) awaitLateness(t *testing.T, triggered []string, scheduled map[string]time.Time) (lateness []time.Duration) {
	harness.AwaitThat(t, "every execution has ended", func() bool {
		return len(harness.Must(in.API.Executions(client.ExecutionFilter{Unfinished: true}).Page(t.Context(), 1, ""))(t).Items) == 0
	})
	var manual []string
	started := map[string]bool{}
	for _, start := range in.Starts("") {
		if _, ok := scheduled[start.Job]; !ok {
			manual = append(manual, start.Execution)
			continue
		}
		slot := fmt.Sprint(start.Job, " ", start.Slot)
		if started[slot] {
			t.Errorf("the slot %s started twice", slot)
		}
		started[slot] = true
		lateness = append(lateness, start.At.Sub(start.Slot))
	}
	slices.Sort(manual)
	slices.Sort(triggered)
	if len(triggered) == 0 || !slices.Equal(manual, triggered) {
		t.Fatalf("%d triggers were answered, and %d started", len(triggered), len(manual))
	}
	slices.Sort(lateness)
	return lateness
}
