//go:build unix

package manual_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"regexp"
	"strings"

	"github.com/hotaru/hotaru/shared/testserver"
)

// outside matches what would take a command beyond the test: an address, a path from the root, or a tool for other machines.
var outside = regexp.MustCompile(`\w://\S*|\b[\w.-]*[a-z.]\w*:\d{4}\b|[\s=]/\w+|\b(docker|kubectl|sudo|ssh)\b`)

// localise replaces the hosts, paths and secrets that the manual makes up by the reader's own.
func (r *reader) localise(section, script string) string {
	r.t.Helper()
	is := func(text string) func() string { return func() string { return text } }
	free := func() string { return testserver.FreeAddr(r.t) }
	answering := func(body string) string {
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, body) }))
		r.t.Cleanup(server.Close)
		return server.URL
	}
	unreplaced := script
	for _, standIn := range []struct {
		written string
		real    func() string
	}{
		{"http://127.0.0.1:9710", is(r.hotaru.API.URL)},
		{`"password": "…"`, is(`"password": "` + r.hotaru.Password + `"`)},
		{"HOTARU_INTEGRATION_KEY=…", is("HOTARU_INTEGRATION_KEY=" + r.hotaru.Key)},
		{"0.0.0.0:9740", free},
		{"/var/lib/hotaru", is(r.data)},
		{"/backups/", is("./")},
		{"/etc/crontab /etc/cron.d", is("cron.d")},
		{"crontab -l", is("cat crontab")},
		{"kubectl get cronjobs -A -o yaml", is("cat manifests/cronjob.yaml")},
		{"smtp://mail.example.com", func() string { return "smtp://" + free() }},
		{"redis://cache:6379", func() string { return testserver.StartRedis(r.t).URL() }},
		{"https://hooks.slack.com", func() string { return answering("ok") }},
		{"allow hooks.slack.com", is("allow 127.0.0.1")},
		{"http://127.0.0.1:9800", func() string { return answering("ok") }},
		{"allow 127.0.0.1:9800", is("allow 127.0.0.1")},
		{"http://firefly:9710", func() string { return answering(read(r.t, "e2e/manual/testdata/firefly.json")) }},
		{"mysql://reader@db/xxl_job", func() string {
			db := r.xxlJobDatabase()
			return fmt.Sprintf("'mysql://%s:%s@%s/%s'", db.User, db.Password, db.Addr, db.Name)
		}},
		{"mysql://db:3306/xxl_job?useUnicode=true' -u reader", func() string {
			db := r.xxlJobDatabase()
			script = strings.ReplaceAll(script, "HOTARU_IMPORT_PASSWORD=…", "HOTARU_IMPORT_PASSWORD='"+db.Password+"'")
			return fmt.Sprintf("mysql://%s/%s?useUnicode=true' -u %s", db.Addr, db.Name, db.User)
		}},
	} {
		if strings.Contains(script, standIn.written) {
			text := standIn.real()
			script, unreplaced = strings.ReplaceAll(script, standIn.written, text), strings.ReplaceAll(unreplaced, standIn.written, "x")
		}
	}
	if found := outside.FindString(unreplaced); found != "" {
		r.t.Fatalf("%s: give %q a stand-in, or run the line yourself and list it in testdata/by_hand.txt", section, found)
	}
	return script
}

func (r *reader) xxlJobDatabase() testserver.MariaDB {
	return testserver.NewMariaDB(r.t, read(r.t, "e2e/manual/testdata/xxl_job.sql"))
}
