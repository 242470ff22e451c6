package console

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/hotaru/hotaru/admin-svc/internal/app/audit"
	"github.com/hotaru/hotaru/admin-svc/internal/app/identity"
	"github.com/hotaru/hotaru/admin-svc/internal/app/jobs"
	"github.com/hotaru/hotaru/contracts/api"
	"github.com/hotaru/hotaru/contracts/spec"
	"github.com/hotaru/hotaru/shared/domain/fault"
	"github.com/hotaru/hotaru/shared/domain/job"
	"github.com/hotaru/hotaru/shared/domain/text"
)

type editorPage struct {
	// Handlers has the handlers of each connected executor.
	Handlers map[string][]string
}

func (s *server) newJob(r *request) (*form, error) {
	if !r.MayInSomeGroup(identity.Edit) {
		return nil, r.require(identity.Edit, audit.Action{Name: jobs.ActionSave})
	}
	doc := spec.Job{
		Executor: r.Query("executor"), Handler: r.Query("handler"),
		Schedule: spec.Schedule{Cron: "0 0 2 * * *", Zone: r.viewerZone.String()},
	}
	if roles := r.Me().Roles; !r.May(identity.Edit, "default") {
		doc.Group = roles[slices.IndexFunc(roles, func(g api.Grant) bool { return r.May(identity.Edit, g.Group) })].Group
	}
	if model := r.Query("like"); model != "" {
		found, err := s.Jobs.Get(r.ctx, r.caller, model)
		if err != nil {
			return nil, err
		}
		doc = found.Job
		doc.ID = ""
	}
	return s.editor(r, form{Title: r.T("New job"), Submit: r.T("Create job"), Back: "/jobs"}, api.Job{Job: doc})
}

func (s *server) editJob(r *request) (*form, error) {
	found, f, err := s.jobForm(r, identity.Edit, jobs.ActionSave, r.T("Edit"))
	if err != nil {
		return nil, err
	}
	f.Submit = r.T("Save")
	return s.editor(r, f, found)
}

func (s *server) editor(r *request, f form, subject api.Job) (*form, error) {
	handlers, err := s.Cluster.Handlers(r.ctx, r.caller)
	if err != nil {
		return nil, err
	}
	calendars, err := s.Calendars.List(r.ctx, r.caller, unpaged)
	var calendarNames []string
	for _, each := range calendars.Items {
		calendarNames = append(calendarNames, each.Name)
	}
	fields, isNew := r.jobFields(slices.Sorted(maps.Keys(handlers)), calendarNames), subject.ID == ""
	if !isNew {
		fields = slices.DeleteFunc(fields, func(f field) bool { return slices.Contains(creationOnly, f.Name) })
	}
	f.Template, f.Extra, f.Values = "editor", editorPage{Handlers: handlers}, valuesOf(subject.Job, fields)
	f.Fields = slices.Concat(fields, []field{r.reasonField()})
	f.expectVersion(cmp.Or(subject.Status.Version, api.Absent))
	f.Do = func(in *input) (formResult, error) {
		edit := api.Job{Job: in.document(), Status: api.JobStatus{Version: api.Absent}}
		if !isNew {
			edit.ID, edit.Status.Version = subject.ID, in.expectedVersion()
		}
		if err := in.faults.Err(); err != nil {
			return formResult{}, err
		}
		if !isNew && edit.Status.Version != subject.Status.Version {
			in.values.Set(versionField.Name, strconv.FormatInt(subject.Status.Version, 10))
			return formResult{}, r.editConflict(subject, edit.Job)
		}
		saved, err := s.Jobs.Put(r.ctx, r.caller, edit.ID, edit, in.text("reason"))
		if isNew {
			err = explainNameTaken(err, "id", r.T("A job with this id exists already."), func() error {
				_, err := s.Jobs.Get(r.ctx, r.caller, edit.ID)
				return err
			})
		}
		message := []string{r.T("Saved as version %d.", saved.Status.Version)}
		if saved.Outcome == api.Unchanged {
			message[0] = r.T("Nothing had changed.")
		}
		message = append(message, r.translateWarnings(saved.Warnings, saved.CodedWarnings)...)
		return formResult{Message: strings.Join(message, " "), RedirectTo: pathOf("/jobs", edit.ID)}, err
	}
	return &f, err
}

// editConflict says what saving an edit once more would do to the version that was saved meanwhile.
func (r *request) editConflict(current api.Job, edit spec.Job) error {
	lines := []string{r.T("Version %d was saved while you were editing. Saving again changes it like this:", current.Status.Version)}
	for _, d := range job.Differences(current.Job, edit) {
		lines = append(lines, fmt.Sprintf("%s: %.200s → %.200s", d.Path, cmp.Or(d.Before, "–"), cmp.Or(d.After, "–")))
	}
	return fault.With(fault.Conflict, text.Plain(strings.Join(lines, "\n")))
}

type previewPart struct {
	Sentence, Zone   string
	Times            []time.Time
	Warnings, Causes []string
}

// previewSchedule answers the editor as the schedule is typed. A mistake is an answer too.
func (s *server) previewSchedule(r *request) (page, error) {
	fields := slices.DeleteFunc(r.jobFields(nil, nil), func(f field) bool { return !strings.HasPrefix(f.Name, kindField) })
	in := &input{request: r, fields: fields, values: r.http.PostForm}
	doc := in.document().Schedule
	part, err := previewPart{Zone: doc.Zone}, in.faults.Err()
	if err == nil {
		var preview api.Preview
		preview, err = s.Calendars.Preview(r.ctx, r.caller, api.PreviewRequest{Schedule: doc}, r.Now())
		part.Sentence, part.Times = r.Describe(doc), preview.Times
		part.Warnings = r.translateWarnings(preview.Warnings, preview.CodedWarnings)
	}
	if refusal, ok := errors.AsType[*fault.Error](err); ok && refusal.Kind == fault.Invalid {
		part, err = previewPart{}, nil
		for _, invalid := range refusal.Fields {
			label := invalid.Path
			if at := slices.IndexFunc(fields, func(f field) bool { return f.Name == invalid.Path }); at >= 0 {
				label = fields[at].Label
			}
			part.Causes = append(part.Causes, label+": "+r.translate(invalid.Cause, invalid.Coded))
		}
	}
	return page{Template: "preview", Title: r.T("Schedule"), Data: part}, err
}
