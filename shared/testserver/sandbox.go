package testserver

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"syscall"
	"time"
)

// Generous, because other test binaries compete for the processors and the disk.
const (
	startTimeout = 2 * time.Minute
	stopTimeout  = 30 * time.Second
)

// sandbox is a server's temporary folder and the one process that runs in it.
// The process is never root: PostgreSQL refuses that, and none needs it.
type sandbox struct {
	dir string
	// quit ends the process at once, with any children. It is also what the
	// process gets when the test binary dies.
	quit syscall.Signal

	running *process // nil while stopped
}

type process struct {
	cmd    *exec.Cmd
	exited chan struct{}
	err    error // set before exited is closed
}

func newSandbox(name string, quit syscall.Signal) (*sandbox, error) {
	// Not t.TempDir, whose parent admits only the test's own user.
	dir, err := os.MkdirTemp("", "hotaru-"+name+"-")
	if err != nil {
		return nil, err
	}
	if err := chownToServer(dir); err != nil {
		return nil, errors.Join(err, os.Remove(dir))
	}
	return &sandbox{dir: dir, quit: quit}, nil
}

// writeFile leaves a file where the server, and no other user, can read it.
func (s *sandbox) writeFile(name, content string) error {
	path := filepath.Join(s.dir, name)
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		return err
	}
	return chownToServer(path)
}

// run runs a set-up program to its end.
func (s *sandbox) run(program string, args ...string) error {
	p, err := s.spawn(program, args)
	if err != nil {
		return err
	}
	<-p.exited
	if p.err != nil {
		return s.withLog(fmt.Errorf("%s: %w", program, p.err))
	}
	return nil
}

// start starts the server and returns once ready succeeds.
func (s *sandbox) start(ready func(context.Context) error, program string, args ...string) error {
	if s.running != nil {
		return fmt.Errorf("start %s: it is already running", program)
	}
	p, err := s.spawn(program, args)
	if err != nil {
		return err
	}
	s.running = p
	if err := p.awaitReady(ready); err != nil {
		return s.withLog(errors.Join(fmt.Errorf("start %s: %w", program, err), s.stop()))
	}
	return nil
}

// stop ends the server, if it runs, and keeps its files.
func (s *sandbox) stop() error {
	p := s.running
	if p == nil {
		return nil
	}
	s.running = nil
	if err := p.cmd.Process.Signal(s.quit); err != nil {
		_ = p.cmd.Process.Kill() // it has exited, or this is Windows, which has no signals
	}
	select {
	case <-p.exited:
		return nil
	case <-time.After(stopTimeout):
		_ = p.cmd.Process.Kill()
		<-p.exited
		return fmt.Errorf("%s did not stop within %s and was killed", p.cmd.Path, stopTimeout)
	}
}

func (s *sandbox) destroy() error {
	return errors.Join(s.stop(), os.RemoveAll(s.dir))
}

func (s *sandbox) spawn(program string, args []string) (*process, error) {
	log, err := os.OpenFile(s.logPath(), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return nil, err
	}
	defer log.Close()

	cmd := exec.Command(program, args...)
	cmd.Dir = s.dir
	cmd.Stdout, cmd.Stderr = log, log
	cmd.SysProcAttr = processAttributes(s.quit)

	p := &process{cmd: cmd, exited: make(chan struct{})}
	started := make(chan error)
	go func() {
		// Linux sends the parent-death signal when the starting thread ends,
		// so that thread is kept for as long as the process lives.
		runtime.LockOSThread()
		defer runtime.UnlockOSThread()
		err := cmd.Start()
		started <- err
		if err == nil {
			p.err = cmd.Wait()
			close(p.exited)
		}
	}()
	if err := <-started; err != nil {
		return nil, fmt.Errorf("run %s in %s: %w", program, s.dir, err)
	}
	return p, nil
}

func (s *sandbox) logPath() string { return filepath.Join(s.dir, "output.log") }

// withLog adds the end of the server's output, where the cause usually is.
func (s *sandbox) withLog(err error) error {
	const tail = 4096
	log, _ := os.ReadFile(s.logPath())
	return fmt.Errorf("%w\n%s", err, log[max(0, len(log)-tail):])
}

func (p *process) awaitReady(ready func(context.Context) error) error {
	ctx, cancel := context.WithTimeout(context.Background(), startTimeout)
	defer cancel()
	for began := time.Now(); ; {
		err := ready(ctx)
		if err == nil {
			return nil
		}
		select {
		case <-p.exited:
			return fmt.Errorf("it ended with %s", p.cmd.ProcessState)
		case <-ctx.Done():
			return fmt.Errorf("not ready within %s: %w", startTimeout, err)
		case <-time.After(pauseAfter(time.Since(began))):
		}
	}
}
