// Package executor runs a service's jobs for Hotaru. The service dials Hotaru's
// gateways, opens no port, and runs only the handlers that it offers.
//
//	billing := executor.New(executor.Config{Name: "billing"})
//	billing.Handle("generateBills", generateBills).
//		Declare("daily", spec.Job{Schedule: spec.Schedule{Cron: "0 0 2 * * *", Zone: "Asia/Shanghai"}})
//	err := billing.Run(ctx)
//
// It needs nothing but the standard library.
package executor

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/hotaru/hotaru/contracts/spec"
)

// Handler does a job's work. Returning nil is success; an error or a panic is
// failure. It should return soon after ctx ends, and context.Cause says why it did.
type Handler func(ctx context.Context, e *Execution) error

// Executor is one instance of a named application.
type Executor struct {
	cfg      Config
	handlers map[string]Handler
	jobs     []spec.Job
	jobIDs   map[string]bool
	// setupErrors are reported by Run, so that setting up needs no error checks.
	setupErrors []error
	ran         atomic.Bool
}

// New returns an executor that offers no handler yet.
func New(cfg Config) *Executor {
	return &Executor{cfg: cfg.withDefaults(), handlers: map[string]Handler{}, jobIDs: map[string]bool{}}
}

// Offer is a handler that the executor offers.
type Offer struct {
	executor *Executor
	handler  string
}

// Handle offers a handler under a name. It must be called before Run.
func (e *Executor) Handle(name string, handler Handler) Offer {
	switch _, twice := e.handlers[name]; {
	case name == "" || strings.Contains(name, ",") || strings.TrimSpace(name) != name:
		e.setupErrors = append(e.setupErrors,
			fmt.Errorf("handler %q: a name is not empty, and has no comma and no space at either end", name))
	case handler == nil:
		e.setupErrors = append(e.setupErrors, fmt.Errorf("handler %q is nil", name))
	case twice:
		e.setupErrors = append(e.setupErrors, fmt.Errorf("handler %q is offered twice", name))
	}
	e.handlers[name] = handler
	return Offer{executor: e, handler: name}
}

// Declare describes a job of the handler, which Run creates if Hotaru does not
// have it. Unless job has an id, that is "<executor>.<handler>", followed by
// ":<key>" if key is not empty. The executor and the handler are filled in.
func (o Offer) Declare(key string, job spec.Job) Offer {
	e := o.executor
	if job.ID == "" {
		job.ID = strings.TrimSuffix(e.cfg.Name+"."+o.handler+":"+key, ":")
	}
	if e.jobIDs[job.ID] {
		e.setupErrors = append(e.setupErrors, fmt.Errorf("job %q is declared twice; give each schedule of a handler its own key", job.ID))
	}
	job.Executor, job.Handler = e.cfg.Name, o.handler
	e.jobs = append(e.jobs, job)
	e.jobIDs[job.ID] = true
	return o
}

// Run works until ctx ends. It then takes no new work, finishes and reports what
// it has, and returns nil.
//
// While no gateway can be reached it goes on trying. It returns an error for
// what only a person can fix: a bad Config, a job that Hotaru refuses, or a key
// that every gateway refuses from the start. It can be called once.
func (e *Executor) Run(ctx context.Context) error {
	if e.ran.Swap(true) {
		return errors.New("hotaru: an executor can be run only once")
	}
	declaration, err := newDeclaration(e.jobs)
	if err := errors.Join(append(e.setupErrors, e.cfg.check(), err)...); err != nil {
		return fmt.Errorf("hotaru: %w", err)
	}

	// Connections and handlers outlive ctx, for as long as the drain takes.
	inner, stop := context.WithCancel(context.WithoutCancel(ctx))
	defer stop()
	p := newProcess(inner, e.cfg, e.handlers, declaration)
	var workers sync.WaitGroup
	for _, address := range e.cfg.Gateways {
		workers.Go(func() { p.stayConnected(inner, address) })
	}
	workers.Go(func() { p.runMaintenance(inner) })
	workers.Go(func() { p.shipLogs(inner) })

	select {
	case <-ctx.Done():
	case err = <-p.fatal:
		err = fmt.Errorf("hotaru: %w", err)
	}
	p.drain()
	stop()
	workers.Wait()
	return err
}
