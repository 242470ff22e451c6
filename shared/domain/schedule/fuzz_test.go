package schedule_test

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/hotaru/hotaru/contracts/spec"
	"github.com/hotaru/hotaru/shared/domain/schedule"
	"github.com/hotaru/hotaru/shared/domain/tzdb"
)

// checkSlots returns the first slots of doc, after checking what must hold for any schedule.
func checkSlots(t *testing.T, doc spec.Schedule, after time.Time) []time.Time {
	times, description, _, err := schedule.Preview(doc, after, 5, tzdb.BuiltIn())
	if err != nil {
		if len(fieldsOf(t, err)) == 0 || len(err.Error()) > 4096 {
			t.Fatalf("the refusal names no field, or is too long: %v", err)
		}
		return nil
	}
	s, _ := schedule.Compile(doc, after, tzdb.BuiltIn())
	if description.Text == "" || !utf8.ValidString(description.Text) {
		t.Fatalf("it is described as %q", description)
	}
	if err := s.CanFire(after); (err == nil) != (len(times) > 0 || s.Kind() == schedule.Manual) {
		t.Fatalf("%q has the slots %v, but CanFire = %v", description, times, err)
	}
	for i, slot := range times {
		if !slot.After(after) || i > 0 && !slot.After(times[i-1]) || slot.Year() > 9999 || slot.Nanosecond()%1e6 != 0 {
			t.Fatalf("after %s come %v", after, times)
		}
	}
	if len(times) > 0 && s.Kind() != schedule.Delay {
		first, last := times[0], times[len(times)-1]
		if got := s.Latest(first, last, 10); !slices.Equal(got, times) || !s.Next(last.Add(-1)).Equal(last) {
			t.Fatalf("after %s, Next gives %v and Latest gives %v", after, times, got)
		}
	}
	return times
}

var dialects = []string{"", "unix", "spring", "quartz"}

func FuzzCronIsRefusedOrGivesConsistentSlots(f *testing.F) {
	for i, c := range readCases(f, "testdata/cron-cases.jsonl") {
		if i%10 == 0 {
			f.Add(c.Expr, uint8(slices.Index(dialects, c.Dialect)), i%20 == 0, uint32(i)*3_000_000)
		}
	}
	f.Add("TZ=UTC", uint8(0), false, uint32(0))
	f.Add("0 0 * * SAT-SUN,7/2", uint8(0), false, uint32(0))
	f.Fuzz(func(t *testing.T, text string, dialect uint8, wall bool, second uint32) {
		doc := spec.Schedule{Cron: text, Dialect: dialects[dialect%4], Zone: "Australia/Lord_Howe"}
		if wall {
			doc.DST = "wall"
		}
		checkSlots(t, doc, time.Unix(int64(second), 0))
	})
}

func FuzzAnyOtherScheduleIsRefusedOrKeepsWithinItsBounds(f *testing.F) {
	f.Add(uint8(0), "90s", "2030-01-31T09:00:00+08:00", "2030-01-31T01:04:00Z", "Asia/Shanghai", uint32(0))
	f.Add(uint8(1), "PT0.1005S", "", "1970-01-01T00:00:00.3Z", "UTC+8", uint32(0))
	f.Add(uint8(2), "9999-12-31t23:59:59.999z", "", "", "-03:30:15", uint32(1))
	f.Add(uint8(0), "106751d", "9999-01-01T00:00:00Z", "", "Asia/Beijing", uint32(1))
	f.Fuzz(func(t *testing.T, kind uint8, text, start, end, zone string, second uint32) {
		doc := [...]spec.Schedule{{Every: spec.Duration(text)}, {Delay: spec.Duration(text)}, {At: text}}[kind%3]
		doc.Start, doc.End, doc.Zone = start, end, zone
		times := checkSlots(t, doc, time.Unix(int64(second), 0))
		stated := func(text string) time.Time { return at(t, strings.ToUpper(strings.TrimSpace(text))) }
		interval, _ := doc.Every.Parse()
		for i, slot := range times {
			if start != "" && slot.Before(stated(start)) || end != "" && slot.After(stated(end)) ||
				doc.At != "" && !slot.Equal(stated(text)) || doc.Every != "" && i > 0 && slot.Sub(times[i-1]) != interval {
				t.Fatalf("%+v has the slots %v", doc, times)
			}
		}
	})
}

