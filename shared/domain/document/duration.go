package document

import (
	"errors"
	"time"
	"unicode/utf8"

	"github.com/hotaru/hotaru/contracts/spec"
	"github.com/hotaru/hotaru/shared/domain/fault"
	"github.com/hotaru/hotaru/shared/domain/text"
)

// ParseDuration is written.Parse with a code in its error.
func ParseDuration(written spec.Duration) (time.Duration, error) {
	length, err := written.Parse()
	if err != nil {
		return 0, &text.Error{Message: durationCause(written, err)}
	}
	return length, nil
}

func durationCause(written spec.Duration, err error) text.Message {
	if characters := utf8.RuneCountInString(string(written)); characters > spec.MaxDurationLength {
		return fault.TooLong(characters, spec.MaxDurationLength)
	}
	if unknown, ok := errors.AsType[spec.UnknownUnitError](err); ok {
		return text.New("duration-unknown-unit",
			"%.40q has the unknown unit %.20q; use ms, s, m, h or d, with no spaces", written, unknown.Unit)
	}
	notFixed := text.New("duration-not-fixed", "%.40q counts months or years, which have no fixed length; use days, as in 30d", written)
	switch {
	case errors.Is(err, spec.ErrDurationISOMonths):
		return text.New("duration-iso-months", "%s; minutes follow a T, as in PT5M", notFixed)
	case errors.Is(err, spec.ErrDurationNotFixed):
		return notFixed
	case errors.Is(err, spec.ErrDurationNoUnit):
		return text.New("duration-no-unit", "%.40q has no unit; add one, as in 90s, 5m, 2h or 7d", written)
	case errors.Is(err, spec.ErrDurationOverflow):
		return text.New("duration-overflows", "%.40q is too long; the limit is about 292 years", written)
	case errors.Is(err, spec.ErrDurationNegative):
		return text.New("duration-negative", "%.40q is negative; a duration cannot be", written)
	default:
		return text.New("duration-malformed", "%.40q is not a duration; write it like 90s, 1h30m, 7d or PT5M", written)
	}
}
