package conformance_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/hotaru/hotaru/contracts/protocol"
	"github.com/hotaru/hotaru/shared/testserver"
)

// slack is how late a timer may be on a busy machine.
const slack = 5 * time.Second

func wantList(t *testing.T, f frame, key string, want ...string) {
	t.Helper()
	if got := slices.Sorted(strings.SplitSeq(f.Get(key), ",")); !slices.Equal(got, slices.Sorted(slices.Values(want))) {
		t.Errorf("%s is %v, want %v", key, got, want)
	}
}

var sessions = duties{
	"a registration says who it is and what it can do": func(t *testing.T, p *program) {
		_, l := p.connected(t, "instance", "pod-1", "region", "华东", "concurrency", "7")
		wantFields(t, l.registration, protocol.KeyExecutor, "billing", protocol.KeyInstance, "pod-1", protocol.KeyIntegrationKey, testKey,
			protocol.KeyVersion, protocol.Version, "label.region", "华东", protocol.KeyDraining, "", protocol.KeyConcurrency, "7")
		wantList(t, l.registration, protocol.KeyHandlers, "idle", "steered")
		wantList(t, l.registration, protocol.KeyCapabilities, protocol.CanAck, protocol.CanReport, protocol.CanCancel, protocol.CanRefuse,
			protocol.CanAccount, protocol.CanHold, protocol.CanDrain, protocol.CanDeclare, protocol.CanLog)
	},

	"the process id outlasts a session and is new at each start": func(t *testing.T, p *program) {
		_, l := p.connected(t)
		_, other := p.connected(t)
		id := l.registration.Get(protocol.KeyProcess)
		if id == "" || id == other.registration.Get(protocol.KeyProcess) || l.registration.Get(protocol.KeyInstance) == "" {
			t.Errorf("two starts registered as %v and %v", l.registration, other.registration)
		}
		wantFields(t, l.reconnect().registration, protocol.KeyProcess, id)
	},

	"a registration gives back the greatest commit token that was sent": func(t *testing.T, p *program) {
		_, l := p.connected(t)
		wantFields(t, l.registration, protocol.KeyCommitToken, "")
		l.trigger("a", protocol.KeyHandler, "idle", protocol.KeyCommitToken, "09ff")
		l.finish("a", protocol.Succeeded)
		l = l.reconnect()
		wantFields(t, l.registration, protocol.KeyCommitToken, "09ff")

		for _, token := range []string{"0a00", "0999", strings.Repeat("f", protocol.MaxCommitToken+1)} {
			l.send(protocol.Heartbeat, protocol.KeyCommitToken, token)
		}
		l.settle()
		wantFields(t, l.reconnect().registration, protocol.KeyCommitToken, "0a00")
	},

	"every gateway is dialled at once by one process": func(t *testing.T, p *program) {
		gateways := []*gateway{p.gateway(t, nil), p.gateway(t, nil), p.gateway(t, nil)}
		p.start(t, gateways)
		// None is answered until all have been asked.
		links := []*link{gateways[0].accept(), gateways[1].accept(), gateways[2].accept()}
		for _, l := range links {
			wantFields(t, l.registration, protocol.KeyProcess, links[0].registration.Get(protocol.KeyProcess))
			l.admit()
		}
		for _, l := range links {
			l.wantWorking()
		}
	},

	"a gateway that is down holds up no other and is found when it comes": func(t *testing.T, p *program) {
		late, up := &gateway{t: t, address: testserver.FreeAddr(t)}, p.gateway(t, nil)
		p.start(t, []*gateway{late, up})
		up.admit().wantWorking()
		late.listen(p, nil)
		late.admit().wantWorking()
	},

	"redials back off when a gateway hangs up unasked": backsOff(func(g *gateway) { g.accept().hangUp() }),
	"redials back off when a gateway is not serving":   backsOff(func(g *gateway) { g.reject(protocol.NotServing, "a standby") }),
	"redials back off when sessions do not last":       backsOff(func(g *gateway) { g.admit().hangUp() }),

	"redials stay well within the time after which attempts are lost": func(t *testing.T, p *program) {
		g := p.gateway(t, nil)
		p.start(t, []*gateway{g})
		// With no ceiling, the last wait would be 12.8 s or more.
		l := g.accept()
		for range 10 {
			l.hangUp()
			last := l.registration.at
			l = g.accept()
			if l.registration.at.Sub(last) > 2*time.Second+slack {
				t.Fatalf("a redial took %s", l.registration.at.Sub(last))
			}
		}
	},

	"a registration that gets no answer is given up and made again": func(t *testing.T, p *program) {
		g := p.gateway(t, nil)
		p.start(t, []*gateway{g})
		if after := g.accept().next(); after.Type != closed {
			t.Errorf("it sent %v before it was registered", after)
		}
		g.admit().wantWorking()
	},

	"a key that every gateway refuses is fatal": func(t *testing.T, p *program) {
		first, second := p.gateway(t, nil), p.gateway(t, nil)
		s := p.start(t, []*gateway{first, second})
		first.reject(protocol.BadKey, "the integration key is wrong")
		second.reject(protocol.BadKey, "the integration key is wrong")
		s.wantFailure("127.0.0.1:", "the integration key is wrong")
	},

	"a registration that can never be accepted is fatal": func(t *testing.T, p *program) {
		for _, code := range []string{protocol.BadRegistration, protocol.UnsupportedVersion, protocol.MissingCapabilities} {
			g := p.gateway(t, nil)
			s := p.start(t, []*gateway{g})
			g.reject(code, "the cause")
			s.wantFailure("the cause")
		}
	},

	"a gateway that cannot account for attempts is fatal": func(t *testing.T, p *program) {
		g := p.gateway(t, nil)
		s := p.start(t, []*gateway{g})
		g.accept().send(protocol.Registered, protocol.KeyVersion, protocol.Version, protocol.KeyCapabilities, protocol.CanAck+","+protocol.CanReport)
		s.wantFailure("Hotaru")
	},

	"a refusal is not fatal while another gateway may accept": func(t *testing.T, p *program) {
		first, second := p.gateway(t, nil), p.gateway(t, nil)
		p.start(t, []*gateway{first, second})
		first.reject(protocol.BadKey, "wrong")
		first.reject(protocol.BadKey, "wrong")
		second.admit().wantWorking()
	},

	"a refusal is not fatal once the key has worked": func(t *testing.T, p *program) {
		_, l := p.connected(t)
		l.settle()
		l.hangUp()
		l.gateway.reject(protocol.BadKey, "revoked")
		l.gateway.admit().wantWorking()
	},

	"heartbeats keep an idle session open": func(t *testing.T, p *program) {
		_, l := p.connected(t)
		var gaps []time.Duration
		for last := l.expect(protocol.Heartbeat); last.at.Sub(l.registration.at) < protocol.SilenceLimit+2*protocol.HeartbeatInterval; {
			next := l.expect(protocol.Heartbeat)
			gaps, last = append(gaps, next.at.Sub(last.at)), next
		}
		// The median is proof against a stall of the machine.
		slices.Sort(gaps)
		if len(gaps) < 3 || (gaps[len(gaps)/2]-protocol.HeartbeatInterval).Abs() > time.Second {
			t.Errorf("the gaps between heartbeats were %v", gaps)
		}
		l.wantWorking()
	},

	"a silent gateway is hung up on and dialled again": func(t *testing.T, p *program) {
		_, l := p.connected(t)
		l.beating.Store(false)
		lastWord := time.Now()
		l.settle()
		if silence := l.expect(closed).at.Sub(lastWord); silence < protocol.SilenceLimit || silence > protocol.SilenceLimit+slack {
			t.Errorf("it hung up after %s", silence)
		}
		l.gateway.admit().wantWorking()
	},

	"unknown frames and keys and lines that are no frames are skipped": func(t *testing.T, p *program) {
		s, l := p.connected(t)
		l.sendRaw("not JSON\n\n[]\n{\"type\":\"TRIGGER_JOB\",\"payload\":{\"executionId\":\"cut short\n")
		l.send("FROM_THE_FUTURE", protocol.KeyAttempt, "a")
		l.sendRaw(`{"later":{"nested":[1,null]},"type":"HEARTBEAT"}` + "\n")
		wantFields(t, s.run(l, "a", "fromTheFuture", "1"), "params", "0")
		l.succeed(s, "a")
	},

	"answers that nothing asked for are skipped": func(t *testing.T, p *program) {
		_, l := p.connected(t)
		l.confirm("stranger", 1)
		l.command(protocol.Release, "stranger")
		l.send(protocol.Logged)
		l.send(protocol.Declared, protocol.KeyError, "bad")
		l.wantWorking()
	},

	"frames may be split anywhere or come together": func(t *testing.T, p *program) {
		s, l := p.connected(t)
		l.beating.Store(false)
		for _, b := range []byte(encode(protocol.Trigger, triggerOf("a", "param.text", "账🧾")...)) {
			l.sendRaw(string([]byte{b}))
		}
		l.sendRaw(encode(protocol.Trigger, triggerOf("b")...) + encode(protocol.Trigger, triggerOf("c")...))
		wantFields(t, s.await("started", "a"), "param.text", "账🧾")
		s.await("started", "b")
		s.await("started", "c")
	},
}

func backsOff(turnAway func(*gateway)) func(*testing.T, *program) {
	// Jitter takes off at most half of each wait. Without doubling, they come to under 300 ms.
	const least = (50 + 100 + 200 + 400 + 800) * time.Millisecond
	return func(t *testing.T, p *program) {
		var took time.Duration
		// A stall of the machine can make a session last, which rightly resets the wait.
		for tries := 0; tries < 2 && took < least; tries++ {
			g := p.gateway(t, nil)
			p.start(t, []*gateway{g})
			turnAway(g)
			began := time.Now()
			for range 5 {
				turnAway(g)
			}
			l := g.admit()
			took = time.Since(began)
			l.wantWorking()
		}
		if took < least {
			t.Errorf("six redials took %s, want %s or more", took, least)
		}
	}
}
