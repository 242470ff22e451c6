package spec

import (
	"errors"
	"fmt"
	"math"
	"regexp"
	"strings"
	"time"
	"unicode/utf8"
)

// Duration is a length of time as people write it: Go's form (90s), ISO-8601
// (PT5M) or days (7d). A day is always 24 hours.
type Duration string

// MaxDurationLength is in characters. Zeros and spaces could otherwise pad one to any size.
const MaxDurationLength = 64

// The error for a Duration of at most MaxDurationLength wraps one of these, or an UnknownUnitError.
var (
	ErrDurationNoUnit    = errors.New("has no unit; add one, as in 90s, 5m, 2h or 7d")
	ErrDurationNotFixed  = errors.New("counts months or years, which have no fixed length; use days, as in 30d")
	ErrDurationISOMonths = fmt.Errorf("%w; minutes follow a T, as in PT5M", ErrDurationNotFixed)
	ErrDurationOverflow  = errors.New("is too long; the limit is about 292 years")
	ErrDurationNegative  = errors.New("is negative; a duration cannot be")
	ErrDurationMalformed = errors.New("is not a duration; write it like 90s, 1h30m, 7d or PT5M")
)

// UnknownUnitError names a unit that a Duration cannot have.
type UnknownUnitError struct{ Unit string }

func (e UnknownUnitError) Error() string {
	return fmt.Sprintf("has the unknown unit %.20q; use ms, s, m, h or d, with no spaces", e.Unit)
}

// unit is a multiple of one that time.ParseDuration knows, so that the decimal
// arithmetic is the standard library's.
type unit struct {
	base  string
	scale int64
}

var units = map[string]unit{
	"ns": {"ns", 1},
	"us": {"us", 1},
	"µs": {"us", 1}, // the micro sign
	"μs": {"us", 1}, // the Greek letter
	"ms": {"ms", 1},
	"s":  {"s", 1},
	"m":  {"m", 1},
	"h":  {"h", 1},
	"d":  {"h", 24},
}

const isoNumber = `(\d+(?:[.,]\d+)?)`

var (
	isoForm = regexp.MustCompile(strings.ReplaceAll(
		`^P(?:#Y)?(?:#M)?(?:#W)?(?:#D)?(?:T(?:#H)?(?:#M)?(?:#S)?)?$`, "#", isoNumber))
	// isoUnits go with the groups of isoForm that follow years and months.
	isoUnits = [...]unit{{"h", 7 * 24}, {"h", 24}, {"h", 1}, {"m", 1}, {"s", 1}}
)

// Parse returns the length of time, which is never negative. An empty Duration
// is an error: its default is for the caller to know.
func (d Duration) Parse() (time.Duration, error) {
	if characters := utf8.RuneCountInString(string(d)); characters > MaxDurationLength {
		return 0, fmt.Errorf("has %d characters; the most is %d", characters, MaxDurationLength)
	}
	length, err := parseDuration(strings.TrimSpace(string(d)))
	if err != nil {
		return 0, fmt.Errorf("%.40q %w", string(d), err)
	}
	return length, nil
}

// DurationOf writes d without its zero parts: 5m, 1h30m, 7d, 1.5s.
func DurationOf(d time.Duration) Duration {
	if d <= 0 {
		return Duration(d.String())
	}
	var text strings.Builder
	for i, length := range [...]time.Duration{24 * time.Hour, time.Hour, time.Minute} {
		if d >= length {
			fmt.Fprintf(&text, "%d%c", d/length, "dhm"[i])
			d %= length
		}
	}
	if d > 0 {
		text.WriteString(d.String())
	}
	return Duration(text.String())
}

func parseDuration(text string) (time.Duration, error) {
	switch {
	case text == "":
		return 0, ErrDurationMalformed
	case text == "0":
		return 0, nil
	case text[0] == '-':
		return 0, ErrDurationNegative
	case text[0] == 'P' || text[0] == 'p':
		return parseISO(strings.ToUpper(text))
	default:
		return parseWithUnits(strings.TrimPrefix(text, "+"))
	}
}

func parseWithUnits(text string) (total time.Duration, err error) {
	if total, err := time.ParseDuration(text); err == nil && isNumeric(rune(text[0])) && text != "0" {
		return total, nil
	}
	for {
		var number, name string
		number, text = cutWhile(text, isNumeric)
		name, text = cutWhile(text, func(r rune) bool { return !isNumeric(r) })
		if strings.Trim(number, ".") == "" || strings.Count(number, ".") > 1 {
			return 0, ErrDurationMalformed
		}
		of, known := units[name]
		if !known {
			return 0, unknownUnit(name)
		}
		total, err = addUnits(total, number, of)
		if err != nil || text == "" {
			return total, err
		}
	}
}

func unknownUnit(name string) error {
	switch strings.TrimSpace(name) {
	case "":
		return ErrDurationNoUnit
	case "mo", "month", "months", "y", "year", "years":
		return ErrDurationNotFixed
	default:
		return UnknownUnitError{Unit: name}
	}
}

func parseISO(text string) (total time.Duration, err error) {
	groups := isoForm.FindStringSubmatch(text)
	if groups == nil || text == "P" || strings.HasSuffix(text, "T") {
		return 0, ErrDurationMalformed
	}
	if years, months := groups[1], groups[2]; strings.Trim(years+months, "0.,") != "" {
		return 0, ErrDurationISOMonths
	}
	for i, number := range groups[3:] {
		if number == "" {
			continue
		}
		total, err = addUnits(total, strings.Replace(number, ",", ".", 1), isoUnits[i])
		if err != nil {
			return 0, err
		}
	}
	return total, nil
}

// addUnits returns total plus a well-formed decimal number of units.
func addUnits(total time.Duration, number string, of unit) (time.Duration, error) {
	part, err := time.ParseDuration(number + of.base)
	if err != nil || int64(part) > int64(math.MaxInt64-total)/of.scale {
		return 0, ErrDurationOverflow
	}
	return total + part*time.Duration(of.scale), nil
}

func isNumeric(r rune) bool { return r == '.' || '0' <= r && r <= '9' }

func cutWhile(text string, keep func(rune) bool) (head, rest string) {
	rest = strings.TrimLeftFunc(text, keep)
	return text[:len(text)-len(rest)], rest
}
