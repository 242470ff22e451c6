package crontab

import (
	"errors"
	"regexp"
	"strings"
)

// variable is one environment line.
type variable struct{ name, value string }

var (
	assignment = regexp.MustCompile(`^(?:"([^"=]+)"|'([^'=]+)'|([^\s="']+))[ \t]*=[ \t]*(.*)$`)
	timeField  = regexp.MustCompile(`^[\w*,/~?#-]+$`)
	userName   = regexp.MustCompile(`^[A-Za-z_][\w.-]{0,63}\$?$`)
	// shellWord takes what is quoted, escaped or substituted whole, so that no part of a value passes for a program.
	shellWord = regexp.MustCompile(`(?:"(?:\\.|[^"\\])*"?|'[^']*'?|\x60[^\x60]*\x60?|\$\([^)]*\)?|\\.|\S)+`)
	// cronie and the BSDs take these before the command. They are about mail and cron's own log.
	commandFlags = regexp.MustCompile(`^(-[nqs]+[ \t]+)+`)
)

// parseVariable reads a value as cron does: nothing is expanded, and a # starts no comment.
func parseVariable(line string) (v variable, found bool) {
	parts := assignment.FindStringSubmatch(line)
	if parts == nil {
		return v, false
	}
	v = variable{parts[1] + parts[2] + parts[3], strings.TrimRight(parts[4], " \t")}
	if last := len(v.value) - 1; last > 0 && v.value[0] == v.value[last] && strings.ContainsAny(v.value[:1], `"'`) {
		v.value = v.value[1:last]
	}
	return v, true
}

// entry is a line that runs a command.
type entry struct {
	// schedule is a macro, or five fields.
	schedule       []string
	user           string
	flags          string
	command, input string
}

func parseEntry(line string, system bool) (e entry, err error) {
	// A leading dash only keeps a run out of cronie's log.
	rest := strings.TrimPrefix(line, "-")
	word := func() string {
		end := strings.IndexAny(rest+" ", " \t")
		first := rest[:end]
		rest = strings.TrimLeft(rest[end:], " \t")
		return first
	}
	switch {
	case strings.HasPrefix(rest, "@"):
		e.schedule = []string{word()}
	case strings.ContainsAny(line[:min(len(line), 12)], "\u00a0\u3000"):
		return e, errors.New("has a no-break or full-width space; type a plain one")
	case strings.IndexAny(rest, "*~0123456789") != 0:
		return e, errors.New("is neither NAME=value nor a schedule with a command")
	default:
		for range 5 {
			field := word()
			e.schedule = append(e.schedule, field)
			if !timeField.MatchString(field) || field[0] == '/' {
				return e, errors.New("does not start with five fields of time")
			}
		}
	}
	if system {
		e.user = word()
		if !userName.MatchString(e.user) || rest == "" {
			return e, errors.New("lacks a user or a command; for a user's own crontab, give --format user")
		}
	}
	e.flags = commandFlags.FindString(rest)
	e.command, e.input = splitInput(rest[len(e.flags):])
	if e.command == "" {
		return e, errors.New("has no command")
	}
	if first, _, _ := strings.Cut(e.command, " "); first == "*" || first == "?" {
		return e, errors.New("has more than five fields of time; cron has no seconds or years")
	}
	return e, nil
}

// splitInput cuts a command at its first bare %. The rest is its standard input, in
// which each further one ends a line. A backslash makes a % plain, and is otherwise kept.
func splitInput(text string) (command, input string) {
	var plain strings.Builder
	for i := 0; i < len(text); i++ {
		switch {
		case text[i] == '%':
			plain.WriteByte('\n')
		case text[i] == '\\' && i+1 < len(text):
			i++
			if text[i] != '%' {
				plain.WriteByte('\\')
			}
			fallthrough
		default:
			plain.WriteByte(text[i])
		}
	}
	command, input, _ = strings.Cut(plain.String(), "\n")
	if input != "" && !strings.HasSuffix(input, "\n") {
		input += "\n"
	}
	if trimmed := strings.TrimRight(command, " \t"); !strings.HasSuffix(trimmed, `\`) {
		command = trimmed
	}
	return command, input
}
