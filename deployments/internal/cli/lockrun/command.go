package lockrun

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"slices"
	"syscall"

	"github.com/hotaru/hotaru/contracts/lock"
	"github.com/hotaru/hotaru/deployments/internal/agent/procgroup"
)

// Run runs cmd under the lock, and passes signals on to it. If it has run, cmd.ProcessState
// is set and the error is only about the lock. Until then, the end of ctx cancels it.
func Run(ctx context.Context, store lock.Store, spec lock.Spec, cmd *exec.Cmd) error {
	signals := make(chan os.Signal, len(procgroup.Signals))
	// A signal that is ignored, as under nohup, stays so for the command.
	signal.Notify(signals, slices.DeleteFunc(slices.Clone(procgroup.Signals), signal.Ignored)...)
	defer signal.Stop(signals)

	// Once the command has started it handles interruptions itself, and keeps the lock until it exits.
	acquireCtx, cancelAcquire := context.WithCancel(context.WithoutCancel(ctx))
	defer cancelAcquire()
	detach := context.AfterFunc(ctx, cancelAcquire)
	// Half of the margin, so that even a KILL comes before the lease's end.
	grace := spec.Margin() / 2
	var startErr error
	err := lock.Run(acquireCtx, store, spec, func(held context.Context, lease lock.Lease) error {
		inTime := detach()
		if !inTime {
			return ctx.Err()
		}
		cmd.Env = append(cmd.Environ(), fmt.Sprint("HOTARU_FENCING_TOKEN=", lease.Token))
		guard, err := procgroup.Start(cmd)
		if err != nil {
			// Another host may be able to start it, so the lock is not kept for AtLeast.
			_ = store.Release(held, lease, 0) // Failing that, lock.Run releases it.
			startErr = &StartError{err}
			return nil
		}
		defer guard.Release()
		exited := make(chan struct{})
		go func() {
			defer close(exited)
			_ = cmd.Wait() // ProcessState has the outcome.
		}()
		signalled := false
		for lost := held.Done(); ; {
			select {
			case <-exited:
				// Processes that it leaves behind would run beside the next holder.
				procgroup.Stop(cmd.Process, grace, true)
				// Only a command that has ended by itself can have meant to leave a daemon running.
				if signalled {
					guard.KillEscaped()
				}
				return nil
			case received := <-signals:
				signalled = true
				procgroup.Forward(cmd.Process, received)
			case <-lost:
				lost = nil
				procgroup.Stop(cmd.Process, grace, false)
				guard.KillEscaped()
			}
		}
	})
	return cmp.Or(startErr, err)
}

// StartError says that the lock was taken, and the command could not be started.
type StartError struct{ error }

// Status returns the exit status of a command that has run, as a shell would give it.
func Status(state *os.ProcessState) int {
	if status, ok := state.Sys().(syscall.WaitStatus); ok && status.Signaled() {
		return 128 + int(status.Signal())
	}
	return state.ExitCode()
}
