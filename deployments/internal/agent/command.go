package agent

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"time"

	"github.com/hotaru/hotaru/contracts/executor"
	"github.com/hotaru/hotaru/contracts/protocol"
	"github.com/hotaru/hotaru/deployments/internal/agent/procgroup"
)

const (
	// outputGrace is how long output may go on after the command has exited, as that of a tee does.
	outputGrace = time.Second
	// shortGrace replaces the stop grace when the agent must exit, or the item runs elsewhere.
	// It leaves time to report the result before the library ends its drain.
	shortGrace = 1500 * time.Millisecond
	// cutOffGrace ends a command before its item can be given to another instance.
	cutOffGrace = 500 * time.Millisecond
	// lastOutputGrace replaces outputGrace once the agent has killed its commands.
	lastOutputGrace = 100 * time.Millisecond
)

type killSignalKey struct{}

// withKillSignal gives a command a channel that, once closed, cuts every grace period short.
func withKillSignal(ctx context.Context, kill <-chan struct{}) context.Context {
	return context.WithValue(ctx, killSignalKey{}, kill)
}

// command is a program that runs in a process group of its own.
type command struct {
	argv, env []string
	dir       string
	// stopGrace is the time between TERM and KILL.
	stopGrace time.Duration
}

func (c command) handle(ctx context.Context, e *executor.Execution) error {
	env, err := environment(c.env, e)
	if err != nil {
		return err
	}
	var last tail
	masked := e.Masking(&last)
	err = c.run(ctx, env, e.Failover, io.MultiWriter(e.Output(), masked))
	masked.Close()
	return last.appendTo(err)
}

// run returns once the whole group has ended or been killed, so that a retry or the
// next execution does not meet what this one started.
func (c command) run(ctx context.Context, env []string, failover bool, output io.Writer) error {
	// With a pipe of our own, the command's exit is seen while its children still hold the output.
	reader, writer, err := os.Pipe()
	if err != nil {
		return fmt.Errorf("start %s: %w", c.argv[0], err)
	}
	defer reader.Close()
	cmd := exec.Command(c.argv[0], c.argv[1:]...)
	cmd.Dir, cmd.Env, cmd.Stdout, cmd.Stderr = c.dir, env, writer, writer
	guard, err := procgroup.Start(cmd)
	writer.Close()
	if err != nil {
		return fmt.Errorf("start %s: %w", c.argv[0], err)
	}
	defer guard.Release()
	if failover {
		guard.KillIfFrozen(protocol.SilenceLimit) // Its item is about to go to another instance.
	}
	exited, copied := make(chan error, 1), make(chan struct{})
	go func() { exited <- cmd.Wait() }()
	go func() {
		defer close(copied)
		_, _ = io.Copy(output, reader) // It fails only when the pipe is closed below.
	}()
	kill, _ := ctx.Value(killSignalKey{}).(<-chan struct{})
	awaitOutput := func() {
		select {
		case <-copied:
		case <-time.After(outputGrace):
		case <-kill:
			time.Sleep(lastOutputGrace)
		}
	}

	select {
	case err = <-exited:
		awaitOutput()
		stopGroup(cmd.Process, min(c.stopGrace, shortGrace), true, kill)
	case <-ctx.Done():
		// Whatever status it exits with, its work was cut short.
		err = context.Cause(ctx)
		grace := c.stopGrace
		if errors.Is(err, executor.ErrCutOff) {
			grace = min(grace, cutOffGrace)
		} else if !errors.Is(err, executor.ErrStopped) || errors.Is(err, executor.ErrStale) {
			grace = min(grace, shortGrace)
		}
		stopGroup(cmd.Process, grace, false, kill)
		awaitOutput()
	}
	// A process that has left the group may hold the pipe for ever.
	reader.Close()
	awaitOutput()
	return err
}

// stopGroup is procgroup.Stop with a grace that kill cuts short.
func stopGroup(leader *os.Process, grace time.Duration, exited bool, kill <-chan struct{}) {
	stopped := make(chan struct{})
	go func() {
		defer close(stopped)
		procgroup.Stop(leader, grace, exited)
	}()
	select {
	case <-stopped:
	case <-kill:
		procgroup.Stop(leader, 0, exited)
	}
}
