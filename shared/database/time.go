package database

import (
	"database/sql"
	"time"

	"github.com/hotaru/hotaru/shared/unixmicro"
)

// ScanTime scans a time that is stored as package unixmicro has it. NULL is the zero time too.
func ScanTime(into *time.Time) sql.Scanner { return timeScanner{into} }

type timeScanner struct{ into *time.Time }

func (i timeScanner) Scan(value any) error {
	var micros sql.NullInt64
	err := micros.Scan(value)
	*i.into = unixmicro.Time(micros.Int64)
	return err
}
