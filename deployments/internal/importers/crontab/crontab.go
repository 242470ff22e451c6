// Package crontab translates crontabs into jobs for the agent. It is pure.
package crontab

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/hotaru/hotaru/contracts/spec"
	"github.com/hotaru/hotaru/deployments/internal/importers"
	"github.com/hotaru/hotaru/deployments/internal/jobfile"
	"github.com/hotaru/hotaru/shared/domain/job"
	"github.com/hotaru/hotaru/shared/domain/schedule"
	"github.com/hotaru/hotaru/shared/domain/tzdb"
)

// The limits of an import. Every job repeats the variables above it.
const (
	MaxFileBytes     = 1 << 20
	MaxTotalBytes    = 16 << 20
	maxEntries       = 10_000
	maxVariables     = 200
	maxVariableBytes = 16 << 10
)

// Format says whether a user's name stands before each command.
type Format string

// The formats. Unknown is read as User, unless a line suggests otherwise.
const (
	Unknown Format = "auto"
	User    Format = "user"
	System  Format = "system"
)

// File is a crontab, whose lines end in LF.
type File struct {
	Name, Text string
	Format     Format
	// Owner is whose crontab it is, if its path shows that.
	Owner string
}

// Options is what a crontab does not say.
type Options struct {
	// Executor is the agent's. Where an entry's user is known, each has one, and the name is added.
	Executor string
	// Zone is that of cron's host, or empty.
	Zone string
}

// Translate returns a draft for each entry. The error is jobfile.Mistakes.
func Translate(files []File, options Options) (importers.Translation, error) {
	t := translator{Options: options, ids: map[string]int{}}
	for _, file := range files {
		t.env, t.comment = nil, ""
		if number := lineWithUser(file); number > 0 {
			const cause = "seems to name a user before its command; give --format system, or --format user if it does not"
			return importers.Translation{}, jobfile.Mistakes{{File: file.Name, Line: number, Cause: cause}}
		}
		for i, line := range strings.Split(file.Text, "\n") {
			if cause := t.translateLine(file, i+1, strings.TrimLeft(line, " \t")); cause != "" {
				return importers.Translation{}, jobfile.Mistakes{{File: file.Name, Line: i + 1, Cause: cause}}
			}
		}
	}
	if len(t.Drafts) > 0 {
		t.Note(importers.Changed, "", "output goes to `hotaru logs` and is not mailed, and a status other than 0 is a failure")
	}
	for _, d := range t.Drafts {
		if key := "executor " + d.Executor; t.ids[key] == 0 {
			t.ids[key]++
			t.Note(importers.Remark, key,
				"run `hotaru agent --allow-scripts` under this name on cron's host, as the user whose jobs these are")
		}
	}
	return t.Translation, nil
}

type translator struct {
	importers.Translation
	Options
	env environment
	// comment is the one on the line before.
	comment string
	// ids counts the uses of each id, so that a repeated one gets a suffix.
	ids map[string]int
}

// environment has each name once, in the order of the file.
type environment []variable

func (env environment) get(name string) (value string, set bool) {
	if i := slices.IndexFunc(env, func(v variable) bool { return v.name == name }); i >= 0 {
		return env[i].value, true
	}
	return "", false
}

// translateLine returns the cause if the import cannot go on.
func (t *translator) translateLine(file File, number int, line string) (cause string) {
	place, title := fmt.Sprintf("%s:%d", file.Name, number), t.comment
	t.comment = ""
	if line == "" {
		return ""
	}
	if len(t.Notes) == maxEntries {
		return fmt.Sprintf("comes after %d lines that are not understood or are commented out; is this a crontab?", maxEntries)
	}
	if line[0] == '#' {
		if comment := strings.Trim(line, "# \t"); isEntry(comment) {
			t.Note(importers.Stopped, place, "is commented out, and is not imported")
		} else if isTitle(comment) {
			t.comment = comment
		}
		return ""
	}
	if v, found := parseVariable(line); found {
		return t.setVariable(v)
	}
	e, err := parseEntry(line, file.Format == System)
	switch {
	case err != nil:
		t.Note(importers.LeftOut, place, "%v", err)
		return ""
	case len(t.Drafts) == maxEntries:
		return fmt.Sprintf("there are more than %d entries; import them in parts", maxEntries)
	}
	e.user = cmp.Or(e.user, file.Owner)
	d := t.newDraft(e)
	d.Origin, d.Name = place, title
	t.Drafts = append(t.Drafts, d)
	return t.translateSchedule(d, e.schedule)
}

// isTitle reports whether a comment can be a job's name. The usual column headings cannot, and
// neither can an old variable or command, which may hold a secret.
func isTitle(comment string) bool {
	spaced := " " + strings.Join(strings.Fields(comment), " ")
	return !strings.Contains(spaced, "=") && !strings.Contains(spaced, " -") && !strings.HasPrefix(spaced, " *") &&
		!strings.HasPrefix(spaced, " m h dom")
}

