//go:build linux

package bench_test

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"
	"sync"
	"testing"
)

// figures is what one run measured, by name.
type figures map[string]float64

// results has the runs of each work.
type results struct {
	mu   sync.Mutex
	runs map[string][]figures
}

func (r *results) add(t *testing.T, work string, run figures) {
	line := work
	for _, name := range slices.Sorted(maps.Keys(run)) {
		line += fmt.Sprintf(" %s=%.3g", name, run[name])
	}
	t.Log(line)
	r.mu.Lock()
	defer r.mu.Unlock()
	r.runs[work] = append(r.runs[work], run)
}

// median is NaN for work that was not run.
func (r *results) median(work, figure string) float64 {
	var values []float64
	for _, run := range r.runs[work] {
		values = append(values, run[figure])
	}
	slices.Sort(values)
	if len(values) == 0 {
		return math.NaN()
	}
	return (values[(len(values)-1)/2] + values[len(values)/2]) / 2
}

// worst is the highest figure of any run of the work, or NaN if there was none.
func (r *results) worst(figure, work string) float64 {
	var values []float64
	for _, run := range r.runs[work] {
		values = append(values, run[figure])
	}
	if len(values) == 0 {
		return math.NaN()
	}
	return slices.Max(values)
}

var systems = []struct{ key, name string }{
	{"river", "River"}, {"postgres", "Hotaru, PostgreSQL"}, {"cluster", "Hotaru, three services"}, {"sqlite", "Hotaru, SQLite"},
}

// table returns the medians as Markdown. It leaves out the rows of work that was not run, and tables with no rows.
func (r *results) table(clients []int) string {
	var out strings.Builder
	// head is that of the present table, until its first row.
	var head string
	row := func(format string, args ...any) {
		if line := fmt.Sprintf("| "+format+" |\n", args...); !strings.Contains(line, "NaN") {
			out.WriteString(head + line)
			head = ""
		}
	}
	m := r.median
	head = "\n| 50,000 at once | Last start, s | All durable, s | CPU, s | Peak memory, MiB |\n|---|--:|--:|--:|--:|\n"
	for _, system := range systems {
		work := "burst/" + system.key
		row("%s | %.2f | %.2f | %.1f | %.0f", system.name, m(work, "last"), m(work, "durable"), m(work, "cpu"), m(work, "peak"))
	}
	row("Hotaru, PostgreSQL, 500,000 | %.2f | %.2f | %.1f | %.0f", m("tenfold", "last"), m("tenfold", "durable"), m("tenfold", "cpu"), m("tenfold", "peak"))
	head = "\n| 1,000 a second for 20 s | p50, ms | p99, ms | CPU, s | Peak memory, MiB |\n|---|--:|--:|--:|--:|\n"
	steady := func(name, work string) {
		row("%s | %.1f | %.1f | %.1f | %.0f", name, m(work, "p50"), m(work, "p99"), m(work, "cpu"), m(work, "peak"))
	}
	for _, system := range systems[:3] {
		steady(system.name, "steady/"+system.key)
	}
	steady("Hotaru, PostgreSQL, deleting from 10,000,000", "history")

	head = "\n| A busy API, PostgreSQL 20 ms away | Triggers a second | Refused | Slots dropped | Lateness p50, ms | Worst, ms | Bulk pause of 200, s |\n" +
		"|---|--:|--:|--:|--:|--:|--:|\n"
	for _, system := range systems[1:3] {
		for _, count := range clients {
			work := busyName(system.key, count)
			row("%s, %d clients | %.0f | %.0f | %.0f | %.0f | %.0f | %.2f", system.name, count,
				m(work, "triggers"), m(work, "refused"), r.worst("dropped", work), m(work, "p50"), r.worst("worst", work), m(work, "pause"))
		}
	}

	head = "\n| Measure | Figure |\n|---|--:|\n"
	row("1,000,000 idle jobs: peak resident memory, MiB | %.0f", m("idle", "peak"))
	row("1,000,000 idle jobs: %% of a core | %.3g", m("idle", "core"))
	row("The same, for the whole machine with PostgreSQL | %.3g", m("idle", "machine"))
	row("1,000,000 idle jobs: from start until every shard fires, s | %.3g", m("idle", "firing"))
	row("Creating 50,000 jobs, s | %.3g", m("burst/postgres", "apply"))
	row("5,000 executors: gateway's memory for each, KiB | %.3g", m("crowd", "each"))
	row("Long history: a job's latest page, ms | %.3g", m("history", "page"))
	return out.String()
}

// chart returns the headline figures as bars, in SVG.
func (r *results) chart() string {
	var out strings.Builder
	out.WriteString(`<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 640 290" font-family="sans-serif" font-size="13" fill="#222">` + "\n" +
		`<rect width="640" height="290" rx="8" fill="#fff"/>` + "\n")
	y := 0
	for _, panel := range []struct {
		title, work, figure, format string
		systems                     int
	}{
		{"50,000 jobs due at once: the last start", "burst/", "last", "%.2f s", 4},
		{"1,000 a second: lateness, p99", "steady/", "p99", "%.0f ms", 3},
	} {
		y += 30
		fmt.Fprintf(&out, `<text x="16" y="%d" font-weight="bold">%s</text>`+"\n", y, panel.title)
		longest := 0.0
		for _, system := range systems[:panel.systems] {
			longest = max(longest, r.median(panel.work+system.key, panel.figure))
		}
		for _, system := range systems[:panel.systems] {
			y += 28
			value, colour := r.median(panel.work+system.key, panel.figure), "#2b8a3e"
			if system.key == "river" {
				colour = "#868e96"
			}
			width := 380 * value / longest
			fmt.Fprintf(&out, `<text x="16" y="%d">%s</text><rect x="175" y="%d" width="%.0f" height="18" fill="%s"/><text x="%.0f" y="%d">`+panel.format+"</text>\n",
				y, system.name, y-14, width, colour, 183+width, y, value)
		}
	}
	return out.String() + "</svg>\n"
}
