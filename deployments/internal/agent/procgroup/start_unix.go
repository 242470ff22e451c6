//go:build unix

package procgroup

import (
	"crypto/rand"
	"fmt"
	"os/exec"
	"syscall"
)

// Tie kills a command's processes if this process dies before it has ended the tie.
type Tie struct {
	// mark is in the environment of the command, and so of its descendants.
	mark string
}

// Start starts a command that is tied to this process. The command leads a session, and not only a
// group, so that a prompt for a password fails instead of stopping it for ever at its parent's terminal.
func Start(cmd *exec.Cmd) (Tie, error) {
	tie := Tie{mark: markVariable + "=" + rand.Text()}
	cmd.Env = append(cmd.Environ(), tie.mark)
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	// The watchdog hears of the mark first, in case this process dies as the command starts.
	if err := watchdog.watch(tie.mark, 0); err != nil {
		return Tie{}, fmt.Errorf("start the process that would stop it if this one died: %w", err)
	}
	if err := cmd.Start(); err != nil {
		tie.End()
		return Tie{}, err
	}
	_ = watchdog.watch(tie.mark, cmd.Process.Pid) // It has just answered, and the command has begun in any case.
	return tie, nil
}

// End must follow the end of the command's group, whose id another may get.
func (t Tie) End() { watchdog.forget(t.mark) }

// KillStrays kills the descendants that have left the command's group. Only Linux can find them.
func (t Tie) KillStrays() { killMarked(t.mark) }
