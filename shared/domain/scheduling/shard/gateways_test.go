package shard_test

import (
	"slices"
	"strings"
	"time"

	"github.com/hotaru/hotaru/shared/domain/ident"
	"github.com/hotaru/hotaru/shared/domain/scheduling/shard"
	"github.com/hotaru/hotaru/shared/message"
)

const (
	executor = "billing"
	handler  = "bill"
)

// gateways is the part of a world that stands for gateways and executors.
type gateways struct {
	instances []message.Instance
	// closed has the processes that have left by closing their connections.
	closed       []string
	completeFrom time.Time
	// rostersStopped stops rosters, and reportsUnread stops the reading of reports but for those that a test makes.
	rostersStopped, reportsUnread bool
	// respond, if set, answers each command as it is sent.
	respond func(message.Command) []message.ReportKind
	// sent has the commands that no test has taken yet.
	sent               []message.Command
	sequence, position int64
}

// native returns an instance of our own client. Its session is named after it.
func native(process string) message.Instance {
	return message.Instance{ID: process, Process: process, Native: true, Handlers: []string{handler}, Sessions: []message.Session{{Gateway: "g1", ID: process}}}
}

// natives returns an instance for each letter.
func natives(letters string) (instances []message.Instance) {
	for _, letter := range letters {
		instances = append(instances, native(string(letter)))
	}
	return instances
}

func firefly(process string) message.Instance {
	instance := native(process)
	instance.Native = false
	return instance
}

// reconnected returns the instance with a new session in place of its old ones.
func reconnected(instance message.Instance) message.Instance {
	instance.Sessions = []message.Session{{Gateway: instance.Sessions[0].Gateway + "+", ID: instance.Process}}
	return instance
}

// succeeding and running are ways to respond: handlers that end at once, or never.
func succeeding(c message.Command) []message.ReportKind { return answer(c, message.Succeeded) }
func running(c message.Command) []message.ReportKind    { return answer(c, message.Started) }

// stubborn is a way to respond too: handlers that never end, whatever they are told.
func stubborn(c message.Command) []message.ReportKind {
	if c.Kind == message.Cancel {
		return []message.ReportKind{message.Started}
	}
	return running(c)
}

// overloaded has the one-letter processes refuse, and the others respond as usual.
func overloaded(letters string, usual func(message.Command) []message.ReportKind) func(message.Command) []message.ReportKind {
	return func(c message.Command) []message.ReportKind {
		if strings.Contains(letters, c.Session.ID) {
			return answer(c, message.Refused)
		}
		return usual(c)
	}
}

func answer(c message.Command, kind message.ReportKind) []message.ReportKind {
	if c.Kind == message.Trigger || c.Kind == message.Query {
		return []message.ReportKind{kind}
	}
	return nil
}

// connect makes these the only instances. Any others have closed their connections.
func (w *world) connect(instances ...message.Instance) {
	for _, former := range w.instances {
		w.closed = append(w.closed, former.Process)
	}
	slices.Sort(w.closed)
	w.leaveOnly(instances...)
}

// leaveOnly makes these the only instances. Any others have fallen silent.
func (w *world) leaveOnly(instances ...message.Instance) {
	w.closed = slices.DeleteFunc(slices.Clone(w.closed), func(process string) bool {
		return slices.ContainsFunc(instances, func(i message.Instance) bool { return i.Process == process })
	})
	w.instances = instances
	w.heartbeat()
	w.settle()
}

// heartbeat shows the shard a roster, and that it has no unread reports.
func (w *world) heartbeat() {
	if !w.rostersStopped {
		w.sequence++
		w.shard.ApplyRoster(&message.Roster{
			Shard: ident.GatewayShard(executor), Token: 1, Sequence: w.sequence, At: w.now, CompleteFrom: w.completeFrom,
			Executors: map[string][]message.Instance{executor: w.instances}, Closed: map[string][]string{executor: slices.Clone(w.closed)},
		}, w.now)
	}
	if !w.reportsUnread {
		w.read()
	}
}

func (w *world) read(reports ...message.Report) {
	w.position += int64(len(reports))
	batch := message.ReportBatch{Reports: reports, Position: w.position, Drained: !w.reportsUnread}
	w.shard.ApplyReports(batch, w.store.find(w.shard.UnloadedExecutions(batch), shard.History), w.now, w.now)
}

func (w *world) deliver(commands []message.Command) {
	w.sent = append(w.sent, commands...)
	for _, command := range commands {
		if w.respond == nil {
			return
		}
		for _, kind := range w.respond(command) {
			w.read(w.newReport(command, kind))
		}
	}
}

func (w *world) newReport(command message.Command, kind message.ReportKind) message.Report {
	report := message.Report{Kind: kind, Attempt: command.Attempt, Session: command.Session, At: w.now}
	if kind != message.Undelivered && kind != message.Written {
		report.Process = command.Session.ID
	}
	return report
}

// report answers a command from its own session, now, unless an edit says otherwise.
func (w *world) report(command message.Command, kind message.ReportKind, edits ...func(*message.Report)) {
	report := w.newReport(command, kind)
	for _, edit := range edits {
		edit(&report)
	}
	w.read(report)
	w.settle()
}

func happenedAt(offset time.Duration) func(*message.Report) {
	return func(r *message.Report) { r.At = epoch.Add(offset) }
}

func startedAt(offset time.Duration) func(*message.Report) {
	return func(r *message.Report) { r.StartedAt = epoch.Add(offset) }
}

// takeAll removes and returns the commands of a kind that have been sent.
func (w *world) takeAll(kind message.CommandKind) []message.Command {
	var taken []message.Command
	w.sent = slices.DeleteFunc(w.sent, func(c message.Command) bool {
		if c.Kind == kind {
			taken = append(taken, c)
		}
		return c.Kind == kind
	})
	return taken
}

// take is takeAll where there must be exactly one.
func (w *world) take(kind message.CommandKind) message.Command {
	w.t.Helper()
	taken := w.takeAll(kind)
	if len(taken) != 1 {
		w.t.Fatalf("by %v, %d %s commands were sent; want one", w.now.Sub(epoch), len(taken), kind)
	}
	return taken[0]
}
