package gateway_test

import (
	"strings"
	"testing"
	"testing/synctest"
	"time"

	gateway "github.com/hotaru/hotaru/gateway-svc"
	"github.com/hotaru/hotaru/shared/message"
	"github.com/hotaru/hotaru/shared/testserver"
)

func TestARejectionSaysWhyAndHangsUp(t *testing.T) {
	t.Parallel()
	n := start(t)
	register := func(changes payload) string { return line("REGISTER_EXECUTOR", with(native("a"), changes)) }
	for name, test := range map[string]struct{ first, code, reason string }{
		"wrong key":         {register(payload{"integrationKey": "guess"}), "AUTHENTICATION_FAILED", "integration key"},
		"no key":            {register(payload{"integrationKey": ""}), "AUTHENTICATION_FAILED", "integration key"},
		"version 3":         {register(payload{"protocolVersion": "3"}), "UNSUPPORTED_PROTOCOL_VERSION", "protocolVersion"},
		"no version":        {register(payload{"protocolVersion": ""}), "UNSUPPORTED_PROTOCOL_VERSION", "protocolVersion"},
		"no results":        {register(payload{"capabilities": "TARGET_ACK"}), "MISSING_CAPABILITIES", "RESULT_REPORT"},
		"no executor":       {register(payload{"executorName": ""}), "INVALID_REGISTRATION", "executorName: is required"},
		"no process":        {register(payload{"processId": ""}), "INVALID_REGISTRATION", "processId: is required"},
		"NUL in a name":     {register(payload{"instanceId": "a\x00"}), "INVALID_REGISTRATION", "instanceId"},
		"long handler":      {register(payload{"handlerNames": strings.Repeat("h", 257)}), "INVALID_REGISTRATION", "handlerNames[0]"},
		"too long a frame":  {register(payload{"serviceName": strings.Repeat("x", 300<<10)}), "INVALID_REGISTRATION", "too long"},
		"too many keys":     {register(numbered("key", 256, "")), "INVALID_REGISTRATION", "more than 256 keys"},
		"too many labels":   {register(numbered("label.", 65, "")), "INVALID_REGISTRATION", "label: there are 65; the most is 64"},
		"too many handlers": {register(payload{"handlerNames": handlerNames(1001)}), "INVALID_REGISTRATION", "there are 1001; the most is 1000"},
		"another frame":     {line("HEARTBEAT", nil), "INVALID_REGISTRATION", "REGISTER_EXECUTOR"},
		"HTTP":              {"GET / HTTP/1.1\r\n\r\n", "INVALID_REGISTRATION", "not a frame"},
	} {
		t.Run(name, func(t *testing.T) {
			c := newClient(t, n.dial().conn)
			c.write(test.first)
			if got := c.expect("REGISTER_REJECTED"); got["reasonCode"] != test.code || !strings.Contains(got["reason"], test.reason) {
				t.Errorf("got %v, want %s and %q", got, test.code, test.reason)
			}
			c.expectHangUp(patience)
		})
	}
	n.join(native("b"))
	n.locked(func() {
		if instances := n.roster.Executors[executorName]; len(instances) != 1 {
			t.Errorf("the roster has %+v", instances)
		}
	})
}

func TestVersionOneAndTheOlderNameOfTheKeyAreTaken(t *testing.T) {
	t.Parallel()
	c := start(t).dial()
	c.send("REGISTER_EXECUTOR", with(firefly("a"), payload{
		"protocolVersion": "1", "integrationKey": "", "authToken": goodKey, "capabilities": "TARGET_ACK,RESULT_REPORT,UNHEARD_OF",
	}))
	expectSame(t, c.expect("REGISTERED"), payload{"protocolVersion": "1", "capabilities": "RESULT_REPORT,TARGET_ACK"}, "protocolVersion", "capabilities")
}

func (n *node) expectRejected(registration payload, code string) {
	n.t.Helper()
	c := n.dial()
	c.send("REGISTER_EXECUTOR", registration)
	expectSame(n.t, c.expect("REGISTER_REJECTED"), payload{"reasonCode": code}, "reasonCode")
}

