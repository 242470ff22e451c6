//go:build unix

package locks_test

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/hotaru/hotaru/contracts/lock"
	"github.com/hotaru/hotaru/e2e/harness"
	"github.com/hotaru/hotaru/shared/testserver"
)

// hold says its token and the id of a child, and runs until it is stopped.
const hold = `sleep 600 & echo "running $HOTARU_FENCING_TOKEN $!"; wait`

func start(t *testing.T, store, script string, flags ...string) *harness.Process {
	argv := append([]string{harness.Program(t, harness.HotaruProgram), "lock", "--store", store, "--name", "coupons"}, flags...)
	return harness.Start(t, "lock", nil, append(argv, "--", "sh", "-c", script)...)
}

// awaitRunning returns what hold has said.
func awaitRunning(t *testing.T, p *harness.Process) (token int64, pid int) {
	t.Helper()
	harness.Await(t, func() error {
		_, err := fmt.Sscanf(p.Output(), "running %d %d\n", &token, &pid)
		return err
	})
	return token, pid
}

func expect(t *testing.T, p *harness.Process, status int, words string) {
	t.Helper()
	if got := p.Wait(); got != status || !strings.Contains(p.Output(), words) {
		t.Fatalf("want %d and %q, got %d and %q", status, words, got, p.Output())
	}
}

// ended counts a zombie as ended, since a container may have nobody to reap it.
func ended(pid int) bool {
	stat, _ := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
	return errors.Is(syscall.Kill(pid, 0), syscall.ESRCH) || strings.Contains(string(stat), ") Z ")
}

func TestOfTenProcessesOneRunsAndItsLockOutlastsAQuickRun(t *testing.T) {
	onEachStore(t, func(t *testing.T, s server) {
		if s.kind == "postgres" {
			s.url = testserver.PostgresURL(t) // They also race to create the table.
		}
		record := filepath.Join(t.TempDir(), "runs")
		var hosts []*harness.Process
		for range 10 {
			hosts = append(hosts, start(t, s.url, "echo $PPID >> "+strconv.Quote(record), "--at-most", "PT1H", "--at-least", "30m"))
		}
		for _, p := range hosts {
			expect(t, p, 0, "")
		}
		runs := strings.Fields(string(harness.Must(os.ReadFile(record))(t)))
		if len(runs) != 1 {
			t.Fatalf("these have run: %v", runs)
		}
		holder := ":" + runs[0] + "-"
		for _, p := range hosts {
			if strconv.Itoa(p.PID()) != runs[0] {
				expect(t, p, 0, holder)
			}
		}
		quiet := start(t, s.url, "echo ran", "--at-most=1m", "--skip-status=75", "--quiet")
		expect(t, quiet, 75, "")
		if quiet.Output() != "" {
			t.Errorf("it said %q", quiet.Output())
		}
		harness.RunCLI(t, []string{"HOTARU_LOCK_STORE=" + s.url}, "", "locks").Expect(t, true, "coupons", holder, "AGE")
	})
}

func TestAKilledHoldersLockFreesAfterAtMost(t *testing.T) {
	onEachStore(t, func(t *testing.T, s server) {
		holder := start(t, s.url, `echo "running $HOTARU_FENCING_TOKEN $$"; exec sleep 60`, "--at-most", "6s")
		token, pid := awaitRunning(t, holder)
		since := s.expectHeld(t, lock.Spec{Name: "coupons"}).Since
		holder.Kill()
		harness.AwaitThat(t, "its command has died with it", func() bool { return ended(pid) })
		if next := s.takeWhenFree(t, "coupons"); harness.Must(s.Now(t.Context()))(t).Sub(since) < 6*time.Second || next.Token <= token {
			t.Errorf("%d took it at %s, and then came %+v", token, since, next)
		}
	})
}

func TestALockIsTakenAgainAndAgainThroughAPoolerInTransactionMode(t *testing.T) {
	t.Parallel()
	url := testserver.PgBouncerURL(t, testserver.PostgresURL(t), "pool_mode=transaction", "default_pool_size=1")
	for range 3 {
		expect(t, start(t, url, "echo ran", "--at-most", "1h"), 0, "ran")
	}
}

func TestNoDescendantOutlivesAKilledHolder(t *testing.T) {
	t.Parallel()
	scripts := []string{hold}
	if runtime.GOOS == "linux" {
		scripts = append(scripts, "setsid "+hold)
	}
	for _, script := range scripts {
		for _, signal := range []syscall.Signal{syscall.SIGKILL, syscall.SIGTERM} {
			holder := start(t, onRedis(t).url, script, "--at-most", "1h")
			_, child := awaitRunning(t, holder)
			holder.Signal(signal)
			harness.AwaitThat(t, "the command's child has been killed", func() bool { return ended(child) })
			holder.Wait()
		}
	}
}

