package gateway_test

import (
	"io"
	"testing"
	"testing/synctest"
	"time"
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
		if c.expectHangUp(time.Minute); time.Since(began) != 10*time.Second {
			t.Errorf("it was closed after %s", time.Since(began))
		}
		scheduler.awaitRefused(t, "1 / the first frame is incomplete: it took more than 10s")
	})
}
