// Package safety_test checks P8 from outside, in each shape, with executors that are killed, frozen and stubborn.
package safety_test

import (
	"fmt"
	"slices"
	"sync"
	"testing"

	"github.com/hotaru/hotaru/contracts/api"
	"github.com/hotaru/hotaru/contracts/client"
	"github.com/hotaru/hotaru/contracts/spec"
	"github.com/hotaru/hotaru/e2e/harness"
	"github.com/hotaru/hotaru/shared/database"
	"github.com/hotaru/hotaru/shared/testserver"
)

func TestMain(m *testing.M) { testserver.Main(m) }

var shapes = map[string]func(*testing.T) *harness.Hotaru{
	"SQLite": func(t *testing.T) *harness.Hotaru {
		h, _ := harness.Serve(t, database.Config{DataDir: t.TempDir()})
		return h
	},
	"PostgreSQL": func(t *testing.T) *harness.Hotaru {
		h, _ := harness.Serve(t, database.Config{URL: testserver.PostgresURL(t)})
		return h
	},
	"three services": func(t *testing.T) *harness.Hotaru {
		return harness.StartCluster(t, harness.SharedBacking(t), 2).Hotaru
	},
}

// cases are by the name of their executor.
var cases = map[string]func(team){
	"killed":    workThatHasNotBegunSurvivesItsInstance,
	"joined":    aNewcomerGetsTheWorkThatWaits,
	"stubborn":  aHandlerThatIgnoresItsTimeoutIsNotOverlapped,
	"frozen":    aFrozenInstanceKeepsItsPlaces,
	"undecided": slotsThatWaitForNewsOfALossAllRun,
	"stopped":   aHandlerThatAShutdownStopsHasItsOwnReason,
}

func TestNoWorkIsLostOverlappedOrStarved(t *testing.T) {
	for shape, start := range shapes {
		t.Run(shape, func(t *testing.T) {
			t.Parallel()
			h := start(t)
			// The cases mostly wait, so they are not held to -parallel.
			var running sync.WaitGroup
			for executor, check := range cases {
				running.Go(func() {
					t.Run(executor, func(t *testing.T) { check(team{Hotaru: h.During(t), t: t, executor: executor}) })
				})
			}
			running.Wait()
		})
	}
}

// team is one case's executor, with its jobs in a group of the same name.
type team struct {
	*harness.Hotaru
	t        *testing.T
	executor string
}

// start starts an instance, whose id is the executor's name and the suffix.
func (m team) start(suffix string, flags ...string) *harness.Process {
	m.t.Helper()
	return m.StartRecorderWith(m.executor+suffix, append(flags, "-name", m.executor)...)
}

// job returns a job whose id is the executor's name and the suffix.
func (m team) job(suffix string, doc spec.Job) spec.Job {
	doc.ID, doc.Group, doc.Executor, doc.Handler = m.executor+suffix, m.executor, m.executor, "work"
	return doc
}

func until(gate harness.Gate) map[string]string { return map[string]string{"until": gate.Path} }

// executions returns those of a job, or with "" those of the team, oldest first.
func (m team) executions(job string) []api.Execution {
	m.t.Helper()
	all := harness.Must(harness.All(m.t.Context(), m.API.Executions(client.ExecutionFilter{Job: job, Group: m.executor})))(m.t)
	slices.Reverse(all)
	return all
}

// awaitCounts waits until the executions of a job, or of the team, are at least so many of each "state reason".
func (m team) awaitCounts(job string, want map[string]int) {
	m.t.Helper()
	harness.Await(m.t, func() error {
		got := map[string]int{}
		for _, e := range m.executions(job) {
			got[string(e.State)+" "+e.Reason]++
		}
		for standing, count := range want {
			if got[standing] < count {
				return fmt.Errorf("the executions are %v; want %v", got, want)
			}
		}
		return nil
	})
}

func (m team) awaitTrouble(job string, kind api.TroubleKind, open bool) {
	m.t.Helper()
	harness.AwaitThat(m.t, fmt.Sprintf("%s has the trouble %s: %t", job, kind, open), func() bool {
		troubles := harness.Must(harness.All(m.t.Context(), m.API.Troubles()))(m.t)
		return open == slices.ContainsFunc(troubles, func(t api.Trouble) bool { return t.Job == job && t.Kind == kind })
	})
}

func (m team) wantStarts(job string, want int) {
	m.t.Helper()
	if starts := m.Starts(job); len(starts) != want {
		m.t.Errorf("%s has started %d times; want %d: %+v", job, len(starts), want, starts)
	}
}
