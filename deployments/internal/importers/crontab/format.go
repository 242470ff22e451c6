package crontab

import (
	"cmp"
	"slices"
	"strings"
)

var serviceAccounts = strings.Fields(`root nobody daemon www-data www apache httpd nginx postgres mysql mariadb oracle redis mongodb
	backup syslog tomcat jenkins munin nagios zabbix postfix clamav deploy ubuntu ec2-user`)

// lineWithUser returns the number of a line that suggests the system format in a file of unknown format, or 0.
// One that starts with a service account does, and so does the first if all are a bare word and an absolute path.
func lineWithUser(file File) int {
	if file.Format != Unknown || file.Owner != "" {
		return 0
	}
	first, all := 0, true
	for i, line := range strings.Split(file.Text, "\n") {
		e, err := parseEntry(strings.TrimLeft(line, " \t"), false)
		if err != nil {
			continue
		}
		words := append(strings.Fields(e.command), "", "")
		// Some accounts are programs too, as in `mysql -e`.
		if slices.Contains(serviceAccounts, words[0]) && words[1] != "" && words[1][0] != '-' {
			return i + 1
		}
		first = cmp.Or(first, i+1)
		all = all && words[0] != "cd" && userName.MatchString(words[0]) && strings.HasPrefix(words[1], "/")
	}
	if !all {
		return 0
	}
	return first
}
