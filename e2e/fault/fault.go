//go:build unix

// Package fault has the harms that tests do to a cluster, one at a time in
// e2e/cluster and e2e/takeover, and at random in e2e/chaos.
package fault

import (
	"syscall"
	"testing"

	"github.com/hotaru/hotaru/e2e/harness"
	"github.com/hotaru/hotaru/shared/testserver"
)

// Fault is a harm that lasts from Strike until Heal. Healing does not wait for
// Hotaru to recover. Both must be called from the test's own goroutine.
type Fault struct {
	Name         string
	Strike, Heal func(testing.TB)
}

// nothing heals a fault that is over at once.
func nothing(testing.TB) {}

// Kill crashes a process, and starts it again.
func Kill(p *harness.Process) Fault {
	strike := func(t testing.TB) {
		if !p.Running() {
			t.Errorf("%s had ended by itself", p.Name)
		}
		p.Kill()
	}
	return Fault{"kill " + p.Name, strike, func(testing.TB) { p.Start() }}
}

// Term shuts a process down, which must go cleanly, and starts it again.
func Term(p *harness.Process) Fault {
	return Fault{"term " + p.Name, func(testing.TB) { p.Stop() }, func(testing.TB) { p.Start() }}
}

// Freeze stops a process with its connections open, and wakes it with all that it believed.
func Freeze(p *harness.Process) Fault {
	return Fault{"freeze " + p.Name, func(testing.TB) { p.Signal(syscall.SIGSTOP) }, func(testing.TB) { p.Signal(syscall.SIGCONT) }}
}

// Server is PostgreSQL, Kafka or Redis.
type Server interface {
	Stop(testing.TB)
	Start(testing.TB)
}

// Outage crashes a server, and starts it again on what it had stored.
func Outage(name string, server Server) Fault {
	return Fault{"stop " + name, server.Stop, server.Start}
}

// Flush deletes every key in Redis.
func Flush(redis *testserver.Redis) Fault { return Fault{"flush redis", redis.Flush, nothing} }

// Topics are the names of a cluster's topics, within its namespace.
var Topics = []string{"commands", "reports", "rosters", "execution-events"}

// DeleteTopic deletes one of Topics, and leaves it to Hotaru to create it again.
func DeleteTopic(kafka *testserver.Kafka, namespace, topic string) Fault {
	return Fault{"delete topic " + topic, func(t testing.TB) { kafka.DeleteTopic(t, namespace+"."+topic) }, nothing}
}

// Cut closes the connections on some links between executors and gateways.
func Cut(links ...*harness.Proxy) Fault {
	return Fault{"cut links", onEach(links, (*harness.Proxy).Cut), nothing}
}

// Stall holds up all that is sent on some links, and then delivers it.
func Stall(links ...*harness.Proxy) Fault {
	return Fault{"stall links", onEach(links, func(p *harness.Proxy) { p.Stall(true) }), onEach(links, func(p *harness.Proxy) { p.Stall(false) })}
}

// Frames are the types of frame that carry an attempt from its trigger to its release.
var Frames = []string{"TRIGGER_JOB", "ACK_JOB", "REPORT_RESULT", "RELEASE_JOB"}

// Lose drops up to count of one of Frames, on each of some links.
func Lose(frame string, count int, links ...*harness.Proxy) Fault {
	return Fault{"lose " + frame, onEach(links, func(p *harness.Proxy) { p.Lose(frame, count) }), onEach(links, func(p *harness.Proxy) { p.Lose(frame, 0) })}
}

func onEach(links []*harness.Proxy, do func(*harness.Proxy)) func(testing.TB) {
	return func(testing.TB) {
		for _, link := range links {
			do(link)
		}
	}
}
