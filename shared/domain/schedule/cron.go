package schedule

import (
	"strings"

	"github.com/hotaru/hotaru/shared/domain/text"
)

// dialect is a way of reading a cron expression.
type dialect uint8

const (
	byFieldCount dialect = iota // none was named
	unix
	spring
	quartz
)

var dialectNames = [...]string{byFieldCount: "", unix: "unix", spring: "spring", quartz: "quartz"}

func (d dialect) String() string { return dialectNames[d] }

func dialectNamed(name string) (dialect, bool) {
	for d := byFieldCount; d <= quartz; d++ {
		if d.String() == name {
			return d, true
		}
	}
	return byFieldCount, false
}

// macros are written in the Spring dialect, and mean the same in all three.
var macros = map[string]string{
	"@YEARLY":   "0 0 0 1 1 *",
	"@ANNUALLY": "0 0 0 1 1 *",
	"@MONTHLY":  "0 0 0 1 * *",
	"@WEEKLY":   "0 0 0 * * SUN",
	"@DAILY":    "0 0 0 * * *",
	"@MIDNIGHT": "0 0 0 * * *",
	"@HOURLY":   "0 0 * * * *",
}

// parseCron reads input in a dialect. Every set of the result has a member.
func parseCron(input string, d dialect) (expression, error) {
	if err := checkLength(input, maxCronLength); err != nil {
		return expression{}, err
	}
	fields := strings.Fields(strings.ToUpper(input))
	switch {
	case len(fields) == 0:
		return expression{}, text.Errorf("cron-blank", "is blank; write an expression such as 0 0 2 * * *")
	case strings.HasPrefix(fields[0], "TZ="), strings.HasPrefix(fields[0], "CRON_TZ="):
		return expression{}, text.Errorf("cron-names-zone", "cannot name a zone; move it to the field zone")
	case fields[0] == "@EVERY":
		return expression{}, text.Errorf("cron-every-macro", "@every is a fixed rate; use the field every instead of cron")
	case fields[0][0] == '@':
		expanded, known := macros[strings.Join(fields, " ")]
		if !known {
			return expression{}, text.Errorf("cron-macro-unknown",
				"%.40q is not a macro; use @yearly, @monthly, @weekly, @daily or @hourly", input)
		}
		return parseCron(expanded, spring)
	}

	d, err := dialectFor(len(fields), d)
	if err != nil {
		return expression{}, err
	}
	if d == unix {
		return parseUnix(fields)
	}
	return parseWithSeconds(fields, d)
}

// dialectFor returns the dialect in which to read that many fields.
func dialectFor(fields int, named dialect) (dialect, error) {
	switch {
	case fields == 5 && (named == byFieldCount || named == unix):
		return unix, nil
	case fields == 6 && (named == byFieldCount || named == spring):
		return spring, nil
	case fields == 6 && named == quartz, fields == 7 && (named == byFieldCount || named == quartz):
		return quartz, nil
	}
	if fields == 1 {
		return named, text.Errorf("cron-one-field", "has 1 field, but %s", fieldsWanted[named])
	}
	return named, text.Errorf("cron-field-count", "has %d fields, but %s", fields, fieldsWanted[named])
}

var fieldsWanted = [...]text.Message{
	byFieldCount: text.New("cron-fields-any",
		"cron takes 5 (minute, hour, day of month, month, day of week), 6 (second first) or 7 (year last)"),
	unix:   text.New("cron-fields-unix", "the unix dialect takes 5: minute, hour, day of month, month, day of week"),
	spring: text.New("cron-fields-spring", "the spring dialect takes 6: second, minute, hour, day of month, month, day of week"),
	quartz: text.New("cron-fields-quartz",
		"the quartz dialect takes 6 or 7: second, minute, hour, day of month, month, day of week and an optional year"),
}

