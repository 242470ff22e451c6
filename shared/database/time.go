package database

import (
	"database/sql"
	"time"
)

// Micros is the stored form of a time: microseconds since 1970, and 0 for the zero time.
func Micros(t time.Time) int64 {
	if t.IsZero() {
		return 0
	}
	return t.UnixMicro()
}

// Time undoes Micros. The result is in UTC.
func Time(micros int64) time.Time {
	if micros == 0 {
		return time.Time{}
	}
	return time.UnixMicro(micros).UTC()
}

// Instant scans the stored form of a time. NULL is the zero time too.
func Instant(into *time.Time) sql.Scanner { return timeScanner{into} }

type timeScanner struct{ into *time.Time }

func (i timeScanner) Scan(value any) error {
	var micros sql.NullInt64
	err := micros.Scan(value)
	*i.into = Time(micros.Int64)
	return err
}
