package sqlstore

import (
	"fmt"
	"slices"
	"strings"
)

type operation int

const (
	insert operation = iota
	upsert
	update
	remove
)

// write is one operation on many rows of a table. A row has a value, an int64
// or a string, for each of the keys and then each of the columns.
type write struct {
	operation     operation
	table         string
	keys, columns []string
	// lowerBound, if set, is a key that a greater stored value matches too.
	lowerBound string
	// unmatched, if set, refuses the commit unless the keys of every row match.
	unmatched error
	values    []any
}

func newWrite(op operation, table, keys, columns string) *write {
	return &write{operation: op, table: table, keys: strings.Fields(keys), columns: strings.Fields(columns)}
}

func (w *write) orRefuse(cause error) *write {
	w.unmatched = cause
	return w
}

func (w *write) atLeast(key string) *write {
	w.lowerBound = key
	return w
}

func (w *write) add(row ...any) { w.values = append(w.values, row...) }

func (w *write) width() int { return len(w.keys) + len(w.columns) }

func (w *write) rows() int { return len(w.values) / w.width() }

// sql returns the statement. value names the nth value of a row, and source is
// the table that the rows come from, if any.
func (w *write) sql(value func(n int) string, source, condition string) string {
	all := slices.Concat(w.keys, w.columns)
	var values, matches, sets, replaces []string
	for n, name := range all {
		values = append(values, value(n))
		if n < len(w.keys) {
			comparison := "="
			if name == w.lowerBound {
				comparison = ">="
			}
			matches = append(matches, fmt.Sprintf("%s.%s %s %s", w.table, name, comparison, value(n)))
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
	list, where := func(parts []string) string { return strings.Join(parts, ", ") }, strings.Join(append(matches, condition), " AND ")
	switch w.operation {
	case update:
		return fmt.Sprintf("UPDATE %s SET %s%s WHERE %s", w.table, list(sets), from("FROM"), where)
	case remove:
		return fmt.Sprintf("DELETE FROM %s%s WHERE %s", w.table, from("USING"), where)
	default:
		statement := fmt.Sprintf("INSERT INTO %s (%s) SELECT %s%s WHERE %s", w.table, list(all), list(values), from("FROM"), condition)
		if w.operation == upsert {
			statement += fmt.Sprintf(" ON CONFLICT (%s) DO UPDATE SET %s", list(w.keys), list(replaces))
		}
		return statement
	}
}
