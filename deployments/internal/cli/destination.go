package cli

import (
	"io/fs"
	"os"

	"github.com/hotaru/hotaru/deployments/internal/atomicfile"
	"github.com/hotaru/hotaru/deployments/internal/cli/exit"
	"github.com/hotaru/hotaru/deployments/internal/cli/output"
	"github.com/hotaru/hotaru/deployments/internal/jobfile"
)

// destinationFlags is embedded in each command whose result is a job file. The file is written whole or not at all,
// since a truncated one is valid too, and `apply --prune` would delete the jobs that it lacks.
type destinationFlags struct {
	Output *string `short:"o" placeholder:"FILE" help:"Write this file instead of standard output. One that exists is replaced only once the new one is whole."`
}

func (d destinationFlags) write(out *output.Printer, asJSON any, asYAML func() (string, error)) error {
	encode := asYAML
	if out.JSON {
		encode = func() (string, error) { return output.IndentedJSON(asJSON) }
	}
	text, err := encode()
	switch {
	case err != nil:
	case d.Output == nil || *d.Output == "-":
		err = out.WriteWhole(text)
	case *d.Output == "":
		err = exit.Invalidf("--output is empty")
	default:
		err = replaceFile(*d.Output, text)
	}
	if err == nil && len(text) > jobfile.MaxFileBytes {
		out.Note("warning: the file is larger than the %d MiB that plan and apply read; take the jobs in parts", jobfile.MaxFileBytes>>20)
	}
	return err
}

// replaceFile keeps the mode of a file that exists. A new one is private, since it may hold secrets.
func replaceFile(path, text string) error {
	mode := fs.FileMode(0o600)
	if info, err := os.Stat(path); err == nil {
		mode = info.Mode().Perm()
	}
	return atomicfile.Write(path, text, mode)
}
