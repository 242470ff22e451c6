package calendar_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/hotaru/hotaru/contracts/spec"
	"github.com/hotaru/hotaru/shared/domain/calendar"
	"github.com/hotaru/hotaru/shared/domain/fault"
	"github.com/hotaru/hotaru/shared/domain/schedule"
	"github.com/hotaru/hotaru/shared/domain/tzdb"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// festival has a week off from Friday 2027-02-05, and works on Sunday the 14th instead.
var festival = spec.Calendar{Weekend: []string{"Saturday", "sun"}, Excluded: []string{"2027-02-05..2027-02-12"}, Working: []string{"2027-2-14"}}

var february = time.Date(2027, 2, 3, 12, 0, 0, 0, time.UTC)

func daily(cron string) spec.Schedule {
	return spec.Schedule{Cron: cron, Zone: "Asia/Shanghai", Calendar: "cn"}
}

func TestPreviewLeavesOutExcludedDaysAndKeepsExtraWorkingDays(t *testing.T) {
	preview := must(must(calendar.Compile(festival)).Preview(daily("0 2 * * *"), february, 3, tzdb.BuiltIn()))
	var got []string
	for _, slot := range preview.Times {
		got = append(got, slot.Add(8*time.Hour).Format("02 15:04"))
	}
	if !slices.Equal(got, []string{"04 02:00", "14 02:00", "15 02:00"}) || len(preview.Warnings) > 0 ||
		!strings.HasSuffix(preview.Description, "(Asia/Shanghai), but not on the days that the calendar cn excludes.") {
		t.Errorf("the local times are %v in %+v", got, preview)
	}
}

func TestNoCalendarExcludesNothing(t *testing.T) {
	var none *calendar.Calendar
	if preview := must(none.Preview(daily("0 2 * * *"), february, 3, tzdb.BuiltIn())); none.Excludes(february) || preview.Times[2].Sub(preview.Times[0]) != 48*time.Hour {
		t.Errorf("the preview is %+v", preview)
	}
}

func TestWarningsNameWhatWillNotRun(t *testing.T) {
	for cron, want := range map[string]string{
		"0 2 * * MON-FRI": "no slot on the extra working day 2027-02-14",
		"0 2 * * SAT":     "excludes every slot",
		"0 2 * * MON":     "",
	} {
		got := strings.Join(must(must(calendar.Compile(festival)).Preview(daily(cron), february, 1, tzdb.BuiltIn())).Warnings, " ")
		if !strings.Contains(got, want) || want == "" && got != "" {
			t.Errorf("%s warns %q, want %q", cron, got, want)
		}
	}
}

func TestBadDaysAreRefusedByField(t *testing.T) {
	for want, doc := range map[string]spec.Calendar{
		`weekend[1]: "satur" is not a day of the week`:               {Weekend: []string{"sun", "satur"}},
		`excluded[0]: "2027-02-30" is not a day`:                     {Excluded: []string{"2027-02-30"}},
		`working[0]: "2027-02-05..2027-02-04" ends before it begins`: {Working: []string{"2027-02-05..2027-02-04"}},
		"weekend: there are 8; the most is 7":                        {Weekend: slices.Repeat([]string{"sun"}, 8)},
		`working[0]: "2027-02-05  `:                                  {Working: []string{"2027-02-05" + strings.Repeat(" ", 55)}},
		"excluded: a calendar may list 10000 days at most":           {Excluded: []string{"0001-01-01..9999-12-31"}},
	} {
		if _, err := calendar.Compile(doc); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("error is %v, want %s", err, want)
		}
	}
}

