package simulation_test

import (
	"time"

	"github.com/hotaru/hotaru/shared/message"
)

// bus stands for Kafka. It keeps worse order than Kafka does, since each message is late by itself.
type bus struct {
	w         *world
	downUntil time.Duration
	reports   [shards][]message.Report
}

// transmit has a message arrive once, or under faults never, late or more than once. It reports whether it arrives on time.
func (b *bus) transmit(arrive func()) (onTime bool) {
	w, delay := b.w, 2*ms
	if w.rollFault(lostMessages) {
		return false
	}
	late := w.rollFault(lateMessages)
	if late {
		delay = w.drawFaultDuration() / 2
	}
	if w.rollFault(repeatedMessages) {
		w.after(oneOf(w, w.latency(), w.drawFaultDuration()), arrive)
	}
	w.after(delay, arrive)
	return !late
}

// receive has a program take a message, once it can reach the bus.
func (b *bus) receive(a *actor, cutUntil *time.Duration, take func()) {
	switch wait := max(b.downUntil, *cutUntil) - b.w.now; {
	case wait <= 0 && a.running():
		take()
	default:
		a.after(max(wait, 0), func() { b.receive(a, cutUntil, take) })
	}
}

func (b *bus) publishCommand(command message.Command) {
	b.transmit(func() {
		for _, g := range b.w.gateways {
			if g.id == command.Session.Gateway {
				b.receive(&g.actor, &g.busCutUntil, func() { g.deliver(&command) })
			}
		}
	})
}

func (b *bus) publishReport(report message.Report) {
	number := report.Attempt.Execution.Shard()
	onTime := b.transmit(func() {
		b.reports[number] = append(b.reports[number], report)
		b.w.checker.published(report, int64(len(b.reports[number])))
		for _, n := range b.w.nodes {
			if s := n.owned[number]; s != nil && n.running() {
				n.fetchReports(s)
			}
		}
	})
	if !onTime && report.Process != "" {
		b.w.checker.reportLost[report.Attempt] = true
	}
}

func (b *bus) publishRoster(r *message.Roster) {
	b.transmit(func() {
		for _, n := range b.w.nodes {
			b.receive(&n.actor, &n.busCutUntil, func() { n.acceptRoster(r) })
		}
		for _, g := range b.w.gateways {
			b.receive(&g.actor, &g.busCutUntil, func() { g.highestToken, g.heardAt = max(g.highestToken, r.Token), b.w.now })
		}
	})
}
