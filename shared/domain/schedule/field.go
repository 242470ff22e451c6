package schedule

import (
	"strconv"
	"strings"

	"github.com/hotaru/hotaru/shared/domain/text"
)

// field is one position of a cron expression: a list of terms such as 5, 1-5,
// */2 and MON-FRI/2.
type field struct {
	name     text.Message
	min, max int
	names    []string // of the values from min on
	// cycle is how many values pass before they repeat; 0 if they never do.
	cycle int
}

var (
	monthNames   = strings.Fields("JAN FEB MAR APR MAY JUN JUL AUG SEP OCT NOV DEC")
	weekdayNames = strings.Fields("SUN MON TUE WED THU FRI SAT")
)

var (
	secondField   = field{name: text.New("cron-field-second", "second"), max: 59, cycle: 60}
	minuteField   = field{name: text.New("cron-field-minute", "minute"), max: 59, cycle: 60}
	hourField     = field{name: text.New("cron-field-hour", "hour"), max: 23, cycle: 24}
	monthDayField = field{name: text.New("cron-field-day-of-month", "day of month"), min: 1, max: 31, cycle: 31}
	monthField    = field{name: text.New("cron-field-month", "month"), min: 1, max: 12, cycle: 12, names: monthNames}
	yearField     = field{name: text.New("cron-field-year", "year"), min: minYear, max: maxYear}

	weekdayFieldName = text.New("cron-field-day-of-week", "day of week")
	// In each of these, min is Sunday.
	weekdayFields = [...]field{
		unix:   {name: weekdayFieldName, min: 0, max: 7, cycle: 7, names: weekdayNames},
		spring: {name: weekdayFieldName, min: 0, max: 7, cycle: 7, names: weekdayNames},
		quartz: {name: weekdayFieldName, min: 1, max: 7, cycle: 7, names: weekdayNames},
	}
)

func (f *field) parseSet(input string, d dialect) (values set, err error) {
	err = f.eachTerm(input, func(term string) error {
		return f.expand(term, d, func(value int) { values |= 1 << value })
	})
	return values, err
}

// eachTerm calls read for each term of a list, and names the field in an error.
func (f *field) eachTerm(input string, read func(term string) error) error {
	for term := range strings.SplitSeq(input, ",") {
		if term == "" {
			return text.Errorf("cron-empty-entry", "%s %.40q: the list has an empty entry; remove the stray comma", f.name, input)
		}
		if err := read(term); err != nil {
			return text.Errorf("cron-bad-term", "%s %.40q: %v", f.name, term, err)
		}
	}
	return nil
}

// expand calls add for each value that term stands for.
func (f *field) expand(term string, d dialect, add func(value int)) error {
	span, stepText, stepped := strings.Cut(term, "/")
	step := 1
	if stepped {
		var ok bool
		step, ok = parseNumber(stepText)
		if !ok || step == 0 {
			return text.Errorf("cron-bad-step", "/ must be followed by a step of 1 or more")
		}
		if d == quartz && step > f.max {
			return text.Errorf("cron-step-too-large", "a step cannot exceed %d; for a fixed rate, use every instead of cron", f.max)
		}
	}
	lo, hi, err := f.parseSpan(span, stepped, d)
	if err != nil {
		return err
	}
	if lo > hi {
		if d == unix || f.cycle == 0 {
			return text.Errorf("cron-range-backwards", "the range runs backwards; put the lower value first, or list two ranges")
		}
		hi += f.cycle
	}
	for value := lo; value <= hi; value += step {
		if value > f.max {
			add(value - f.cycle)
		} else {
			add(value)
		}
	}
	return nil
}

// parseSpan reads the part of a term before its step.
func (f *field) parseSpan(span string, stepped bool, d dialect) (lo, hi int, err error) {
	// Spring's week runs from Monday to a Sunday numbered 7, but a range that
	// opens on Sunday opens at 0. With a step, the difference shows.
	springWeek := f == &weekdayFields[spring]

	if span == "*" || span == "" && d == quartz {
		if springWeek {
			return 1, f.max, nil
		}
		return f.min, f.max, nil
	}
	first, last, ranged := strings.Cut(span, "-")
	lo, err = f.parseValue(first)
	if err != nil {
		return 0, 0, err
	}
	if springWeek && first == "SUN" {
		lo = 7
	}
	switch {
	case ranged:
		hi, err = f.parseValue(last)
		if springWeek && last == "SUN" {
			hi = 7
		}
		if springWeek && lo == 7 {
			lo = 0
		}
		return lo, hi, err
	case stepped:
		return lo, f.max, nil
	default:
		return lo, lo, nil
	}
}

func (f *field) parseValue(input string) (int, error) {
	if value, ok := parseNumber(input); ok && f.min <= value && value <= f.max {
		return value, nil
	}
	for i, name := range f.names {
		if name == input {
			return f.min + i, nil
		}
	}
	allowed := text.New("cron-allowed-numbers", "%d to %d", f.min, f.max)
	if len(f.names) > 0 {
		allowed = text.New("cron-allowed-names", "%s or %s to %s", allowed, f.names[0], f.names[len(f.names)-1])
	}
	switch input {
	case "":
		return 0, text.Errorf("cron-value-missing", "a value is missing; use %s", allowed)
	case "?":
		return 0, text.Errorf("cron-stray-question-mark", "? can only stand alone in a day field; use *")
	default:
		return 0, text.Errorf("cron-value-not-allowed", "%.20q is not one of %s", input, allowed)
	}
}

// parseNumber reads plain digits, few enough that sums of them cannot overflow.
func parseNumber(input string) (int, bool) {
	if input == "" || input[0] < '0' || input[0] > '9' {
		return 0, false
	}
	number, err := strconv.ParseInt(input, 10, 24)
	return int(number), err == nil
}
