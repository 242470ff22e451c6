package main

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"time"
)

// negligible is the cost below which a package counts only in the total.
const negligible = 2 * time.Second

// cost is what one go test took, with its linking and the servers that it started.
type cost struct {
	name      string
	wall, cpu time.Duration
}

func printCosts(out io.Writer, costs []cost) {
	if len(costs) == 0 {
		return
	}
	row := func(c cost) { fmt.Fprintf(out, "%7.1f %7.1f  %s\n", c.wall.Seconds(), c.cpu.Seconds(), c.name) }
	fmt.Fprintf(out, "\n%7s %7s  (seconds)\n", "wall", "CPU")
	sum := cost{name: "in all"}
	for _, c := range slices.SortedFunc(slices.Values(costs), func(a, b cost) int { return cmp.Compare(b.wall, a.wall) }) {
		sum.wall, sum.cpu = sum.wall+c.wall, sum.cpu+c.cpu
		if len(costs) > 1 && max(c.wall, c.cpu) >= negligible {
			row(c)
		}
	}
	row(sum)
}
