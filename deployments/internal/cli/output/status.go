package output

import (
	"fmt"
	"io"
	"os"
	"strings"

	"golang.org/x/term"

	"github.com/hotaru/hotaru/deployments/internal/cli/format"
)

// terminalWidth returns zero for anything that cannot rewrite its last line.
func terminalWidth(w io.Writer) int {
	file, ok := w.(*os.File)
	if !ok || os.Getenv("TERM") == "dumb" {
		return 0
	}
	width, _, _ := term.GetSize(int(file.Fd()))
	return max(width, 0)
}

// Status shows the progress of slow work on the last line, until anything else is printed. It does nothing without a terminal.
func (p *Printer) Status(pattern string, args ...any) {
	if p.width == 0 {
		return
	}
	// A line that wraps could not be wiped.
	text := []rune(format.Escape(fmt.Sprintf(pattern, args...)))
	for format.Width(string(text)) >= p.width {
		text = text[:len(text)-1]
	}
	p.ClearStatus()
	fmt.Fprint(p.stderr, string(text))
	p.statusShown = true
}

// ClearStatus erases what Status has shown.
func (p *Printer) ClearStatus() {
	if p.statusShown {
		fmt.Fprint(p.stderr, "\r"+strings.Repeat(" ", p.width-1)+"\r")
		p.statusShown = false
	}
}
