package safety_test

import (
	"slices"
	"strings"
	"syscall"

	"github.com/hotaru/hotaru/contracts/api"
	"github.com/hotaru/hotaru/contracts/spec"
	"github.com/hotaru/hotaru/e2e/harness"
)

func aHandlerThatIgnoresItsTimeoutIsNotOverlapped(m team) {
	m.start("-a", "-concurrency", "2")
	gate := harness.NewGate(m.t)
	job := m.job("", spec.Job{Schedule: spec.Schedule{Every: "2s"}, Timeout: "1s", Params: map[string]string{"until": gate.Path, "deaf": "yes"}})
	filler := m.job(".filler", spec.Job{Params: until(gate)})
	m.Apply(job, filler)
	m.awaitTrouble(job.ID, api.TroubleUnstopped, true)
	skipped := len(m.executions(job.ID)) - 1
	m.awaitCounts(job.ID, map[string]int{"stopping timeout": 1, "skipped overlap": skipped + 2})
	m.wantStarts(job.ID, 1)

	m.Trigger(filler.ID)
	for _, check := range []string{"attempts", "capacity"} {
		harness.AwaitThat(m.t, "doctor has a finding of "+check, func() bool {
			return slices.ContainsFunc(harness.Must(m.API.Doctor(m.t.Context()))(m.t).Findings, func(f api.Finding) bool {
				return f.Check == check && slices.Contains(f.Groups, m.executor)
			})
		})
	}
	gate.Open()
	m.awaitTrouble(job.ID, api.TroubleUnstopped, false)
	m.awaitCounts(job.ID, map[string]int{"succeeded ": 2})
}

func aFrozenInstanceKeepsItsPlaces(m team) {
	const items = 6
	frozen, gate := m.start("-a"), harness.NewGate(m.t)
	m.start("-b")
	often, first := spec.Schedule{Every: "2s"}, spec.Dispatch{Route: "first"}
	patient := m.job(".patient", spec.Job{Schedule: often, Dispatch: first, Params: until(gate)})
	hasty := m.job(".hasty", spec.Job{Schedule: often, Dispatch: first, Params: until(gate), LostAfter: "1s"})
	batch := m.job(".batch", spec.Job{Dispatch: spec.Dispatch{Mode: "sharding", Items: items}, Params: until(gate)})
	late := m.job(".late", spec.Job{Dispatch: first})
	m.Apply(patient, hasty, batch, late)
	batchID := m.Trigger(batch.ID)
	m.awaitCounts("", map[string]int{"running ": 3})
	harness.AwaitThat(m.t, "every item runs", func() bool { return len(m.Starts(batch.ID)) == items })
	// A skipped slot shows that the instance has been asked about its attempts, well after its last trigger.
	m.awaitCounts(patient.ID, map[string]int{"skipped overlap": 2})

	frozen.Signal(syscall.SIGSTOP)
	harness.Must(m.API.Cancel(m.t.Context(), batchID, api.CancelRequest{}))(m.t)
	if attempts := m.AwaitState(m.Trigger(late.ID), api.Succeeded).Attempts; len(attempts) != 1 || attempts[0].Instance != m.executor+"-b" {
		m.t.Errorf("work that came after the freeze should have gone elsewhere at no cost: %+v", attempts)
	}
	cancelled := m.AwaitState(batchID, api.Cancelled)
	if !strings.HasSuffix(cancelled.Detail, "; 3 of the handlers did not confirm the stop, on "+m.executor+"-a") || cancelled.UnconfirmedStops != items/2 {
		m.t.Errorf("the cancelled execution is %+v", cancelled.Execution)
	}
	m.awaitTrouble(patient.ID, api.TroubleSilent, true)
	m.awaitCounts(hasty.ID, map[string]int{"failed lost": 1, "running ": 1})
	m.awaitCounts(patient.ID, map[string]int{"running silent": 1, "skipped overlap": 10})
	m.wantStarts(patient.ID, 1)

	frozen.Signal(syscall.SIGCONT)
	m.awaitTrouble(patient.ID, api.TroubleSilent, false)
	m.AwaitExecution(batchID, "every stop is confirmed", func(e api.ExecutionDetail) bool {
		return e.State == api.Cancelled && e.UnconfirmedStops == 0 && strings.HasSuffix(e.Detail, "the stop was confirmed")
	})
	m.AwaitExecution(m.executions(hasty.ID)[0].ID, "the attempt that came back has been stopped", func(e api.ExecutionDetail) bool {
		return e.State == api.Failed && strings.HasSuffix(e.Detail, "after a later execution had begun; the stop was confirmed")
	})
	m.wantStarts(patient.ID, 1)
	gate.Open()
	if attempts := m.AwaitState(m.executions(patient.ID)[0].ID, api.Succeeded).Attempts; len(attempts) != 1 {
		m.t.Errorf("the attempt should have gone on: %+v", attempts)
	}
}

func aHandlerThatAShutdownStopsHasItsOwnReason(m team) {
	instance := m.start("-a")
	job := m.job("", spec.Job{Params: until(harness.NewGate(m.t))})
	m.Apply(job)
	id := m.Trigger(job.ID)
	m.AwaitState(id, api.Running)
	instance.Stop()
	if ended := m.AwaitState(id, api.Failed); ended.Reason != "shutdown" {
		m.t.Errorf("it ended as %+v", ended.Execution)
	}
}
