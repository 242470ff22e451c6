//go:build unix

package procgroup

import (
	"os"
	"syscall"
	"time"
)

// Stop sends TERM to the leader's group, and KILL to what is left after grace.
func Stop(leader *os.Process, grace time.Duration, _ bool) {
	const poll = 20 * time.Millisecond
	send := func(signal syscall.Signal) bool { return syscall.Kill(-leader.Pid, signal) == nil }
	if !send(syscall.SIGTERM) {
		return
	}
	for deadline := time.Now().Add(grace); time.Now().Before(deadline); time.Sleep(poll) {
		if !send(0) {
			return
		}
	}
	send(syscall.SIGKILL)
}

// Signals are those that Forward takes.
var Signals = []os.Signal{
	syscall.SIGHUP, syscall.SIGINT, syscall.SIGQUIT, syscall.SIGTERM, syscall.SIGUSR1, syscall.SIGUSR2, syscall.SIGTSTP,
}

// Forward sends a signal on to the leader's group. TSTP is dropped: it would stop the
// parent and not the group, which has no terminal.
func Forward(leader *os.Process, signal os.Signal) {
	if signal != syscall.SIGTSTP {
		_ = syscall.Kill(-leader.Pid, signal.(syscall.Signal)) // It may have exited.
	}
}
