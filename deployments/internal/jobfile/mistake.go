package jobfile

import (
	"fmt"
	"strings"
)

// maxMistakes keeps the answer to a large, wholly wrong file readable.
const maxMistakes = 100

// Mistake is one thing wrong in a file.
type Mistake struct {
	File string
	// Line is zero if the mistake concerns the whole file.
	Line int
	// Field is empty if the mistake is in the file's syntax.
	Field string
	Cause string
}

// String returns the mistake in the form that editors can jump to.
func (m Mistake) String() string {
	if m.Field == "" {
		return m.place() + ": " + m.Cause
	}
	return m.place() + ": " + m.Field + ": " + m.Cause
}

func (m Mistake) place() string {
	if m.Line == 0 {
		return m.File
	}
	return fmt.Sprintf("%s:%d", m.File, m.Line)
}

// Mistakes is the error for input that a person has to correct.
type Mistakes []Mistake

func (m Mistakes) Error() string {
	lines := make([]string, len(m))
	for i, mistake := range m {
		lines[i] = mistake.String()
	}
	return strings.Join(lines, "\n")
}

func (m *Mistakes) add(mistakes ...Mistake) {
	*m = append(*m, mistakes[:min(len(mistakes), maxMistakes-len(*m))]...)
}

func (m Mistakes) full() bool { return len(m) >= maxMistakes }

func (m Mistakes) orNil() error {
	if len(m) == 0 {
		return nil
	}
	return m
}
