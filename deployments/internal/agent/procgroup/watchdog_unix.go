//go:build unix

package procgroup

import (
	"bufio"
	"bytes"
	"fmt"
	"io"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"runtime"
	"strconv"
	"sync"
	"syscall"
	"time"
)

// A process that is killed cannot stop its commands. So a second run of this program, the watchdog,
// is sent their process groups through a pipe, and kills them when the kernel closes the pipe.

const (
	// watchdogName is its whole command line. It lacks "hotaru", so that pkill spares it.
	watchdogName   = "command-watchdog"
	markerVariable = "HOTARU_COMMAND_ID"
	// ended stands for the group of a command that needs no more watching.
	ended = -1
)

// This is in init so that it works in every program that starts commands, tests included.
func init() {
	if len(os.Args) == 1 && os.Args[0] == watchdogName {
		runWatchdog(os.Stdin)
		syscall.Exit(0)
	}
}

func runWatchdog(messages io.Reader) {
	signal.Ignore(syscall.SIGHUP, syscall.SIGINT, syscall.SIGTERM) // A supervisor may signal every process, and the parent then drains.
	groups, timers := map[string]int{}, map[string]*time.Timer{}
	for lines := bufio.NewScanner(messages); lines.Scan(); {
		var marker string
		var group int
		var killIn time.Duration
		_, err := fmt.Sscan(lines.Text(), &marker, &group, &killIn)
		if timer := timers[marker]; timer != nil {
			timer.Stop()
			delete(timers, marker)
		}
		if err != nil || group == ended {
			delete(groups, marker)
			continue
		}
		groups[marker] = group
		if killIn > 0 {
			timers[marker] = time.AfterFunc(killIn, func() {
				killGroup(group)
				killMarked(marker)
			})
		}
	}
	for _, group := range groups {
		killGroup(group)
	}
	for marker := range groups {
		killMarked(marker)
	}
}

func killGroup(group int) {
	if group > 1 {
		_ = syscall.Kill(-group, syscall.SIGKILL) // It may have exited.
	}
}

// killMarked kills the processes that have a marker in their environment, also those that they start meanwhile.
func killMarked(marker string) {
	const maxRounds = 20
	for round, found := 0, true; found && round < maxRounds; round++ {
		found = false
		paths, _ := filepath.Glob("/proc/[0-9]*/environ") // The pattern is valid.
		for _, path := range paths {
			environment, _ := os.ReadFile(path) // That of another user cannot be read.
			pid, err := strconv.Atoi(filepath.Base(filepath.Dir(path)))
			if err == nil && bytes.Contains(environment, []byte(marker+"\x00")) {
				_ = syscall.Kill(pid, syscall.SIGKILL) // It may have exited.
				found = true
			}
		}
	}
}

// watchdog is this process's one watchdog. It is started with the first command.
var watchdog = watchdogClient{groups: map[string]int{}}

type watchdogClient struct {
	mu   sync.Mutex
	pipe io.WriteCloser
	// groups is what the watchdog has been told, for a successor if it dies.
	groups map[string]int
}

// watch takes the group 0 for a command that has yet to start.
func (w *watchdogClient) watch(marker string, group int) error {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.groups[marker] = group
	if w.pipe != nil && w.send(marker, group, 0) == nil {
		return nil
	}
	if err := w.start(); err != nil {
		delete(w.groups, marker)
		return err
	}
	return nil
}

func (w *watchdogClient) forget(marker string) {
	w.mu.Lock()
	defer w.mu.Unlock()
	delete(w.groups, marker)
	_ = w.send(marker, ended, 0) // One that has died kills nothing.
}

// killIn has the command killed after that long, unless the watchdog is told something else about it first.
// It reports false if the command is no longer watched.
func (w *watchdogClient) killIn(marker string, delay time.Duration) bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	group, watched := w.groups[marker]
	if watched {
		_ = w.send(marker, group, delay) // One that has died kills nothing.
	}
	return watched
}

func (w *watchdogClient) send(marker string, group int, killIn time.Duration) error {
	_, err := fmt.Fprintln(w.pipe, marker, group, int64(killIn))
	return err
}

func (w *watchdogClient) start() error {
	program, err := ownProgram()
	if err != nil {
		return err
	}
	// It inherits no marker, or the watchdog of a command that runs this program would kill it before it could act.
	cmd := &exec.Cmd{
		Path: program, Args: []string{watchdogName}, Env: []string{}, Dir: "/", SysProcAttr: &syscall.SysProcAttr{Setsid: true},
	}
	messages, err := cmd.StdinPipe()
	if err != nil {
		return err
	}
	if err := cmd.Start(); err != nil {
		return err
	}
	go func() { _ = cmd.Wait() }() // Its death shows when it is next told something.
	w.pipe = messages
	for marker, group := range w.groups {
		if err := w.send(marker, group, 0); err != nil {
			return err
		}
	}
	return nil
}

func ownProgram() (string, error) {
	if runtime.GOOS == "linux" {
		return "/proc/self/exe", nil // It lasts even if an upgrade has replaced the file.
	}
	return os.Executable()
}
