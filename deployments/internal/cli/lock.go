package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os/exec"
	"slices"
	"time"

	"github.com/hotaru/hotaru/contracts/lock"
	"github.com/hotaru/hotaru/contracts/spec"
	"github.com/hotaru/hotaru/deployments/internal/cli/exit"
	"github.com/hotaru/hotaru/deployments/internal/cli/lockrun"
	"github.com/hotaru/hotaru/deployments/internal/cli/output"
)

type lockStoreFlags struct {
	Store     string `required:"" env:"HOTARU_LOCK_STORE" placeholder:"URL" help:"A postgres://, redis:// or mongodb:// URL."`
	Namespace string `env:"HOTARU_LOCK_NAMESPACE" placeholder:"NAME" help:"The table, collection or key prefix. Default: ShedLock's."`
}

func (f lockStoreFlags) open() (lock.Store, error) {
	store, err := lockrun.Open(f.Store, f.Namespace)
	if err != nil {
		return nil, exit.Invalidf("--store: %w", err)
	}
	return store, nil
}

type lockCommand struct {
	Flags      lockStoreFlags `embed:""`
	Name       string         `required:"" help:"The lock."`
	AtMost     spec.Duration  `required:"" placeholder:"DURATION" help:"How long the lock outlasts a holder that dies, such as PT5M or 5m."`
	AtLeast    spec.Duration  `default:"0s" placeholder:"DURATION" help:"How long it stays held however quick the command is. Set it above the difference between your hosts' clocks."`
	NoRenewal  bool           `help:"Stop the command when --at-most runs out, instead of renewing the lock."`
	SkipStatus uint8          `placeholder:"N" help:"The exit status if the lock is held. Default: 0."`
	Quiet      bool           `short:"q" help:"Say nothing of a skip, which cron would mail."`
	Command    []string       `arg:"" help:"The command and its arguments, after --."`
}

func (c *lockCommand) spec() (s lock.Spec, err error) {
	s = lock.Spec{Name: c.Name, NoRenewal: c.NoRenewal}
	s.AtMost, err = c.AtMost.Parse()
	if err != nil {
		return s, fmt.Errorf("--at-most: %w", err)
	}
	s.AtLeast, err = c.AtLeast.Parse()
	if err != nil {
		return s, fmt.Errorf("--at-least: %w", err)
	}
	return s, s.Check()
}

func (c *lockCommand) Run(ctx context.Context, out *output.Printer, streams Streams) error {
	s, err := c.spec()
	if err != nil {
		return exit.Invalidf("%w", err)
	}
	store, err := c.Flags.open()
	if err != nil {
		return err
	}
	// A host that cannot run the command must not keep the others from it.
	if _, err := exec.LookPath(c.Command[0]); errors.Is(err, exec.ErrNotFound) || errors.Is(err, fs.ErrNotExist) {
		return &exit.Error{Code: exit.NoCommand, Err: err}
	} else if err != nil {
		return &exit.Error{Code: exit.CannotRun, Err: err}
	}
	cmd := exec.Command(c.Command[0], c.Command[1:]...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = streams.In, streams.Out, streams.Err

	switch err := lockrun.Run(ctx, store, s, cmd); {
	case errors.Is(err, lock.ErrHeld):
		if !c.Quiet {
			out.Note("hotaru: skipped: %v", err)
		}
		return exit.Status(c.SkipStatus)
	case errors.As(err, new(*lockrun.StartError)):
		return &exit.Error{Code: exit.CannotRun, Err: err}
	case cmd.ProcessState == nil:
		return &exit.Error{Code: exit.Unreachable, Err: err, Advice: "The command was not run."}
	case errors.Is(err, lock.ErrLost):
		// Not wrapped: a cause such as a cancelled call is no interruption.
		return &exit.Error{Code: exit.Conflict, Err: errors.New(err.Error()), Advice: "The command was stopped, if it still ran."}
	case err != nil:
		out.Note("hotaru: %v", err)
	}
	return exit.Status(lockrun.Status(cmd.ProcessState))
}

type locksCommand struct {
	Flags lockStoreFlags `embed:""`
	All   bool           `help:"List also those that are free, with their last holder. Redis keeps none."`
}

type listedLock struct {
	lock.Holder
	Held bool `json:"held"`
	// AgeSeconds is by the store's clock.
	AgeSeconds int64 `json:"ageSeconds"`
}

func (c *locksCommand) Run(ctx context.Context, out *output.Printer, flags options) error {
	store, err := c.Flags.open()
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, flags.RequestTimeout)
	defer cancel()
	holders, err := store.List(ctx)
	var now time.Time
	if err == nil {
		now, err = store.Now(ctx)
	}
	if err != nil {
		return &exit.Error{Code: exit.Unreachable, Err: fmt.Errorf("list the locks: %w", err)}
	}
	slices.SortFunc(holders, func(a, b lock.Holder) int { return cmp.Compare(a.Name, b.Name) })
	listed, rows := []listedLock{}, [][]string{}
	for _, h := range holders {
		entry, age, left := listedLock{Holder: h, Held: h.Until.IsZero() || h.Until.After(now)}, "", "free"
		if !h.Since.IsZero() {
			entry.AgeSeconds = int64(now.Sub(h.Since).Seconds())
			age = string(spec.DurationOf(now.Sub(h.Since).Truncate(time.Second)))
		}
		if h.Until.IsZero() {
			left = "never"
		} else if entry.Held {
			left = string(spec.DurationOf(h.Until.Sub(now).Truncate(time.Second)))
		}
		if entry.Held || c.All {
			listed = append(listed, entry)
			rows = append(rows, []string{h.Name, h.Owner, age, left})
		}
	}
	out.Result(listed, func() { out.Table("No lock is held.", []string{"NAME", "HOLDER", "AGE", "ENDS IN"}, rows) })
	return nil
}