func isEntry(text string) bool {
	e, err := parseEntry(text, false)
	if err == nil && e.schedule[0] != "@reboot" {
		_, err = schedule.Compile(spec.Schedule{Cron: strings.Join(e.schedule, " "), Zone: "UTC"}, time.Time{}, tzdb.BuiltIn())
	}
	return err == nil
}

func (t *translator) setVariable(v variable) (cause string) {
	t.env = append(slices.DeleteFunc(t.env, func(earlier variable) bool { return earlier.name == v.name }), v)
	size := 0
	for _, v := range t.env {
		size += len(v.name) + len(v.value)
	}
	if size > maxVariableBytes || len(t.env) > maxVariables {
		return fmt.Sprintf("there are more than %d variables, or they take more than %d KiB", maxVariables, maxVariableBytes>>10)
	}
	return ""
}

func (t *translator) newDraft(e entry) *importers.Draft {
	d := &importers.Draft{Job: spec.Job{
		Executor: t.Executor,
		Overlap:  spec.Overlap{Policy: string(job.Allow)},
		// Cron starts a job within its minute, or not at all.
		Misfire: spec.Misfire{Policy: string(job.SkipMissed), Grace: "1m"},
	}}
	if e.user != "" {
		d.Executor += "-" + e.user
	}
	// The id depends on neither the line's number nor its schedule, so that editing those keeps the job.
	d.ID = fmt.Sprintf("%s.%s-%s", importers.Slug(d.Executor, 128), programOf(e.command), importers.Digest(e.command+"\n"+e.input))
	t.ids[d.ID]++
	if t.ids[d.ID] > 1 {
		d.ID += "-" + strconv.Itoa(t.ids[d.ID])
	}
	writeScript(d, e, t.env)
	addresses, _ := t.env.get("MAILTO")
	for _, address := range strings.FieldsFunc(addresses, func(r rune) bool { return r == ',' || r == ' ' }) {
		if userName.MatchString(address) {
			d.Note(importers.Changed, "MAILTO's %s is a mailbox on cron's host, and is told nothing", address)
		} else {
			d.Mail = append(d.Mail, address)
		}
	}
	if len(d.Mail) > 0 {
		d.Note(importers.Changed, "MAILTO is told of failures and missed slots, and not of output")
	}
	return d
}

// programOf returns the name of the command's program, for use in the job's id.
func programOf(command string) string {
	if rest, moves := strings.CutPrefix(command, "cd "); moves {
		_, command, _ = strings.Cut(rest, "&&")
	}
	for _, word := range shellWord.FindAllString(command, -1) {
		if name := importers.Slug(path.Base(word), 40); name != "" && !strings.Contains(word, "=") {
			return name
		}
	}
	return "command"
}

func (t *translator) translateSchedule(d *importers.Draft, fields []string) (cause string) {
	if fields[0] == "@reboot" {
		d.Note(importers.Lost, "@reboot, so the job runs only when it is triggered; start it from a unit of systemd")
		return ""
	}
	cronZone, _ := t.env.get("CRON_TZ")
	commandZone, _ := t.env.get("TZ")
	commandZone = strings.TrimPrefix(commandZone, ":")
	d.Schedule = spec.Schedule{Cron: strings.Join(fields, " "), Zone: cmp.Or(cronZone, t.Zone, commandZone)}
	switch _, err := tzdb.BuiltIn().Load(d.Schedule.Zone); {
	case d.Schedule.Zone == "":
		return "the file does not say which zone this is in; give --zone, with that of cron's host"
	case err != nil:
		return fmt.Sprintf("the zone that CRON_TZ or TZ sets above: %v", err)
	case d.Schedule.Zone != t.Zone && isPOSIXOffset(d.Schedule.Zone):
		return fmt.Sprintf("%.40q is west of Greenwich to cron where it is east to Hotaru, or the reverse; "+
			"write a name such as Asia/Shanghai", d.Schedule.Zone)
	case cronZone != "" && cronZone != t.Zone:
		d.Note(importers.Remark, "the schedule follows CRON_TZ, as in cronie; Debian's cron ignores that, and uses the host's zone")
	case cronZone == "" && t.Zone == "":
		d.Note(importers.Changed,
			"the schedule follows TZ, which most crons only pass to the command; if the host's zone differs, give --zone")
	case cronZone == "" && commandZone != "" && commandZone != t.Zone:
		d.Note(importers.Remark, "the schedule follows --zone; TZ is only passed to the command, as cron does")
	}
	// When the clocks change, cron makes up for a job only if it has a fixed time.
	if len(fields) > 1 && fields[1] != "*" && (fields[0][0] == '*' || fields[1][0] == '*') {
		d.Schedule.DST = "wall"
	}
	if delay, set := t.env.get("RANDOM_DELAY"); set {
		minutes, _ := strconv.ParseInt(delay, 10, 32) // Cron too takes anything else for none.
		d.Schedule.Spread = d.Seconds("RANDOM_DELAY", minutes*60)
	}
	return ""
}

// isPOSIXOffset reports a zone such as UTC+8, whose sign the C library reads the other way round.
func isPOSIXOffset(zone string) bool {
	return !strings.Contains(zone, "/") && strings.ContainsAny(zone, "+-") && strings.ContainsAny(zone, "123456789")
}
