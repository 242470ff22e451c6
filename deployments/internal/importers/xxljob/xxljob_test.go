package xxljob_test

import (
	"fmt"
	"maps"
	"net/url"
	"strings"
	"testing"

	"github.com/hotaru/hotaru/deployments/internal/importers"
	"github.com/hotaru/hotaru/deployments/internal/importers/importtest"
	"github.com/hotaru/hotaru/deployments/internal/importers/xxljob"
)

// imported numbers the jobs from 1, and lays each over a plain one that runs.
func imported(t *testing.T, jobs ...xxljob.Row) importers.Result {
	t.Helper()
	tables := xxljob.Tables{
		Groups: []xxljob.Row{{"id": "1", "app_name": "billing"}, {"id": "2", "app_name": "old", "address_type": "1", "address_list": "http://a:9999"}},
	}
	for i, own := range jobs {
		row := xxljob.Row{
			"id": fmt.Sprint(i + 1), "job_group": "1", "executor_handler": "work", "executor_route_strategy": "ROUND",
			"schedule_type": "CRON", "schedule_conf": "0 0 6 * * ?", "trigger_status": "1",
		}
		maps.Copy(row, own)
		tables.Jobs = append(tables.Jobs, row)
	}
	return importtest.Finish(t, xxljob.Translate(tables, xxljob.Options{Zone: "Asia/Shanghai", Prefix: "x."}))
}

func TestEachStrategyHasItsCounterpart(t *testing.T) {
	for strategy, want := range map[string]string{
		"FIRST": "first", "LAST": "last", "ROUND": "", "RANDOM": "random", "CONSISTENT_HASH": "consistent-hash", "FAILOVER": "failover",
		"LEAST_FREQUENTLY_USED": "least-frequently-used", "LEAST_RECENTLY_USED": "least-recently-used", "BUSYOVER": "least-busy", "SHARDING_BROADCAST": "broadcast",
	} {
		result := imported(t, xxljob.Row{"executor_route_strategy": strategy})
		if got := result.Jobs[0].Dispatch; got.Mode+got.Route != want || result.Count(importers.Lost) > 0 {
			t.Errorf("%s became %+v", strategy, got)
		}
	}
	for strategy, want := range map[string]string{"SERIAL_EXECUTION": "queue", "": "queue", "DISCARD_LATER": "", "COVER_EARLY": "replace"} {
		if got := imported(t, xxljob.Row{"executor_block_strategy": strategy}).Jobs[0].Overlap; got.Policy != want {
			t.Errorf("%q became %+v", strategy, got)
		}
	}
}

func TestSlotsAreThoseOfQuartz(t *testing.T) {
	for cron, want := range map[string]string{
		"0 0 9 ? * 2":     "Mon 7 09:00, Mon 14 09:00, Mon 21 09:00",
		"0 0 9 ? * 6L":    "Fri 25 09:00, Fri 22 09:00, Fri 29 09:00",
		"0 0/0 9 * * ? *": "Tue 1 09:00, Wed 2 09:00, Thu 3 09:00",
		"0 0 9 ? * MON/2": "Mon 7 09:00, Mon 14 09:00, Mon 21 09:00",
		"0 0/05 9 * * ?":  "Tue 1 09:00, Tue 1 09:05, Tue 1 09:10",
	} {
		if got := importtest.Slots(t, imported(t, xxljob.Row{"schedule_conf": cron}).Jobs[0].Schedule); got != want {
			t.Errorf("%s fires at %s, want %s", cron, got, want)
		}
	}
}

func TestAStoppedChildOfARunningJobCanBeResumedWithoutFiringByItself(t *testing.T) {
	result := imported(t,
		xxljob.Row{"child_jobid": " 2,"}, xxljob.Row{"trigger_status": "0", "child_jobid": "3"}, xxljob.Row{"trigger_status": "0"},
		xxljob.Row{"trigger_status": "0", "child_jobid": "5"}, xxljob.Row{"trigger_status": "0"}, xxljob.Row{"trigger_status": "0", "schedule_type": "NONE"})
	var got []string
	for _, job := range result.Jobs {
		got = append(got, fmt.Sprint(job.Labels["import"], " ", job.Schedule.Cron != "", " ", job.Then.Success))
	}
	if want := "ready true [x.2], ready false [x.3], ready false [], stopped true [x.5], stopped true [], ready false []"; strings.Join(got, ", ") != want {
		t.Errorf("got %q", got)
	}
	importtest.ExpectNotes(t, result, "stopped: x.2: was stopped in XXL-JOB, but still ran as a child; so it comes without its schedule (CRON 0 0 6 * * ?)")
}

func TestWhatDoesNotCarryOverIsListed(t *testing.T) {
	importtest.ExpectNotes(t, imported(t,
		xxljob.Row{"job_group": "9"}, xxljob.Row{"glue_type": "GLUE_RUBY"}, xxljob.Row{"glue_type": "GLUE_SHELL", "glue_source": strings.Repeat("x", 65<<10)},
		xxljob.Row{"job_group": "2", "schedule_type": "LUNAR", "executor_route_strategy": "NEAREST", "executor_fail_retry_count": "500", "tenant": "a"}),
		`left out: job 1 "": its executor, number 9`, `left out: job 2 "": the glue type`, `left out: job 3 "": script.source: takes`,
		"lost: x.4: the addresses that were entered by hand", "lost: x.4: the schedule LUNAR", `lost: x.4: the route "NEAREST"`,
		"changed: x.4: 500 retries are cut to 99", "not XXL-JOB's own: tenant")
}

