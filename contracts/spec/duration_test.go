package spec_test

import (
	"fmt"
	"math"
	"strings"
	"testing"
	"time"

	"github.com/hotaru/hotaru/contracts/spec"
)

const day = 24 * time.Hour

func TestDurationIsReadInEveryForm(t *testing.T) {
	for text, want := range map[spec.Duration]time.Duration{
		"0": 0, "0s": 0, "90s": 90 * time.Second, "1h30m": 90 * time.Minute, "  5m\t": 5 * time.Minute,
		"1.5s": 1500 * time.Millisecond, ".5h": 30 * time.Minute, "250µs": 250 * time.Microsecond,
		"7d": 7 * day, "1d12h": 36 * time.Hour, "1.5d": 36 * time.Hour,
		"PT5M": 5 * time.Minute, "pt5m": 5 * time.Minute, "P1DT2H": 26 * time.Hour, "P2W": 14 * day,
		"PT0.25S": 250 * time.Millisecond, "PT0,5H": 30 * time.Minute, "P0Y0M1DT0H0M0S": day,
		"2562047h47m16.854775807s": math.MaxInt64,
	} {
		if got, err := text.Parse(); got != want || err != nil {
			t.Errorf("%q = %v, %v; want %v", text, got, err, want)
		}
	}
}

func TestBadDurationIsRefusedWithItsCause(t *testing.T) {
	for cause, texts := range map[string][]spec.Duration{
		"has no unit":       {"30", "1.5", "1h30"},
		"no fixed length":   {"P1M", "P1Y", "P1Y2M3D", "3mo", "1y"},
		"negative":          {"-5s", "-PT5M"},
		"too long":          {"300000d", "P99999W", "106751d24h", "99999999999999999999s"},
		"the most is 64":    {spec.Duration(strings.Repeat("0", 63) + "1s")},
		"unknown unit":      {"5M", "5 minutes", "2w", "1h-5m", "1h 5m"},
		"is not a duration": {"", " ", "soon", "P", "PT", "P1DT", "PT5", "P5H", "PT1S2M", "1.2.3s", ".s", "+"},
	} {
		for _, text := range texts {
			if _, err := text.Parse(); err == nil || !strings.Contains(err.Error(), cause) {
				t.Errorf("%q: error is %v, want %q", text, err, cause)
			}
		}
	}
}

func TestDurationOfLeavesOutZeroParts(t *testing.T) {
	for length, want := range map[time.Duration]spec.Duration{
		0: "0s", 100 * time.Millisecond: "100ms", 1500 * time.Millisecond: "1.5s", 5 * time.Minute: "5m",
		90 * time.Second: "1m30s", time.Hour + time.Second: "1h1s", 7 * day: "7d", 36 * time.Hour: "1d12h",
		-time.Second: "-1s",
	} {
		if got := spec.DurationOf(length); got != want {
			t.Errorf("DurationOf(%v) = %q, want %q", length, got, want)
		}
	}
}

func FuzzDurationAgreesWithGoAndSurvivesARoundTrip(f *testing.F) {
	for _, seed := range []string{"90s", "1d12h", "P1DT2H", "PT0.5S", "-1s", "30", "1.5us", "106751d23h"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		got, err := spec.Duration(text).Parse()
		// Go's own sum can wrap round, and it takes text of any length, so those refusals are not compared.
		if want, goErr := time.ParseDuration(text); goErr == nil && want > 0 && text[0] != '-' && got != want {
			if err == nil || !strings.Contains(err.Error(), "too long") && len(text) <= 64 {
				t.Fatalf("%q = %v, %v; Go reads %v", text, got, err, want)
			}
		}
		if err != nil {
			return
		}
		if again, err := spec.DurationOf(got).Parse(); got < 0 || again != got || err != nil {
			t.Fatalf("%q = %v, but %q = %v, %v", text, got, spec.DurationOf(got), again, err)
		}
	})
}

func FuzzEachFormOfADurationGivesItsSum(f *testing.F) {
	f.Add(uint16(1), uint16(2), uint16(3), uint16(4), uint16(5))
	f.Add(uint16(math.MaxUint16), uint16(math.MaxUint16), uint16(0), uint16(61), uint16(999))
	f.Fuzz(func(t *testing.T, days, hours, minutes, seconds, millis uint16) {
		millis %= 1000
		want := time.Duration(days)*day + time.Duration(hours)*time.Hour + time.Duration(minutes)*time.Minute +
			time.Duration(seconds)*time.Second + time.Duration(millis)*time.Millisecond
		for _, form := range []string{"%dd%dh%dm%ds%dms", "%dd%dh%dm%d.%03ds", "P%dDT%dH%dM%d.%03dS", "p%ddt%dh%dm%d,%03ds"} {
			text := spec.Duration(fmt.Sprintf(form, days, hours, minutes, seconds, millis))
			if got, err := text.Parse(); got != want || err != nil {
				t.Errorf("%q = %v, %v; want %v", text, got, err, want)
			}
		}
	})
}
