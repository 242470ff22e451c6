//go:build unix

package deploy_test

import (
	"regexp"
	"strings"
	"testing"
)

var settingRow = regexp.MustCompile("(?m)^\\| `(HOTARU_\\w+)` \\| `(--[a-z-]+)` \\|([^|]*)\\|([^|]*)\\|")

func TestTheDocsListExactlyEachProgramsSettings(t *testing.T) {
	page := read(t, "docs/reference/configuration.md")
	for program := range programs {
		t.Run(program, func(t *testing.T) {
			reader := strings.NewReplacer("hotaru", "serve", "-svc", "").Replace(program)
			settings := settingsOf(t, program)
			for _, row := range settingRow.FindAllStringSubmatch(page, -1) {
				if !strings.Contains(row[4], reader) {
					continue
				}
				variable, flag, fallback := row[1], row[2], strings.Trim(row[3], " `")
				s, known := settings[variable]
				delete(settings, variable)
				// A placeholder is in capitals, and a list's ends in dots.
				value := strings.TrimSuffix(s.value, ",...")
				switch {
				case !known:
					t.Errorf("%s is listed, but --help lacks it", variable)
				case flag != s.flag:
					t.Errorf("the flag of %s is %s, not %s", variable, s.flag, flag)
				case s.required && fallback != "required":
					t.Errorf("%s is required", variable)
				case value != strings.ToUpper(value) && fallback != value, strings.HasSuffix(variable, "_ADDR") && fallback != value:
					t.Errorf("the default of %s is %s, not %s", variable, value, fallback)
				}
			}
			for variable, s := range settings {
				t.Errorf("%s (%s) is not listed", variable, s.flag)
			}
		})
	}
}
