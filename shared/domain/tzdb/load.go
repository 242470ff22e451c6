package tzdb

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/agnivade/levenshtein"

	"github.com/hotaru/hotaru/shared/domain/text"
)

// Advice says how to name a zone.
var Advice = text.New("zone-advice", "use an IANA name such as Asia/Shanghai, or an offset such as +08:00")

// abbreviations maps the ones that people try to what they may have meant. The
// database does hold EST, MST and HST, but without daylight saving, which is
// seldom what their authors expect.
var abbreviations = map[string][]string{
	"AEST": {"Australia/Sydney", "Australia/Brisbane"},
	"BST":  {"Europe/London", "Asia/Dhaka"},
	"CDT":  {"America/Chicago", "America/Havana"},
	"CEST": {"Europe/Berlin"},
	"CST":  {"Asia/Shanghai", "America/Chicago"},
	"EDT":  {"America/New_York"},
	"EST":  {"America/New_York", "America/Panama"},
	"HST":  {"Pacific/Honolulu", "America/Adak"},
	"IST":  {"Asia/Kolkata", "Europe/Dublin", "Asia/Jerusalem"},
	"JST":  {"Asia/Tokyo"},
	"KST":  {"Asia/Seoul"},
	"MDT":  {"America/Denver"},
	"MST":  {"America/Denver", "America/Phoenix"},
	"PDT":  {"America/Los_Angeles"},
	"PST":  {"America/Los_Angeles", "Asia/Manila"},
}

// Load returns the zone with an IANA name (Asia/Shanghai) or a fixed offset as
// Java writes it (+08:00, UTC+8, GMT+08:00, Z). The location's String is name.
func (d *Data) Load(name string) (*time.Location, error) {
	if zone, loaded := d.locations.Load(name); loaded {
		return zone.(*time.Location), nil
	}
	zone, err := d.read(name)
	if err != nil {
		return nil, err
	}
	// Offsets with seconds are too many to keep for whoever asks.
	if offsetAt(zone, time.Unix(0, 0))%60 != 0 && offsetForm.MatchString(name) {
		return zone, nil
	}
	shared, _ := d.locations.LoadOrStore(strings.Clone(name), zone)
	return shared.(*time.Location), nil
}

// Names returns the IANA names that Load takes, sorted.
func (d *Data) Names() []string {
	return slices.DeleteFunc(d.allNames(), func(name string) bool { return abbreviations[name] != nil })
}

// IsPlace reports whether what Load gives for a name can depend on the release.
func IsPlace(name string) bool {
	return !slices.Contains([]string{"", "UTC", "UT", "Z"}, name) && !offsetForm.MatchString(name)
}

func (d *Data) read(name string) (*time.Location, error) {
	switch {
	case name == "UTC":
		return time.UTC, nil
	case name == "Z" || name == "UT":
		return time.FixedZone(name, 0), nil
	case name == "":
		return nil, text.Errorf("zone-missing", "no zone is named; %s", Advice)
	case strings.EqualFold(name, "Local"):
		return nil, text.Errorf("zone-local", "%q would depend on the host; %s", name, Advice)
	case offsetForm.MatchString(name):
		return fixedZone(name)
	}
	if meant, ambiguous := abbreviations[strings.ToUpper(name)]; ambiguous {
		return nil, text.Errorf("zone-ambiguous", "%q is an ambiguous abbreviation; name the place, such as %s", name, anyOf(meant))
	}
	return d.namedZone(name)
}

// anyOf returns "a, b or c".
func anyOf(zones []string) text.Message {
	switch len(zones) {
	case 1:
		return text.Plain(zones[0])
	case 2:
		return text.New("zone-list-or", "%s or %s", zones[0], zones[1])
	default:
		return text.New("zone-list-comma", "%s, %s", zones[0], anyOf(zones[1:]))
	}
}

// offsetForm is loose, so that fixedZone can say what is wrong with a near miss.
var offsetForm = regexp.MustCompile(`^(?:UTC|GMT|UT)?([+-])([\d:.]*)$`)

var offsetDigits = regexp.MustCompile(`^(?:\d|\d\d(?::[0-5]\d){0,2}|\d\d(?:[0-5]\d){1,2})$`)

func fixedZone(name string) (*time.Location, error) {
	groups := offsetForm.FindStringSubmatch(name)
	sign, digits := groups[1], strings.ReplaceAll(groups[2], ":", "")
	if len(digits) == 1 {
		digits = "0" + digits
	}
	hhmmss, err := strconv.Atoi((digits + "000000")[:6])
	if err != nil || !offsetDigits.MatchString(groups[2]) {
		return nil, text.Errorf("zone-bad-offset", "%.40q is not an offset; write it like +08:00 or -03:30", name)
	}
	offset := hhmmss/10000*3600 + hhmmss/100%100*60 + hhmmss%100
	if offset > maxOffset {
		return nil, text.Errorf("zone-offset-too-large", "%q is more than 18 hours from UTC", name)
	}
	if sign == "-" {
		offset = -offset
	}
	return time.FixedZone(name, offset), nil
}

func (d *Data) namedZone(name string) (*time.Location, error) {
	data, err := readFile(d.files, name)
	if err != nil || name == indexFile {
		if nearest := d.nearestZone(name); nearest != "" {
			return nil, text.Errorf("zone-misspelt", "%q is not a known zone; did you mean %s?", name, nearest)
		}
		return nil, text.Errorf("zone-unknown", "%.40q is not a known zone; %s", name, Advice)
	}
	zone, err := time.LoadLocationFromTZData(name, data)
	if err != nil {
		return nil, text.Errorf("zone-unreadable", "read the zone data for %s: %v", name, err)
	}
	return zone, nil
}

// nearestZone returns the zone whose name or city is a typo away from name, or "" if none is.
func (d *Data) nearestZone(name string) string {
	const longestName = 40
	if len(name) > longestName {
		return ""
	}
	name = strings.ToLower(strings.TrimSpace(name))
	if city(name) == "beijing" {
		return "Asia/Shanghai"
	}
	nearest, least := "", len(city(name))/4+1
	for _, candidate := range d.Names() {
		known := strings.ToLower(candidate)
		if known == name {
			return candidate
		}
		distance := min(
			levenshtein.ComputeDistance(name, known),
			levenshtein.ComputeDistance(city(name), city(known)))
		if distance < least {
			nearest, least = candidate, distance
		}
	}
	return nearest
}

func city(zone string) string { return zone[strings.LastIndexByte(zone, '/')+1:] }
