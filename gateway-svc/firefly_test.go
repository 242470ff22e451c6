package gateway_test

import (
	"encoding/json"
	"os"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/hotaru/hotaru/shared/message"
)

func TestTheRecordedFireflyClientIsUnderstood(t *testing.T) {
	t.Parallel()
	const bill = "com.example.BillingJobs#billingHandler"
	// One for each ACK_JOB and REPORT_RESULT of the transcript.
	wanted := []struct {
		job   string
		kind  message.ReportKind
		cause string
	}{
		{bill, message.Accepted, ""}, {bill, message.Succeeded, ""},
		{bill, message.Accepted, ""}, {bill, message.Succeeded, ""},
		{"fail", message.Accepted, ""}, {"fail", message.Failed, "ledger is closed"},
		{"fail", message.Accepted, ""}, {"fail", message.Failed, "ledger is closed"},
		{"missing", message.Accepted, ""}, {"missing", message.Failed, "handler not found: missing"},
		{"sharded", message.Accepted, ""}, {"sharded", message.Succeeded, ""},
		{"load0", message.Accepted, ""}, {"load1", message.Accepted, ""},
		{"load2", message.Refused, "executor_overloaded"}, {"load2", message.Refused, "executor_overloaded"},
		{"load0", message.Succeeded, ""}, {"load1", message.Succeeded, ""},
		{"sleep", message.Accepted, ""}, {"sleep", message.Accepted, ""},
	}
	transcript, err := os.ReadFile("testdata/firefly-transcript.ndjson")
	if err != nil {
		t.Fatal(err)
	}
	n := start(t)
	c := n.dial()
	serials := map[string]int{}
	for text := range strings.Lines(string(transcript)) {
		var entry struct {
			From  string
			Frame json.RawMessage
		}
		var f frame
		if json.Unmarshal([]byte(text), &entry) != nil || json.Unmarshal(entry.Frame, &f) != nil {
			t.Fatalf("cannot read %s", text)
		}
		theirs := f.Payload["executionId"]
		serial, known := serials[theirs]
		if entry.From == "executor" {
			// The recorded bytes, but for the id that the client echoes.
			c.write(strings.Replace(string(entry.Frame), `"executionId":"`+theirs+`"`, `"executionId":"`+attempt(serial).String()+`"`, 1) + "\n")
		}
		switch f.Type {
		case "REGISTERED":
			got := c.expect(f.Type)
			expectSame(t, got, f.Payload, "protocolVersion", "capabilities")
			instance := n.awaitInstance("instance-1", listed)
			if instance.Native || instance.Process != "instance-1" || len(instance.Handlers) != 7 || got["gatewayNodeId"] != instance.Sessions[0].Gateway {
				t.Fatalf("the roster has %+v after %v", instance, got)
			}
			c.session = instance.Sessions[0]
		case "TRIGGER_JOB":
			if !known {
				serial = len(serials) + 1
				serials[theirs] = serial
			}
			replayTrigger(n, c, f.Payload, serial, known)
		case "CANCEL_JOB":
			command := commandFor(message.Cancel, c.session, serial)
			command.Reason = f.Payload["reason"]
			n.command(command)
			expectSame(t, c.expectAbout(f.Type, serial), f.Payload, "reason")
		case "ACK_JOB", "REPORT_RESULT":
			want := wanted[0]
			wanted = wanted[1:]
			got := n.expectReport(want.kind, attempt(serial))
			if !strings.HasPrefix(theirs, want.job+"@") || got.Error != want.cause || got.Session != c.session || got.Process != "instance-1" || got.Kept {
				t.Errorf("%s of %s gave %+v, want %+v", f.Type, theirs, got, want)
			}
		}
	}
	if len(wanted) > 0 {
		t.Errorf("never reported: %v", wanted)
	}
	c.expectHangUp(patience)
	n.awaitInstance("instance-1", absent)
}

// replayTrigger checks that the same work gives the client all that the scripted frame did.
func replayTrigger(n *node, c *client, scripted payload, serial int, repeat bool) {
	n.t.Helper()
	command := trigger(c.session, serial)
	work := command.Work
	command.Repeat, work.Job, work.Handler, work.Key, work.Params = repeat, scripted["jobId"], scripted["handlerName"], scripted["rootExecutionId"], payload{}
	work.ScheduledAt, _ = time.Parse(time.RFC3339, scripted["scheduledFireTime"])
	work.Token, _ = strconv.ParseInt(scripted["fencingToken"], 10, 64)
	retries, _ := strconv.Atoi(scripted["runAttempt"])
	work.Number = retries + 1
	keys := []string{"handlerName", "scheduledFireTime", "jobId", "rootExecutionId", "runAttempt", "fencingToken"}
	for key, value := range scripted {
		if name, ok := strings.CutPrefix(key, "param."); ok {
			work.Params[name], keys = value, append(keys, key)
		}
	}
	n.command(command)
	got := c.expectAbout("TRIGGER_JOB", serial)
	expectSame(n.t, got, scripted, keys...)
	if at, err := time.Parse(time.RFC3339, got["dispatchTime"]); err != nil || !at.Equal(command.IssuedAt) {
		n.t.Errorf("dispatchTime is %q, want %s", got["dispatchTime"], command.IssuedAt)
	}
	if repeat {
		n.expectReport(message.Written, command.Attempt)
	}
}

func expectSame(t *testing.T, got, want payload, keys ...string) {
	t.Helper()
	for _, key := range keys {
		if got[key] == "" || got[key] != want[key] {
			t.Errorf("%s is %q, want %q", key, got[key], want[key])
		}
	}
}

func TestATriggerTooLongForFireflyIsUndeliveredAndNotSent(t *testing.T) {
	t.Parallel()
	n := start(t)
	old, ours := n.join(firefly("old")), n.join(native("ours"))
	// Within a job's 32 KiB, but six times that once escaped.
	params := payload{"blob": strings.Repeat("\x01", 20_000)}
	tooLong, fine := trigger(old.session, 1), trigger(ours.session, 2)
	tooLong.Work.Params, fine.Work.Params = params, params
	n.command(tooLong, fine)

	if report := n.expectReport(message.Undelivered, attempt(1)); !strings.Contains(report.Error, "a Firefly client reads 65536") {
		t.Errorf("the cause is %q", report.Error)
	}
	if ours.expectAbout("TRIGGER_JOB", 2)["param.blob"] != params["blob"] {
		t.Error("the parameter changed on its way to a client with the larger limit")
	}
	n.expectWorking(old, 3)
}

func TestFireflyIsSentNoFrameThatItDoesNotKnow(t *testing.T) {
	t.Parallel()
	n := start(t)
	c := n.join(firefly("old"))
	n.command(commandFor(message.Query, c.session, 1), commandFor(message.ReleaseResult, c.session, 1), commandFor("newer", c.session, 1))
	n.expectWorking(c, 2)
}
