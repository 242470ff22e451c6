package procgroup

import (
	"os"
	"os/exec"
	"strconv"
	"syscall"
	"time"
)

// Stop ends the leader and its descendants at once, since Windows has no TERM.
// Those of a leader that has exited cannot be found, and its id may be another's.
func Stop(leader *os.Process, _ time.Duration, exited bool) {
	if !exited && exec.Command("taskkill", "/T", "/F", "/PID", strconv.Itoa(leader.Pid)).Run() != nil {
		_ = leader.Kill() // It may have exited.
	}
}

// Signals are those that Forward takes.
var Signals = []os.Signal{os.Interrupt, syscall.SIGTERM}

// Forward stops the group, since Windows cannot send a signal.
func Forward(leader *os.Process, _ os.Signal) { Stop(leader, 0, false) }
