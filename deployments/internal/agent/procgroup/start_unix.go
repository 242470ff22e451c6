//go:build unix

package procgroup

import (
	"crypto/rand"
	"fmt"
	"os/exec"
	"syscall"
	"time"
)

// Guard kills a command's processes if this process dies before it calls Release.
type Guard struct {
	// marker is in the environment of the command, and so of its descendants.
	marker string
}

// Start starts a command under a Guard. The command leads a session, and not only a
// group, so that a prompt for a password fails instead of stopping it for ever at its parent's terminal.
func Start(cmd *exec.Cmd) (Guard, error) {
	guard := Guard{marker: markerVariable + "=" + rand.Text()}
	cmd.Env = append(cmd.Environ(), guard.marker)
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	// The watchdog is sent the marker first, in case this process dies as the command starts.
	if err := watchdog.watch(guard.marker, 0); err != nil {
		return Guard{}, fmt.Errorf("start the process that would stop it if this one died: %w", err)
	}
	if err := cmd.Start(); err != nil {
		guard.Release()
		return Guard{}, err
	}
	_ = watchdog.watch(guard.marker, cmd.Process.Pid) // It has just answered, and the command has begun in any case.
	return guard, nil
}

// Release stops guarding the command. Call it once the command's group has ended, since its id may be reused.
func (g Guard) Release() { watchdog.forget(g.marker) }

// KillIfFrozen has the command killed if this process does not run for that long. A stopped process does not stop its children.
func (g Guard) KillIfFrozen(limit time.Duration) {
	go func() {
		for watchdog.killIn(g.marker, limit) {
			time.Sleep(limit / 10)
		}
	}()
}

// KillEscaped kills the descendants that have left the command's group. Only Linux can find them.
func (g Guard) KillEscaped() { killMarked(g.marker) }
