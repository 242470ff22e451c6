package sqlstore

import (
	"encoding/json"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/hotaru/hotaru/shared/domain/job"
)

// searchColumns repeat parts of a job's document, so that no statement has to look into documents.
// To add one, add a migration that fills it for the stored jobs.
type searchColumns struct {
	// text is the id, name, executor and handler, in one case. labels is a labelTerm for each label.
	text, labels string
	// kind is the schedule's field that gives its slots: cron, every, delay or at. It is empty if the job has no schedule.
	kind                   string
	zone, calendar, spread string
}

// searchColumnsOf is part of every save. It uses gjson, which reads the document once and copies only text that has escapes.
// A corrupt job is still found by its id and executor.
func searchColumnsOf(r *job.Record) (columns searchColumns) {
	var name, handler string
	for key, value := range gjson.Parse(r.Document).ForEach {
		switch key.Str {
		case "name":
			name = value.Str
		case "handler":
			handler = value.Str
		case "labels":
			for label, text := range value.ForEach {
				columns.labels += "\n" + label.Raw + text.Raw
			}
		case "schedule":
			columns.readSchedule(value)
		}
	}
	columns.text = foldCase(r.ID + "\n" + name + "\n" + r.Executor + "\n" + handler)
	return columns
}

func (c *searchColumns) readSchedule(schedule gjson.Result) {
	for key, value := range schedule.ForEach {
		switch key.Str {
		case "cron", "every", "delay", "at":
			c.kind = key.Str
		case "zone":
			c.zone = value.Str
		case "calendar":
			c.calendar = value.Str
		case "spread":
			c.spread = value.Str
		}
	}
}

// spreadOf returns the one search column that a superseded version has.
func spreadOf(document string) string { return gjson.Get(document, "schedule.spread").Str }

// foldCase is done here since SQLite knows only the case of ASCII, and PostgreSQL that of its locale.
// Going by way of upper case joins the letters that have two lower ones, such as σ and ς.
func foldCase(text string) string { return strings.ToLower(strings.ToUpper(text)) }

// labelTerm is a label as searchColumns.labels has it. Quoting leaves no line break, so it cannot be found within another.
func labelTerm(name, value string) string {
	quotedName, _ := json.Marshal(name) // Any string can be encoded.
	quotedValue, _ := json.Marshal(value)
	return "\n" + string(quotedName) + string(quotedValue)
}
