package admin_test

import (
	"cmp"
	"context"
	"crypto/rand"
	"log/slog"
	"maps"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/hotaru/hotaru/contracts/api"
	"github.com/hotaru/hotaru/contracts/spec"
	"github.com/hotaru/hotaru/shared/control"
	"github.com/hotaru/hotaru/shared/domain/fault"
	"github.com/hotaru/hotaru/shared/domain/job"
	"github.com/hotaru/hotaru/shared/httpserve"
	"github.com/hotaru/hotaru/shared/rpc"
)

// fakeScheduler keeps jobs in memory and notes each call. Every job has one
// execution, whose id is the job's.
type fakeScheduler struct {
	client *rpc.Client

	mu   sync.Mutex
	jobs map[string]api.Job
	// ranIn has the group of each execution whose job has moved since.
	ranIn map[string]string
	// entries is the scheduler's part of the audit log, newest first.
	entries []api.AuditEntry
	// cluster is told only in a diagnosis. The lists come besides what is always told.
	cluster    api.Cluster
	troubles   []api.Trouble
	findings   []api.Finding
	unfinished []api.Execution
	executors  []api.Executor

	last    any
	changes int
	refusal *fault.Error
}

func answer[Request, Reply any](f *fakeScheduler, server *rpc.Server, method rpc.Method[Request, Reply], do func(Request) (Reply, error)) {
	method.Handle(server, func(_ context.Context, request Request) (reply Reply, err error) {
		f.mu.Lock()
		defer f.mu.Unlock()
		f.last = request
		switch f.last.(type) {
		case control.Save, control.JobChange, control.Trigger, control.Origin, control.Drain,
			control.ExecutionChange, control.CalendarChange, control.CordonChange, control.Rollback, control.Backfill, control.ZoneLoad:
			f.changes++
		}
		if f.refusal != nil {
			return reply, &fault.Error{Kind: f.refusal.Kind, Message: f.refusal.Message, Coded: f.refusal.Coded, Fields: f.refusal.Fields}
		}
		return do(request)
	})
}

