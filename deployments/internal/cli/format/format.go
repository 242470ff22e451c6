// Package format turns values into the text that commands show. It does no I/O.
package format

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"

	"golang.org/x/text/width"
)

// IsTerminalControl reports whether r could move the cursor, or reorder what is shown.
func IsTerminalControl(r rune) bool {
	return unicode.In(r, unicode.Cc, unicode.Bidi_Control, unicode.Zl, unicode.Zp)
}

// Escape writes terminal control characters as Go does, such as \x1b.
func Escape(text string) string {
	var escaped strings.Builder
	for _, r := range text {
		if IsTerminalControl(r) {
			escaped.WriteString(strings.Trim(strconv.QuoteRuneToASCII(r), "'"))
		} else {
			escaped.WriteRune(r)
		}
	}
	return escaped.String()
}

// EscapeExceptTabs is Escape for logs, whose tabs are kept.
func EscapeExceptTabs(text string) string {
	parts := strings.Split(text, "\t")
	for i := range parts {
		parts[i] = Escape(parts[i])
	}
	return strings.Join(parts, "\t")
}

// Width returns how many cells of a terminal text fills.
func Width(text string) (cells int) {
	for _, r := range text {
		switch kind := width.LookupRune(r).Kind(); {
		case unicode.In(r, unicode.Mn, unicode.Me, unicode.Cf):
		case kind == width.EastAsianWide || kind == width.EastAsianFullwidth:
			cells += 2
		default:
			cells++
		}
	}
	return cells
}

// Brief returns the first line of text, cut to 80 characters, so that even a stack trace fits in a table.
func Brief(text string) string {
	line, _, _ := strings.Cut(text, "\n")
	if short := fmt.Sprintf("%.80s", strings.TrimSpace(line)); short != strings.TrimSpace(text) {
		return short + "..."
	}
	return strings.TrimSpace(text)
}

// Time writes t so that it can be pasted into a flag. The zero time is "".
func Time(t time.Time) string {
	if t.IsZero() {
		return ""
	}
	return t.Format(time.RFC3339)
}

// Elapsed returns the time from start to end, or "" if either is zero.
func Elapsed(start, end time.Time) string {
	if start.IsZero() || end.IsZero() {
		return ""
	}
	return end.Sub(start).Round(time.Millisecond).String()
}

// Pairs writes each entry as NAME=VALUE, in the order of the names.
func Pairs(values map[string]string, separator string) string {
	var given []string
	for _, key := range slices.Sorted(maps.Keys(values)) {
		given = append(given, Escape(key+"="+values[key]))
	}
	return strings.Join(given, separator)
}

// If returns text if condition holds, and otherwise nothing.
func If(condition bool, text string) string {
	if condition {
		return text
	}
	return ""
}

// Labelled puts a label before a value. It returns "" for an empty value.
func Labelled(label, value string) string { return If(value != "", label+" "+value) }

// Join is strings.Join without the empty parts.
func Join(separator string, parts ...string) string {
	return strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), separator)
}

// Count writes "1 slot" or "2 slots".
func Count(n int, noun string) string {
	return fmt.Sprintf("%d %s%s", n, noun, If(n != 1, "s"))
}

// Millis writes a duration that the API gives in milliseconds.
func Millis(n int64) string { return (time.Duration(n) * time.Millisecond).String() }
