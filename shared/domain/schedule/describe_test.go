package schedule_test

import (
	"strings"
	"testing"

	"github.com/hotaru/hotaru/contracts/spec"
	"github.com/hotaru/hotaru/shared/domain/schedule"
	"github.com/hotaru/hotaru/shared/domain/text"
	"github.com/hotaru/hotaru/shared/domain/tzdb"
)

func TestCronIsDescribedByWhatItDoes(t *testing.T) {
	for cron, want := range map[string]string{
		"* * * * * *":                "Every second",
		"*/5 * * * * *":              "Every 5 seconds",
		"*/20 0-4 * * * *":           "Every 20 seconds of minutes 0 to 4 of every hour",
		"30 * * * * *":               "At second 30 of every minute",
		"* * * * *":                  "Every minute",
		"*/15 9-17 * * MON-FRI":      "Every 15 minutes between 09:00 and 17:59 on Monday to Friday",
		"*/25 * * * *":               "At minutes 0, 25 and 50 of every hour",
		"*/90 * * * *":               "At minute 0 of every hour",
		"0 */3 * * *":                "At minute 0 of hours 0, 3, 6, 9, 12, 15, 18 and 21",
		"0 0 2 * * *":                "At 02:00 every day",
		"15 30 9,17 * * SAT,SUN":     "At 09:30:15 and 17:30:15 on Saturday and Sunday",
		"@yearly":                    "At 00:00 on the 1st of the month in January",
		"0 0 0 1-3,11,22,L * *":      "At 00:00 on the 1st to the 3rd, the 11th, the 22nd and the last day of the month",
		"0 0 0 L-2,15W * *":          "At 00:00 on the weekday nearest the 15th and the 3rd-to-last day of the month",
		"0 0 18 LW 3/3 *":            "At 18:00 on the last weekday of the month in March, June, September and December",
		"0 0 0 * * FRI#3,MONL":       "At 00:00 on the 3rd Friday and the last Monday of the month",
		"0 0 0 13 * FRI":             "At 00:00 on the 13th of the month when that is Friday",
		"0 0 13 * FRI":               "At 00:00 on the 13th of the month and also on Friday",
		"0 0 1-31 * FRI":             "At 00:00 every day",
		"0 0 12 ? * 1 2026-2028":     "At 12:00 on Sunday in 2026 to 2028",
		"0 0 12 * JAN-MAR ? 2030/10": "At 12:00 every day in January to March in 2030, 2040, 2050 and others up to 2190",
	} {
		if got := mustCompile(t, utcCron(cron)).Describe().Text; got != want+" (UTC)." {
			t.Errorf("%s\n got: %s\nwant: %s (UTC).", cron, got, want)
		}
	}
}

func TestOtherKindsAndBoundsAreDescribedInTheJobsZone(t *testing.T) {
	for doc, want := range map[spec.Schedule]string{
		{}:               "Only when triggered by hand.",
		{Every: "1h"}:    "Every hour.",
		{Every: "90m"}:   "Every 1 hour and 30 minutes.",
		{Delay: "250ms"}: "250 milliseconds after each execution ends.",
		{At: "2030-01-01T00:00:00Z", Zone: "Asia/Tokyo"}: "Once, at 2030-01-01T09:00:00+09:00.",
		{Every: "7d", Start: "2030-01-01T00:00:00Z", End: "2031-01-01T00:00:00Z"}: "Every 7 days, " +
			"from 2030-01-01T00:00:00Z, until 2031-01-01T00:00:00Z.",
	} {
		if got := mustCompile(t, doc).Describe().Text; got != want {
			t.Errorf("%+v\n got: %s\nwant: %s", doc, got, want)
		}
	}
}

func TestDescriptionIsMadeOfCodedParts(t *testing.T) {
	const want = "schedule-sentence(schedule-in-zone(cron-at-on-dates(09:00 cron-days-in-period(" +
		"cron-days-each-week(cron-monday()) cron-months-each-year(cron-list-and(cron-july() cron-august())))) UTC))"
	if got := outline(mustCompile(t, utcCron("0 9 * 7,8 MON")).Describe()); got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestSyntaxErrorIsMadeOfCodedParts(t *testing.T) {
	const want = "field-cause(cron cron-bad-term(cron-field-hour() 25 cron-value-not-allowed(25 cron-allowed-numbers(0 23))))"
	_, err := schedule.Compile(utcCron("0 25 * * *"), created, tzdb.BuiltIn())
	if got := outline(text.Of(err)); got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

// outline writes a message as its code and arguments.
func outline(message text.Message) string {
	if message.Code == "" {
		return message.Text
	}
	var args []string
	for _, arg := range message.Args {
		args = append(args, outline(arg))
	}
	return message.Code + "(" + strings.Join(args, " ") + ")"
}