func startScheduler(t *testing.T) *fakeScheduler {
	pipe, log := rpc.NewPipe(), slog.New(slog.DiscardHandler)
	f := &fakeScheduler{client: pipe.Client(secret), jobs: map[string]api.Job{}, ranIn: map[string]string{}}
	server := rpc.NewServer(secret, log)
	change := func(call control.JobChange) (api.Job, error) { return f.job(call.Job) }

	answer(f, server, control.SaveJobs, f.save)
	answer(f, server, control.GetJob, f.job)
	answer(f, server, control.PauseJob, change)
	answer(f, server, control.ResumeJob, change)
	answer(f, server, control.DeleteJob, func(call control.JobChange) (struct{}, error) {
		_, err := f.job(call.Job)
		delete(f.jobs, call.Job)
		return struct{}{}, err
	})
	answer(f, server, control.GetExecution, f.execution)
	answer(f, server, control.TriggerJob, func(call control.Trigger) (api.ExecutionDetail, error) { return f.execution(call.Job) })
	answer(f, server, control.ListJobs, func(query control.JobQuery) (api.Page[api.Job], error) {
		jobs := slices.AppendSeq([]api.Job{}, maps.Values(f.jobs))
		for i := range jobs {
			if found, _ := f.execution(jobs[i].ID); query.Recent > 0 {
				jobs[i].Status.Recent = []api.Execution{found.Execution}
			}
		}
		return api.Page[api.Job]{Items: jobs}, nil
	})
	answer(f, server, control.ListExecutions, func(query control.ExecutionQuery) (api.Page[api.Execution], error) {
		page := api.Page[api.Execution]{Items: []api.Execution{}}
		for _, found := range f.unfinished {
			if found.State == query.State && found.CreatedAt.Before(query.Before) {
				page.Items = append(page.Items, found)
			}
		}
		for id := range f.jobs {
			if found, _ := f.execution(id); (query.Job == "" || query.Job == id) && query.Before.IsZero() {
				page.Items = append(page.Items, found.Execution)
			}
		}
		return page, nil
	})
	answer(f, server, control.ListGaps, func(control.JobPaging) (api.Page[api.Gap], error) {
		return api.Page[api.Gap]{Items: []api.Gap{{Slots: 3, Reason: "paused"}}}, nil
	})
	answer(f, server, control.ListExecutors, func(struct{}) (api.Page[api.Executor], error) {
		return api.Page[api.Executor]{Items: append([]api.Executor{{Name: "c"}, {Name: "a"}, {Name: "b"}}, f.executors...)}, nil
	})
	answer(f, server, control.ListVersions, func(query control.JobPaging) (api.Page[api.JobVersion], error) {
		first, _ := f.execution(query.Job)
		return api.Page[api.JobVersion]{Items: []api.JobVersion{{Version: 2, Job: f.jobs[query.Job].Job}, {Version: 1, Job: spec.Job{Group: first.Group}}}}, nil
	})
	operate := func(call control.ExecutionChange) (api.ExecutionDetail, error) { return f.execution(call.Execution) }
	answer(f, server, control.CancelExecution, operate)
	answer(f, server, control.RetryExecution, operate)
	answer(f, server, control.GetLogs, func(query control.LogQuery) (api.Logs, error) {
		return api.Logs{Chunks: []api.LogChunk{{Text: "a line of " + query.Execution}}, Next: query.After + 1}, nil
	})
	answer(f, server, control.ListCalendars, func(struct{}) ([]spec.Calendar, error) {
		return []spec.Calendar{{Name: "holidays", Excluded: []string{"2030-01-02"}}, {Name: "audit"}}, nil
	})
	answer(f, server, control.SaveCalendar, func(call control.CalendarChange) (spec.Calendar, error) { return call.Calendar, nil })
	answer(f, server, control.DeleteCalendar, func(control.CalendarChange) (struct{}, error) { return struct{}{}, nil })
	answer(f, server, control.ListCordons, func(struct{}) ([]api.Cordon, error) {
		return []api.Cordon{{Executor: "b"}, {Executor: "a", Instance: "1"}, {Executor: "a"}}, nil
	})
	answer(f, server, control.SetCordon, func(control.CordonChange) (struct{}, error) { return struct{}{}, nil })
	answer(f, server, control.GetCluster, func(struct{}) (api.Cluster, error) { return api.Cluster{}, nil })
	answer(f, server, control.DrainNode, func(control.Drain) (struct{}, error) { return struct{}{}, nil })
	answer(f, server, control.ConfirmClock, func(control.Origin) (struct{}, error) {
		for i := range f.cluster.Nodes {
			f.cluster.Nodes[i].ClockJumpMillis = 0
		}
		return struct{}{}, nil
	})
	answer(f, server, control.SchedulerReady, func(struct{}) (struct{}, error) { return struct{}{}, nil })
	answer(f, server, control.ReleaseFiring, func(control.Origin) (struct{}, error) {
		f.cluster.Held = false
		return struct{}{}, nil
	})
	answer(f, server, control.RollbackJob, func(call control.Rollback) (api.Job, error) { return f.job(call.Job) })
	answer(f, server, control.BackfillJob, func(call control.Backfill) (api.Backfill, error) {
		return api.Backfill{Executions: []string{call.Job}}, nil
	})
	answer(f, server, control.GetZones, func(control.ZoneQuery) (api.ZoneData, error) { return api.ZoneData{}, nil })
	answer(f, server, control.LoadZones, func(control.ZoneLoad) (api.LoadedZones, error) { return api.LoadedZones{}, nil })
	// A node asks this by itself, so it does not count as the last call.
	control.GetZoneArchive.Handle(server, func(context.Context, string) (api.ZoneArchive, error) { return api.ZoneArchive{}, nil })
	f.answerDiagnostics(server)

	background(t, func(ctx context.Context) error { return httpserve.Run(ctx, pipe, server, log) })
	return f
}

