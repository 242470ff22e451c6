package schedule

import (
	"fmt"
	"strings"

	"github.com/robfig/cron/v3"

	"github.com/hotaru/hotaru/shared/domain/text"
)

// A Schedule can drive robfig/cron's in-process scheduler.
var _ cron.Schedule = Schedule{}

var (
	unixParser = cron.NewParser(cron.Minute | cron.Hour | cron.Dom | cron.Month | cron.Dow)
	unixFields = [...]*field{&minuteField, &hourField, &monthDayField, &monthField, &weekdayFields[unix]}
)

// parseUnix reads the five fields of a crontab line with robfig/cron. The
// caller has turned away the TZ= prefix, on which that parser can panic.
func parseUnix(fields []string) (expression, error) {
	for _, input := range fields {
		if isMisreadByParser(input) {
			return expression{}, explainUnix(fields, text.Errorf("cron-malformed", "%.40q is malformed", input))
		}
	}
	parsed, err := unixParser.Parse(strings.Join(fields[:4], " ") + " " + withSundayAsZero(fields[4]))
	if err != nil {
		return expression{}, explainUnix(fields, err)
	}
	sets, ok := parsed.(*cron.SpecSchedule)
	if !ok {
		return expression{}, fmt.Errorf("was parsed as a %T, not as fields", parsed)
	}
	// The masks drop a flag that the parser keeps in the top bit.
	return expression{
		dialect: unix,
		seconds: 1 << 0,
		minutes: set(sets.Minute) & allOfSixty,
		hours:   set(sets.Hour) & allHours,
		months:  set(sets.Month) & allMonths,
		days: dayRule{
			monthDays: monthDayRule{numbered: uint32(set(sets.Dom) & allMonthDays)},
			weekdays:  weekdayRule{each: uint8(set(sets.Dow) & allWeekdays)},
			// Like Vixie cron, this looks at the first character alone, so */10
			// counts as unrestricted.
			either: !startsWithWildcard(fields[2]) && !startsWithWildcard(fields[4]),
		},
	}, nil
}

func startsWithWildcard(input string) bool { return input[0] == '*' || input[0] == '?' }

// isMisreadByParser reports the slips that robfig/cron lets through: an empty
// list entry, a signed number, and a range from a wildcard.
func isMisreadByParser(input string) bool {
	return input[0] == ',' || input[len(input)-1] == ',' || strings.Contains(input, ",,") ||
		strings.Contains(input, "+") || strings.Contains(input, "*-") || strings.Contains(input, "?-")
}

// withSundayAsZero rewrites the terms that name Sunday as the end of the week
// (7, 5-7, SAT-SUN), since robfig/cron knows it only as 0. A malformed term is
// left for the parser to refuse.
func withSundayAsZero(input string) string {
	if !strings.Contains(input, "7") && !strings.Contains(input, "-SUN") {
		return input
	}
	f := &weekdayFields[unix]
	var terms []string
	for term := range strings.SplitSeq(input, ",") {
		sevenEnded := term
		if !strings.HasPrefix(term, "SUN-") && !strings.HasPrefix(term, "0-") {
			sevenEnded = strings.Replace(term, "-SUN", "-7", 1)
		}
		span, _, _ := strings.Cut(sevenEnded, "/")
		listDay := func(day int) { terms = append(terms, weekdayNames[day%7]) }
		if !strings.HasSuffix(span, "7") || f.expand(sevenEnded, unix, listDay) != nil {
			terms = append(terms, term)
		}
	}
	return strings.Join(terms, ",")
}

// explainUnix says which field made the parser refuse, in the words used for
// the other dialects. The parser's own cause names no field.
func explainUnix(fields []string, cause error) error {
	for i, f := range unixFields {
		input := strings.ReplaceAll(fields[i], "?", "*")
		if f == &weekdayFields[unix] {
			input = withSundayAsZero(input)
		}
		if _, err := f.parseSet(input, unix); err != nil {
			if usesDayMarks(f, input) {
				return text.Errorf("cron-unix-has-no-marks", "%s %.40q: the unix dialect has no L, W or #; "+
					"put a field of seconds first to use the spring dialect", f.name, input)
			}
			return err
		}
	}
	return cause
}

// usesDayMarks reports whether input, which Unix refuses, would do for Spring by
// virtue of an L, W or #.
func usesDayMarks(f *field, input string) bool {
	var err error
	switch f {
	case &monthDayField:
		_, err = parseMonthDays(input, spring)
	case &weekdayFields[unix]:
		_, err = parseWeekdays(input, spring)
	default:
		return false
	}
	return err == nil && strings.ContainsAny(strings.ReplaceAll(input, "WED", ""), "LW#")
}
