package query

import (
	"math"
	"slices"
	"time"

	"github.com/hotaru/hotaru/shared/domain/ident"
	"github.com/hotaru/hotaru/shared/domain/job"
	"github.com/hotaru/hotaru/shared/domain/scheduling/shard"
)

// IsStorable reports whether text from a caller could be the name of anything. PostgreSQL refuses even to compare other text.
func IsStorable(text string) bool { return job.CheckText("", text) == nil }

func allStorable(texts []string) bool {
	return !slices.ContainsFunc(texts, func(text string) bool { return !IsStorable(text) })
}

// StoredTime returns a time from a caller as it would be read back from the store: in UTC, and in whole microseconds.
func StoredTime(t time.Time) time.Time { return t.UTC().Truncate(time.Microsecond) }

// FirstIDAt returns the lowest id of an execution that is created at t or later.
func FirstIDAt(t time.Time) ident.Execution {
	return ident.NewExecution(min(max(shard.SerialAt(t), 0), math.MaxInt64/ident.MaxShards), 0)
}