func TestAFrozenHolderWakesAndHarmsNothing(t *testing.T) {
	onEachStore(t, func(t *testing.T, s server) {
		holder := start(t, s.url, `trap '' TERM; `+hold, "--at-most", "6s")
		token, pid := awaitRunning(t, holder)
		holder.Signal(syscall.SIGSTOP)
		successor := s.takeWhenFree(t, "coupons")
		holder.Signal(syscall.SIGCONT)
		expect(t, holder, 4, "the lock was lost")
		held := s.expectHeld(t, lock.Spec{Name: "coupons"})
		if held.Owner != successor.Owner || held.Until.Sub(successor.Until).Abs() > time.Minute || successor.Token <= token {
			t.Errorf("after %d came %+v, and now it is held by %+v", token, successor, held)
		}
		harness.AwaitThat(t, "the command's child has been killed", func() bool { return ended(pid) })
	})
}

func TestSignalsInputAndTheStatusPassThrough(t *testing.T) {
	t.Parallel()
	s := onRedis(t)
	run := func(stdin string, command ...string) harness.Result {
		return harness.RunCLI(t, nil, stdin, append([]string{"lock", "--store", s.url, "--name", "coupons", "--at-most", "1h", "--"}, command...)...)
	}
	if got := run("租 --json", "sh", "-c", `cat; echo "$1" >&2; exit 42`, "sh", "--help"); got != (harness.Result{Stdout: "租 --json", Stderr: "--help\n", Code: 42}) {
		t.Errorf("got %+v", got)
	}
	if got := run("", "no-such-command"); got.Code != 127 {
		t.Errorf("got %+v", got)
	}

	// The lock is kept for as long as the command takes to heed them.
	patient := start(t, s.url, `trap 'echo term' TERM; trap 'exit 7' USR1; echo "running 1 $$"; while :; do sleep 0.05; done`, "--at-most", "1h")
	awaitRunning(t, patient)
	patient.Signal(syscall.SIGTSTP)
	for count := range 2 {
		patient.Signal(syscall.SIGTERM)
		harness.AwaitThat(t, "it has the signal", func() bool { return strings.Count(patient.Output(), "term\n") > count })
	}
	s.expectHeld(t, lock.Spec{Name: "coupons"})
	patient.Signal(syscall.SIGUSR1)
	expect(t, patient, 7, "")

	leaving := start(t, s.url, `sleep 600 & echo "running 1 $!"`, "--at-most", "10s")
	_, child := awaitRunning(t, leaving)
	expect(t, leaving, 0, "")
	harness.AwaitThat(t, "what it left behind has ended", func() bool { return ended(child) })

	broken := filepath.Join(t.TempDir(), "broken")
	if err := os.WriteFile(broken, []byte("#!/no/such/interpreter\n"), 0o700); err != nil {
		t.Fatal(err)
	}
	if got := harness.RunCLI(t, nil, "", "lock", "--store", s.url, "--name", "coupons", "--at-most=1h", "--at-least=1h", "--", broken); got.Code != 126 {
		t.Errorf("got %+v", got)
	}
	plain := start(t, s.url, hold, "--at-most", "1h")
	awaitRunning(t, plain)
	plain.Signal(syscall.SIGTERM)
	expect(t, plain, 128+int(syscall.SIGTERM), "")
	expect(t, start(t, s.url, hold, "--at-most", "3s", "--no-renewal"), 4, "it was not renewed")
}

func TestAStoreThatIsDownIsAnErrorAndStopsTheCommand(t *testing.T) {
	t.Parallel()
	nobody := testserver.FreeAddr(t)
	for _, store := range []string{"postgres://u:hunter2@" + nobody + "/db", "redis://:hunter2@" + nobody, "mongodb://u:hunter2@" + nobody + "/db?serverSelectionTimeoutMS=200"} {
		p := start(t, store, "echo has run", "--at-most", "1m")
		expect(t, p, 6, "The command was not run")
		if strings.Contains(p.Output(), "has run") || strings.Contains(p.Output(), "hunter2") {
			t.Errorf("it said %q", p.Output())
		}
	}
	redis := testserver.StartRedis(t)
	holder := start(t, redis.URL(), hold, "--at-most", "6s")
	awaitRunning(t, holder)
	redis.Stop(t)
	expect(t, holder, 4, "the lock was lost")
}

func TestMistakesAreNamedAndShowNoPassword(t *testing.T) {
	t.Parallel()
	nobody := testserver.FreeAddr(t)
	for cause, args := range map[string][]string{
		"--at-most":      {"redis://" + nobody, "--at-most", "5"},
		"at least 2m0s":  {"redis://" + nobody, "--at-most", "PT1M", "--at-least", "PT2M"},
		"must start":     {"mysql://u:hunter2@" + nobody, "--at-most", "1m"},
		"the database":   {"mongodb://u:hunter2@" + nobody, "--at-most", "1m"},
		"cannot be read": {"postgres://u:12/hunter2@" + nobody + "/db", "--at-most", "1m"},
		"percent-encode": {"redis://:hunter2%@" + nobody, "--at-most", "1m"},
	} {
		p := start(t, args[0], "true", args[1:]...)
		expect(t, p, 2, cause)
		if strings.Contains(p.Output(), "hunter2") {
			t.Errorf("it said %q", p.Output())
		}
	}
}