// parseWithSeconds reads the Spring and Quartz dialects.
func parseWithSeconds(fields []string, d dialect) (expression, error) {
	e := expression{dialect: d, weekdayText: fields[5]}
	var errs [7]error
	e.seconds, errs[0] = secondField.parseSet(fields[0], d)
	e.minutes, errs[1] = minuteField.parseSet(fields[1], d)
	e.hours, errs[2] = hourField.parseSet(fields[2], d)
	e.days.monthDays, errs[3] = parseMonthDays(fields[3], d)
	e.months, errs[4] = monthField.parseSet(fields[4], d)
	e.days.weekdays, errs[5] = parseWeekdays(fields[5], d)
	if len(fields) == 7 {
		e.years, errs[6] = parseYears(fields[6])
	}
	for _, err := range errs {
		if err != nil {
			return expression{}, err
		}
	}
	if d == quartz && (fields[3] == "?") == (fields[5] == "?") {
		return expression{}, text.Errorf("cron-quartz-question-mark",
			"the quartz dialect needs ? in exactly one of day of month and day of week")
	}
	return e, nil
}

func parseMonthDays(input string, d dialect) (rule monthDayRule, err error) {
	if input == "?" {
		return anyMonthDay, nil
	}
	err = monthDayField.eachTerm(input, func(term string) error { return rule.addTerm(term, d) })
	return rule, err
}

func (r *monthDayRule) addTerm(term string, d dialect) error {
	const maxDistance = 30

	day, nearest := strings.CutSuffix(term, "W")
	switch {
	case day == "L" || strings.HasPrefix(day, "L-"):
		distance, ok := 0, true
		if day != "L" {
			distance, ok = parseNumber(day[len("L-"):])
		}
		if !ok || distance > maxDistance {
			return text.Errorf("cron-bad-distance", "the mark L- must be followed by a number of days up to %d", maxDistance)
		}
		if nearest {
			r.nearestBeforeLast |= 1 << distance
		} else {
			r.beforeLast |= 1 << distance
		}
		return nil
	case nearest:
		number, err := monthDayField.parseValue(day)
		if err != nil {
			return text.Errorf("cron-bad-nearest", "the mark W must follow one day, as in 15W: %v", err)
		}
		r.nearest |= 1 << number
		return nil
	default:
		return monthDayField.expand(term, d, func(day int) { r.numbered |= 1 << day })
	}
}

func parseWeekdays(input string, d dialect) (rule weekdayRule, err error) {
	if input == "?" {
		return anyWeekday, nil
	}
	err = weekdayFields[d].eachTerm(input, func(term string) error { return rule.addTerm(term, d) })
	return rule, err
}

func (r *weekdayRule) addTerm(term string, d dialect) error {
	f := &weekdayFields[d]
	bit := func(number int) uint8 { return 1 << ((number - f.min) % 7) }

	if term == "L" {
		if d != quartz {
			return text.Errorf("cron-bad-last", "the mark L must follow a weekday, as in FRIL for the last Friday of the month")
		}
		term = "SAT"
	}
	target := &r.last
	day, single := strings.CutSuffix(term, "L")
	if before, after, found := strings.Cut(term, "#"); found {
		week, ok := parseNumber(after)
		if !ok || week < 1 || week > len(r.nth) {
			return text.Errorf("cron-bad-nth", "the mark # must be followed by 1 to 5, as in FRI#3 for the third Friday of the month")
		}
		target, day, single = &r.nth[week-1], before, true
	}
	if !single {
		return f.expand(term, d, func(number int) { r.each |= bit(number) })
	}
	number, err := f.parseValue(day)
	if err != nil {
		return err
	}
	*target |= bit(number)
	return nil
}

func parseYears(input string) (*yearSet, error) {
	var years *yearSet
	if input == "*" {
		return years, nil
	}
	years = new(yearSet)
	return years, yearField.eachTerm(input, func(term string) error {
		return yearField.expand(term, quartz, years.add)
	})
}
