package crontab_test

import (
	"os"
	"os/user"
	"path/filepath"
	"strings"
	"testing"

	"github.com/hotaru/hotaru/deployments/internal/importers"
	"github.com/hotaru/hotaru/deployments/internal/importers/crontab"
	"github.com/hotaru/hotaru/deployments/internal/importers/importtest"
	"github.com/hotaru/hotaru/deployments/internal/jobfile"
)

func translate(text string, format crontab.Format, zone string) (importers.Translation, error) {
	return crontab.Translate([]crontab.File{{Name: "tab", Text: text, Format: format}}, crontab.Options{Executor: "host", Zone: zone})
}

func imported(t *testing.T, text string, format crontab.Format, zone string) importers.Result {
	t.Helper()
	translation, err := translate(text, format, zone)
	if err != nil {
		t.Fatal(err)
	}
	return importtest.Finish(t, translation)
}

func TestACommandRunsAsUnderCron(t *testing.T) {
	home, _ := filepath.EvalSymlinks(t.TempDir())
	for text, want := range map[string]string{
		`@daily pwd; echo $PATH $SHELL ${OF_THE_AGENT-unset}`:                    home + "\n/usr/bin:/bin /bin/sh unset\n",
		"HOME=/\n@daily pwd; echo $HOME":                                         "/\n/\n",
		"A = ' it is '\nB=$A # kept  \nC=\"\"\n@daily echo \"[$A][$B][${C-x}]\"": "[ it is ][$A # kept][]\n",
		"A=1\nA=2\n@daily echo $A\nA=3":                                          "2\n",
		"DB_PASSWORD=it's\n@daily echo $DB_PASSWORD":                             "it's\n",
		`@daily printf '\%s\n' 100\% "it's" # a comment`:                         "100%\nit's\n",
		`@daily cat%one%50\% \n%`:                                                "one\n50% \\n\n",
		`@daily cat %no end`:                                                     "no end\n",
		`@daily cat%`:                                                            "",
		"-* * * * *\t-n A=1 printenv A":                                          "1\n",
	} {
		job := imported(t, text, crontab.User, "UTC").Jobs[0].Job
		if got, err := importtest.RunScript(t, job, "HOME="+home, "OF_THE_AGENT=set"); got != want || err != nil {
			t.Errorf("%q printed %q, want %q: %v\n%s", text, got, want, err, job.Script.Source)
		}
	}
}

func TestAPasswordIsInNeitherTheScriptNorTheName(t *testing.T) {
	job := imported(t, "PGPASSWORD=hunter2\n#PGPASSWORD=hunter1\n@daily psql", crontab.User, "UTC").Jobs[0]
	if strings.Contains(job.Script.Source, "hunter2") || len(job.SecretParams) != 1 || job.Name != "" {
		t.Errorf("got %+v", job.Job)
	}
}

func TestNoSecretOfACommentOrACommandIsInTheNameOrTheID(t *testing.T) {
	for _, text := range []string{
		"#export DB_PASSWORD=hunter5\n@daily run", "# mysqldump -phunter5 db\n@daily run",
		`@daily PASS="my hunter5" run`, `@daily A='my hunter5' B=my\ hunter5 C="a\" hunter5" D=$(echo hunter5) run`,
	} {
		if job := imported(t, text, crontab.User, "UTC").Jobs[0]; job.Name != "" || !strings.HasPrefix(job.ID, "host.run-") {
			t.Errorf("%q is %s, named %q", text, job.ID, job.Name)
		}
	}
}

func TestALocalMailboxLeavesAJobReady(t *testing.T) {
	result := imported(t, "MAILTO=root,ops@example.com\n@daily run", crontab.User, "UTC")
	importtest.ExpectNotes(t, result, "MAILTO's root is a mailbox on cron's host")
	if job := result.Jobs[0]; job.Labels["import"] != "ready" || len(job.Alerts.Channels) != 1 {
		t.Errorf("got %+v", result.File())
	}
}

func TestAFileThatMayNameUsersNeedsItsFormat(t *testing.T) {
	for text, ambiguous := range map[string]bool{
		"@daily run\n0 1 * * * postgres vacuumdb -a":       true,
		"A=1\n@daily ann /bin/a\n# Two\n@daily bob /bin/b": true,
		"@daily python3 /opt/a.py\n@daily /bin/b":          false,
		"@daily mysql -e 'select 1'":                       false,
		"@daily cd /srv && make":                           false,
	} {
		_, err := translate(text, crontab.Unknown, "UTC")
		if (err != nil) != ambiguous || ambiguous && !strings.Contains(err.Error(), "tab:2: seems to name a user before its command; give --format") {
			t.Errorf("%q gave %v", text, err)
		}
		imported(t, text, crontab.User, "UTC")
	}
}

