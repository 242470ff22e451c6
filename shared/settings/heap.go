package settings

import (
	"context"
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"time"

	"github.com/hotaru/hotaru/shared/loop"
)

// The heap may grow by headroom between collections, within these percentages of what is live.
const (
	headroom    = 128 << 20
	leastGrowth = 50
	mostGrowth  = 800
)

// TuneGC paces the collector until ctx ends, unless GOGC is set. By default Go
// would collect a small heap many times in one burst, and let a large one double.
func TuneGC(ctx context.Context) {
	live := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	collected := loop.NewSignal()
	for ok, last := os.Getenv("GOGC") == "", 0; ok; ok = collected.Wait(ctx, time.Hour) {
		// The next collection finds this unreachable, so an idle process is never woken to look.
		runtime.AddCleanup(new(*byte), loop.Signal.Notify, collected)
		metrics.Read(live)
		if percent := int(min(max(100*headroom/max(live[0].Value.Uint64(), 1), leastGrowth), mostGrowth)); percent != last {
			last = percent
			debug.SetGCPercent(percent)
		}
	}
}
