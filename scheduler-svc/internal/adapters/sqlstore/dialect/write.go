package dialect

import (
	"fmt"
	"slices"
	"strings"
	"time"
)

// Operation is what a Write does with its rows.
type Operation int

// The operations.
const (
	Insert Operation = iota
	Upsert
	Update
	Delete
)

// Write is one operation on many rows of a table. A row has a value, an int64
// or a string, for each of the keys and then each of the columns.
type Write struct {
	operation     Operation
	Table         string
	keys, columns []string
	// lowerBound, if set, is a key that a greater stored value matches too.
	lowerBound string
	// Unmatched, if set, refuses the commit unless the keys of every row match.
	Unmatched error
	Values    []any
}

// NewWrite returns a write with no rows. keys and columns are names with spaces or commas between.
func NewWrite(op Operation, table, keys, columns string) *Write {
	return &Write{operation: op, Table: table, keys: splitNames(keys), columns: splitNames(columns)}
}

func splitNames(list string) []string { return strings.Fields(strings.ReplaceAll(list, ",", " ")) }

// OrRefuse makes the commit fail with cause, unless every row matches a stored one.
func (w *Write) OrRefuse(cause error) *Write {
	w.Unmatched = cause
	return w
}

// AtLeast makes a key match a greater stored value too.
func (w *Write) AtLeast(key string) *Write {
	w.lowerBound = key
	return w
}

// Add adds a row.
func (w *Write) Add(row ...any) { w.Values = append(w.Values, row...) }

// Width returns the number of values in a row.
func (w *Write) Width() int { return len(w.keys) + len(w.columns) }

// Rows returns the number of rows.
func (w *Write) Rows() int { return len(w.Values) / w.Width() }

// SQL returns the statement. value names the nth value of a row, and source is
// the table that the rows come from, if any.
func (w *Write) SQL(value func(n int) string, source, condition string) string {
	all := slices.Concat(w.keys, w.columns)
	var values, matches, sets, replaces []string
	for n, name := range all {
		values = append(values, value(n))
		if n < len(w.keys) {
			comparison := "="
			if name == w.lowerBound {
				comparison = ">="
			}
			matches = append(matches, fmt.Sprintf("%s.%s %s %s", w.Table, name, comparison, value(n)))
		} else {
			sets = append(sets, name+" = "+value(n))
			replaces = append(replaces, name+" = excluded."+name)
		}
	}
	from := func(keyword string) string {
		if source == "" {
			return ""
		}
		return " " + keyword + " " + source
	}
	list := func(parts []string) string { return strings.Join(parts, ", ") }
	where := strings.Join(append(matches, condition), " AND ")
	switch w.operation {
	case Update:
		return fmt.Sprintf("UPDATE %s SET %s%s WHERE %s", w.Table, list(sets), from("FROM"), where)
	case Delete:
		return fmt.Sprintf("DELETE FROM %s%s WHERE %s", w.Table, from("USING"), where)
	default:
		statement := fmt.Sprintf("INSERT INTO %s (%s) SELECT %s%s WHERE %s", w.Table, list(all), list(values), from("FROM"), condition)
		if w.operation == Upsert {
			statement += fmt.Sprintf(" ON CONFLICT (%s) DO UPDATE SET %s", list(w.keys), list(replaces))
		}
		return statement
	}
}

// TimeBounds is when, on the database's clock, a commit may be made. A zero time is no bound.
type TimeBounds struct{ LatestSlot, Deadline time.Time }

// Narrow tightens the bounds, so that they are within the given ones too.
func (w *TimeBounds) Narrow(latestSlot, deadline time.Time) {
	if latestSlot.After(w.LatestSlot) {
		w.LatestSlot = latestSlot
	}
	if !deadline.IsZero() && (w.Deadline.IsZero() || deadline.Before(w.Deadline)) {
		w.Deadline = deadline
	}
}
