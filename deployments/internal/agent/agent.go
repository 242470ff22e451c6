// Package agent is the executor of `hotaru agent`. It runs the commands and HTTP calls that its
// config file names and, if allowed to, the scripts that are stored with jobs.
//
// A job's parameters reach a command only as environment variables, and never choose the host of an HTTP call.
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
		return fault.New(fault.Invalid, "", "there is no integration key; set HOTARU_INTEGRATION_KEY, or keyFile in the config")
	}
	config.Log = log
	instance := executor.New(config)
	// A command that was stopped before the drain ended may have a longer grace than the agent has left.
	exiting, killAll := context.WithCancel(context.WithoutCancel(ctx))
	defer killAll()
	cancelKill := context.AfterFunc(ctx, func() {
		time.AfterFunc(cmp.Or(config.DrainTimeout, executor.DefaultDrainTimeout)+shortGrace, killAll)
	})
	defer cancelKill()
	var working sync.RWMutex
	for name, handler := range a.handlers {
		instance.Handle(name, func(ctx context.Context, e *executor.Execution) error {
			working.RLock()
			defer working.RUnlock()
			if ctx.Err() != nil {
				return context.Cause(ctx)
			}
			return handler(withKillSignal(ctx, exiting.Done()), e)
		})
	}
	log.Info("offering", "executor", config.Name, "handlers", a.Handlers())
	err := instance.Run(ctx)
	// The library may return while a command still runs, so kill what is left and wait for the handlers.
	killAll()
	working.Lock()
	defer working.Unlock()
	return err
}

// permanentf returns an error that no retry could fix.
func permanentf(format string, args ...any) error {
	return executor.Permanent(fmt.Errorf(format, args...))
}
