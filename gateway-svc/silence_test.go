package gateway_test

import (
	"io"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"github.com/hotaru/hotaru/shared/message"
)

func TestSilenceEndsASession(t *testing.T) {
	t.Parallel()
	for name, test := range map[string]struct {
		registration payload
		after        time.Duration
		heartbeats   int
	}{
		"ours":      {native("a"), 10 * time.Second, 3},
		"Firefly's": {firefly("a"), 45 * time.Second, 0},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				n := start(t, withNoPort)
				began := time.Now()
				if heartbeats := n.join(test.registration).expectHangUp(time.Minute); time.Since(began) != test.after || heartbeats < test.heartbeats {
					t.Errorf("it was closed after %s and %d heartbeats", time.Since(began), heartbeats)
				}
				n.awaitInstance("a", absent)
			})
		})
	}
}

func TestOnlyAPromptCloseShowsThatAProcessHasGone(t *testing.T) {
	t.Parallel()
	for silence, want := range map[time.Duration]bool{time.Second: true, 8 * time.Second: false, 12 * time.Second: false} {
		t.Run(silence.String(), func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				n := start(t, withNoPort)
				c := n.join(native("a"))
				go func() { _, _ = io.Copy(io.Discard, c.in) }()
				time.Sleep(silence)
				_ = c.conn.Close()
				n.awaitInstance("a", absent)
				n.locked(func() {
					if closed := slices.Contains(n.roster.Closed[executorName], "process-of-a"); closed != want {
						t.Errorf("the roster has it as closed: %t", closed)
					}
				})
			})
		})
	}
}

func TestATriggerIsWrittenOnlyToAProcessThatHasJustAnswered(t *testing.T) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		n := start(t, withNoPort)
		c := n.join(with(native("a"), payload{"capabilities": "TARGET_ACK,RESULT_REPORT,HOTARU_ACCOUNT,HOTARU_HOLD"}))
		n.command(trigger(c.session, 1))
		c.expect("PING")
		c.send("PONG", nil)
		c.expectAbout("TRIGGER_JOB", 1)

		time.Sleep(time.Second)
		n.command(trigger(c.session, 2))
		c.expect("PING")
		n.expectReport(message.Undelivered, attempt(2))
		c.send("PONG", nil)
		time.Sleep(100 * time.Millisecond)
		n.command(trigger(c.session, 3))
		c.expectAbout("TRIGGER_JOB", 3)
	})
}

func TestHeartbeatsKeepASession(t *testing.T) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		n := start(t, withNoPort)
		c := n.join(native("a"))
		for began := time.Now(); time.Since(began) < time.Minute; {
			c.expect("HEARTBEAT")
			c.send("HEARTBEAT", nil)
		}
		n.expectWorking(c, 1)
	})
}

func TestAConnectionHasTenSecondsToRegisterHoweverItDripsBytes(t *testing.T) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		var scheduler audience
		c := start(t, withNoPort, scheduler.attach).dial()
		began := time.Now()
		for range 9 {
			_, _ = io.WriteString(c.conn, " ") // An early end shows below.
			time.Sleep(time.Second)
		}
		c.expectHangUp(time.Minute)
		if time.Since(began) != 10*time.Second {
			t.Errorf("it was closed after %s", time.Since(began))
		}
		scheduler.awaitRefused(t, "1 / the first frame is incomplete: it took more than 10s")
	})
}
