package cli

import (
	"fmt"
	"io"
	"os"
	"strings"

	"golang.org/x/term"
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

// status shows how long work is getting on, until anything else is printed. Only a terminal gets it.
func (o *output) status(format string, args ...any) {
	if o.width == 0 {
		return
	}
	// A line that wraps could not be wiped.
	text := []rune(escape(fmt.Sprintf(format, args...)))
	for displayWidth(string(text)) >= o.width {
		text = text[:len(text)-1]
	}
	o.clearStatus()
	fmt.Fprint(o.stderr, string(text))
	o.statusShown = true
}

func (o *output) clearStatus() {
	if o.statusShown {
		fmt.Fprint(o.stderr, "\r"+strings.Repeat(" ", o.width-1)+"\r")
		o.statusShown = false
	}
}
