package gateway_test

import (
	"maps"
	"testing"
	"time"

	"github.com/hotaru/hotaru/shared/message"
)

func TestEachKnownCommandBecomesItsFrame(t *testing.T) {
	t.Parallel()
	n := start(t)
	c := n.join(native("a"))
	work, cancel := trigger(c.session, 1), commandFor(message.Cancel, c.session, 1)
	work.Work.Params, cancel.Reason = payload{"租户": "\"primary\"\n"}, "timeout"
	n.command(work, commandFor("of-a-later-release", c.session, 1), commandFor(message.Query, c.session, 1), cancel, commandFor(message.ReleaseResult, c.session, 1))

	for _, want := range []frame{
		{Type: "TRIGGER_JOB", Payload: payload{
			"parentExecutionId": attempt(1).Execution.String(), "rootExecutionId": "billing.daily@slot", "jobId": "billing.daily",
			"handlerName": "bill", "scheduledFireTime": "2026-01-01T18:00:00Z", "zone": "Asia/Shanghai", "zoneOffset": "28800",
			"runAttempt": "1", "fencingToken": "7", "param.租户": "\"primary\"\n",
		}},
		{Type: "QUERY_JOB"},
		{Type: "CANCEL_JOB", Payload: payload{"reason": "timeout"}},
		{Type: "RELEASE_JOB"},
	} {
		if got := c.expect(want.Type); !maps.Equal(got, about(1, want.Payload)) {
			t.Errorf("%s has %v, want %v", want.Type, got, want.Payload)
		}
	}
}

func TestOnlyATriggerThatWasNeverWrittenIsUndelivered(t *testing.T) {
	t.Parallel()
	n := start(t)
	c := n.join(native("a"))
	written := trigger(c.session, 1)
	n.command(written)
	c.expectAbout("TRIGGER_JOB", 1)
	_ = c.conn.Close()
	n.awaitInstance("a", absent)

	// The bus repeats the first, which may have started.
	n.command(written, commandFor(message.Cancel, c.session, 2), trigger(c.session, 3))
	if report := n.expectReport(message.Undelivered, attempt(3)); report.Session != c.session || report.Error == "" || report.Process != "" {
		t.Errorf("got %+v", report)
	}
}

func TestNoCopyOfAnUndeliveredTriggerIsWritten(t *testing.T) {
	t.Parallel()
	n := start(t)
	c := n.join(native("a"))
	broken := trigger(c.session, 1)
	broken.Work = nil
	n.command(broken, trigger(c.session, 1))
	n.expectReport(message.Undelivered, attempt(1))
	n.expectReport(message.Undelivered, attempt(1))
	n.expectWorking(c, 2)
}

func TestOnlyARepeatIsReportedAsWritten(t *testing.T) {
	t.Parallel()
	n := start(t)
	c := n.join(native("a"))
	repeat := trigger(c.session, 2)
	repeat.Repeat = true
	n.command(trigger(c.session, 1), repeat)
	c.expectAbout("TRIGGER_JOB", 1)
	c.expectAbout("TRIGGER_JOB", 2)
	n.expectReport(message.Written, attempt(2))
}

func TestAnExpiredCommandIsDroppedWithoutAWord(t *testing.T) {
	t.Parallel()
	n := start(t)
	c := n.join(native("a"))
	for _, command := range []message.Command{trigger(c.session, 1), commandFor(message.Cancel, c.session, 1)} {
		command.IssuedAt = databaseNow().Add(-message.CommandLife - 5*time.Second)
		n.command(command)
	}
	n.expectWorking(c, 2)
}