func TestAnAddressIsReadAsPeoplePasteIt(t *testing.T) {
	for address, want := range map[string]string{
		"mysql://ro@db/xxl_job":                        "ro  db:3306 xxl_job preferred",
		"mariadb://ro:p@s/#?%@db:3307/xxl?tls=true":    "ro p@s/#?% db:3307 xxl true",
		"mysql://ro:a%40b@[::1]/xxl?ssl-mode=REQUIRED": "ro a@b [::1]:3306 xxl skip-verify",
		"jdbc:mysql://db:3306/xxl_job?useUnicode=true&characterEncoding=UTF-8&serverTimezone=Asia/Shanghai&useSSL=false": "  db:3306 xxl_job false",
		"spring.datasource.url=jdbc:mysql:loadbalance://a:1,b:2/xxl?user=ro&password=a@b/c\r\n":                          "ro a@b/c a:1 xxl preferred",
		`url: "jdbc:mariadb://db/xxl?sslMode=VERIFY_IDENTITY"`:                                                           "  db:3306 xxl true",
	} {
		c, err := xxljob.ParseAddress(address)
		if err != nil {
			t.Errorf("%s: %v", address, err)
		} else if got := strings.Join([]string{c.User, c.Passwd, c.Addr, c.DBName, c.TLSConfig}, " "); got != want {
			t.Errorf("%s gave %q, want %q", address, got, want)
		}
	}
	for _, address := range []string{"postgres://ro:hunter2@db/xxl", "mysql://ro:hunter2@db", "mysql://ro:hunter2/xxl", "mysql://db/xxl?sslMode=hunter2"} {
		if _, err := xxljob.ParseAddress(address); err == nil || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%s gave %v", address, err)
		}
	}
}

// The text has a job's columns as NAME=VALUE on each line, and an empty line between jobs.
func FuzzAnyRowsGiveAValidFileThatAccountsForEach(f *testing.F) {
	f.Add("child_jobid=2, 1,x\nalarm_email=a@example.com；b\nexecutor_timeout=99999999999\n\ntrigger_status=0\nchild_jobid=1\njob_desc=账单")
	f.Add("schedule_type=FIX_RATE\nschedule_conf=30\nexecutor_fail_retry_count=3\nexecutor_route_strategy=SHARDING_BROADCAST\nexecutor_param=a=b")
	f.Add("glue_type=GLUE_SHELL\nglue_source=echo\nschedule_conf=0 0/0 9 ? * MON/2\njob_group=2\nauthor=me\n\nid=1")
	f.Add("executor_param=\xff\n\nglue_type=GLUE_SHELL\nglue_source=\xff\n\nalarm_email=\xff@a")
	f.Fuzz(func(t *testing.T, text string) {
		var jobs []xxljob.Row
		for lines := range strings.SplitSeq(text, "\n\n") {
			row := xxljob.Row{}
			for line := range strings.SplitSeq(lines, "\n") {
				column, value, _ := strings.Cut(line, "=")
				row[column] = value
			}
			jobs = append(jobs, row)
		}
		if result := imported(t, jobs...); len(result.Jobs)+result.Count(importers.LeftOut) != len(jobs) {
			t.Fatalf("of %d jobs, %d are imported, with the notes %q", len(jobs), len(result.Jobs), result.Notes)
		}
	})
}

// An address is refused in words that cannot hold its password, or means the same in its plain form.
func FuzzParseAddress(f *testing.F) {
	f.Add("mariadb://ro:p@s/#?%@[::1]:3307/xxl?tls=true")
	f.Add(`spring.datasource.url="jdbc\:mysql:loadbalance://a:1,b:2/x%20l?user=ro&amp;password=a@b/c&useSSL=true"`)
	_, malformed := xxljob.ParseAddress("")
	_, unknownMode := xxljob.ParseAddress("mysql://db/xxl?sslMode=x")
	f.Fuzz(func(t *testing.T, address string) {
		c, err := xxljob.ParseAddress(address)
		if err != nil {
			if err.Error() != malformed.Error() && err.Error() != unknownMode.Error() {
				t.Fatalf("the error depends on the address: %v", err)
			}
			return
		}
		escape := func(text string) string { return strings.ReplaceAll(url.QueryEscape(text), "+", "%20") }
		plain := fmt.Sprintf("mysql://%s:%s@%s/%s?tls=%s", escape(c.User), escape(c.Passwd), c.Addr, escape(c.DBName), c.TLSConfig)
		if again, err := xxljob.ParseAddress(plain); err != nil || again.Passwd != c.Passwd || again.FormatDSN() != c.FormatDSN() {
			t.Fatalf("%q is %+v, but %q is %+v, %v", address, c, plain, again, err)
		}
	})
}
