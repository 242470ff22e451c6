package schedule

import (
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/hotaru/hotaru/shared/domain/text"
)

// units are the units of a length of time, longest first.
var units = [...]struct {
	length     time.Duration
	every, one text.Message
	several    func(n int64) text.Message
}{
	{
		24 * time.Hour, text.New("schedule-every-day", "Every day"), text.New("schedule-one-day", "1 day"),
		func(n int64) text.Message { return text.New("schedule-days", "%d days", n) },
	},
	{
		time.Hour, text.New("schedule-every-hour", "Every hour"), text.New("schedule-one-hour", "1 hour"),
		func(n int64) text.Message { return text.New("schedule-hours", "%d hours", n) },
	},
	{
		time.Minute, text.New("schedule-every-minute", "Every minute"), text.New("schedule-one-minute", "1 minute"),
		func(n int64) text.Message { return text.New("schedule-minutes", "%d minutes", n) },
	},
	{
		time.Second, text.New("schedule-every-second", "Every second"), text.New("schedule-one-second", "1 second"),
		func(n int64) text.Message { return text.New("schedule-seconds", "%d seconds", n) },
	},
	{
		time.Millisecond, text.New("schedule-every-millisecond", "Every millisecond"),
		text.New("schedule-one-millisecond", "1 millisecond"),
		func(n int64) text.Message { return text.New("schedule-milliseconds", "%d milliseconds", n) },
	},
}

// every returns "Every hour" or "Every 2 hours".
func every(milliseconds int64) text.Message {
	for _, unit := range units {
		if milliseconds == unit.length.Milliseconds() {
			return unit.every
		}
	}
	return text.New("schedule-every", "Every %s", lengthInWords(milliseconds))
}

// lengthInWords returns "1 hour and 30 minutes".
func lengthInWords(milliseconds int64) text.Message {
	var length text.Message
	for _, unit := range units {
		n := milliseconds / unit.length.Milliseconds()
		milliseconds %= unit.length.Milliseconds()
		if n == 0 {
			continue
		}
		amount := unit.one
		if n > 1 {
			amount = unit.several(n)
		}
		switch {
		case length.Text == "":
			length = amount
		case milliseconds > 0:
			length = text.New("schedule-length-comma", "%s, %s", length, amount)
		default:
			length = text.New("schedule-length-and", "%s and %s", length, amount)
		}
	}
	return length
}

// joiner makes one message of two parts of a list.
type joiner func(a, b text.Message) text.Message

func comma(a, b text.Message) text.Message { return text.New("cron-list-comma", "%s, %s", a, b) }
func and(a, b text.Message) text.Message   { return text.New("cron-list-and", "%s and %s", a, b) }
func or(a, b text.Message) text.Message    { return text.New("cron-list-or", "%s or %s", a, b) }
func to(a, b text.Message) text.Message    { return text.New("cron-range", "%s to %s", a, b) }

// toWeekday differs from to in languages that put spaces around numbers but not around words.
func toWeekday(a, b text.Message) text.Message {
	return text.New("cron-weekday-range", "%s to %s", a, b)
}

// series returns "a, b and c", if beforeLast is and.
func series(parts []text.Message, beforeLast joiner) (list text.Message) {
	for i, part := range parts {
		switch i {
		case 0:
			list = part
		case len(parts) - 1:
			list = beforeLast(list, part)
		default:
			list = comma(list, part)
		}
	}
	return list
}

// runs names rising values, and three or more in a row as "1 to 5".
func runs(values []int, name func(int) text.Message, through joiner) (parts []text.Message) {
	for len(values) > 0 {
		length := 1
		for length < len(values) && values[length] == values[0]+length {
			length++
		}
		if length < 3 {
			length = 1
			parts = append(parts, name(values[0]))
		} else {
			parts = append(parts, through(name(values[0]), name(values[length-1])))
		}
		values = values[length:]
	}
	return parts
}

func number(n int) text.Message { return text.Plain(strconv.Itoa(n)) }

// numbers returns "1 to 5 and 30".
func numbers(values set) text.Message {
	return series(runs(slices.Collect(values.members()), number, to), and)
}

// ordinal returns "the 1st" or "the 22nd", for n up to 31.
func ordinal(n int) text.Message {
	switch n {
	case 1, 21, 31:
		return text.New("cron-ordinal-st", "the %dst", n)
	case 2, 22:
		return text.New("cron-ordinal-nd", "the %dnd", n)
	case 3, 23:
		return text.New("cron-ordinal-rd", "the %drd", n)
	default:
		return text.New("cron-ordinal-th", "the %dth", n)
	}
}

var weekdayWords = [...]text.Message{
	text.New("cron-sunday", "Sunday"),
	text.New("cron-monday", "Monday"),
	text.New("cron-tuesday", "Tuesday"),
	text.New("cron-wednesday", "Wednesday"),
	text.New("cron-thursday", "Thursday"),
	text.New("cron-friday", "Friday"),
	text.New("cron-saturday", "Saturday"),
}

var monthWords = [...]text.Message{
	text.New("cron-january", "January"),
	text.New("cron-february", "February"),
	text.New("cron-march", "March"),
	text.New("cron-april", "April"),
	text.New("cron-may", "May"),
	text.New("cron-june", "June"),
	text.New("cron-july", "July"),
	text.New("cron-august", "August"),
	text.New("cron-september", "September"),
	text.New("cron-october", "October"),
	text.New("cron-november", "November"),
	text.New("cron-december", "December"),
}

func weekdayInWords(day int) text.Message { return weekdayWords[day%7] }
func monthInWords(month int) text.Message { return monthWords[month-1] }

// clockTime returns a reading as "02:30", or "02:30:15" if it has seconds.
func clockTime(reading int64) string {
	return strings.TrimSuffix(time.Unix(reading, 0).UTC().Format(time.TimeOnly), ":00")
}
