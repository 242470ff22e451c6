package harness

import (
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"
)

const (
	// Patience is how long a test waits for what should take a moment. It is
	// long, because other tests compete for the processors.
	Patience = 90 * time.Second
	logTail  = 6000
)

// Process is a program that a test can stop and start again. It is killed when
// the test ends, and its output is shown if the test has failed.
type Process struct {
	Name string
	Env  []string
	t    testing.TB
	argv []string
	log  string

	cmd    *exec.Cmd
	exited chan struct{}
}

// Start starts a program with env, and none of the host's HOTARU_ variables.
func Start(t testing.TB, name string, env []string, argv ...string) *Process {
	t.Helper()
	p := &Process{Name: name, Env: env, t: t, argv: argv, log: filepath.Join(t.TempDir(), "output")}
	p.Start()
	t.Cleanup(func() {
		p.Kill()
		output := p.Output()
		if at := strings.Index(output, "WARNING: DATA RACE"); at >= 0 {
			t.Errorf("%s has a data race:\n%s", name, output[at:min(len(output), at+logTail)])
		} else if t.Failed() {
			t.Logf("the output of %s ends:\n%s", name, tail(output))
		}
	})
	return p
}

// tail is the end of an output, where the cause of a failure usually is.
func tail(output string) string { return output[max(0, len(output)-logTail):] }

func environment(own []string) []string {
	host := slices.DeleteFunc(os.Environ(), func(v string) bool { return strings.HasPrefix(v, "HOTARU_") })
	// A race build would otherwise linger for a second after it has stopped, and
	// servers that are given no port for metrics or the console would compete for the default one.
	return slices.Concat(host, []string{"GORACE=atexit_sleep_ms=0", "HOTARU_METRICS_ADDR=127.0.0.1:0", "HOTARU_CONSOLE_ADDR=127.0.0.1:0"}, own)
}

// Start starts the process again after it has ended.
func (p *Process) Start() {
	p.t.Helper()
	log, err := os.OpenFile(p.log, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		p.t.Fatal(err)
	}
	defer log.Close()
	cmd, exited, started := exec.Command(p.argv[0], p.argv[1:]...), make(chan struct{}), make(chan error)
	cmd.Env, cmd.Stdout, cmd.Stderr, cmd.SysProcAttr = environment(p.Env), log, log, dieWithParent()
	go func() {
		// Linux sends the parent-death signal when the starting thread ends.
		runtime.LockOSThread()
		defer runtime.UnlockOSThread()
		defer close(exited)
		err := cmd.Start()
		started <- err
		if err == nil {
			_ = cmd.Wait() // ProcessState has the outcome.
		}
	}()
	if err := <-started; err != nil {
		p.t.Fatalf("start %s: %v", p.Name, err)
	}
	p.cmd, p.exited = cmd, exited
}

// PID returns the id of the running process.
func (p *Process) PID() int { return p.cmd.Process.Pid }

// Running reports whether the process has yet to end.
func (p *Process) Running() bool {
	select {
	case <-p.exited:
		return false
	default:
		return true
	}
}

// Kill ends the process as a crash would.
func (p *Process) Kill() {
	_ = p.cmd.Process.Kill() // It may have ended.
	<-p.exited
}

// Stop sends SIGTERM, and fails the test unless the process then ends cleanly.
func (p *Process) Stop() {
	p.t.Helper()
	p.Signal(syscall.SIGTERM)
	if code := p.Wait(); code != 0 {
		p.t.Errorf("%s ended with status %d after SIGTERM", p.Name, code)
	}
}

// Signal sends the process a signal.
func (p *Process) Signal(signal os.Signal) {
	p.t.Helper()
	if err := p.cmd.Process.Signal(signal); err != nil {
		p.t.Fatalf("send %s to %s: %v", signal, p.Name, err)
	}
}

// Wait returns the exit status once the process has ended.
func (p *Process) Wait() int {
	p.t.Helper()
	select {
	case <-p.exited:
	case <-time.After(Patience):
		p.t.Fatalf("%s is still running after %s", p.Name, Patience)
	}
	return p.cmd.ProcessState.ExitCode()
}

// Output returns all that the process has printed, in every run.
func (p *Process) Output() string {
	output, _ := os.ReadFile(p.log) // Nothing yet is nothing.
	return string(output)
}
