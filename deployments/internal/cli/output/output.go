// Package output prints what a command has to say. Results go to stdout, and everything else to stderr.
//
// Text from jobs, logs and servers is escaped on its way, so that it cannot control the terminal.
package output

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"strings"
	"unicode/utf16"

	"github.com/hotaru/hotaru/deployments/internal/cli/format"
)

// Printer writes the output of one command. After a failed write to stdout it writes nothing more there.
type Printer struct {
	stdout, stderr io.Writer
	// JSON is set if results are to be printed as JSON.
	JSON bool
	// width is that of stderr, or zero if that is no terminal.
	width int
	// statusShown is set while the terminal's last line holds a status.
	statusShown bool
	// err is the first failure to write a result.
	err error
}

// New returns a printer that writes results as JSON if asJSON is set.
func New(stdout, stderr io.Writer, asJSON bool) *Printer {
	return &Printer{stdout: stdout, stderr: stderr, JSON: asJSON, width: terminalWidth(stderr)}
}

// Result prints value as JSON if that was asked for, and otherwise calls forPeople.
func (p *Printer) Result(value any, forPeople func()) {
	if !p.JSON {
		forPeople()
		return
	}
	p.Encode(value)
}

// Encode prints value as JSON, whether or not that was asked for.
func (p *Printer) Encode(value any) {
	text, err := IndentedJSON(value)
	p.err = cmp.Or(p.err, err)
	p.Write(text)
}

// IndentedJSON returns value as JSON that has no terminal control character.
func IndentedJSON(value any) (string, error) {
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
		if r == '\n' || !format.IsTerminalControl(r) {
			safe.WriteRune(r)
			continue
		}
		for _, unit := range utf16.AppendRune(nil, r) {
			fmt.Fprintf(&safe, `\u%04x`, unit)
		}
	}
	return safe.String(), nil
}

// Write prints text as it is. The caller must have escaped it.
func (p *Printer) Write(text string) {
	p.ClearStatus()
	if p.err == nil {
		_, p.err = io.WriteString(p.stdout, text)
	}
}

// WriteWhole is Write, but truncates stdout to its former size if it is a file and the write fails.
func (p *Printer) WriteWhole(text string) error {
	undo := func() {}
	if file, ok := p.stdout.(*os.File); ok {
		if before, err := file.Stat(); err == nil && before.Mode().IsRegular() {
			undo = func() { _ = file.Truncate(before.Size()) } // The failure to write is reported either way.
		}
	}
	p.Write(text)
	if p.err != nil {
		undo()
	}
	return p.Err()
}

// Err returns the first failure to write a result, or nil.
func (p *Printer) Err() error {
	if p.err != nil {
		return fmt.Errorf("write the output: %w", p.err)
	}
	return nil
}

// Line prints one line of a result.
func (p *Printer) Line(pattern string, args ...any) {
	p.Write(format.Escape(fmt.Sprintf(pattern, args...)) + "\n")
}

// Note prints one line to stderr.
func (p *Printer) Note(pattern string, args ...any) {
	p.ClearStatus()
	fmt.Fprintln(p.stderr, format.Escape(fmt.Sprintf(pattern, args...)))
}

// LogLine prints a line of a handler's log to stdout.
func (p *Printer) LogLine(line string) { p.Write(format.EscapeExceptTabs(line) + "\n") }

// LogNote prints a line of a handler's log to stderr.
func (p *Printer) LogNote(line string) {
	p.ClearStatus()
	fmt.Fprintln(p.stderr, format.EscapeExceptTabs(line))
}

// Table prints rows under a header, or else notes that there are none.
func (p *Printer) Table(none string, header []string, rows [][]string) {
	if len(rows) == 0 {
		p.Note("%s", none)
		return
	}
	for _, row := range rows {
		for i := range row {
			row[i] = cmp.Or(row[i], "-") // Keeps the columns countable.
		}
	}
	p.Columns(append([][]string{header}, rows...))
}

// ExtraTable prints a table below another, if it has rows.
func (p *Printer) ExtraTable(header []string, rows [][]string) {
	if len(rows) > 0 {
		p.Line("")
		p.Table("", header, rows)
	}
}

// Detail is a name and its value, in the view of a single thing.
type Detail [2]string

// Details leaves out what has no value, and indents the further lines of a value.
func (p *Printer) Details(details []Detail) {
	var rows [][]string
	for _, d := range details {
		name, value := d[0]+":", d[1]
		for line := range strings.Lines(value) {
			// Stack traces are indented with tabs.
			rows = append(rows, []string{name, strings.ReplaceAll(strings.TrimRight(line, "\r\n"), "\t", "    ")})
			name = ""
		}
	}
	p.Columns(rows)
}

// Columns prints aligned rows. It does not use text/tabwriter, which counts every character as one cell wide.
func (p *Printer) Columns(rows [][]string) {
	widths := map[int]int{}
	for _, row := range rows {
		for i := range row {
			row[i] = format.Escape(row[i])
			widths[i] = max(widths[i], format.Width(row[i]))
		}
	}
	var text strings.Builder
	for _, row := range rows {
		for i, cell := range row {
			text.WriteString(cell)
			if i < len(row)-1 {
				text.WriteString(strings.Repeat(" ", widths[i]-format.Width(cell)+2))
			}
		}
		text.WriteByte('\n')
	}
	p.Write(text.String())
}
