package cli

import (
	"io/fs"
	"os"

	"github.com/hotaru/hotaru/deployments/internal/jobfile"
	"github.com/hotaru/hotaru/deployments/internal/wholefile"
)

// destination is embedded in each command whose result is a job file. The first part of
// such a file is valid too, and `apply --prune` would delete the jobs that it lacks.
type destination struct {
	Output *string `short:"o" placeholder:"FILE" help:"Write this file instead of standard output. One that exists is replaced only once the new one is whole."`
}

func (d destination) write(out *output, asJSON any, asYAML func() (string, error)) error {
	encode := asYAML
	if out.json {
		encode = func() (string, error) { return indentedJSON(asJSON) }
	}
	text, err := encode()
	switch {
	case err != nil:
	case d.Output == nil || *d.Output == "-":
		err = out.writeWhole(text)
	case *d.Output == "":
		err = invalid("--output is empty")
	default:
		err = replaceFile(*d.Output, text)
	}
	if err == nil && len(text) > jobfile.MaxFileBytes {
		out.note("warning: the file is larger than the %d MiB that plan and apply read; take the jobs in parts", jobfile.MaxFileBytes>>20)
	}
	return err
}

// replaceFile keeps the mode of a file that exists. A new one is private, since it may hold secrets.
func replaceFile(path, text string) error {
	mode := fs.FileMode(0o600)
	if info, err := os.Stat(path); err == nil {
		mode = info.Mode().Perm()
	}
	return wholefile.Write(path, text, mode)
}
