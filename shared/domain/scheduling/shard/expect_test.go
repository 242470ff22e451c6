package shard_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/hotaru/hotaru/contracts/api"
	"github.com/hotaru/hotaru/shared/domain/execution"
	"github.com/hotaru/hotaru/shared/domain/fault"
	"github.com/hotaru/hotaru/shared/domain/scheduling/shard"
	"github.com/hotaru/hotaru/shared/message"
)

func equal[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got, cmpopts.EquateEmpty()); diff != "" {
		t.Fatalf("%s (-want +got):\n%s", what, diff)
	}
}

func describe(state execution.State, reason execution.Reason) string {
	return strings.TrimSpace(fmt.Sprint(state, " ", reason))
}

// expect checks every stored execution, oldest first, as "slot state reason".
func (w *world) expect(want ...string) {
	w.t.Helper()
	var got []string
	for _, e := range w.store.all() {
		got = append(got, fmt.Sprint(e.ScheduledAt.Sub(epoch), " ", describe(e.State, e.Reason)))
	}
	equal(w.t, fmt.Sprint("executions at ", w.now.Sub(epoch)), got, want)
}

// expectGaps checks every stored gap, as "first-last slots reason".
func (w *world) expectGaps(want ...string) {
	w.t.Helper()
	var got []string
	for _, gap := range w.store.gaps {
		got = append(got, fmt.Sprintf("%v-%v %d %s", gap.First.Sub(epoch), gap.Last.Sub(epoch), gap.Slots, gap.Reason))
	}
	equal(w.t, "gaps", got, want)
}

// expectAttempts checks the attempts of the oldest execution, as "instance state reason".
func (w *world) expectAttempts(want ...string) {
	w.t.Helper()
	var got []string
	for _, attempt := range w.oldest().Attempts {
		got = append(got, attempt.Instance+" "+describe(execution.State(attempt.State), execution.Reason(attempt.Reason)))
	}
	equal(w.t, fmt.Sprint("attempts at ", w.now.Sub(epoch)), got, want)
}

// expectItems checks the items of the oldest execution, as "instance state reason".
func (w *world) expectItems(want ...string) {
	w.t.Helper()
	var got []string
	for _, item := range w.oldest().Items {
		got = append(got, strings.TrimSpace(item.Instance+" "+describe(execution.State(item.State), execution.Reason(item.Reason))))
	}
	equal(w.t, fmt.Sprint("items at ", w.now.Sub(epoch)), got, want)
}

// receivers returns the one-letter processes that commands went to, in order.
func receivers(commands []message.Command) (names string) {
	for _, command := range commands {
		names += command.Session.ID
	}
	return names
}

func (w *world) expectNo(kind message.CommandKind) {
	w.t.Helper()
	equal(w.t, fmt.Sprint(kind, " commands by ", w.now.Sub(epoch)), len(w.takeAll(kind)), 0)
}

func (w *world) expectRefusal(request shard.Request, kind fault.Kind, mentions string) {
	w.t.Helper()
	if got := w.ask(request).Fault; got == nil || got.Kind != kind || !strings.Contains(got.Error(), mentions) {
		w.t.Fatalf("%s got %v; want a fault of kind %s that mentions %q", request.Kind, got, kind, mentions)
	}
}

func (w *world) oldest() api.ExecutionDetail { return w.store.all()[0].DetailView() }
