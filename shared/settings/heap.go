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
	if os.Getenv("GOGC") != "" {
		return
	}
	live := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	collected := loop.NewSignal()
	last := 0
	for ctx.Err() == nil {
		// The next collection frees this object, which wakes the loop. So an idle process does not poll.
		runtime.AddCleanup(new(*byte), loop.Signal.Notify, collected)
		metrics.Read(live)
		if percent := int(min(max(100*headroom/max(live[0].Value.Uint64(), 1), leastGrowth), mostGrowth)); percent != last {
			last = percent
			debug.SetGCPercent(percent)
		}
		collected.Wait(ctx, time.Hour)
	}
}
