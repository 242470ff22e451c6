package reference

import (
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"
)

var placeholder = regexp.MustCompile(`^([A-Z][A-Z:]*)?$`)

// readSettings returns the servers' flags, keyed by variable. Programs that describe a flag alike share its row.
func readSettings(executables []string) (*table, error) {
	settings := &table{head: "| Variable | Flag | Default | Meaning | Read by |"}
	for i, executable := range executables {
		program := strings.TrimSuffix(path.Base(Programs[i]), "-svc")
		var command []string
		if program == "hotaru" {
			program, command = "serve", []string{"serve"}
		}
		h, err := readHelp(executable, command...)
		if err != nil {
			return nil, err
		}
		for _, o := range h.options {
			if o.variable == "" {
				return nil, fmt.Errorf("%s: %s has no environment variable", program, o.written)
			}
			cells := settingCells(o, strings.Contains(h.usage, o.flag+"="))
			same := slices.IndexFunc(settings.rows, func(r row) bool { return slices.Equal(r.cells[:len(cells)], cells) })
			if same < 0 {
				settings.rows = append(settings.rows, row{key: o.variable, cells: append(cells, program)})
			} else {
				settings.rows[same].cells[len(cells)] += ", " + program
			}
		}
	}
	slices.SortStableFunc(settings.rows, func(a, b row) int { return strings.Compare(a.key, b.key) })
	return settings, nil
}

func settingCells(o option, required bool) []string {
	// A default that is not a constant is given in words, at the end of the help.
	meaning, fallback, _ := strings.Cut(o.text, " Default: ")
	fallback = strings.TrimSuffix(fallback, ".")
	switch {
	case required:
		fallback = "required"
	case !placeholder.MatchString(o.value):
		fallback = code(o.value)
	}
	flag, _, _ := strings.Cut(o.written, "=")
	return []string{code(o.variable), code(flag), fallback, escape(meaning)}
}
