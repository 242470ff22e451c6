package document

import (
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/hotaru/hotaru/contracts/spec"
	"github.com/hotaru/hotaru/shared/domain/fault"
	"github.com/hotaru/hotaru/shared/domain/text"
)

// maxDurationLength is the limit of spec.Duration, in characters.
const maxDurationLength = 64

// ParseDuration is written.Parse with a code in its error. The public package spec has no codes, so its
// error is looked up among the coded ones. One that is not found keeps its English.
func ParseDuration(written spec.Duration) (time.Duration, error) {
	length, err := written.Parse()
	if err == nil {
		return length, nil
	}
	for _, cause := range durationCauses(written, unitIn(err)) {
		if cause.Text == err.Error() {
			return 0, &text.Error{Message: cause}
		}
	}
	return 0, err
}

func durationCauses(written spec.Duration, unit string) []text.Message {
	notFixed := text.New("duration-not-fixed", "%.40q counts months or years, which have no fixed length; use days, as in 30d", written)
	return []text.Message{
		fault.TooLong(utf8.RuneCountInString(string(written)), maxDurationLength),
		notFixed,
		text.New("duration-iso-months", "%s; minutes follow a T, as in PT5M", notFixed),
		text.New("duration-no-unit", "%.40q has no unit; add one, as in 90s, 5m, 2h or 7d", written),
		text.New("duration-overflows", "%.40q is too long; the limit is about 292 years", written),
		text.New("duration-malformed", "%.40q is not a duration; write it like 90s, 1h30m, 7d or PT5M", written),
		text.New("duration-negative", "%.40q is negative; a duration cannot be", written),
		text.New("duration-unknown-unit", "%.40q has the unknown unit %q; use ms, s, m, h or d, with no spaces", written, unit),
	}
}

// unitIn returns the unknown unit that err names, or "".
func unitIn(err error) string {
	_, rest, _ := strings.Cut(err.Error(), `" has the unknown unit `)
	literal, _ := strconv.QuotedPrefix(rest)
	unit, _ := strconv.Unquote(literal)
	return unit
}
