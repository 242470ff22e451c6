package gateway_test

import (
	"reflect"
	"testing"
	"testing/synctest"
	"time"

	"github.com/hotaru/hotaru/shared/message"
)

func TestARosterDescribesEachProcessOnce(t *testing.T) {
	t.Parallel()
	began := databaseNow()
	n := start(t)
	registration := with(native("a"), payload{"handlerNames": "sweep, bill,sweep", "label.zone": "eu"})
	first := n.join(registration)
	n.join(registration)

	got := n.awaitInstance("a", func(i message.Instance) bool { return len(i.Sessions) == 2 })
	want := message.Instance{
		ID: "a", Process: "process-of-a", Native: true, Handlers: []string{"bill", "sweep"}, Labels: payload{"zone": "eu"},
		Sessions: []message.Session{first.session, got.Sessions[1]},
	}
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v, want %+v", got, want)
	}
	n.locked(func() {
		if earliest := began.Add(message.ReconnectWindow - 5*time.Second); n.roster.CompleteFrom.Before(earliest) {
			t.Errorf("a new gateway's roster is complete from %s, before executors can be back", n.roster.CompleteFrom)
		}
	})

	_ = first.conn.Close()
	n.awaitInstance("a", func(i message.Instance) bool { return len(i.Sessions) == 1 && i.Sessions[0] == got.Sessions[1] })
}

func TestADrainingInstanceGetsEveryCommandButATrigger(t *testing.T) {
	t.Parallel()
	n := start(t)
	c := n.join(native("a"))
	n.command(trigger(c.session, 1))
	c.send("DRAIN", nil)
	c.expectAbout("TRIGGER_JOB", 1)
	c.expect("DRAINED")
	n.awaitInstance("a", func(i message.Instance) bool { return i.Draining })

	n.command(trigger(c.session, 2), commandFor(message.Query, c.session, 1))
	n.expectReport(message.Undelivered, attempt(2))
	c.expectAbout("QUERY_JOB", 1)

	back := n.join(with(native("back"), payload{"draining": "true"}))
	n.command(trigger(back.session, 3))
	n.expectReport(message.Undelivered, attempt(3))
}

func TestAClosedSessionStaysListedUntilItsReportsArePublished(t *testing.T) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		n := start(t, withNoPort)
		c := n.join(native("a"))
		n.busDown.Store(true)
		c.send("REPORT_RESULT", about(1, payload{"status": "SUCCEEDED"}))
		c.send("UNREGISTER_EXECUTOR", nil)
		c.expectHangUp(patience)

		closedAt := databaseNow()
		n.await("a roster from well after the hang-up", func() bool { return n.roster.At.After(closedAt.Add(time.Second)) })
		n.awaitInstance("a", listed)

		n.busDown.Store(false)
		n.awaitInstance("a", absent)
		n.locked(func() {
			if len(n.reports) != 1 || n.reports[0].Kind != message.Succeeded {
				t.Errorf("the instance left the roster with the reports %+v", n.reports)
			}
		})
	})
}

func TestAStoppingGatewayPublishesWhatItHasRead(t *testing.T) {
	t.Parallel()
	n := start(t)
	c := n.join(firefly("a"))
	n.busDown.Store(true)
	c.send("REPORT_RESULT", about(1, payload{"status": "SUCCEEDED"}))
	n.await("a failed publication", func() bool { return n.refusals.Load() > 0 })

	go n.stop()
	c.expectHangUp(patience)
	n.busDown.Store(false)
	n.expectReport(message.Succeeded, attempt(1))
}
