//go:build linux

package chaos_test

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/prometheus/procfs"

	"github.com/hotaru/hotaru/e2e/chaos"
	"github.com/hotaru/hotaru/e2e/harness"
	"github.com/hotaru/hotaru/e2e/record"
	"github.com/hotaru/hotaru/shared/loop"
)

// collectOften makes the collector's goal twice the live heap, and keeps that figure fresh.
const collectOften = "GOGC=100"

// floors has the least of each figure, by process.
type floors map[string]chaos.Vitals

// veterans returns what each process that is never restarted says of itself.
func (r *rig) veterans() map[*harness.Process]record.Vitals {
	all := map[*harness.Process]record.Vitals{}
	for _, node := range []*harness.Node{r.Schedulers[1], r.GatewayNodes[1], r.Admins[1]} {
		page := harness.Must(node.Probe("/metrics"))(r.t)
		gauge := func(name string) int {
			_, rest, _ := strings.Cut(page, "\n"+name+" ")
			value, _, _ := strings.Cut(rest, "\n")
			return int(harness.Must(strconv.ParseFloat(value, 64))(r.t))
		}
		all[node.Process] = record.Vitals{HeapGoal: gauge("go_memstats_next_gc_bytes"), Goroutines: gauge("go_goroutines")}
	}
	for _, instance := range []string{spared, lone, remote, smallSpared} {
		var own record.Vitals
		if err := json.Unmarshal(harness.Must(os.ReadFile(filepath.Join(r.vitalsFolder, instance)))(r.t), &own); err != nil {
			r.t.Fatal(err)
		}
		all[r.executors[instance]] = own
	}
	return all
}

// sample lowers the floors by one reading, and returns what each process has open, in words.
func (r *rig) sample(f floors) (open map[string]string) {
	kernel := harness.Must(procfs.NewDefaultFS())(r.t)
	peers := map[string]string{}
	for _, socket := range harness.Must(kernel.NetTCP())(r.t) { //nolint:staticcheck // Netlink is quicker, which a few hundred sockets do not need.
		peer := r.servers[fmt.Sprintf("%s:%d", socket.RemAddr, socket.RemPort)]
		peers[fmt.Sprintf("socket:[%d]", socket.Inode)] = "to " + cmp.Or(peer, "others")
	}
	open = map[string]string{}
	for p, own := range r.veterans() {
		descriptors, counts := harness.Must(harness.Must(kernel.Proc(p.PID()))(r.t).FileDescriptorTargets())(r.t), map[string]int{}
		for _, target := range descriptors {
			counts[cmp.Or(peers[target], "files")]++
		}
		pooled := counts["to postgres"]
		vitals := chaos.Vitals{Heap: own.HeapGoal / 2 >> 10, Goroutines: own.Goroutines, Pooled: pooled, Descriptors: len(descriptors) - pooled}
		if floor, known := f[p.Name]; known {
			vitals = vitals.Least(floor)
		}
		f[p.Name], open[p.Name] = vitals, chaos.Tally(counts)
	}
	return open
}

func (r *rig) readFloors(d time.Duration) floors {
	f := floors{}
	for end := time.Now().Add(d); time.Now().Before(end); loop.Sleep(r.t.Context(), time.Second) {
		r.sample(f)
	}
	open := r.sample(f)
	for _, name := range slices.Sorted(maps.Keys(open)) {
		r.note("%-15s has open: %s", name, open[name])
	}
	return f
}

// awaitLevel waits until the floors are back where they were.
func (r *rig) awaitLevel(before floors, reading time.Duration) {
	after, names := r.readFloors(reading), slices.Sorted(maps.Keys(before))
	patiently(r.t, "not level", func() error {
		r.sample(after)
		var grown []error
		for _, name := range names {
			if err := chaos.Level(before[name], after[name]); err != nil {
				grown = append(grown, fmt.Errorf("%s: %w", name, err))
			}
		}
		return errors.Join(grown...)
	})
	for _, name := range names {
		was, is := before[name], after[name]
		r.note("%-15s heap %d → %d KiB, goroutines %d → %d, connections to the database %d → %d, other connections and files %d → %d",
			name, was.Heap, is.Heap, was.Goroutines, is.Goroutines, was.Pooled, is.Pooled, was.Descriptors, is.Descriptors)
	}
}
