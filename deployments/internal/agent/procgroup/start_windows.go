package procgroup

import (
	"errors"
	"fmt"
	"os/exec"
	"syscall"
	"unsafe"

	"golang.org/x/sys/windows"
)

// Tie kills a command's processes if this process dies before it has ended the tie.
// They are in a job object, which Windows ends when its last handle is closed.
type Tie struct{ job windows.Handle }

// Start starts a command that is tied to this process, as the leader of a group.
func Start(cmd *exec.Cmd) (Tie, error) {
	job, err := windows.CreateJobObject(nil, nil)
	if err != nil {
		return Tie{}, fmt.Errorf("create a job object: %w", err)
	}
	tie := Tie{job}
	cmd.SysProcAttr = &syscall.SysProcAttr{CreationFlags: syscall.CREATE_NEW_PROCESS_GROUP}
	err = tie.setLimits(windows.JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE)
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		return Tie{}, errors.Join(err, windows.CloseHandle(job))
	}
	// It fails if the command has exited already.
	_ = cmd.Process.WithHandle(func(process uintptr) { _ = windows.AssignProcessToJobObject(job, windows.Handle(process)) })
	return tie, nil
}

func (t Tie) setLimits(flags uint32) error {
	var limits windows.JOBOBJECT_EXTENDED_LIMIT_INFORMATION
	limits.BasicLimitInformation.LimitFlags = flags
	_, err := windows.SetInformationJobObject(t.job, windows.JobObjectExtendedLimitInformation, uintptr(unsafe.Pointer(&limits)), uint32(unsafe.Sizeof(limits)))
	return err
}

// End leaves alone what the command has left running.
func (t Tie) End() {
	_ = t.setLimits(0) // Failing that, they are killed.
	_ = windows.CloseHandle(t.job)
}

// KillStrays kills every descendant of the command.
func (t Tie) KillStrays() { _ = windows.TerminateJobObject(t.job, 1) } // There may be none.
