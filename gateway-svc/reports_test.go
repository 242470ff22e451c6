package gateway_test

import (
	"reflect"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/hotaru/hotaru/shared/message"
)

func TestEachAnswerBecomesItsReportOnTheDatabasesClock(t *testing.T) {
	t.Parallel()
	const minute, hour = "60000000", "3600000000"
	n := start(t)
	c := n.join(native("a"))
	for i, test := range []struct {
		kind            string
		fields          payload
		want            message.Report
		ago, startedAgo time.Duration
	}{
		{kind: "ACK_JOB", want: message.Report{Kind: message.Accepted}},
		{kind: "ACK_JOB", fields: payload{"startedAgo": hour}, want: message.Report{Kind: message.Started}, startedAgo: time.Hour},
		{kind: "ACK_JOB", fields: payload{"accepted": "false", "reason": "busy"}, want: message.Report{Kind: message.Refused, Error: "busy"}},
		{kind: "DISOWN_JOB", want: message.Report{Kind: message.Disowned}},
		{kind: "REPORT_RESULT", fields: payload{"status": "CANCELLED"}, want: message.Report{Kind: message.Cancelled, Kept: true}},
		{
			kind: "REPORT_RESULT", fields: payload{"status": "SUCCEEDED", "startedAgo": hour, "endedAgo": minute},
			want: message.Report{Kind: message.Succeeded, Kept: true}, ago: time.Minute, startedAgo: time.Hour,
		},
		// Only from Firefly's clients does this text mean a refusal.
		{
			kind: "REPORT_RESULT", fields: payload{"status": "FAILED", "errorMessage": "executor_overloaded", "permanent": "true"},
			want: message.Report{Kind: message.Failed, Error: "executor_overloaded", Permanent: true, Kept: true},
		},
	} {
		c.send(test.kind, about(i+1, test.fields))
		got, want := n.nextReport(), test.want
		want.Attempt, want.Session, want.Process, want.At = attempt(i+1), c.session, "process-of-a", got.At
		if test.startedAgo > 0 {
			want.StartedAt = got.At.Add(test.ago - test.startedAgo)
		}
		if !reflect.DeepEqual(got, want) || (databaseNow().Sub(got.At)-test.ago).Abs() > patience {
			t.Errorf("%s %v gave %+v, want %+v of %s ago", test.kind, test.fields, got, want, test.ago)
		}
	}
}

func TestErrorTextIsMadeFitForEveryStore(t *testing.T) {
	t.Parallel()
	n := start(t)
	c := n.join(firefly("a"))
	c.send("REPORT_RESULT", about(1, payload{"status": "FAILED", "errorMessage": strings.Repeat("账\x00", 200_000)}))
	got := n.expectReport(message.Failed, attempt(1)).Error
	if len(got) > message.MaxErrorBytes || !utf8.ValidString(got) || !strings.HasPrefix(got, "账\ufffd账") || !strings.HasSuffix(got, "[cut]") {
		t.Errorf("got %d bytes: %.40q", len(got), got)
	}

	c.write(strings.Replace(line("REPORT_RESULT", about(2, payload{"status": "FAILED", "errorMessage": "a\x00b?c"})), "?", "\xff", 1))
	if got := n.expectReport(message.Failed, attempt(2)).Error; got != "a\ufffdb\ufffdc" {
		t.Errorf("got %q", got)
	}
}

func TestWhatIsNotUnderstoodIsIgnoredUpToALimit(t *testing.T) {
	t.Parallel()
	n := start(t)
	c := n.join(firefly("a"))
	c.write("{oops\n")
	c.send("NEWER_FRAME", about(1, nil))
	c.send("REPORT_RESULT", about(1, payload{"status": "PONDERING"}))
	c.send("REPORT_RESULT", payload{"executionId": "job@2026-01-01T02:00:00Z", "status": "SUCCEEDED"})
	n.expectWorking(c, 2)

	c.write(strings.Repeat("{oops\n", 100))
	c.expectHangUp(patience)
}
