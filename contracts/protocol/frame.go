package protocol

import (
	"iter"
	"strconv"
	"strings"
	"time"
)

// Frame is a frame that was read. Its texts share the memory of the whole line,
// so clone one that is kept for long.
type Frame struct {
	ID      string
	Type    Type
	Payload []Field
}

// Field is one entry of a payload.
type Field struct{ Key, Value string }

// Get returns the value of key, or "" if there is none.
func (f *Frame) Get(key string) string {
	for i := len(f.Payload) - 1; i >= 0; i-- {
		if f.Payload[i].Key == key {
			return f.Payload[i].Value
		}
	}
	return ""
}

// Is reports whether the value of key is "true".
func (f *Frame) Is(key string) bool { return f.Get(key) == "true" }

// Int returns the value of key as a number, or zero if it is none.
func (f *Frame) Int(key string) int64 {
	n, err := strconv.ParseInt(f.Get(key), 10, 64)
	if err != nil {
		return 0
	}
	return n
}

// Ago returns the time that key gives in microseconds before now, or the zero
// time if the frame lacks it.
func (f *Frame) Ago(key string, now time.Time) time.Time {
	const most = int64(10 * 365 * 24 * time.Hour / time.Microsecond)
	if f.Get(key) == "" {
		return time.Time{}
	}
	return now.Add(-time.Duration(min(max(f.Int(key), 0), most)) * time.Microsecond)
}

// List returns the comma-separated values of key.
func (f *Frame) List(key string) []string {
	var values []string
	for value := range strings.SplitSeq(f.Get(key), ",") {
		value = strings.TrimSpace(value)
		if value != "" {
			values = append(values, value)
		}
	}
	return values
}

// Under yields the entries whose keys start with prefix, without it.
func (f *Frame) Under(prefix string) iter.Seq2[string, string] {
	return func(yield func(string, string) bool) {
		for _, field := range f.Payload {
			if key, ok := strings.CutPrefix(field.Key, prefix); ok && !yield(key, field.Value) {
				return
			}
		}
	}
}
