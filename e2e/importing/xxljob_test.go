package importing_test

import (
	"fmt"
	"net"
	"net/textproto"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/hotaru/hotaru/contracts/api"
	"github.com/hotaru/hotaru/contracts/spec"
	"github.com/hotaru/hotaru/e2e/harness"
	"github.com/hotaru/hotaru/shared/testserver"
)

// tables are those of 2.3 to 3.4 in their names, and let every column be NULL.
const tables = `
CREATE TABLE xxl_job_group (id INT PRIMARY KEY, app_name TEXT, title TEXT, address_type TINYINT, address_list TEXT);
CREATE TABLE xxl_job_info (id INT PRIMARY KEY, job_group INT, job_desc TEXT, author TEXT, alarm_email TEXT, child_jobid TEXT,
	trigger_status TINYINT, schedule_type TEXT, schedule_conf TEXT, misfire_strategy TEXT, executor_handler TEXT, executor_param TEXT,
	executor_route_strategy TEXT, executor_block_strategy TEXT, executor_timeout INT, executor_fail_retry_count INT,
	glue_type TEXT, glue_source MEDIUMTEXT, glue_updatetime DATETIME);
INSERT INTO xxl_job_group VALUES (7, 'invoices', '发票', 0, NULL);
INSERT INTO xxl_job_info VALUES (1, 7, '每周对账 🧾', '张三', 'ops@example.com，li+cron@example.com', '2', 1, 'CRON', '0 0 9 ? * 2', 'DO_NOTHING',
	'reconcile', ' {"城市": "上海"}\r\n', 'LAST', 'COVER_EARLY', 90, 2, 'BEAN', '', '0000-00-00');
`

const moreJobs = `
INSERT INTO xxl_job_info (id, job_group, job_desc, trigger_status, schedule_type, schedule_conf, misfire_strategy, executor_route_strategy, glue_type, glue_source, alarm_email) VALUES
	(2, 7, 'two\nlines', 0, 'NONE', NULL, NULL, 'SHARDING_BROADCAST', 'GLUE_SHELL', '#!/bin/bash\r\n\techo 你好\r\n', 'other@example.com'),
	(3, 7, NULL, 0, 'FIX_RATE', '3600', 'FIRE_ONCE_NOW', 'ROUND', 'GLUE_PYTHON', 'print(1)', NULL);
INSERT INTO xxl_job_info (id) VALUES (4);
`

func urlOf(db testserver.MariaDB) string {
	return fmt.Sprintf("mysql://%s:%s@%s/%s", db.User, db.Password, db.Addr, db.Name)
}

func fromXXLJob(t *testing.T, h *harness.Hotaru) {
	db, script := testserver.NewMariaDB(t, tables+moreJobs), filepath.Join(t.TempDir(), "mail.sh")
	imported := runImport(t, 8, []string{"HOTARU_IMPORT_PASSWORD=" + db.Password}, "", "xxl-job",
		"jdbc:mysql://"+db.Addr+"/"+db.Name+"?useUnicode=true&serverTimezone=UTC", "-u", db.User, "--zone", "Asia/Shanghai", "--mail-script", script)
	imported.Expect(t, false, "left out: job 4", "stopped: xxl-job.3: was stopped in XXL-JOB")
	jobs := adopt(t, h, "xxl-job", imported, 3)
	weekly, glue, hourly := jobs[0], jobs[1], jobs[2]
	expectSlots(t, h, weekly, "Mon 2 01:00, Mon 9 01:00")
	got := []any{
		weekly.Name, weekly.Owner, weekly.Executor, weekly.Handler, weekly.Params["executorParams"], weekly.Dispatch.Route, weekly.Overlap.Policy,
		weekly.Misfire.Policy, weekly.Timeout, weekly.Retry.Attempts, weekly.Then.Success,
		glue.Handler, glue.Script, glue.Dispatch.Mode, glue.Schedule, hourly.Schedule.Every, hourly.Misfire.Policy,
	}
	want := []any{
		"每周对账 🧾", "张三", "invoices", "reconcile", " {\"城市\": \"上海\"}\r\n", "last", "replace", "skip", spec.Duration("1m30s"), 3, []string{glue.ID},
		"glue", spec.Script{Language: "shell", Source: "#!/bin/bash\r\n\techo 你好\r\n"}, "broadcast", spec.Schedule{}, spec.Duration("1h"), "fire-once",
	}
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got  %#v\nwant %#v", got, want)
	}

	mailServer, recipients := receiveMail(t)
	path := filepath.Dir(harness.Program(t, harness.HotaruProgram)) + string(os.PathListSeparator) + os.Getenv("PATH")
	env := []string{"PATH=" + path, "HOTARU_URL=" + h.API.URL, "HOTARU_TOKEN=" + h.API.Token}
	if code := harness.Start(t, "mail.sh", env, "sh", script, "smtp+plain://"+mailServer, "hotaru@example.com").Wait(); code != 0 {
		t.Fatalf("the script ended with %d", code)
	}
	// With no instance to run it, the job fails.
	weekly.StartWithin = "1ms"
	h.Apply(weekly.Job)
	h.AwaitState(h.Trigger(weekly.ID), api.Failed)
	for waiting := map[string]bool{"<ops@example.com>": true, "<li+cron@example.com>": true}; len(waiting) > 0; {
		select {
		case recipient := <-recipients:
			delete(waiting, recipient)
			if recipient == "<other@example.com>" {
				t.Error("the address of another job was told")
			}
		case <-time.After(harness.Patience):
			t.Fatalf("no mail came for %v", waiting)
		}
	}

	h.CLI("jobs", "resume", "-l", "imported-from=xxl-job", "-l", "import=ready").Expect(t, true)
	for _, job := range jobs {
		if paused := harness.Must(h.API.Job(t.Context(), job.ID))(t).Status.Pause != nil; paused != (job.ID == hourly.ID) {
			t.Errorf("%s: paused is %v", job.ID, paused)
		}
	}
}

