package shard

import (
	"time"

	"github.com/hotaru/hotaru/shared/domain/ident"
)

// serialEpoch keeps serials within 53 bits until the year 2305.
var serialEpoch = time.Date(2020, 1, 1, 0, 0, 0, 0, time.UTC)

// SerialAt returns the lowest serial that can be issued at t or later. Serials
// follow the clock, so they go on rising after a database is restored.
func SerialAt(t time.Time) int64 { return t.Sub(serialEpoch).Microseconds() }

// idSource numbers one shard's jobs, executions, attempts, troubles, audit entries and commits. It implements attempt.IDs.
type idSource struct {
	shard      int
	lastSerial int64
	random     func() uint64
}

func (ids *idSource) Random() uint64 { return ids.random() }

func (ids *idSource) NextSerial(now time.Time) int64 {
	ids.lastSerial = max(ids.lastSerial+1, SerialAt(now))
	return ids.lastSerial
}

// nextID returns an id that no other shard can issue.
func (ids *idSource) nextID(now time.Time) ident.Execution {
	return ident.NewExecution(ids.NextSerial(now), ids.shard)
}
