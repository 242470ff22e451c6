// Package agent is a ready executor. It runs the commands and HTTP calls that its
// config file names and, if allowed to, the scripts that are stored with jobs.
package agent

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"maps"
	"os"
	"slices"
	"sync"
	"time"

	"github.com/hotaru/hotaru/contracts/executor"
	"github.com/hotaru/hotaru/shared/domain/fault"
)

// Agent is a config file that has been checked.
type Agent struct {
	config   executor.Config
	handlers map[string]executor.Handler
}

// Handlers returns the names that the agent offers, in order.
func (a *Agent) Handlers() []string { return slices.Sorted(maps.Keys(a.handlers)) }

// Executor returns the name that jobs refer to it by.
func (a *Agent) Executor() string { return a.config.Name }

// Run works until ctx ends, and drains. No command is left running when it returns.
func (a *Agent) Run(ctx context.Context, log *slog.Logger) error {
	config := a.config
	if config.Key == "" && os.Getenv("HOTARU_INTEGRATION_KEY") == "" {
		return fault.New(fault.Invalid, "there is no integration key; set HOTARU_INTEGRATION_KEY, or keyFile in the config")
	}
	config.Log = log
	offered := executor.New(config)
	// A command that was stopped before the drain ended may have a longer grace than the agent has left.
	exiting, killAll := context.WithCancel(context.WithoutCancel(ctx))
	defer killAll()
	cancelKill := context.AfterFunc(ctx, func() {
		time.AfterFunc(cmp.Or(config.DrainTimeout, executor.DefaultDrainTimeout)+hurriedGrace, killAll)
	})
	defer cancelKill()
	var working sync.RWMutex
	for name, handler := range a.handlers {
		offered.Handle(name, func(ctx context.Context, e *executor.Execution) error {
			working.RLock()
			defer working.RUnlock()
			if ctx.Err() != nil {
				return context.Cause(ctx)
			}
			return handler(withKillSignal(ctx, exiting.Done()), e)
		})
	}
	log.Info("offering", "executor", config.Name, "handlers", a.Handlers())
	err := offered.Run(ctx)
	// The library does not wait for ever, and a command may still be due its KILL.
	killAll()
	working.Lock()
	defer working.Unlock()
	return err
}

// unfit is the error for an execution that no retry could make fit for its handler.
func unfit(format string, args ...any) error { return executor.Permanent(fmt.Errorf(format, args...)) }
