// Package record is the executors' own account of what they ran.
package record

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math"
	"os"
	"slices"
	"sync"
	"time"
)

// Entry is the start or the end of one handler.
type Entry struct {
	Instance  string
	Execution string
	Job       string
	Slot      time.Time
	Item      int
	Attempt   int
	Token     int64
	Params    map[string]string `json:",omitempty"`
	At        time.Time
	// Step is the step that it started from, or had got to when it ended.
	Step  int    `json:",omitempty"`
	Error string `json:",omitempty"`
	Ended bool   `json:",omitempty"`
}

// File is a record that executors may still be adding to.
type File struct {
	Path string

	mu      sync.Mutex
	read    int64
	entries []Entry
}

// Entries returns all that has been written, which the caller must not change.
// Only what is new is parsed, so it is cheap to poll.
func (f *File) Entries() ([]Entry, error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	file, err := os.Open(f.Path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	defer file.Close()
	added, err := io.ReadAll(io.NewSectionReader(file, f.read, math.MaxInt64))
	if err != nil {
		return nil, err
	}
	for line := range bytes.Lines(added[:bytes.LastIndexByte(added, '\n')+1]) {
		var entry Entry
		if err := json.Unmarshal(line, &entry); err != nil {
			return nil, fmt.Errorf("read %q in the record: %w", line, err)
		}
		f.entries, f.read = append(f.entries, entry), f.read+int64(len(line))
	}
	return slices.Clip(f.entries), nil
}

// Vitals is what a process says that it holds at one moment.
type Vitals struct {
	// HeapGoal is the size in bytes at which the heap will next be collected.
	HeapGoal   int
	Goroutines int
}
