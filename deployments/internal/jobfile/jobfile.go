// Package jobfile reads and writes the YAML and JSON files that jobs, calendars and settings are kept in.
// Each mistake is traced back to its file and line, and what is written reads back exactly.
package jobfile

import (
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/hotaru/hotaru/contracts/api"
	"github.com/hotaru/hotaru/contracts/spec"
	"github.com/hotaru/hotaru/shared/domain/calendar"
	"github.com/hotaru/hotaru/shared/domain/document"
	"github.com/hotaru/hotaru/shared/domain/job"
	"github.com/hotaru/hotaru/shared/domain/schedule"
)

// maxDocuments bounds the jobs and calendars of a file. An empty one takes a kilobyte too.
const maxDocuments = 200_000

// Contents is what one or more files hold.
type Contents struct {
	Jobs      []Job
	Calendars []Calendar
}

// Job is a job's document and where it was written.
type Job struct {
	spec.Job
	Place `json:"-"`
	// Version is that of the job's status, if it was printed with one, and otherwise zero.
	Version int64 `json:"-"`
}

// Calendar is a calendar's document and where it was written.
type Calendar struct {
	spec.Calendar
	Place `json:"-"`
}

// Read returns what is in input, which messages call name. It checks the
// form, and leaves the meaning to Check. If input could be read at all, the
// error is Mistakes.
func Read(name string, input io.Reader) (Contents, error) {
	documents, err := readDocuments(name, input, MaxFileBytes)
	if err != nil {
		return Contents{}, err
	}
	if len(documents) == 0 {
		return Contents{}, Mistakes{{File: name, Cause: `is empty; a job file starts with "jobs:"`}}
	}
	r := reader{file: name}
	for _, top := range documents {
		r.document(top)
	}
	if len(r.mistakes) > 0 {
		return Contents{}, r.mistakes
	}
	return r.Contents, nil
}

func readDocuments(name string, input io.Reader, limit int) ([]*node, error) {
	text, err := ReadText(name, input, limit)
	if err != nil {
		return nil, err
	}
	documents, mistake := parse(text)
	if mistake != nil {
		mistake.File = name
		return nil, Mistakes{*mistake}
	}
	return documents, nil
}

// Check returns Mistakes if a job or calendar is not valid, or is there twice.
// Whether a schedule that has run out may stay, and whether a job's calendar
// exists, depends on what is stored, so that is left to the server.
func (c Contents) Check(now time.Time, zones schedule.Zones) error {
	var mistakes Mistakes
	once := func(seen map[string]Place, kind, field, name string, place Place) {
		if earlier, twice := seen[name]; twice && name != "" {
			mistakes.add(place.Mistake(field,
				fmt.Sprintf("%.64q is also the %s of the %s at %s", name, field, kind, earlier.Mistake(field, "").place())))
		} else {
			seen[name] = place
		}
	}
	calendars, jobs := map[string]Place{}, make(map[string]Place, len(c.Jobs))
	for _, cal := range c.Calendars {
		_, err := calendar.Compile(cal.Calendar)
		for _, err := range []error{job.CheckName("name", cal.Name), job.CheckText("description", cal.Description), err} {
			mistakes.add(cal.Mistakes(err)...)
		}
		once(calendars, "calendar", "name", cal.Name, cal.Place)
	}
	for _, j := range c.Jobs {
		if mistakes.full() {
			break
		}
		_, err := job.Compile(j.Job, now, zones)
		mistakes.add(j.Mistakes(err)...)
		once(jobs, "job", "id", j.ID, j.Place)
	}
	return mistakes.orNil()
}

// reader gathers the contents of one file.
type reader struct {
	Contents
	file string
	// found counts the jobs and calendars, also those that are not read.
	found    int
	mistakes Mistakes
}

// document takes a bare list and a lone job too, since those are what
// `hotaru jobs` and `hotaru jobs show` print as JSON.
func (r *reader) document(top *node) {
	switch {
	case top.kind == list:
		r.items("", top, r.job)
	case top.kind != object:
		r.mistakes.add(Mistake{File: r.file, Line: top.line, Cause: `is plain text; a job file starts with "jobs:"`})
	case top.member("jobs") == nil && top.member("id") != nil:
		r.count(1)
		if !r.tooMany() {
			r.job(Place{r.file, "", top})
		}
	default:
		r.lists(top)
	}
}

func (r *reader) lists(top *node) {
	keys := []string{"jobs", "calendars"}
	for _, m := range top.members {
		// A key with an anchor or an x- prefix holds settings that jobs share.
		if shared := m.value.anchored || strings.HasPrefix(m.key, "x-"); !slices.Contains(keys, m.key) && !shared && !r.mistakes.full() {
			r.mistakes.add(Mistake{r.file, m.line, fmt.Sprintf("%.64s", m.key), "unknown key; " + document.Suggest(m.key, keys).Text})
		}
	}
	jobs, calendars := top.member("jobs"), top.member("calendars")
	if jobs == nil && calendars == nil {
		r.mistakes.add(Mistake{r.file, top.line, "jobs", "is required"})
	}
	r.list(calendars, "calendar", r.calendar)
	r.list(jobs, "job", r.job)
}

func (r *reader) list(m *member, of string, read func(Place)) {
	if m == nil || m.value.kind == null {
		return
	}
	if m.value.kind != list {
		r.mistakes.add(Mistake{r.file, m.line, m.key, `must be a list; start each ` + of + ` with "- "`})
	}
	r.items(m.key, m.value, read)
}

func (r *reader) items(path string, of *node, read func(Place)) {
	r.count(len(of.items))
	if r.tooMany() {
		return
	}
	for i := 0; i < len(of.items) && !r.mistakes.full(); i++ {
		read(Place{r.file, fmt.Sprintf("%s[%d]", path, i), of.items[i]})
	}
}

// count adds to the jobs and calendars that were found, and records a mistake when they first exceed the limit.
func (r *reader) count(more int) {
	if !r.tooMany() && r.found+more > maxDocuments {
		r.mistakes.add(Mistake{
			File: r.file, Cause: fmt.Sprintf("has more than %d jobs and calendars; split it into several files", maxDocuments),
		})
	}
	r.found += more
}

func (r *reader) tooMany() bool { return r.found > maxDocuments }

func (r *reader) job(at Place) {
	var read api.Job // Unlike spec.Job, it takes the status of a job that was printed.
	r.decode(at, &read, "a job, with id, executor and handler")
	r.Jobs = append(r.Jobs, Job{read.Job, at, read.Status.Version})
}

func (r *reader) calendar(at Place) {
	read := Calendar{Place: at}
	r.decode(at, &read.Calendar, "a calendar, with a name and its days")
	r.Calendars = append(r.Calendars, read)
}

func (r *reader) decode(at Place, into any, what string) {
	if at.source.kind != object {
		r.mistakes.add(at.Mistake("", "must be "+what))
		return
	}
	r.mistakes.add(at.Mistakes(document.Decode(at.source.jsonFor(into), into))...)
}
