package cli

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"strings"
	"unicode/utf16"
)

// output is the only way to the terminal, so that no text gets there unescaped.
// Results go to stdout, and everything else to stderr.
type output struct {
	stdout, stderr io.Writer
	json           bool
	// width is that of stderr, or zero if that is no terminal.
	width int
	// statusShown is set while the terminal's last line holds a status.
	statusShown bool
	// err is the first failure to write a result.
	err error
}

// result prints value as JSON if that was asked for, and otherwise calls forPeople.
func (o *output) result(value any, forPeople func()) {
	if !o.json {
		forPeople()
		return
	}
	o.encode(value)
}

func (o *output) encode(value any) {
	text, err := indentedJSON(value)
	o.err = cmp.Or(o.err, err)
	o.write(text)
}

func indentedJSON(value any) (string, error) {
	var encoded strings.Builder
	encoder := json.NewEncoder(&encoded)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	if err := encoder.Encode(value); err != nil {
		return "", err
	}

	// JSON lets through some characters that a terminal obeys.
	var safe strings.Builder
	for _, r := range encoded.String() {
		if r == '\n' || !steersTerminal(r) {
			safe.WriteRune(r)
			continue
		}
		for _, unit := range utf16.AppendRune(nil, r) {
			fmt.Fprintf(&safe, `\u%04x`, unit)
		}
	}
	return safe.String(), nil
}

func (o *output) write(text string) {
	o.clearStatus()
	if o.err == nil {
		_, o.err = io.WriteString(o.stdout, text)
	}
}

// writeWhole takes back what it has written, if stdout is a file that has no room for the rest.
func (o *output) writeWhole(text string) error {
	takeBack := func() {}
	if file, ok := o.stdout.(*os.File); ok {
		if before, err := file.Stat(); err == nil && before.Mode().IsRegular() {
			takeBack = func() { _ = file.Truncate(before.Size()) } // The failure to write is reported either way.
		}
	}
	o.write(text)
	if o.err != nil {
		takeBack()
	}
	return o.failure()
}

// failure returns an error if a result was lost.
func (o *output) failure() error {
	if o.err != nil {
		return fmt.Errorf("write the output: %w", o.err)
	}
	return nil
}

func (o *output) line(format string, args ...any) {
	o.write(escape(fmt.Sprintf(format, args...)) + "\n")
}

func (o *output) note(format string, args ...any) {
	o.clearStatus()
	fmt.Fprintln(o.stderr, escape(fmt.Sprintf(format, args...)))
}

// logLine prints a line of a handler's log as a result.
func (o *output) logLine(line string) { o.write(escapeButTabs(line) + "\n") }

// logNote prints a line of a handler's log beside the result.
func (o *output) logNote(line string) {
	o.clearStatus()
	fmt.Fprintln(o.stderr, escapeButTabs(line))
}

// table prints rows under a header, or else notes that there are none.
func (o *output) table(none string, header []string, rows [][]string) {
	if len(rows) == 0 {
		o.note("%s", none)
		return
	}
	for _, row := range rows {
		for i := range row {
			row[i] = cmp.Or(row[i], "-") // Keeps the columns countable.
		}
	}
	o.columns(append([][]string{header}, rows...))
}

// further prints a table below another, if it has rows.
func (o *output) further(header []string, rows [][]string) {
	if len(rows) > 0 {
		o.line("")
		o.table("", header, rows)
	}
}

// detail is one line of the view of a single thing.
type detail struct{ name, value string }

// details leaves out what has no value, and indents the further lines of a value.
func (o *output) details(details []detail) {
	var rows [][]string
	for _, d := range details {
		name := d.name + ":"
		for line := range strings.Lines(d.value) {
			// Stack traces are indented with tabs.
			rows = append(rows, []string{name, strings.ReplaceAll(strings.TrimRight(line, "\r\n"), "\t", "    ")})
			name = ""
		}
	}
	o.columns(rows)
}

// columns is not text/tabwriter, which takes every character for one cell wide.
func (o *output) columns(rows [][]string) {
	widths := map[int]int{}
	for _, row := range rows {
		for i := range row {
			row[i] = escape(row[i])
			widths[i] = max(widths[i], displayWidth(row[i]))
		}
	}
	var text strings.Builder
	for _, row := range rows {
		for i, cell := range row {
			text.WriteString(cell)
			if i < len(row)-1 {
				text.WriteString(strings.Repeat(" ", widths[i]-displayWidth(cell)+2))
			}
		}
		text.WriteByte('\n')
	}
	o.write(text.String())
}