// receiveMail returns the address of an SMTP server, and the recipient of each mail that it takes.
func receiveMail(t *testing.T) (addr string, recipients <-chan string) {
	listener := harness.Must(net.Listen("tcp", "127.0.0.1:0"))(t)
	t.Cleanup(func() { listener.Close() })
	taken := make(chan string, 100)
	converse := func(conn *textproto.Conn) {
		defer conn.Close()
		var recipient string
		for reply := "220 ready"; conn.PrintfLine("%s", reply) == nil; reply = "250 ok" {
			line, err := conn.ReadLine()
			if err != nil {
				return
			}
			if to, found := strings.CutPrefix(line, "RCPT TO:"); found {
				recipient = to
			} else if line == "DATA" && conn.PrintfLine("354 go on") == nil {
				if _, err := conn.ReadDotBytes(); err == nil {
					taken <- recipient
				}
			}
		}
	}
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			go converse(textproto.NewConn(conn))
		}
	}()
	return listener.Addr().String(), taken
}

func fromEachSchema(t *testing.T, _ *harness.Hotaru) {
	read := func(changes string) harness.Result {
		return runImport(t, 0, nil, "", "xxl-job", urlOf(testserver.NewMariaDB(t, tables+"UPDATE xxl_job_info SET child_jobid = NULL;"+changes)), "--zone", "UTC")
	}
	want := read("")
	want.Expect(t, true, "每周对账", "0 0 9 ? * 2")
	for version, changes := range map[string]string{
		"2.2": "ALTER TABLE xxl_job_info CHANGE schedule_conf job_cron TEXT, DROP schedule_type, DROP misfire_strategy",
		"3.5": "ALTER TABLE xxl_job_info CHANGE job_desc name TEXT; ALTER TABLE xxl_job_group CHANGE title name TEXT, ADD access_token VARCHAR(9) DEFAULT 'secret'",
	} {
		if got := read(changes); got != want {
			t.Errorf("%s gave %+v, want %+v", version, got, want)
		}
	}
}

func fromTheWrongDatabase(t *testing.T, _ *harness.Hotaru) {
	empty := testserver.NewMariaDB(t, "DO 1")
	refused, down := empty, empty
	refused.Password, down.Addr = empty.Password+"x", testserver.FreeAddr(t)
	runImport(t, 2, nil, "", "xxl-job", urlOf(empty)).Expect(t, false, "--zone")
	for code, db := range map[int]testserver.MariaDB{3: empty, 5: refused, 6: down} {
		if got := runImport(t, code, nil, "", "xxl-job", urlOf(db), "--zone", "UTC"); got.Stdout != "" || strings.Contains(got.Stderr, empty.Password) {
			t.Errorf("got %+v", got)
		}
	}
}