func TestASystemEntryRunsOnlyAsItsUser(t *testing.T) {
	me, err := user.Current()
	if err != nil {
		t.Fatal(err)
	}
	jobs := imported(t, "@daily "+me.Username+" echo ran\n0 0 * * * somebody-else echo ran", crontab.System, "UTC").Jobs
	if got, err := importtest.RunScript(t, jobs[0].Job, "HOME=/"); got != "ran\n" || err != nil || jobs[0].Executor != "host-"+me.Username {
		t.Errorf("%s printed %q: %v", jobs[0].Executor, got, err)
	}
	if got, err := importtest.RunScript(t, jobs[1].Job, "HOME=/"); err == nil || !strings.HasPrefix(got, "this runs as somebody-else") {
		t.Errorf("printed %q: %v", got, err)
	}
}

func TestSlotsAreThoseOfVixieCron(t *testing.T) {
	for fields, want := range map[string]string{
		"0 6 2 * fri":   "Wed 2 06:00, Fri 4 06:00, Fri 11 06:00",
		"0 6 */2 * fri": "Fri 11 06:00, Fri 25 06:00, Fri 1 06:00",
		"0 6 * * 7":     "Sun 6 06:00, Sun 13 06:00, Sun 20 06:00",
		"@weekly":       "Sun 6 00:00, Sun 13 00:00, Sun 20 00:00",
	} {
		if got := importtest.Slots(t, imported(t, fields+" true", crontab.User, "UTC").Jobs[0].Schedule); got != want {
			t.Errorf("%s fires at %s, want %s", fields, got, want)
		}
	}
}

func TestTheZoneIsCronTZThenTheFlagThenTZ(t *testing.T) {
	for _, c := range []struct{ above, flag, want string }{
		{"CRON_TZ=Asia/Tokyo\nTZ=Europe/Paris", "UTC", "Asia/Tokyo"},
		{"TZ=Europe/Paris", "UTC", "UTC"},
		{"TZ=:Europe/Paris", "", "Europe/Paris"},
	} {
		if got := imported(t, c.above+"\n@daily true", crontab.User, c.flag).Jobs[0].Schedule.Zone; got != c.want {
			t.Errorf("%+v gave %s", c, got)
		}
	}
}

func TestWhatCannotBeGuessedEndsTheImport(t *testing.T) {
	for text, want := range map[string]string{
		"@daily true\nTZ=UTC":              "tab:1: the file does not say which zone",
		"TZ=UTC+8\n@daily true":            "tab:2: \"UTC+8\" is west of Greenwich",
		"CRON_TZ=Mars\n@daily true":        "tab:2: the zone that CRON_TZ or TZ sets",
		"TZ=UTC\n@daily root true":         "tab:2: seems to name a user",
		"A=" + strings.Repeat("a", 16<<10): "more than 16 KiB",
	} {
		if _, err := translate(text, crontab.Unknown, ""); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.40q gave %v, want %q", text, err, want)
		}
	}
}

func TestNoLineIsDroppedSilently(t *testing.T) {
	result := imported(t, "@reboot up\n61 * * * * late\n0 0 * * /bin/short\nnonsense\n#0 5 * * * old\n0 0 0 * * * six\n@daily", crontab.User, "UTC")
	importtest.ExpectNotes(t, result, "@reboot, so the job runs only when", `the schedule "61 * * * *"`, "left out: tab:3: does not start with five",
		"left out: tab:4: is neither", "stopped: tab:5: is commented out", "left out: tab:6: has more than five", "left out: tab:7: has no command")
}

func TestAnIDSurvivesOtherLinesAndANewSchedule(t *testing.T) {
	before := imported(t, "@daily /opt/backup.sh all", crontab.User, "UTC").Jobs
	after := imported(t, "@daily /opt/backup.sh logs\n# All of it\n@hourly /opt/backup.sh all\n@daily /opt/backup.sh all", crontab.User, "UTC").Jobs
	if id := before[0].ID; !strings.HasPrefix(id, "host.backup.sh-") || after[1].ID != id || after[2].ID != id+"-2" || after[1].Name != "All of it" {
		t.Errorf("%s became %+v and %+v", id, after[1].Job, after[2].Job)
	}
}

func FuzzAnyCrontabGivesAValidFileOrAnError(f *testing.F) {
	sample, err := os.ReadFile("testdata/crontab")
	if err != nil {
		f.Fatal(err)
	}
	f.Add(string(sample), false)
	f.Add("MAILTO=a@b.c,\nRANDOM_DELAY=9\n'A B'=\"\n@reboot root a\\%b%c\n# x\n-1 2 3 4 5 me -n x", true)
	f.Fuzz(func(t *testing.T, data string, system bool) {
		text, err := jobfile.ReadText("tab", strings.NewReader(data), crontab.MaxFileBytes)
		if err != nil {
			return
		}
		if translation, err := translate(text, map[bool]crontab.Format{true: crontab.System, false: crontab.Unknown}[system], "UTC"); err == nil {
			importtest.Finish(t, translation)
		}
	})
}
