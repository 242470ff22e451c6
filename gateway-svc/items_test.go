package gateway_test

import (
	"maps"
	"strings"
	"testing"
	"testing/synctest"

	"github.com/hotaru/hotaru/contracts/protocol"
	"github.com/hotaru/hotaru/shared/message"
)

// extras returns what a trigger with every option has beyond a plain one.
func extras(t *testing.T, registration payload, changes ...func(*message.Share)) payload {
	n := start(t)
	c := n.join(registration)
	full := trigger(c.session, 2)
	full.Work.Failover, full.Work.Checkpoint = true, "row 7"
	full.Work.Share = &message.Share{Item: 3, Items: 10, Param: "北京", Pinned: true, AtOnce: true}
	for _, change := range changes {
		change(full.Work.Share)
	}
	full.Work.Script = &message.Script{Language: "sh", Source: "date\n", Version: 4}
	n.command(trigger(c.session, 1), full)
	plain, got := c.expectAbout("TRIGGER_JOB", 1), c.expectAbout("TRIGGER_JOB", 2)
	maps.DeleteFunc(got, func(key, _ string) bool { return plain[key] != "" })
	return got
}

func TestATriggerTellsOfItsItemCheckpointAndScript(t *testing.T) {
	t.Parallel()
	want := payload{
		"item": "3", "items": "10", "itemParam": "北京", "pinned": "true", "atOnce": "true", "failover": "true", "checkpoint": "row 7",
		"script": "date\n", "language": "sh", "jobVersion": "4",
	}
	if got := extras(t, native("a")); !maps.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestAFireflyClientIsToldOfItsShardInParametersAndOfABroadcastNothing(t *testing.T) {
	t.Parallel()
	want := payload{"param.firefly.shard.index": "3", "param.firefly.shard.total": "10", "param.firefly.shard.param": "北京"}
	if got := extras(t, firefly("a"), func(share *message.Share) { share.Pinned = false }); !maps.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
	if got := extras(t, firefly("a")); len(got) > 0 {
		t.Errorf("a broadcast has %v", got)
	}
}

func TestWithdrawalsAndConfirmationsGoOnlyToClientsThatKnowThem(t *testing.T) {
	t.Parallel()
	n := start(t)
	c, old := n.join(native("a")), n.join(firefly("b"))
	for _, session := range []message.Session{c.session, old.session} {
		confirm, stale := commandFor(message.Confirm, session, 1), commandFor(message.Confirm, session, 1)
		confirm.Sequence, stale.Sequence, stale.Stale = 5, 6, true
		n.command(commandFor(message.Withdraw, session, 1), confirm, stale)
	}
	for _, want := range []frame{
		{Type: "QUERY_JOB", Payload: payload{"withdraw": "true"}},
		{Type: "CHECKPOINTED", Payload: payload{"sequence": "5"}},
		{Type: "CHECKPOINTED", Payload: payload{"sequence": "6", "stale": "true"}},
	} {
		if got := c.expect(want.Type); !maps.Equal(got, about(1, want.Payload)) {
			t.Errorf("%s has %v, want %v", want.Type, got, want.Payload)
		}
	}
	n.expectWorking(old, 2)
}

func TestProgressGoesWithItsReport(t *testing.T) {
	t.Parallel()
	n := start(t)
	c, old := n.join(native("a")), n.join(firefly("b"))
	told := payload{"done": "3", "total": "9", "sequence": "2", "checkpoint": "行 7"}
	want := message.Progress{Done: 3, Total: 9, Sequence: 2, Checkpoint: "行 7"}
	c.send("ACK_JOB", about(1, with(told, payload{"startedAgo": "1"})))
	if got := n.expectReport(message.Started, attempt(1)).Progress; got == nil || *got != want {
		t.Errorf("got %+v, want %+v", got, want)
	}
	want.LogChunks = 4
	c.send("REPORT_RESULT", about(1, with(told, payload{"status": "HANDED_OVER", "logChunks": "4"})))
	if got := n.expectReport(message.HandedOver, attempt(1)).Progress; got == nil || *got != want {
		t.Errorf("got %+v, want %+v", got, want)
	}
	old.send("ACK_JOB", about(2, told))
	if got := n.expectReport(message.Accepted, attempt(2)).Progress; got != nil {
		t.Errorf("a Firefly client has the headway %+v", got)
	}
}

func TestACheckpointOverTheLimitEndsTheSessionAndIsNotCut(t *testing.T) {
	t.Parallel()
	n := start(t)
	c := n.join(native("a"))
	longest := strings.Repeat("x", protocol.MaxCheckpoint)
	c.send("ACK_JOB", about(1, payload{"sequence": "1", "checkpoint": longest}))
	n.expectReport(message.Accepted, attempt(1))
	c.send("ACK_JOB", about(1, payload{"sequence": "2", "checkpoint": longest + "x"}))
	c.expectHangUp(patience)
	n.expectWorking(n.join(native("b")), 2)
}

func TestARosterHasTheLoadOfTheLastHeartbeat(t *testing.T) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		n := start(t, withNoPort)
		c := n.join(native("a"))
		for _, test := range []struct {
			told string
			want int
		}{{"7", 7}, {"-1", 0}, {"2", 2}, {"many", 0}} {
			c.send("HEARTBEAT", payload{"load": test.told})
			n.awaitInstance("a", func(i message.Instance) bool { return listed(i) && i.Load == test.want })
		}
	})
}
