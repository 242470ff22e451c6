// Package unixmicro converts times to and from the form that tables and Kafka records hold:
// microseconds since 1970, which is the precision of the database's clock. The zero time is 0.
package unixmicro

import "time"

// From returns the stored form of t.
func From(t time.Time) int64 {
	if t.IsZero() {
		return 0
	}
	return t.UnixMicro()
}

// Time undoes From. The result is in UTC.
func Time(micros int64) time.Time {
	if micros == 0 {
		return time.Time{}
	}
	return time.UnixMicro(micros).UTC()
}
