package main

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/hotaru/hotaru/e2e/harness"
)

const modulePrefix = "github.com/hotaru/hotaru/"

func shortName(pkg string) string { return strings.TrimPrefix(pkg, modulePrefix) }

// longest has the packages that start first, in order, so that none of them is left to run alone at the end.
var longest = []string{
	"e2e/cluster", "e2e/govern", "e2e/peers", "e2e/safety", "e2e/control", "e2e/chaos", "e2e/console", "e2e/single", "e2e/install", "e2e/manual", "e2e/bench",
	// The simulation has no deadline, so it can stand the minute in which all the others start their servers.
	"scheduler-svc/internal/simulation", "admin-svc", "deployments/internal/cli", "scheduler-svc/internal/adapters/sqlstore", "shared/bus",
}

// waiting has the packages whose tests mostly wait for slots, leases and deadlines. Twice as many of them run at once.
var waiting = []string{"e2e/cluster", "e2e/govern", "e2e/locks", "contracts/executor", "gateway-svc", "shared/bus"}

// timed is the package that holds a handover to a second. It runs first and alone, or it would time the other tests.
const timed = "e2e/takeover"

// favoured is the package with the first claim on the processors, since its clusters must keep their leases between faults.
const favoured = "e2e/cluster"

// goCommand returns the start of the command line that tests a package.
func goCommand(name string) []string {
	// make lint has run go vet's checks.
	command := []string{"go", "test", "-json", "-vet=off"}
	if name == timed || name == favoured {
		return command
	}
	return append([]string{"nice", "-n", "5"}, command...)
}

// shortFlags leaves Go's result cache on, since these tests depend on nothing that it cannot see.
var shortFlags = []string{"-short", "-timeout=2m", "-p=4", "-parallel=8"}

// unwatched has the folders that are tested without the race detector. The domain and the simulation
// start no goroutine, and the benchmark, limits, takeovers and upgrades are of the programs as they are shipped.
// Other tests run all of that code with the detector.
var unwatched = []string{"shared/domain/", "scheduler-svc/internal/simulation/", "e2e/bench/", "e2e/limits/", "e2e/takeover/", "e2e/upgrade/"}

func isUnwatched(pkg string) bool {
	return slices.ContainsFunc(unwatched, func(folder string) bool { return strings.HasPrefix(shortName(pkg)+"/", folder) })
}

// fullArgs returns the arguments of go test for one package.
func fullArgs(pkg string, parallel int) []string {
	if slices.Contains(waiting, shortName(pkg)) {
		parallel *= 2
	}
	args := []string{
		// Go's result cache cannot see a change in a server, or in a program that a test builds.
		"-count=1", "-timeout=30m", fmt.Sprint("-parallel=", parallel),
		// A test binary that is kept is not linked again while it is up to date.
		"-ldflags=-s -w", "-o=" + filepath.Join(harness.BuildFolder, "packages", shortName(pkg)+".test"),
	}
	if !isUnwatched(pkg) {
		args = append(args, harness.RaceFlags...)
	}
	return append(args, pkg)
}

// queue has the packages that have yet to start.
type queue struct {
	mu               sync.Mutex
	endToEnd, others []string
	// alone has those that take never returns, since nothing may run beside them.
	alone []string
}

func newQueue(packages []string) *queue {
	rank := func(pkg string) int {
		if at := slices.Index(longest, shortName(pkg)); at >= 0 {
			return at
		}
		return len(longest)
	}
	q := &queue{}
	for _, pkg := range slices.SortedStableFunc(slices.Values(packages), func(a, b string) int { return cmp.Compare(rank(a), rank(b)) }) {
		switch name := shortName(pkg); {
		case name == timed:
			q.alone = append(q.alone, pkg)
		case strings.HasPrefix(name, "e2e/"):
			q.endToEnd = append(q.endToEnd, pkg)
		default:
			q.others = append(q.others, pkg)
		}
	}
	return q
}

// take returns the next package of that kind, or of the other once there is none.
func (q *queue) take(endToEnd bool) (pkg string, found bool) {
	q.mu.Lock()
	defer q.mu.Unlock()
	from := &q.others
	if len(q.others) == 0 || endToEnd && len(q.endToEnd) > 0 {
		from = &q.endToEnd
	}
	if len(*from) == 0 {
		return "", false
	}
	pkg, *from = (*from)[0], (*from)[1:]
	return pkg, true
}
