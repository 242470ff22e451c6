package cli

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/hotaru/hotaru/contracts/api"
	"github.com/hotaru/hotaru/contracts/spec"
	"github.com/hotaru/hotaru/deployments/internal/cli/exit"
	"github.com/hotaru/hotaru/deployments/internal/cli/format"
	"github.com/hotaru/hotaru/deployments/internal/cli/input"
	"github.com/hotaru/hotaru/deployments/internal/cli/output"
	"github.com/hotaru/hotaru/deployments/internal/cli/remote"
	"github.com/hotaru/hotaru/deployments/internal/jobfile"
	"github.com/hotaru/hotaru/shared/domain/schedule"
)

// fileFlags is embedded in plan and apply, so that the same command line means the same to both.
type fileFlags struct {
	Files []string `name:"file" short:"f" required:"" sep:"none" placeholder:"FILE" help:"A YAML or JSON file, or - for standard input. Repeatable."`
	Prune bool     `help:"Delete the selected jobs that are in none of the files. It needs --label, --group, --executor or --all."`
	selectionFlags
	All        bool `help:"Select every job that you can read."`
	AllowEmpty bool `help:"Prune even if the files have none of the selected jobs, so that all are deleted."`
}

// changeSet is the jobs and calendars that the files would save, and the jobs that --prune would delete.
type changeSet struct {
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

func (c calendarChange) isChange() bool { return c.Outcome != api.Unchanged }

// readChanges reads the files, and changes nothing.
func (f fileFlags) readChanges(ctx context.Context, hotaru *remote.Server, streams Streams, out *output.Printer) (p changeSet, err error) {
	switch {
	case f.Prune && f.All == f.given():
		return p, exit.Invalidf("--prune needs to know which jobs the files stand for: give --label, --group or --executor, or else --all")
	case !f.Prune && (f.All || f.given() || f.AllowEmpty):
		return p, exit.Invalidf("--label, --group, --executor, --all and --allow-empty only say what --prune deletes")
	}
	out.Status("Reading the files...")
	zones := remote.BuiltInFirst{Server: hotaru.TimeZones}
	contents, err := input.Interruptibly(ctx, func() (jobfile.Contents, error) {
		return readFiles(f.Files, streams, zones)
	})
	if err != nil {
		return p, err
	}
	p.jobs = contents.Jobs
	for _, cal := range contents.Calendars {
		change, err := compareCalendar(ctx, hotaru, cal.Calendar)
		if err != nil {
			return p, err
		}
		p.calendars = append(p.calendars, change)
	}
	if f.Prune {
		p.pruned, err = f.jobsToPrune(ctx, hotaru, p.jobs)
	}
	return p, err
}

func compareCalendar(ctx context.Context, hotaru *remote.Server, doc spec.Calendar) (calendarChange, error) {
	change := calendarChange{Name: doc.Name, Outcome: api.Created, doc: doc}
	stored, err := hotaru.Calendar(ctx, doc.Name)
	if err != nil {
		if exit.Classify(err).Code == exit.NotFound {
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

// jobsToPrune asks the server for the selected jobs that the files lack.
func (f fileFlags) jobsToPrune(ctx context.Context, hotaru *remote.Server, jobs []jobfile.Job) ([]api.Deletion, error) {
	request := api.PruneRequest{Selector: f.selector(), All: f.All, AllowEmpty: f.AllowEmpty}
	for _, job := range jobs {
		request.Keep = append(request.Keep, api.KeptJob{ID: job.ID, Group: job.Group, Executor: job.Executor, Labels: job.Labels})
	}
	plan, err := hotaru.PlanPrune(ctx, request)
	if problem, ok := errors.AsType[*api.Problem](err); ok && problem.Code == "prune-would-delete-all" && len(problem.Args) == 1 {
		count, _ := strconv.Atoi(problem.Args[0].Text) // The code fixes its arguments.
		return nil, exit.Invalidf("the files have no job of %s, so --prune would delete its %s; if that is meant, add --allow-empty",
			f.describe(), format.Count(count, "job"))
	}
	return plan.Delete, err
}

// readFiles returns the contents of all files, or the mistakes of all files.
func readFiles(paths []string, streams Streams, zones schedule.Zones) (jobfile.Contents, error) {
	var contents jobfile.Contents
	var all jobfile.Mistakes
	for i, path := range paths {
		if slices.Contains(paths[:i], path) {
			return contents, exit.Invalidf("-f %s is given twice", path)
		}
		var read jobfile.Contents
		err := input.WithFile(path, streams.In, func(name string, source io.Reader) (err error) {
			read, err = jobfile.Read(name, source)
			return err
		})
		if mistakes, ok := errors.AsType[jobfile.Mistakes](err); ok {
			all = append(all, mistakes...)
		} else if err != nil {
			return contents, exit.Invalidf("%w", err)
		}
		contents.Jobs = append(contents.Jobs, read.Jobs...)
		contents.Calendars = append(contents.Calendars, read.Calendars...)
	}
	if mistakes, ok := errors.AsType[jobfile.Mistakes](contents.Check(time.Now(), zones)); ok {
		all = append(all, mistakes...)
	}
	if len(all) > 0 {
		return contents, all
	}
	return contents, nil
}

// explainRefusal adds the files' names and lines to the server's refusal of a batch.
func explainRefusal(err error, call batch) error {
	err = locateInFiles(err, call.jobs)
	if slices.ContainsFunc(call.jobs, func(job jobfile.Job) bool { return job.Version != 0 }) {
		err = exit.Advise(err, "If a job has been edited since it was printed, print it again, "+
			"or remove its status to overwrite that edit.", exit.Conflict)
	}
	return err
}

// locateInFiles traces the fields that the server refused, such as jobs[2].schedule.at,
// back to their files. It returns err as it is if any belongs to no job.
func locateInFiles(err error, batch []jobfile.Job) error {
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
	f := exit.Classify(err)
	return &exit.Error{Code: f.Code, Err: mistakes, Advice: f.Advice}
}
