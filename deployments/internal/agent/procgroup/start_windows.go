package procgroup

import (
	"errors"
	"fmt"
	"os/exec"
	"syscall"
	"time"
	"unsafe"

	"golang.org/x/sys/windows"
)

// Guard kills a command's processes if this process dies before it calls Release.
// They are in a job object, which Windows ends when its last handle is closed.
type Guard struct{ job windows.Handle }

// Start starts a command under a Guard, as the leader of a group.
func Start(cmd *exec.Cmd) (Guard, error) {
	job, err := windows.CreateJobObject(nil, nil)
	if err != nil {
		return Guard{}, fmt.Errorf("create a job object: %w", err)
	}
	guard := Guard{job}
	cmd.SysProcAttr = &syscall.SysProcAttr{CreationFlags: syscall.CREATE_NEW_PROCESS_GROUP}
	err = guard.setLimits(windows.JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE)
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		return Guard{}, errors.Join(err, windows.CloseHandle(job))
	}
	// It fails if the command has exited already.
	_ = cmd.Process.WithHandle(func(process uintptr) { _ = windows.AssignProcessToJobObject(job, windows.Handle(process)) })
	return guard, nil
}

func (g Guard) setLimits(flags uint32) error {
	var limits windows.JOBOBJECT_EXTENDED_LIMIT_INFORMATION
	limits.BasicLimitInformation.LimitFlags = flags
	_, err := windows.SetInformationJobObject(g.job, windows.JobObjectExtendedLimitInformation, uintptr(unsafe.Pointer(&limits)),
		uint32(unsafe.Sizeof(limits)))
	return err
}

// Release stops guarding the command, and does not kill what it has left running.
func (g Guard) Release() {
	_ = g.setLimits(0) // Failing that, they are killed.
	_ = windows.CloseHandle(g.job)
}

// KillIfFrozen does nothing: Windows has no signal that stops a process.
func (g Guard) KillIfFrozen(time.Duration) {}

// KillEscaped kills every descendant of the command.
func (g Guard) KillEscaped() { _ = windows.TerminateJobObject(g.job, 1) } // There may be none.
