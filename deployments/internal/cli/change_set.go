package cli

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/hotaru/hotaru/contracts/api"
	"github.com/hotaru/hotaru/contracts/spec"
	"github.com/hotaru/hotaru/deployments/internal/jobfile"
	"github.com/hotaru/hotaru/shared/domain/schedule"
)

// fileFlags is embedded in plan and apply, so that the same command line means the same to both.
type fileFlags struct {
	Files []string `name:"file" short:"f" required:"" sep:"none" placeholder:"FILE" help:"A YAML or JSON file, or - for standard input. Repeatable."`
	Prune bool     `help:"Delete the selected jobs that are in none of the files. It needs --label, --group, --executor or --all."`
	selection
	All        bool `help:"Select every job that you can read."`
	AllowEmpty bool `help:"Prune even if the files have none of the selected jobs, so that all are deleted."`
}

// proposal is what the files ask of the server.
type proposal struct {
	jobs      []jobfile.Job
	calendars []calendarChange
	// pruned has the jobs to delete, with the versions that were selected.
	pruned []api.Deletion
}

type calendarChange struct {
	Name        string           `json:"name"`
	Outcome     api.Outcome      `json:"outcome"`
	Differences []api.Difference `json:"differences,omitempty"`
	// Version is the one that it was compared with.
	Version int64 `json:"version,omitempty"`
	// doc expects that version, so that saving it undoes no later edit.
	doc spec.Calendar
}

func (c calendarChange) changes() bool { return c.Outcome != api.Unchanged }

// propose reads the files, and changes nothing.
func (f fileFlags) propose(ctx context.Context, hotaru *server, streams Streams, out *output) (p proposal, err error) {
	switch {
	case f.Prune && f.All == f.given():
		return p, invalid("--prune needs to know which jobs the files stand for: give --label, --group or --executor, or else --all")
	case !f.Prune && (f.All || f.given() || f.AllowEmpty):
		return p, invalid("--label, --group, --executor, --all and --allow-empty only say what --prune deletes")
	}
	out.status("Reading the files...")
	contents, err := interruptibly(ctx, func() (jobfile.Contents, error) { return readFiles(f.Files, streams, knownZones{hotaru.zones}) })
	if err != nil {
		return p, err
	}
	p.jobs = contents.Jobs
	for _, days := range contents.Calendars {
		change, err := compareCalendar(ctx, hotaru, days.Calendar)
		if err != nil {
			return p, err
		}
		p.calendars = append(p.calendars, change)
	}
	if f.Prune {
		p.pruned, err = f.absent(ctx, hotaru, out, p.jobs)
	}
	return p, err
}

func compareCalendar(ctx context.Context, hotaru *server, doc spec.Calendar) (calendarChange, error) {
	change := calendarChange{Name: doc.Name, Outcome: api.Created, doc: doc}
	stored, err := hotaru.Calendar(ctx, doc.Name)
	if err != nil {
		if classify(err).code == exitNotFound {
			change.doc.ExpectedVersion = cmp.Or(doc.ExpectedVersion, api.Absent)
			return change, nil
		}
		return change, err
	}
	change.Version = stored.Version
	change.doc.ExpectedVersion = cmp.Or(doc.ExpectedVersion, stored.Version)
	// Only the documents are compared.
	stored.Name, stored.Version, stored.ExpectedVersion = doc.Name, doc.Version, doc.ExpectedVersion
	before, _ := json.Marshal(stored) // Text always encodes.
	after, _ := json.Marshal(doc)
	change.Outcome, change.Differences = api.Updated, differences(before, after)
	if len(change.Differences) == 0 {
		change.Outcome = api.Unchanged
	}
	return change, nil
}

// absent returns the selected jobs that the files lack.
func (f fileFlags) absent(ctx context.Context, hotaru *server, out *output, jobs []jobfile.Job) ([]api.Deletion, error) {
	stored, err := fetch(ctx, out, hotaru.Jobs(f.filter()), 0)
	if err != nil {
		return nil, err
	}
	written, overlaps := map[string]bool{}, false
	for _, job := range jobs {
		written[job.ID], overlaps = true, overlaps || f.has(job.Job)
	}
	var lacking []api.Deletion
	for _, job := range stored {
		// A server that ignored a filter must not widen what is deleted.
		if f.has(job.Job) && !written[job.ID] {
			lacking = append(lacking, api.Deletion{ID: job.ID, ExpectedVersion: job.Status.Version})
		}
	}
	// An empty file, the wrong file and the wrong selection all look like this.
	if len(lacking) > 0 && !overlaps && !f.AllowEmpty {
		return nil, invalid("the files have no job of %s, so --prune would delete its %s; if that is meant, add --allow-empty", f.describe(), counted(len(lacking), "job"))
	}
	slices.SortFunc(lacking, func(a, b api.Deletion) int { return cmp.Compare(a.ID, b.ID) })
	return lacking, nil
}

// readFiles returns the contents of all files, or the mistakes of all files.
func readFiles(paths []string, streams Streams, zones schedule.Zones) (jobfile.Contents, error) {
	var contents jobfile.Contents
	var all jobfile.Mistakes
	for i, path := range paths {
		if slices.Contains(paths[:i], path) {
			return contents, invalid("-f %s is given twice", path)
		}
		var read jobfile.Contents
		err := withFile(path, streams, func(name string, input io.Reader) (err error) {
			read, err = jobfile.Read(name, input)
			return err
		})
		if mistakes, ok := errors.AsType[jobfile.Mistakes](err); ok {
			all = append(all, mistakes...)
		} else if err != nil {
			return contents, invalid("%w", err)
		}
		contents.Jobs, contents.Calendars = append(contents.Jobs, read.Jobs...), append(contents.Calendars, read.Calendars...)
	}
	if mistakes, ok := errors.AsType[jobfile.Mistakes](contents.Check(time.Now(), zones)); ok {
		all = append(all, mistakes...)
	}
	if len(all) > 0 {
		return contents, all
	}
	return contents, nil
}

// refusalOf puts the server's answer to a call in the terms of the files.
func refusalOf(err error, call batch) error {
	err = locate(err, call.jobs)
	if slices.ContainsFunc(call.jobs, func(job jobfile.Job) bool { return job.Version != 0 }) {
		err = advise(err, "If a job has been edited since it was printed, print it again, or remove its status to overwrite that edit.", exitConflict)
	}
	return err
}

// locate traces the fields that the server refused, such as jobs[2].schedule.at,
// back to their files. It returns err as it is if any belongs to no job.
func locate(err error, batch []jobfile.Job) error {
	problem, ok := errors.AsType[*api.Problem](err)
	if !ok || len(problem.Errors) == 0 {
		return err
	}
	var mistakes jobfile.Mistakes
	for _, refused := range problem.Errors {
		var index int
		if _, scanErr := fmt.Sscanf(refused.Path, "jobs[%d]", &index); scanErr != nil || index < 0 || index >= len(batch) {
			return err
		}
		_, field, _ := strings.Cut(refused.Path, ".")
		mistakes = append(mistakes, batch[index].Mistake(field, refused.Cause))
	}
	f := classify(err)
	return &failure{code: f.code, err: mistakes, advice: f.advice}
}
