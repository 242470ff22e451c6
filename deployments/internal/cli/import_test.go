package cli_test

import (
	"encoding/binary"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"unicode/utf16"

	"github.com/hotaru/hotaru/deployments/internal/jobfile"
)

const cronJob = "kind: CronJob\nmetadata:\n  name: %s\nspec:\n  schedule: '@daily'\n" +
	"  jobTemplate: {spec: {template: {spec: {containers: [{image: app, command: [echo, 你好]}]}}}}\n"

func TestImportReadsAFileHoweverItWasSaved(t *testing.T) {
	serve(t, nil)
	for source, text := range map[string]string{"crontab": "A=你好\n# Greet\n@daily\techo $A\n", "kubernetes": fmt.Sprintf(cronJob, "greet")} {
		args := []string{"import", source, "-", "--zone", "UTC"}
		want := pipe(text, args...).expect(t, 0, "startPaused: true", "你好", "Wrote 1 job,")
		wide, _ := binary.Append(nil, binary.LittleEndian, utf16.Encode([]rune("\uFEFF"+text)))
		for _, saved := range []string{"\uFEFF" + text, strings.ReplaceAll(text, "\n", "\r\n"), strings.TrimSpace(text), string(wide)} {
			if got := pipe(saved, args...); got != want {
				t.Errorf("%q gave %+v", saved, got)
			}
		}
		pipe("# \xc4\xe3\xba\xc3\n"+text, args...).expect(t, 2, "<stdin>:1: is not UTF-8")
		pipe(strings.Repeat("\n", 16<<20+1), args...).expect(t, 2, "is larger than")
		pipe("", args...).expect(t, 8, "no jobs were imported")
		pipe(text, "import", source, "-").expect(t, 2, "give --zone")
	}
}

func TestImportWritesTheFileAndExitsWith8IfSomethingIsLost(t *testing.T) {
	serve(t, nil)
	for _, format := range []string{"--json=false", "--json"} {
		got := pipe("@reboot up\n", "import", "crontab", "-", "--zone=UTC", format).expect(t, 8, "0 jobs left out, 1 setting lost")
		read, err := jobfile.Read("out", strings.NewReader(got.stdout))
		if err != nil || len(read.Jobs) != 1 || !strings.Contains(got.stdout, "@reboot, so") || !strings.Contains(got.stderr, "@reboot, so") {
			t.Errorf("got %+v: %v", got, err)
		}
	}
}

func TestImportReadsEachFileOfAFolderOnce(t *testing.T) {
	serve(t, nil)
	dir := t.TempDir()
	for name, text := range map[string]string{
		"k8s/a.yaml": fmt.Sprintf(cronJob, "a"), "k8s/deep/b.YML": fmt.Sprintf(cronJob, "b"), "k8s/.git/c.yaml": "{", "k8s/README.md": "{",
		"var/spool/cron/crontabs/ann": "@daily rotate", "var/spool/cron/crontabs/bob": "@daily rotate",
		"var/spool/cron/john.doe": "@daily python3 /opt/a.py", "var/spool/cron/ann.rpmsave": "@daily old", "cron.d/logs~": "@daily syslog old",
		"other/cron.d/logs": "@daily syslog rotate", "other/cron.d/backup.cron": "@daily root dump",
		"cron.d/logs": "@daily syslog rotate", "cron.d/logs.dpkg-old": "@daily syslog rotate",
	} {
		if err := os.MkdirAll(filepath.Dir(filepath.Join(dir, name)), 0o700); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	run("import", "kubernetes", "--zone=UTC", dir+"/k8s", dir+"/k8s/a.yaml").expect(t, 0, "Wrote 2 jobs", "README.md: passed over")
	run("import", "crontab", "--zone=UTC", dir+"/cron.d").expect(t, 0, "Wrote 1 job,", "executor: cron-syslog", "logs.dpkg-old: passed over")
	run("import", "crontab", "--zone=UTC", dir+"/var/spool/cron").expect(t, 0, "executor: cron-ann", "executor: cron-bob", "executor: cron-john.doe",
		"3 ready, 0 incomplete, 0 stopped")
	run("import", "crontab", "--zone=UTC", dir+"/other/cron.d").expect(t, 8, "backup.cron: passed over", "1 job left out")
	run("import", "crontab", dir+"/absent").expect(t, 2, "absent")
}

func TestCrontabsAreBoundedTogether(t *testing.T) {
	serve(t, nil)
	args, comment := []string{"import", "crontab", "--zone=UTC"}, strings.Repeat("#", 1<<20)
	pipe(strings.Repeat("prose\n", 10_001), append(args, "-")...).expect(t, 2, "<stdin>:10001: comes after 10000 lines that are not understood")
	for range 17 {
		args = append(args, writeFile(t, "crontab", comment))
	}
	run(args...).expect(t, 2, "more than 16 MiB together")
}

func TestImportGivesFireflysTokenToNobodyElse(t *testing.T) {
	elsewhere := serve(t, nil)
	source := serve(t, routes{
		"GET /moved/api/jobs":  http.RedirectHandler(elsewhere.URL, http.StatusTemporaryRedirect).ServeHTTP,
		"GET /locked/api/jobs": refuse(http.StatusUnauthorized, ""),
		"GET /other/api/jobs":  reply(map[string]int{"items": 1}),
	}).URL + "/api/v1"
	t.Setenv("HOTARU_IMPORT_TOKEN", "a-token")
	run("import", "firefly", source+"/moved").expect(t, 2, "which is not followed")
	run("import", "firefly", source+"/locked/api/").expect(t, 5, "HOTARU_IMPORT_TOKEN")
	run("import", "firefly", source+"/other/api/jobs").expect(t, 3, "is not Firefly's API")
	elsewhere.Close()
	run("import", "firefly", elsewhere.URL).expect(t, 6, "cannot read Firefly")
	t.Setenv("HOTARU_IMPORT_TOKEN", "ffk_key")
	run("import", "firefly", source).expect(t, 5, "is an integration key")
}

func TestAURLOutOfPlaceIsShownWithoutItsPassword(t *testing.T) {
	for _, url := range []string{"mysql://ro:hunter2@db/xxl", "jdbc:mysql://db:3306/xxl?user=ro&password=hunter2", "jdbc:mysql://db:3306/xxl?password=a@hunter2"} {
		if got := run("import", url).expect(t, 2, "********"); strings.Contains(got.stderr, "hunter2") {
			t.Errorf("got %+v", got)
		}
	}
}
