//go:build unix

package manual_test

import (
	"testing"

	"github.com/hotaru/hotaru/e2e/harness"
	"github.com/hotaru/hotaru/e2e/manual/reference"
)

func TestTheGeneratedPagesAreUpToDate(t *testing.T) {
	t.Parallel()
	var executables []string
	for _, program := range reference.Programs {
		executables = append(executables, harness.PlainProgram(t, program))
	}
	for name, text := range harness.Must(reference.Generate(harness.Root(t), executables))(t) {
		if read(t, name) != text {
			t.Errorf("%s is out of date: run `make generate`", name)
		}
	}
}
