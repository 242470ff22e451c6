// Package cronlock makes a robfig/cron scheduler safe on many replicas: each
// slot of each job runs on one of them.
//
//	c := cron.New(cronlock.WithChain(cronlock.Config{Store: store, App: "billing"}))
package cronlock

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"log/slog"
	"path"
	"reflect"
	"runtime"
	"slices"
	"time"

	"github.com/robfig/cron/v3"

	"github.com/hotaru/hotaru/contracts/lock"
)

const (
	// MaxAhead is how far a host's clock may be ahead of the store's. One that was far
	// ahead would use up slots that have not come, and the others would skip them.
	MaxAhead = time.Minute

	defaultAtMost = time.Minute
	// maxName is the width of ShedLock's column.
	maxName      = 64
	clockTimeout = 15 * time.Second
)

// Config is what the jobs of one scheduler share.
type Config struct {
	Store lock.Store
	// App keeps the locks that are named after functions apart from those of other programs.
	App string
	// AtMost is for jobs that set none. The default is a minute.
	AtMost time.Duration
	// OnError is told of each run that failed or could not be tried. A skip is no error. The default logs with slog.
	OnError func(name string, err error)
}

// WithChain takes the place of cron.WithChain, and runs each job under a lock, inside the other wrappers.
//
// A job's lock is named after its function or type. Jobs that share one, such as closures
// made in a loop, cannot be told apart and are not run: make them with Named or Func.
func WithChain(cfg Config, wrappers ...cron.JobWrapper) cron.Option {
	if cfg.OnError == nil {
		cfg.OnError = func(name string, err error) { slog.Error("a locked cron job has failed", "lock", name, "error", err) }
	}
	return func(c *cron.Cron) {
		cron.WithChain(func(job cron.Job) cron.Job {
			g := &lockedJob{cfg: cfg, cron: c}
			if own, isNamed := job.(namedJob); isNamed {
				g.namedJob = own
			} else {
				g.namedJob = namedJob{spec: lock.Spec{Name: nameOf(cfg.App, job)}, work: workOf(job)}
				g.nameIsDerived = true
			}
			g.spec.AtMost = cmp.Or(g.spec.AtMost, max(cmp.Or(cfg.AtMost, defaultAtMost), g.spec.AtLeast))
			g.chain = cron.NewChain(wrappers...).Then(cron.FuncJob(g.runLocked))
			return g
		})(c)
	}
}

// namedJob is a job with the spec of its lock.
type namedJob struct {
	spec lock.Spec
	work func(context.Context, lock.Lease) error
}

// Run is reached only in a scheduler without WithChain, where the job would run on every replica.
func (n namedJob) Run() {
	panic(fmt.Sprintf("cronlock: job %q needs a scheduler with cronlock.WithChain", n.spec.Name))
}

// Named gives a job its lock, such as one that it shares with ShedLock.
func Named(spec lock.Spec, job cron.Job) cron.Job { return namedJob{spec, workOf(job)} }

// Func is Named for work that can stop when its lock is lost, use its token, and fail.
func Func(spec lock.Spec, work func(context.Context, lock.Lease) error) cron.Job {
	return namedJob{spec, work}
}

func workOf(job cron.Job) func(context.Context, lock.Lease) error {
	return func(context.Context, lock.Lease) error {
		job.Run()
		return nil
	}
}

func nameOf(app string, job cron.Job) string {
	name := fmt.Sprintf("%T", job)
	if function, ok := job.(cron.FuncJob); ok {
		name = path.Base(runtime.FuncForPC(reflect.ValueOf(function).Pointer()).Name())
	}
	name = app + ":" + name
	if len(name) > maxName {
		return fmt.Sprintf("%.47s~%.8x", name, sha256.Sum256([]byte(name)))
	}
	return name
}

// lockedJob is the wrapper that runs a job under its lock.
type lockedJob struct {
	namedJob
	// nameIsDerived is set if its name is that of its function or type.
	nameIsDerived bool
	cfg           Config
	cron          *cron.Cron
	// chain is the other wrappers around runLocked.
	chain cron.Job
}

func (g *lockedJob) Run() { g.chain.Run() }

func (g *lockedJob) runLocked() {
	if err := g.run(); err != nil && !errors.Is(err, lock.ErrHeld) {
		g.cfg.OnError(g.spec.Name, err)
	}
}

func (g *lockedJob) run() (err error) {
	spec := g.spec
	spec.Slot, err = g.slot()
	if err != nil || spec.Slot.IsZero() {
		return err
	}
	ctx, cancel := context.WithTimeout(context.Background(), clockTimeout)
	defer cancel()
	now, err := g.cfg.Store.Now(ctx)
	if err != nil {
		return fmt.Errorf("read the store's clock: %w", err)
	}
	if ahead := spec.Slot.Sub(now); ahead > MaxAhead {
		return fmt.Errorf("this host's clock is %s ahead of the store's", ahead.Round(time.Second))
	}
	return lock.Run(context.Background(), g.cfg.Store, spec, g.work)
}

// slot returns the instant that the job has just been started for, which is the same on
// every host whatever its clock says. It is zero if the job has been removed meanwhile.
func (g *lockedJob) slot() (time.Time, error) {
	entries := g.cron.Entries()
	at := slices.IndexFunc(entries, func(e cron.Entry) bool { return e.WrappedJob == cron.Job(g) })
	switch {
	case at < 0:
		return time.Time{}, nil
	case g.nameIsDerived && g.cfg.App == "":
		return time.Time{}, errors.New("its lock cannot be named without Config.App")
	case g.nameIsDerived && slices.ContainsFunc(entries, func(e cron.Entry) bool {
		other, isLocked := e.WrappedJob.(*lockedJob)
		return isLocked && other != g && other.spec.Name == g.spec.Name
	}):
		return time.Time{}, errors.New("another job has the same function or type; give each a lock with cronlock.Named")
	}
	// Prev is zero if the job is run by hand before its first slot.
	slot := cmp.Or(entries[at].Prev, time.Now())
	// @every counts from each replica's own start, so they agree only on the period that they are in.
	if every, ok := entries[at].Schedule.(cron.ConstantDelaySchedule); ok {
		slot = slot.Truncate(every.Delay)
	}
	return slot, nil
}
