package app

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/hotaru/hotaru/shared/control"
	"github.com/hotaru/hotaru/shared/domain/fault"
	"github.com/hotaru/hotaru/shared/message"
)

func TestAFullGatewaySendsAnExecutorElsewhereUntilASessionCloses(t *testing.T) {
	registration := Registration{Key: "key", Executor: "billing", Instance: message.Instance{ID: "a", Labels: map[string]string{"zone": "eu"}}}
	for i := range 10 {
		registration.Instance.Handlers = append(registration.Instance.Handlers, fmt.Sprintf("%0100d", i))
	}
	for cause, nearlyFill := range map[string]func(*Gateway){
		"20000 sessions": func(g *Gateway) {
			for i := range maxSessions - 1 {
				g.sessions[fmt.Sprint("other ", i)] = nil
			}
		},
		"64 MiB of handler names": func(g *Gateway) { g.nameBytes = maxNameBytes - 1500 },
	} {
		g := New(Config{Standby: func() bool { return false }})
		g.keys.current.Store(&keyList{byHash: map[string]control.Key{control.HashKey("key"): {}}, started: time.Now()})
		nearlyFill(g)
		last, err := g.Open(t.Context(), registration, nil)
		if err != nil {
			t.Fatalf("below %s: %v", cause, err)
		}
		if _, err := g.Open(t.Context(), registration, nil); !fault.Is(err, fault.Unavailable) || !strings.Contains(err.Error(), cause) {
			t.Errorf("past %s: %v", cause, err)
		}
		last.Close(true)
		if _, err := g.Open(t.Context(), registration, nil); err != nil {
			t.Errorf("below %s again: %v", cause, err)
		}
	}
}

func TestLongReportsCrowdTheQueueLongBeforeTheirNumberDoes(t *testing.T) {
	text := strings.Repeat("x", 4<<10)
	long := message.Report{Error: text, Progress: &message.Progress{Checkpoint: text}}
	q := newReportQueue(nil, nil)
	fill := func(from *quota) (taken int) {
		for q.tryAdd(from, long) == nil {
			taken++
		}
		return taken
	}
	const room = crowdedBytes / (8 << 10)
	if flooder, other := fill(&quota{}), fill(&quota{}); flooder != room || other != minQuota {
		t.Errorf("it took %d of a flood and %d of another session, want %d and %d", flooder, other, room, minQuota)
	}
	q.remove(room + minQuota)
	if again := fill(&quota{}); again != room {
		t.Errorf("once they were published it took %d", again)
	}
}
