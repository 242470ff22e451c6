package cli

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

// steersTerminal reports whether r could move the cursor, or reorder what is shown.
func steersTerminal(r rune) bool {
	return unicode.In(r, unicode.Cc, unicode.Bidi_Control, unicode.Zl, unicode.Zp)
}

// escape writes the characters that steer a terminal as Go does, such as \x1b.
func escape(text string) string {
	var escaped strings.Builder
	for _, r := range text {
		if steersTerminal(r) {
			escaped.WriteString(strings.Trim(strconv.QuoteRuneToASCII(r), "'"))
		} else {
			escaped.WriteRune(r)
		}
	}
	return escaped.String()
}

func escapeButTabs(text string) string {
	parts := strings.Split(text, "\t")
	for i := range parts {
		parts[i] = escape(parts[i])
	}
	return strings.Join(parts, "\t")
}

// displayWidth returns how many cells of a terminal text fills.
func displayWidth(text string) (cells int) {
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

// brief fits text that may be a whole stack trace into a table.
func brief(text string) string {
	line, _, _ := strings.Cut(text, "\n")
	if short := fmt.Sprintf("%.80s", strings.TrimSpace(line)); short != strings.TrimSpace(text) {
		return short + "..."
	}
	return strings.TrimSpace(text)
}

// stamp writes t so that it can be pasted into a flag. The zero time is "".
func stamp(t time.Time) string {
	if t.IsZero() {
		return ""
	}
	return t.Format(time.RFC3339)
}

func took(start, end time.Time) string {
	if start.IsZero() || end.IsZero() {
		return ""
	}
	return end.Sub(start).Round(time.Millisecond).String()
}

func pairs(values map[string]string, separator string) string {
	var written []string
	for _, key := range slices.Sorted(maps.Keys(values)) {
		written = append(written, escape(key+"="+values[key]))
	}
	return strings.Join(written, separator)
}

// when returns text if condition holds, and otherwise nothing.
func when(condition bool, text string) string {
	if condition {
		return text
	}
	return ""
}

// labelled returns nothing for an empty value.
func labelled(label, value string) string { return when(value != "", label+" "+value) }

// joined leaves out the empty parts.
func joined(separator string, parts ...string) string {
	return strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), separator)
}

// counted writes "1 slot" or "2 slots".
func counted(n int, noun string) string { return fmt.Sprintf("%d %s%s", n, noun, when(n != 1, "s")) }
