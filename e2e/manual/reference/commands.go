package reference

import (
	"fmt"
	"slices"
	"strings"
)

// commandList returns every command of hotaru with its flags, grouped as in its help.
func commandList(executable string) (string, error) {
	root, err := readHelp(executable)
	if err != nil {
		return "", err
	}
	var out strings.Builder
	group := ""
	for _, command := range root.subcommands {
		if command.group != group {
			group = command.group
			fmt.Fprintf(&out, "\n## %s\n\n| Command | Purpose | Flags |\n|---|---|---|\n", strings.Replace(group, "Commands", "General", 1))
		}
		if err := writeCommand(&out, executable, []string{command.name}); err != nil {
			return "", err
		}
	}
	return strings.TrimSpace(out.String()), nil
}

// writeCommand writes one command, or each of its subcommands if it has any.
func writeCommand(out *strings.Builder, executable string, command []string) error {
	h, err := readHelp(executable, command...)
	if err != nil {
		return err
	}
	for _, sub := range h.subcommands {
		if err := writeCommand(out, executable, slices.Concat(command, []string{sub.name})); err != nil {
			return err
		}
	}
	if len(h.subcommands) > 0 {
		return nil
	}
	usage := strings.TrimSuffix(strings.TrimPrefix(h.usage, "hotaru "), " [flags]")
	flags := flagList(h.options)
	if command[0] == "serve" {
		flags = "See [Configuration](configuration.md)"
	}
	fmt.Fprintf(out, "| %s | %s | %s |\n", code(usage), escape(h.summary), flags)
	return nil
}

// flagList names the flags, each with its variable if it has one. The flags that select jobs are named once, as SELECTION.
func flagList(options []option) string {
	var names []string
	for _, o := range options {
		switch {
		case o.flag == "":
		case strings.HasPrefix(o.text, "Select the jobs"):
			names = append(names, "SELECTION")
		case o.variable != "":
			names = append(names, code(o.flag)+" ("+code(o.variable)+")")
		default:
			names = append(names, code(o.flag))
		}
	}
	return strings.Join(slices.Compact(names), ", ")
}
