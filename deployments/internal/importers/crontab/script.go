package crontab

import (
	"fmt"
	"strings"

	"github.com/hotaru/hotaru/deployments/internal/importers"
)

// writeScript runs the command as cron does: in the home folder, by SHELL, and with
// only the crontab's variables and cron's own few.
func writeScript(d *importers.Draft, e entry, env environment) {
	lines := []string{`user=$(id -un)`}
	if e.user != "" {
		lines = append(lines, fmt.Sprintf(`[ "$user" = %s ] || { echo "this runs as" %[1]s "and the agent is $user" >&2; exit 1; }`,
			importers.Quote(e.user)))
	}
	if home, set := env.get("HOME"); set {
		lines = append(lines, "HOME="+importers.Quote(home))
	} else {
		// A system service is given no HOME.
		lines = append(lines, `HOME=${HOME:-$(eval "echo ~$user")}`)
	}
	shell, set := env.get("SHELL")
	if !set {
		shell = "/bin/sh"
	}
	run := `exec env -i HOME="$HOME" LOGNAME="$user" USER="$user" SHELL=/bin/sh PATH=/usr/bin:/bin ${LANG:+"LANG=$LANG"} \`
	if e.input != "" {
		run = "printf %s " + importers.Quote(e.input) + " |\n" + run
	}
	lines = append(lines, `cd "$HOME" || exit`, run)
	for _, v := range env {
		// Cron lets no crontab change whose it is.
		if v.name != "LOGNAME" && v.name != "HOME" {
			lines = append(lines, fmt.Sprintf(`  %s=%s \`, importers.Quote(v.name), d.EnvValue(v.name, v.value)))
		}
	}
	d.SetScript(append(lines, "  "+importers.Quote(shell)+" -c "+importers.Quote(e.command))...)

	if strings.Contains(e.command, `\\`) {
		d.Note(importers.Changed, `the shell gets \\ as it is written, as from cronie; Debian's cron would pass one backslash`)
	}
	if e.flags != "" {
		d.Note(importers.Changed, "cron's flags %s have no effect", strings.TrimSpace(e.flags))
	}
}
