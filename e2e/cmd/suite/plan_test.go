package main

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

func TestEveryPackageStartsOnceAndTheLongestFirst(t *testing.T) {
	for endToEnd, want := range map[bool]string{
		true:  "e2e/cluster e2e/peers e2e/java shared/bus contracts/spec shared/rpc",
		false: "shared/bus contracts/spec shared/rpc e2e/cluster e2e/peers e2e/java",
	} {
		var packages, got []string
		for pkg := range strings.FieldsSeq("contracts/spec e2e/java e2e/peers e2e/cluster shared/bus shared/rpc") {
			packages = append(packages, modulePrefix+pkg)
		}
		q := newQueue(packages)
		for pkg, found := q.take(endToEnd); found; pkg, found = q.take(endToEnd) {
			got = append(got, shortName(pkg))
		}
		if strings.Join(got, " ") != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestNoLaneTakesTheTimedPackage(t *testing.T) {
	if _, err := os.Stat(filepath.Join("..", "..", "..", timed)); err != nil {
		t.Fatal(err)
	}
	q := newQueue([]string{modulePrefix + timed})
	if pkg, found := q.take(true); found || !slices.Equal(q.alone, []string{modulePrefix + timed}) {
		t.Errorf("a lane took %q, and %q run alone", pkg, q.alone)
	}
}

func TestTheRaceDetectorIsOnButForTheFoldersNamed(t *testing.T) {
	for pkg, want := range map[string]bool{"shared/domain/job": false, "e2e/bench": false, "e2e/benches": true, "shared/database": true, "scheduler-svc": true, "e2e/single": true} {
		if args := fullArgs(modulePrefix+pkg, 1); slices.Contains(args, "-race") != want {
			t.Errorf("%s is tested with %q", pkg, args)
		}
	}
}

func TestOnlyTheTimedAndTheFavouredKeepTheirPriority(t *testing.T) {
	for name, want := range map[string]string{"e2e/takeover": "go", "e2e/cluster": "go", "e2e/peers": "nice"} {
		if got := goCommand(name); got[0] != want {
			t.Errorf("%s is tested with %q", name, got)
		}
	}
}
