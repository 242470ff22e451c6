package reference

import (
	"fmt"
	"os/exec"
	"regexp"
	"strings"
)

// help is what --help prints for one program or command.
type help struct {
	usage, summary string
	// options has the arguments and flags, without --help and the flags that every client command takes.
	options     []option
	subcommands []subcommand
}

type option struct {
	// written is the option as it is shown, such as "-f, --file=FILE" or "<job>".
	written string
	// flag is the long name, and value is its default or a placeholder. Both are empty for an argument.
	flag, value    string
	variable, text string
}

type subcommand struct{ group, name string }

var (
	helpEntry = regexp.MustCompile(`^ +(\S.*?) {2,}(\S.*)$`)
	longFlag  = regexp.MustCompile(`--(?:\[no-\])?([a-z-]+)(?:=(.*))?$`)
	variable  = regexp.MustCompile(` \(\$(\w+)\)`)
)

func readHelp(executable string, command ...string) (help, error) {
	run := exec.Command(executable, append(command, "--help")...)
	run.Env = []string{"COLUMNS=1000"} // Each entry then takes one line.
	output, err := run.Output()
	if err != nil {
		return help{}, fmt.Errorf("%s: %w", run, err)
	}
	lines := strings.Split(string(output), "\n")
	if len(lines) < 3 || !strings.HasPrefix(lines[0], "Usage: ") {
		return help{}, fmt.Errorf("%s printed no usage: %s", run, output)
	}
	h := help{usage: strings.TrimPrefix(lines[0], "Usage: "), summary: lines[2]}
	section := ""
	for _, line := range lines[3:] {
		entry := helpEntry.FindStringSubmatch(line)
		switch {
		case entry == nil && strings.HasSuffix(line, ":"):
			section = strings.TrimSuffix(line, ":")
		case entry == nil, section == "Client flags", strings.HasSuffix(entry[1], "--help"):
		case section == "Arguments", strings.HasPrefix(entry[1], "-"):
			h.options = append(h.options, parseOption(entry[1], entry[2]))
		default:
			h.subcommands = append(h.subcommands, subcommand{group: section, name: strings.Fields(entry[1])[len(command)]})
		}
	}
	return h, nil
}

func parseOption(written, text string) option {
	o := option{written: written, text: variable.ReplaceAllString(text, "")}
	if match := longFlag.FindStringSubmatch(written); match != nil {
		o.flag = "--" + match[1]
		o.value = strings.Trim(strings.TrimSuffix(match[2], ",..."), `"`)
	}
	if match := variable.FindStringSubmatch(text); match != nil {
		o.variable = match[1]
	}
	return o
}
