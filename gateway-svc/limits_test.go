package gateway_test

import (
	"io"
	"maps"
	"slices"
	"strconv"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/hotaru/hotaru/contracts/api"
	"github.com/hotaru/hotaru/contracts/protocol"
	"github.com/hotaru/hotaru/shared/control"
)

// numbered returns count keys, from prefix+"0", that all have the value.
func numbered(prefix string, count int, value string) payload {
	fields := payload{}
	for i := range count {
		fields[prefix+strconv.Itoa(i)] = value
	}
	return fields
}

func handlerNames(count int) string {
	return strings.Join(slices.Collect(maps.Keys(numbered("com.example.billing.BillingJobs#handler", count, ""))), ",")
}

func TestARegistrationAtTheLimitsIsTaken(t *testing.T) {
	t.Parallel()
	n := start(t)
	n.join(with(with(native("a"), numbered("label.", 64, strings.Repeat("x", 256))), payload{"handlerNames": handlerNames(1000)}))
	if instance := n.awaitInstance("a", listed); len(instance.Handlers) != 1000 || len(instance.Labels) != 64 {
		t.Errorf("it has %d handlers and %d labels", len(instance.Handlers), len(instance.Labels))
	}
}

func TestASessionThatBreaksALimitEndsAtOnceAndTheStatusSaysWhy(t *testing.T) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		var (
			scheduler audience
			want      []string
		)
		n := start(t, withNoPort, scheduler.attach)
		other := n.join(firefly("other"))
		for i, test := range []struct{ text, cause string }{
			{line("HEARTBEAT", numbered("key", 5, strings.Repeat("x", protocol.MaxValue))), "the frame is too long: the most is 1048576 bytes"},
			{line("HEARTBEAT", numbered("key", protocol.MaxFields+1, "")), "the frame is too long: the most is 25000 keys"},
			{line("LOG", numbered(chunkKey("1"), 1001, "")), "it sent more than 1000 chunks of logs in one frame"},
			{line("ACK_JOB", about(1, payload{"checkpoint": strings.Repeat("x", protocol.MaxCheckpoint+1)})), "it sent a checkpoint of more than 4096 bytes"},
			{strings.Repeat("{oops\n", 101), "it sent more than 100 lines that are not frames"},
		} {
			id := strconv.Itoa(i)
			c := n.join(native(id))
			_, _ = io.WriteString(c.conn, test.text) // It may not be read to its end.
			c.expectHangUp(time.Millisecond)
			want = append(want, "1 billing-executor/"+id+" "+test.cause)
		}
		scheduler.awaitRefused(t, want...)
		n.expectWorking(other, 1)
	})
}

func TestACrowdThatDoesNotRegisterLosesItsOldestAndKeepsNobodyOut(t *testing.T) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		var scheduler audience
		n := start(t, withNoPort, scheduler.attach)
		before, oldest := n.join(firefly("before")), n.dial()
		oldest.write("{")
		for range 1024 {
			n.dial()
		}
		oldest.expectHangUp(time.Millisecond)
		n.expectWorking(n.join(firefly("after")), 1)
		n.expectWorking(before, 2)
		scheduler.awaitRefused(t, "1 / too many connections have not registered")
	})
}

func TestTheAnswerToTheMostJobsFitsAFrameWhateverTheirWarnings(t *testing.T) {
	t.Parallel()
	n := start(t)
	n.onDeclare(func(control.Declaration) (api.Applied, error) {
		saved := api.Saved{Outcome: api.Unchanged, Warnings: []string{strings.Repeat("x", 100)}}
		return api.Applied{Jobs: slices.Repeat([]api.Saved{saved}, control.MaxJobsPerSave)}, nil
	})
	c := n.join(firefly("a"))
	c.send("DECLARE_JOBS", payload{"job.0": `{}`})
	got := c.expect("JOBS_DECLARED")
	if size := len(line("JOBS_DECLARED", got)); size > protocol.MaxFrame || got["warning.0"] == "" || got["outcome.9999"] != "unchanged" {
		t.Errorf("it takes %d bytes, starts with %q and ends with %q", size, got["warning.0"], got["outcome.9999"])
	}
}