// answerDiagnostics tells of every job whoever asks, so that it is admin-svc that must hold back.
func (f *fakeScheduler) answerDiagnostics(server *rpc.Server) {
	answer(f, server, control.PlanJobs, func(call control.Save) (api.Plan, error) {
		return api.Plan{Jobs: []api.PlannedJob{{Saved: api.Saved{ID: call.Jobs[0].ID}}}}, nil
	})
	answer(f, server, control.ExplainSlot, func(period control.Period) (control.Grouped[api.Why], error) {
		found, err := f.job(period.Job)
		return control.Grouped[api.Why]{Group: found.Group, Answer: api.Why{Execution: found.ID}}, err
	})
	answer(f, server, control.ListSlots, func(period control.Period) (control.Grouped[api.Slots], error) {
		found, err := f.job(period.Job)
		return control.Grouped[api.Slots]{Group: found.Group, Answer: api.Slots{Slots: []api.Slot{{Execution: found.ID}}}}, err
	})
	answer(f, server, control.GetActivity, func(control.ActivityQuery) (api.Activity, error) {
		return api.Activity{Past: []api.PastHour{{Succeeded: 7}}}, nil
	})
	answer(f, server, control.ListTroubles, func(control.TroubleQuery) (troubles control.Troubles, _ error) {
		for id, found := range f.jobs {
			troubles.Items = append(troubles.Items, api.Trouble{ID: id, Kind: api.TroubleFailed, Job: id, Groups: []string{found.Group}})
		}
		troubles.Items = append(troubles.Items, f.troubles...)
		return troubles, nil
	})
	answer(f, server, control.Diagnose, func(struct{}) (diagnosis control.Diagnosis, _ error) {
		for id, found := range f.jobs {
			diagnosis.Findings = append(diagnosis.Findings, api.Finding{Check: "instances", Detail: id, Groups: []string{found.Group}})
			for _, channel := range found.Alerts.Channels {
				diagnosis.Channels = append(diagnosis.Channels, control.ChannelUse{Channel: channel, Group: found.Group, Job: id})
			}
		}
		diagnosis.Findings = append(diagnosis.Findings, f.findings...)
		diagnosis.Cluster = f.cluster
		return diagnosis, nil
	})
	answer(f, server, control.ListAudit, func(query control.AuditQuery) ([]api.AuditEntry, error) {
		entries := slices.DeleteFunc(slices.Clone(f.entries), func(entry api.AuditEntry) bool {
			return !query.BeforeAt.IsZero() && !entry.At.Before(query.BeforeAt) || query.Actor != "" && query.Actor != entry.Actor
		})
		return entries[:min(len(entries), query.Limit)], nil
	})
}

// addAuditEntry adds to the scheduler's part of the audit log.
func (f *fakeScheduler) addAuditEntry(action, subject, group string) {
	f.mu.Lock()
	defer f.mu.Unlock()
	at := time.Now().Truncate(time.Microsecond)
	if len(f.entries) > 0 && !at.After(f.entries[0].At) {
		at = f.entries[0].At.Add(time.Microsecond)
	}
	f.entries = slices.Insert(f.entries, 0, api.AuditEntry{ID: rand.Text(), At: at, Actor: "hotaru", Action: action, Subject: subject, Group: group})
}

func (f *fakeScheduler) save(call control.Save) (api.Applied, error) {
	applied := api.Applied{Jobs: []api.Saved{}}
	for _, doc := range call.Jobs {
		if version, stated := call.Versions[doc.ID]; stated && version != f.jobs[doc.ID].Status.Version {
			return api.Applied{}, fault.New(fault.Conflict, "test", "job %q has been edited since version %d", doc.ID, version)
		}
		outcome := api.Created
		if _, exists := f.jobs[doc.ID]; exists {
			outcome = api.Updated
		}
		f.jobs[doc.ID] = api.Job{Job: job.WithDefaults(doc), Status: api.JobStatus{Version: f.jobs[doc.ID].Status.Version + 1}}
		applied.Jobs = append(applied.Jobs, api.Saved{ID: doc.ID, Outcome: outcome, Warnings: []string{"take care"}})
	}
	return applied, nil
}

func (f *fakeScheduler) job(id string) (api.Job, error) {
	found, ok := f.jobs[id]
	if !ok {
		return found, fault.New(fault.NotFound, "test", "there is no job %q", id)
	}
	return found, nil
}

func (f *fakeScheduler) execution(id string) (api.ExecutionDetail, error) {
	found, err := f.job(id)
	return api.ExecutionDetail{Execution: api.Execution{ID: id, Job: id, Group: cmp.Or(f.ranIn[id], found.Group)}}, err
}

func (f *fakeScheduler) put(id, group string) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.jobs[id] = api.Job{Job: spec.Job{ID: id, Group: group, Labels: map[string]string{"db": "main"}}}
}

// move puts a job in another group, and leaves its execution behind.
func (f *fakeScheduler) move(id, group string) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.ranIn[id], f.jobs[id] = f.jobs[id].Group, api.Job{Job: spec.Job{ID: id, Group: group}}
}

// set changes what the scheduler has to tell.
func (f *fakeScheduler) set(change func()) {
	f.mu.Lock()
	defer f.mu.Unlock()
	change()
}

// refuse makes every call fail, until it is called with nil.
func (f *fakeScheduler) refuse(refusal *fault.Error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.refusal = refusal
}

func (f *fakeScheduler) changeCount() int {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.changes
}

func lastCall[Request any](t *testing.T, f *fakeScheduler) Request {
	t.Helper()
	f.mu.Lock()
	defer f.mu.Unlock()
	request, ok := f.last.(Request)
	if !ok {
		t.Fatalf("the last call was %#v, not a %T", f.last, request)
	}
	return request
}