const revocationLimit = 5 * time.Second

func TestARevokedKeyEndsItsSessionsAndNoOthers(t *testing.T) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		n := start(t, withNoPort)
		// Firefly's long allowance of silence rules that out as the cause.
		revoked, kept := n.join(firefly("revoked")), n.join(with(firefly("kept"), payload{"integrationKey": otherKey}))
		n.locked(func() { n.keys = []string{otherKey} })
		revoked.expectHangUp(revocationLimit)
		n.awaitInstance("revoked", absent)
		n.expectRejected(firefly("revoked"), "AUTHENTICATION_FAILED")
		n.expectWorking(kept, 1)
	})
}

func TestAKeyAdmitsOnlyItsExecutorsAndNarrowingItEndsTheOthersSessions(t *testing.T) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		n := start(t, withNoPort, func(n *node, _ *gateway.Config) { n.scopes = map[string][]string{goodKey: {executorName, "orders"}} })
		n.expectRejected(with(firefly("a"), payload{"executorName": "payroll"}), "AUTHENTICATION_FAILED")
		kept, orders := n.join(firefly("kept")), with(firefly("dropped"), payload{"executorName": "orders"})
		dropped := n.dial()
		dropped.send("REGISTER_EXECUTOR", orders)
		dropped.expect("REGISTERED")

		n.locked(func() { n.scopes[goodKey] = []string{executorName} })
		dropped.expectHangUp(revocationLimit)
		n.expectRejected(orders, "AUTHENTICATION_FAILED")
		n.expectWorking(kept, 1)
	})
}

func TestAKeyWorksAsSoonAsItIsMade(t *testing.T) {
	t.Parallel()
	n := start(t)
	for _, key := range []string{"first-new-key", "second-new-key", "third-new-key"} {
		n.locked(func() { n.keys = append(n.keys, key) })
		c := n.dial()
		c.send("REGISTER_EXECUTOR", with(firefly(key), payload{"integrationKey": key}))
		c.expect("REGISTERED")
	}
}

func TestKeysSurviveAnOutageOfAdmin(t *testing.T) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		n := start(t, withNoPort)
		before := n.join(firefly("before"))
		n.adminDown.Store(true)
		n.await("two failed readings of the keys", func() bool { return n.refusals.Load() >= 2 })
		n.expectWorking(before, 1)
		n.expectWorking(n.join(firefly("during")), 2)
		n.expectRejected(with(firefly("stranger"), payload{"integrationKey": "guess"}), "AUTHENTICATION_FAILED")
		testserver.Eventually(t, patience, n.ready)
	})
}

func TestAnExecutorThatComesBeforeTheKeysWaitsForThem(t *testing.T) {
	t.Parallel()
	n := launch(t, func(n *node, _ *gateway.Config) { n.adminDown.Store(true) })
	c := n.dial()
	c.send("REGISTER_EXECUTOR", firefly("early"))
	n.await("two failed readings of the keys", func() bool { return n.refusals.Load() >= 2 })
	if err := n.ready(); err == nil || !strings.Contains(err.Error(), "keys") {
		t.Errorf("readiness is %v", err)
	}
	n.adminDown.Store(false)
	c.expect("REGISTERED")
}

func TestAStandbySendsExecutorsAwayUntilItTakesOver(t *testing.T) {
	t.Parallel()
	n := start(t)
	c := n.join(firefly("a"))
	var before message.Roster
	n.locked(func() { before = n.roster })

	n.standby.Store(true)
	c.expectHangUp(patience)
	n.expectRejected(firefly("a"), "NODE_DRAINING")
	if err := n.ready(); err == nil || !strings.Contains(err.Error(), "standby") {
		t.Errorf("readiness is %v", err)
	}

	n.standby.Store(false)
	testserver.Eventually(t, patience, n.ready)
	n.expectWorking(n.join(firefly("b")), 1)
	n.locked(func() {
		if n.roster.Token <= before.Token || !n.roster.CompleteFrom.After(before.CompleteFrom) {
			t.Errorf("the roster %+v claims to go on from %+v", n.roster, before)
		}
	})
}