func TestDaysEndAtLocalMidnightWhereTheClocksSkipOrRepeatIt(t *testing.T) {
	for _, test := range []struct{ zone, day string }{
		{"America/Sao_Paulo", "2018-11-04"}, {"America/Sao_Paulo", "2019-02-16"}, {"America/Havana", "2026-03-08"},
		{"America/Havana", "2026-11-01"}, {"America/New_York", "2026-11-01"}, {"America/St_Johns", "2010-11-07"}, {"Pacific/Apia", "2011-12-31"},
	} {
		date := must(time.Parse(time.DateOnly, test.day))
		from, to := date.AddDate(0, 0, -2), date.AddDate(0, 0, 3)
		s := must(schedule.Compile(spec.Schedule{Every: "10m", Zone: test.zone}, from, tzdb.BuiltIn()))
		days := must(calendar.Compile(spec.Calendar{Excluded: []string{test.day}}))
		stretches := days.Split(s, s.Next(from), to)
		for slot := s.Next(from); !slot.After(to); slot = s.Next(slot) {
			want := slot.In(s.Zone()).Format(time.DateOnly) == test.day
			i := slices.IndexFunc(stretches, func(in calendar.Stretch) bool { return !slot.Before(in.First) && !slot.After(in.To) })
			if i < 0 || stretches[i].Excluded != want || days.FirstFrom(s, slot).Equal(slot) == want {
				t.Fatalf("%v: the slot %v is misjudged in %v", test, slot.In(s.Zone()), stretches)
			}
		}
	}
}

// lists reports whether one of the ranges has the day. It compares numbers like 20270205, and counts no days.
func lists(ranges []string, local time.Time) bool {
	number := func(text string) int {
		var year, month, date int
		_, _ = fmt.Sscanf(strings.TrimSpace(text), "%d-%d-%d", &year, &month, &date)
		return year*10_000 + month*100 + date
	}
	day := number(local.Format(time.DateOnly))
	return slices.ContainsFunc(ranges, func(text string) bool {
		ends := strings.Split(text, "..")
		return number(ends[0]) <= day && day <= number(ends[len(ends)-1])
	})
}

func FuzzACalendarIsRefusedOrExcludesJustWhatItSays(f *testing.F) {
	f.Add("Saturday,sun", "2027-02-05..2027-02-12", "2027-2-14", uint32(february.Unix()))
	f.Add("", "1969-12-30 .. 1970-01-03,1970-1-9", "1970-01-02", uint32(0))
	f.Add("satur", "2027-02-30", "2027-02-05..2027-02-04", uint32(0))
	f.Fuzz(func(t *testing.T, weekend, excluded, working string, second uint32) {
		split := func(list string) []string { return strings.FieldsFunc(list, func(r rune) bool { return r == ',' }) }
		doc := spec.Calendar{Weekend: split(weekend), Excluded: split(excluded), Working: split(working)}
		days, err := calendar.Compile(doc)
		if err != nil {
			if !fault.Is(err, fault.Invalid) {
				t.Fatalf("the error is no Invalid fault: %#v", err)
			}
			return
		}
		from := time.Unix(int64(second), 0)
		to := from.AddDate(0, 0, 15)
		s := must(schedule.Compile(spec.Schedule{Every: "11h", Zone: "America/Havana"}, from, tzdb.BuiltIn()))
		stretches, open := days.Split(s, s.Next(from), to), time.Time{}
		for slot := s.Next(from); !slot.After(to); slot = s.Next(slot) {
			local := slot.In(s.Zone())
			onWeekend := slices.ContainsFunc(doc.Weekend, func(name string) bool {
				return strings.EqualFold(string([]rune(name)[:3]), local.Format("Mon"))
			})
			want := (onWeekend || lists(doc.Excluded, local)) && !lists(doc.Working, local)
			i := slices.IndexFunc(stretches, func(in calendar.Stretch) bool { return !slot.Before(in.First) && !slot.After(in.To) })
			if days.Excludes(local) != want || i < 0 || stretches[i].Excluded != want {
				t.Fatalf("%v is misjudged in %v; want it excluded: %t", local, stretches, want)
			}
			if !want && open.IsZero() {
				open = slot
			}
		}
		if got := days.FirstFrom(s, s.Next(from)); !open.IsZero() && !got.Equal(open) {
			t.Fatalf("the first slot is %v, want %v", got, open)
		}
	})
}
