package main

import (
	"encoding/json"
	"errors"
	"log"
	"os"
	"runtime"
	"time"

	"github.com/hotaru/hotaru/e2e/record"
)

// keepVitals replaces a file each second until the process ends. An executor has no port to ask at.
func keepVitals(path string) {
	for tick := time.Tick(time.Second); ; <-tick {
		var memory runtime.MemStats
		runtime.ReadMemStats(&memory)
		data, err := json.Marshal(record.Vitals{HeapGoal: int(memory.NextGC), Goroutines: runtime.NumGoroutine()})
		if err := errors.Join(err, os.WriteFile(path+".new", data, 0o600), os.Rename(path+".new", path)); err != nil {
			log.Fatal(err)
		}
	}
}
