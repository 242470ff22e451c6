package tzdb_test

import (
	"strings"
	"testing"
	"time"

	"github.com/hotaru/hotaru/shared/domain/tzdb"
)

func mustLoadZone(t *testing.T, name string) *time.Location {
	t.Helper()
	zone, err := tzdb.BuiltIn().Load(name)
	if err != nil {
		t.Fatal(err)
	}
	return zone
}

func TestZoneKeepsItsNameAndHasItsOffset(t *testing.T) {
	for name, want := range map[string]string{
		"Asia/Shanghai": "+08:00:00", "America/St_Johns": "-03:30:00", "Etc/GMT+8": "-08:00:00", "CET": "+01:00:00",
		"UTC": "+00:00:00", "GMT": "+00:00:00", "UT": "+00:00:00", "Z": "+00:00:00",
		"+08:00": "+08:00:00", "+8": "+08:00:00", "-0330": "-03:30:00", "+18": "+18:00:00", "+05:45:30": "+05:45:30",
		"UTC+8": "+08:00:00", "GMT+08:00": "+08:00:00", "UT-05": "-05:00:00",
	} {
		zone := mustLoadZone(t, name)
		if got := time.Date(2026, 1, 15, 0, 0, 0, 0, time.UTC).In(zone).Format("-07:00:00"); got != want || zone.String() != name {
			t.Errorf("%s is %s at %s, want %s", name, zone, got, want)
		}
	}
}

func TestJobsInOneZoneShareItsLocation(t *testing.T) {
	for _, name := range []string{"Europe/Berlin", "Africa/Monrovia", "+08:00"} {
		if first, second := mustLoadZone(t, name), mustLoadZone(t, name); first != second {
			t.Errorf("%s is loaded anew each time", name)
		}
	}
	if mustLoadZone(t, "UTC") != time.UTC {
		t.Error("UTC is not time.UTC")
	}
}

func TestBadZoneIsRefusedWithAdvice(t *testing.T) {
	for name, advice := range map[string]string{
		"":                          "IANA name",
		"Local":                     "depend on the host",
		"CST":                       "Asia/Shanghai or America/Chicago",
		"est":                       "ambiguous",
		"EST":                       "America/New_York",
		"Asia/Shangai":              "did you mean Asia/Shanghai?",
		"asia/shanghai":             "did you mean Asia/Shanghai?",
		"Asia/Beijing":              "did you mean Asia/Shanghai?",
		"New York":                  "did you mean America/New_York?",
		"utc":                       "did you mean UTC?",
		"Mars/Olympus_Mons":         "IANA name",
		"Europe":                    "not a known zone",
		"tzdata.zi":                 "not a known zone",
		"../UTC":                    "not a known zone",
		"+18:01":                    "more than 18 hours",
		"+08:60":                    "not an offset",
		"UTC+5.5":                   "not an offset",
		"+":                         "not an offset",
		strings.Repeat("x", 10_000): "IANA name",
	} {
		_, err := tzdb.BuiltIn().Load(name)
		if err == nil || !strings.Contains(err.Error(), advice) || len(err.Error()) > 200 {
			t.Errorf("%.40q: error is %v, want a short one with %q", name, err, advice)
		}
	}
}
