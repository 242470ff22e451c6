// Package xxljob reads the database of XXL-JOB 2.2 to 3.5, and translates its jobs.
// Only read.go does any I/O.
package xxljob

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/hotaru/hotaru/contracts/spec"
	"github.com/hotaru/hotaru/deployments/internal/importers"
)

// Row has the text of each column, which is empty for NULL.
type Row map[string]string

func (r Row) text(column string) string { return strings.TrimSpace(r[column]) }

func (r Row) number(column string) int64 {
	n, _ := strconv.ParseInt(r.text(column), 10, 64) // NULL is XXL-JOB's zero too.
	return n
}

// Tables has the rows of xxl_job_group and xxl_job_info.
type Tables struct{ Groups, Jobs []Row }

// Options is what the database does not say.
type Options struct {
	// Zone is that of the centre's JVM.
	Zone string
	// Prefix and a job's number are its id, which nothing that can be edited may change.
	Prefix string
}

var (
	knownColumns = strings.Fields(`id job_group job_desc name author add_time update_time alarm_email child_jobid job_cron schedule_type
		schedule_conf misfire_strategy executor_route_strategy executor_block_strategy executor_handler executor_param executor_timeout
		executor_fail_retry_count glue_type glue_source glue_remark glue_updatetime trigger_status trigger_last_time trigger_next_time`)
	glueLanguages = map[string]string{
		"GLUE_GROOVY": "groovy", "GLUE_SHELL": "shell", "GLUE_PYTHON": "python", "GLUE_PYTHON2": "python2",
		"GLUE_PHP": "php", "GLUE_NODEJS": "nodejs", "GLUE_POWERSHELL": "powershell",
	}
)

// Translate returns a draft for each job.
func Translate(tables Tables, options Options) (t importers.Translation) {
	groups, unknownColumns := map[string]Row{}, map[string]bool{}
	for _, group := range tables.Groups {
		groups[group["id"]] = group
	}
	following := runAsChildren(tables.Jobs)
	for _, row := range tables.Jobs {
		for column, value := range row {
			if value != "" && !slices.Contains(knownColumns, column) {
				unknownColumns[column] = true
			}
		}
		name := cmp.Or(row.text("job_desc"), row.text("name"))
		d := &importers.Draft{
			Job:    spec.Job{ID: options.Prefix + row["id"], Name: name, Owner: row.text("author")},
			Origin: fmt.Sprintf("job %s %.64q", row["id"], name),
		}
		if err := translateHandler(d, row, groups[row["job_group"]]); err != nil {
			t.Note(importers.LeftOut, d.Origin, "%v", err)
			continue
		}
		d.SetLabel("xxl-job-id", row["id"])
		translateSchedule(d, row, options.Zone, following[row["id"]])
		translatePolicies(d, row)
		for _, child := range children(row) {
			d.Then.Success = append(d.Then.Success, options.Prefix+child)
		}
		if len(d.Then.Success) > 0 && d.Dispatch.Mode != "" {
			d.Note(importers.Changed, "its children run once, when every instance has succeeded, and not once for each")
		}
		d.Mail = strings.FieldsFunc(row["alarm_email"], func(r rune) bool { return strings.ContainsRune(",;，；、 \t\r\n", r) })
		if len(d.Mail) > 0 {
			d.Note(importers.Changed,
				"mail is sent once when the job starts to fail or miss slots and once when it recovers, and not for each attempt")
		}
		t.Drafts = append(t.Drafts, d)
	}
	if len(unknownColumns) > 0 {
		t.Note(importers.Lost, "", "xxl_job_info has columns that are not XXL-JOB's own: %s",
			strings.Join(slices.Sorted(maps.Keys(unknownColumns)), ", "))
	}
	if len(t.Drafts) > 0 {
		t.Note(importers.Changed, "",
			"a block strategy holds across all instances, and not within each; overlap.policy allow lets instances run a job side by side")
		t.Note(importers.Changed, "",
			"with no instance online, an execution waits for one for up to an hour (startWithin), and does not fail at once")
	}
	return t
}

func translateHandler(d *importers.Draft, row, group Row) error {
	if group == nil {
		return fmt.Errorf("its executor, number %s, is not in xxl_job_group", row["job_group"])
	}
	d.Executor, d.Handler = group.text("app_name"), row.text("executor_handler")
	d.Group = importers.Slug(d.Executor, 128)
	if group.number("address_type") != 0 {
		d.Note(importers.Lost, "the addresses that were entered by hand for %s (%.500s): "+
			"its instances must register with Hotaru themselves", d.Executor, group.text("address_list"))
	}
	if param := row["executor_param"]; param != "" {
		d.Params = map[string]string{"executorParams": param}
	}
	switch glue := cmp.Or(row.text("glue_type"), "BEAN"); {
	case glue == "BEAN":
	case glueLanguages[glue] == "":
		return fmt.Errorf("the glue type %.40q is unknown", glue)
	default:
		d.Handler, d.Script = "glue", spec.Script{Language: glueLanguages[glue], Source: row["glue_source"]}
	}
	return nil
}

func children(row Row) (ids []string) {
	for id := range strings.SplitSeq(row["child_jobid"], ",") {
		if number, err := strconv.Atoi(strings.TrimSpace(id)); err == nil {
			ids = append(ids, strconv.Itoa(number))
		} else if strings.TrimSpace(id) != "" {
			ids = append(ids, id)
		}
	}
	return ids
}

// runAsChildren returns the numbers of the jobs that some job that is not stopped leads to.
// XXL-JOB runs a child even if it is stopped itself.
func runAsChildren(jobs []Row) map[string]bool {
	byID, reached := map[string]Row{}, map[string]bool{}
	var queue []Row
	for _, row := range jobs {
		byID[row["id"]] = row
		if !isStopped(row) {
			queue = append(queue, row)
		}
	}
	for ; len(queue) > 0; queue = queue[1:] {
		for _, id := range children(queue[0]) {
			if !reached[id] {
				reached[id] = true
				queue = append(queue, byID[id])
			}
		}
	}
	return reached
}
