package testserver

import (
	"errors"
	"fmt"
	"net"
	"os"
	"runtime"
	"strings"
	"testing"
	"time"
)

func TestMain(m *testing.M) { Main(m) }

// recorder is a test whose end is noted and not acted on.
type recorder struct {
	testing.TB
	verdict string
}

func (r *recorder) Fatal(args ...any)                 { r.end("failed: " + fmt.Sprint(args...)) }
func (r *recorder) Fatalf(format string, args ...any) { r.Fatal(fmt.Sprintf(format, args...)) }
func (r *recorder) Skipf(format string, args ...any) {
	r.end("skipped: " + fmt.Sprintf(format, args...))
}

func (r *recorder) end(verdict string) {
	r.verdict = verdict
	runtime.Goexit()
}

func wantVerdict(t *testing.T, outcome, cause string, test func(testing.TB)) {
	t.Helper()
	r := &recorder{TB: t, verdict: "passed"}
	done := make(chan struct{})
	go func() {
		defer close(done)
		test(r)
	}()
	<-done
	if !strings.HasPrefix(r.verdict, outcome) || !strings.Contains(r.verdict, cause) {
		t.Errorf("the test %s; want %s, with %q", r.verdict, outcome, cause)
	}
}

func TestEventuallyWaitsForSuccess(t *testing.T) {
	calls := 0
	Eventually(t, time.Minute, func() error {
		calls++
		if calls < 3 {
			return errors.New("not yet")
		}
		return nil
	})
	if calls != 3 {
		t.Errorf("check was called %d times, want 3", calls)
	}
}

func TestEventuallyFailsWithTheCause(t *testing.T) {
	wantVerdict(t, "failed", "no bill yet", func(t testing.TB) {
		Eventually(t, time.Millisecond, func() error { return errors.New("no bill yet") })
	})
}

func TestNoAddressIsGivenOutTwice(t *testing.T) {
	var otherBinary portBlocks
	seen := map[string]bool{}
	for range 2 * blockSize {
		theirs, err := otherBinary.take()
		if err != nil {
			t.Fatal(err)
		}
		for _, addr := range []string{theirs, FreeAddr(t)} {
			if seen[addr] {
				t.Fatalf("%s was given out twice", addr)
			}
			seen[addr] = true
		}
	}
}

func TestAPortInUseIsPassedOver(t *testing.T) {
	var blocks portBlocks
	if err := blocks.claim(); err != nil {
		t.Fatal(err)
	}
	busy := loopback(blocks.next)
	if squatter, err := net.Listen("tcp", busy); err == nil { // else it is in use already
		defer squatter.Close()
	}
	if addr, err := blocks.take(); err != nil || addr == busy {
		t.Errorf("take = %s, %v; want an address other than %s", addr, err, busy)
	}
}

func TestAMissingServerSkipsATestExceptInCI(t *testing.T) {
	needsMissing := func(t testing.TB) { installation{name: "absent", program: "hotaru-absent"}.require(t) }
	if testing.Short() {
		wantVerdict(t, "skipped", "-short", needsMissing)
		return
	}
	t.Setenv("CI", "")
	wantVerdict(t, "skipped", "hotaru-absent is neither on PATH", needsMissing)
	t.Setenv("CI", "true")
	wantVerdict(t, "failed", "hotaru-absent is neither on PATH", needsMissing)
}

func TestAServerThatCannotStartFailsTheTestWithItsLog(t *testing.T) {
	postgresInstallation.require(t)
	wantVerdict(t, "failed", `unrecognized configuration parameter "no_such"`, func(t testing.TB) {
		StartPostgres(t, "no_such=1")
	})
}

func TestAPrivateServerEndsWithItsTest(t *testing.T) {
	postgresInstallation.require(t)
	var p *Postgres
	t.Run("owner", func(t *testing.T) { p = StartPostgres(t, "fsync=off") })
	if p == nil {
		return
	}
	if err := portIsFree(p.addr); err != nil {
		t.Error(err)
	}
	if _, err := os.Stat(p.dir); !errors.Is(err, os.ErrNotExist) {
		t.Errorf("the folder is still there (%v)", err)
	}
}

func portIsFree(addr string) error {
	listener, err := net.Listen("tcp", addr)
	if err != nil {
		return err
	}
	return listener.Close()
}
