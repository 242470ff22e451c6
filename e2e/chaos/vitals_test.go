//go:build linux

package chaos_test

import (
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

// sample lowers the floors by one reading of each process that is never restarted.
func (r *rig) sample(f floors) {
	lower := func(p *harness.Process, own record.Vitals) {
		vitals := chaos.Vitals{Heap: own.HeapGoal / 2 >> 10, Goroutines: own.Goroutines}
		vitals.Pooled, vitals.Descriptors = r.descriptors(p)
		if floor, known := f[p.Name]; known {
			vitals = vitals.Least(floor)
		}
		f[p.Name] = vitals
	}
	for _, node := range []*harness.Node{r.Schedulers[1], r.GatewayNodes[1], r.Admins[1]} {
		page := harness.Must(node.Probe("/metrics"))(r.t)
		gauge := func(name string) int {
			_, rest, _ := strings.Cut(page, "\n"+name+" ")
			value, _, _ := strings.Cut(rest, "\n")
			return int(harness.Must(strconv.ParseFloat(value, 64))(r.t))
		}
		lower(node.Process, record.Vitals{HeapGoal: gauge("go_memstats_next_gc_bytes"), Goroutines: gauge("go_goroutines")})
	}
	for _, instance := range []string{spared, lone, remote} {
		var own record.Vitals
		if err := json.Unmarshal(harness.Must(os.ReadFile(filepath.Join(r.vitalsFolder, instance)))(r.t), &own); err != nil {
			r.t.Fatal(err)
		}
		lower(r.executors[instance], own)
	}
}

// descriptors asks the kernel what a process has open.
func (r *rig) descriptors(p *harness.Process) (pooled, others int) {
	proc := harness.Must(procfs.NewDefaultFS())(r.t)
	open := harness.Must(harness.Must(proc.Proc(p.PID()))(r.t).FileDescriptorTargets())(r.t)
	// A socket may be listed twice while the table changes.
	toDatabase := map[string]bool{}
	for _, socket := range harness.Must(proc.NetTCP())(r.t) {
		if socket.RemPort == r.postgresPort {
			toDatabase[fmt.Sprintf("socket:[%d]", socket.Inode)] = true
		}
	}
	for _, target := range open {
		if toDatabase[target] {
			pooled++
		}
	}
	return pooled, len(open) - pooled
}

func (r *rig) readFloors(d time.Duration) floors {
	f := floors{}
	for end := time.Now().Add(d); time.Now().Before(end); loop.Pause(r.t.Context(), time.Second) {
		r.sample(f)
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
