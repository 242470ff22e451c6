// Command suite is `make test` and `make test-fast`: it runs go test on the packages that it is
// given, several at once. It prints a line for each package, the output of what failed, what the
// dearest packages cost, the names of what was skipped, and the totals. It exits with 1 if anything
// failed or nothing passed.
package main

import (
	"context"
	"crypto/rand"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/hotaru/hotaru/e2e/harness"
	"github.com/hotaru/hotaru/shared/settings"
	"github.com/hotaru/hotaru/shared/testserver"
)

var errFailed = errors.New("the run has failed")

// suite is one run of the tests.
type suite struct {
	short, noSkips             bool
	endToEnd, others, parallel int

	env    []string
	report *report
}

func main() {
	s := suite{report: newReport(os.Stdout)}
	flag.BoolVar(&s.short, "short", false, "run only the tests that need no server, without the race detector")
	flag.BoolVar(&s.noSkips, "no-skips", false, "fail if any test is skipped")
	flag.IntVar(&s.endToEnd, "e2e", 2, "how many end-to-end packages run at once, until the others are done")
	flag.IntVar(&s.others, "others", 1, "how many other packages run beside them")
	flag.IntVar(&s.parallel, "parallel", 4, "how many tests of a package run at once")
	flag.Parse()

	// Ctrl-C reaches go test too. Outlasting it gives a summary, and removes the broker's files.
	if err := s.run(settings.Interrupted(), flag.Args()); err != nil {
		fmt.Fprintln(os.Stderr, "suite:", err)
		os.Exit(1)
	}
}

func (s *suite) run(ctx context.Context, patterns []string) error {
	// A test binary with the race detector would otherwise linger for a second.
	s.env = append(os.Environ(), harness.RunVariable+"="+rand.Text(), "GORACE=atexit_sleep_ms=0 "+os.Getenv("GORACE"))
	packages, err := goList(ctx, slices.Concat([]string{"-f={{if or .TestGoFiles .XTestGoFiles}}{{.ImportPath}}{{end}}"}, patterns))
	if err != nil {
		return err
	}
	if len(packages) == 0 {
		return fmt.Errorf("no package in %q has tests", patterns)
	}
	if s.short {
		err = s.goTest("all", slices.Concat(shortFlags, packages))
	} else {
		err = s.runInFull(ctx, packages)
	}
	if !s.report.summarize(s.noSkips) {
		return errors.Join(err, errFailed)
	}
	return err
}

func (s *suite) runInFull(ctx context.Context, packages []string) (err error) {
	// Compiled first and once, or each go test would compile what they share, and starve the tests under way.
	if watched := slices.DeleteFunc(slices.Clone(packages), isUnwatched); len(watched) > 0 {
		if _, err := goList(ctx, slices.Concat([]string{"-e", "-export", "-test"}, harness.RaceFlags, watched)); err != nil {
			return err
		}
	}
	q := newQueue(packages)
	// A narrow run may need no broker at all, so it leaves that to each package.
	if len(q.endToEnd) > 1 {
		broker, stop, startErr := testserver.StartKafkaForProcesses()
		if startErr != nil {
			return startErr
		}
		defer func() { err = errors.Join(err, stop()) }()
		s.env = append(s.env, broker...)
	}

	for _, pkg := range q.alone {
		err = errors.Join(err, s.goTest(shortName(pkg), fullArgs(pkg, s.parallel)))
	}
	var lanes sync.WaitGroup
	errs := make([]error, s.endToEnd+s.others)
	for lane := range errs {
		lanes.Go(func() {
			for ctx.Err() == nil {
				pkg, found := q.take(lane < s.endToEnd)
				if !found {
					return
				}
				errs[lane] = errors.Join(errs[lane], s.goTest(shortName(pkg), fullArgs(pkg, s.parallel)))
			}
		})
	}
	lanes.Wait()
	return errors.Join(append(errs, err, ctx.Err())...)
}

func (s *suite) goTest(name string, args []string) error {
	command := append(goCommand(name), args...)
	cmd := exec.Command(command[0], command[1:]...)
	cmd.Env, cmd.Stderr = s.env, os.Stderr
	began := time.Now()
	events, err := cmd.StdoutPipe()
	if err == nil {
		err = cmd.Start()
	}
	if err == nil {
		err = errors.Join(s.report.read(events), cmd.Wait())
		s.report.charge(cost{name: name, wall: time.Since(began), cpu: cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime()})
	}
	if err != nil {
		return fmt.Errorf("test %s: %w", name, err)
	}
	return nil
}

func goList(ctx context.Context, args []string) ([]string, error) {
	list := exec.CommandContext(ctx, "go", append([]string{"list"}, args...)...)
	list.Stderr = os.Stderr
	packages, err := list.Output()
	if err != nil {
		return nil, fmt.Errorf("list the packages: %w", err)
	}
	return strings.Fields(string(packages)), nil
}