// someField makes a field out of three bytes for each term, and says which values it allows.
func someField(choices []byte, least, most int) (text string, allows map[int]bool) {
	var terms []string
	allows = map[int]bool{}
	for term := range slices.Chunk(choices[:min(len(choices)/3, 4)*3], 3) {
		lo := least + int(term[1])%(most-least+1)
		hi, step := lo+int(term[2])%(most-lo+1), 1+int(term[0]/5)%most
		switch term[0] % 5 {
		case 0:
			terms, hi, step = append(terms, strconv.Itoa(lo)), lo, 1
		case 1:
			terms, step = append(terms, fmt.Sprintf("%d-%d", lo, hi)), 1
		case 2:
			terms = append(terms, fmt.Sprintf("%d-%d/%d", lo, hi, step))
		case 3:
			terms, hi = append(terms, fmt.Sprintf("%d/%d", lo, step)), most
		case 4:
			terms, lo, hi = append(terms, fmt.Sprintf("*/%d", step)), least, most
		}
		for value := lo; value <= hi; value += step {
			allows[value] = true
		}
	}
	if len(terms) == 0 {
		_, allows = someField([]byte{4, 0, 0}, least, most)
		return "*", allows
	}
	return strings.Join(terms, ","), allows
}

// The expression is written from its meaning, so nothing here parses one.
func FuzzNextIsTheFirstLaterMatchInEachDialect(f *testing.F) {
	f.Add([]byte{}, []byte{}, []byte{}, []byte{}, []byte{}, uint8(0), uint32(0))
	f.Add([]byte{0, 59, 0}, []byte{74, 0, 0}, []byte{12, 9, 8}, []byte{0, 28, 0}, []byte{0, 1, 0}, uint8(0), uint32(1_800_000_000))
	f.Add([]byte{8, 3, 0}, []byte{1, 5, 3, 0, 40, 0}, []byte{0, 23, 0}, []byte{49, 0, 0}, []byte{14, 0, 0}, uint8(0b1000001), uint32(4_102_444_799))
	f.Add([]byte{}, []byte{0, 0, 0}, []byte{0, 2, 0}, []byte{0, 12, 0}, []byte{}, uint8(0b0100000), uint32(1_800_000_000))
	f.Fuzz(func(t *testing.T, secondBytes, minuteBytes, hourBytes, dayBytes, monthBytes []byte, weekdays uint8, start uint32) {
		for _, dialect := range dialects[1:] {
			second, seconds := someField(secondBytes, 0, 59)
			minute, minutes := someField(minuteBytes, 0, 59)
			hour, hours := someField(hourBytes, 0, 23)
			day, days := someField(dayBytes, 1, 31)
			month, months := someField(monthBytes, 1, 12)
			weekday, onWeekday := someWeekdays(weekdays, dialect)

			onDay := func(date time.Time) bool { return days[date.Day()] && onWeekday(date) }
			switch {
			case dialect == "unix":
				second, seconds = "", map[int]bool{0: true}
				if day[0] != '*' && weekday != "*" {
					onDay = func(date time.Time) bool { return days[date.Day()] || onWeekday(date) }
				}
			case dialect == "quartz" && weekday == "*":
				weekday = "?"
			case dialect == "quartz":
				day, onDay = "?", onWeekday
			}
			doc := spec.Schedule{Cron: strings.Join([]string{second, minute, hour, day, month, weekday}, " "), Dialect: dialect, Zone: "+05:45"}
			after := time.Unix(int64(start), 0).In(time.FixedZone("", (5*60+45)*60))

			want := firstMatch(after, func(date time.Time) bool { return months[int(date.Month())] && onDay(date) }, hours, minutes, seconds)
			if got := mustCompile(t, doc).Next(after); !got.Equal(want) {
				t.Errorf("%q in %s after %s: got %s, want %s", doc.Cron, dialect, after, got, want)
			}
		}
	})
}

// someWeekdays lists the days whose bits are set, from Sunday on. The top bit has them named.
func someWeekdays(bits uint8, dialect string) (text string, matches func(time.Time) bool) {
	var terms []string
	for day := range time.Saturday + 1 {
		switch {
		case bits>>day&1 == 0:
		case bits>>7 == 1:
			terms = append(terms, day.String()[:3])
		case dialect == "quartz":
			terms = append(terms, strconv.Itoa(int(day)+1))
		case day == time.Sunday && bits&2 != 0:
			terms = append(terms, "7")
		default:
			terms = append(terms, strconv.Itoa(int(day)))
		}
	}
	if len(terms) == 0 {
		return "*", func(time.Time) bool { return true }
	}
	return strings.Join(terms, ","), func(date time.Time) bool { return bits>>date.Weekday()&1 == 1 }
}

// firstMatch tries each later day, minute and second. It returns zero once the calendar has repeated itself.
func firstMatch(after time.Time, onDate func(time.Time) bool, hours, minutes, seconds map[int]bool) time.Time {
	for next, limit := after.Add(time.Second), after.AddDate(41, 0, 0); next.Before(limit); {
		switch {
		case !onDate(next):
			next = time.Date(next.Year(), next.Month(), next.Day()+1, 0, 0, 0, 0, next.Location())
		case !hours[next.Hour()] || !minutes[next.Minute()]:
			next = next.Truncate(time.Minute).Add(time.Minute)
		case !seconds[next.Second()]:
			next = next.Add(time.Second)
		default:
			return next
		}
	}
	return time.Time{}
}
