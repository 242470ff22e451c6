package roster_test

import (
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/hotaru/hotaru/shared/domain/gateway/roster"
	"github.com/hotaru/hotaru/shared/message"
)

func TestSessionsOfOneProcessMakeOneInstance(t *testing.T) {
	entry := func(executor, id, process, gateway string, second int64, draining bool) roster.Entry {
		return roster.Entry{Executor: executor, OpenedAt: time.Unix(second, 0), Instance: message.Instance{
			ID: id, Process: process, Draining: draining, Sessions: []message.Session{{Gateway: gateway, ID: "1"}},
		}}
	}
	got := roster.Merge([]roster.Entry{
		entry("billing", "b", "new", "g1", 5, false),
		entry("billing", "a", "p", "g2", 2, false),
		entry("orders", "a", "p", "g1", 1, false),
		entry("billing", "b", "old", "g1", 1, false),
		entry("billing", "a", "p", "g3", 1, true),
	})
	on := func(gateways ...string) (sessions []message.Session) {
		for _, gateway := range gateways {
			sessions = append(sessions, message.Session{Gateway: gateway, ID: "1"})
		}
		return sessions
	}
	want := map[string][]message.Instance{
		"billing": {
			{ID: "a", Process: "p", Draining: true, Sessions: on("g3", "g2")},
			{ID: "b", Process: "new", Sessions: on("g1")},
			{ID: "b", Process: "old", Sessions: on("g1")},
		},
		"orders": {{ID: "a", Process: "p", Sessions: on("g1")}},
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}
