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

	"github.com/hotaru/hotaru/admin-svc/internal/app"
	"github.com/hotaru/hotaru/contracts/api"
	"github.com/hotaru/hotaru/contracts/spec"
	"github.com/hotaru/hotaru/shared/domain/fault"
	"github.com/hotaru/hotaru/shared/domain/job"
)

type editorPage struct {
	New bool
	// Offers has the handlers of each connected executor.
	Offers map[string][]string
}

// offers returns the handlers that the instances of each executor offer.
func (s *server) offers(v *visit) (map[string][]string, error) {
	executors, err := s.Cluster.Executors(v.ctx, v.caller, unpaged)
	offers := map[string][]string{}
	for _, executor := range executors.Items {
		var handlers []string
		for _, instance := range executor.Instances {
			handlers = append(handlers, instance.Handlers...)
		}
		offers[executor.Name] = distinct(handlers)
	}
	return offers, err
}

func (s *server) newJob(v *visit) (*form, error) {
	if !v.MaySomewhere(app.Edit) {
		return nil, v.require(app.Edit, app.Act{Action: "job.save"})
	}
	doc := spec.Job{Executor: v.Query("executor"), Handler: v.Query("handler"), Schedule: spec.Schedule{Cron: "0 0 2 * * *", Zone: v.viewerZone.String()}}
	if roles := v.Me().Roles; !v.May(app.Edit, "default") {
		doc.Group = roles[slices.IndexFunc(roles, func(g api.Grant) bool { return v.May(app.Edit, g.Group) })].Group
	}
	if model := v.Query("like"); model != "" {
		found, err := s.Jobs.Get(v.ctx, v.caller, model)
		if err != nil {
			return nil, err
		}
		doc = found.Job
		doc.ID = ""
	}
	return s.editor(v, form{Title: v.T("New job"), Submit: v.T("Create job"), Back: "/jobs"}, api.Job{Job: doc})
}

func (s *server) editJob(v *visit) (*form, error) {
	found, f, err := s.jobForm(v, app.Edit, "job.save", v.T("Edit"))
	if err != nil {
		return nil, err
	}
	f.Submit = v.T("Save")
	return s.editor(v, f, found)
}

func (s *server) editor(v *visit, f form, of api.Job) (*form, error) {
	offers, err := s.offers(v)
	if err != nil {
		return nil, err
	}
	calendars, err := s.Calendars.List(v.ctx, v.caller, unpaged)
	var calendarNames []string
	for _, each := range calendars.Items {
		calendarNames = append(calendarNames, each.Name)
	}
	fields, isNew := v.jobFields(slices.Sorted(maps.Keys(offers)), calendarNames), of.ID == ""
	f.Template, f.Extra, f.Values = "editor", editorPage{New: isNew, Offers: offers}, valuesOf(of.Job, fields)
	f.Fields = slices.Concat(fields, []field{v.reasonField()})
	f.expect(cmp.Or(of.Status.Version, api.Absent))
	f.Do = func(in *input) (outcome, error) {
		edit := api.Job{Job: in.document(), Status: api.JobStatus{Version: api.Absent}}
		if !isNew {
			edit.ID, edit.Status.Version = of.ID, in.expected()
		}
		if err := in.faults.Err(); err != nil {
			return outcome{}, err
		}
		if !isNew && edit.Status.Version != of.Status.Version {
			in.values.Set(versionField.Name, strconv.FormatInt(of.Status.Version, 10))
			return outcome{}, v.overtaken(of, edit.Job)
		}
		saved, err := s.Jobs.Put(v.ctx, v.caller, edit.ID, edit, in.text("reason"))
		if isNew {
			err = blameName(err, "id", v.T("A job with this id exists already."), func() error {
				_, err := s.Jobs.Get(v.ctx, v.caller, edit.ID)
				return err
			})
		}
		message := []string{v.T("Saved as version %d.", saved.Status.Version)}
		if saved.Outcome == api.Unchanged {
			message[0] = v.T("Nothing had changed.")
		}
		for _, warning := range saved.Warnings {
			message = append(message, v.say(warning))
		}
		return outcome{Message: strings.Join(message, " "), To: pathOf("/jobs", edit.ID)}, err
	}
	return &f, err
}

// overtaken says what saving an edit once more would do to the version that was saved meanwhile.
func (v *visit) overtaken(current api.Job, edit spec.Job) error {
	lines := []string{v.T("Version %d was saved while you were editing. Saving again changes it like this:", current.Status.Version)}
	for _, d := range job.Differences(current.Job, edit) {
		lines = append(lines, fmt.Sprintf("%s: %.200s → %.200s", d.Path, cmp.Or(d.Before, "–"), cmp.Or(d.After, "–")))
	}
	return fault.New(fault.Conflict, "%s", strings.Join(lines, "\n"))
}

type previewPart struct {
	Sentence, Zone   string
	Times            []time.Time
	Warnings, Causes []string
}

// previewSchedule answers the editor as the schedule is typed. A mistake is an answer too.
func (s *server) previewSchedule(v *visit) (page, error) {
	fields := slices.DeleteFunc(v.jobFields(nil, nil), func(f field) bool { return !strings.HasPrefix(f.Name, kindField) })
	in := &input{visit: v, fields: fields, values: v.r.PostForm}
	doc := in.document().Schedule
	part, err := previewPart{Zone: doc.Zone}, in.faults.Err()
	if err == nil {
		var preview api.Preview
		preview, err = s.Calendars.Preview(v.ctx, v.caller, api.PreviewRequest{Schedule: doc}, v.Now())
		part.Sentence, part.Times, part.Warnings = v.Describe(doc), preview.Times, preview.Warnings
	}
	if refusal, ok := errors.AsType[*fault.Error](err); ok && refusal.Kind == fault.Invalid {
		part, err = previewPart{}, nil
		for _, wrong := range refusal.Fields {
			label := wrong.Path
			if at := slices.IndexFunc(fields, func(f field) bool { return f.Name == wrong.Path }); at >= 0 {
				label = fields[at].Label
			}
			part.Causes = append(part.Causes, label+": "+v.say(wrong.Cause))
		}
	}
	return page{Template: "preview", Title: v.T("Schedule"), Data: part}, err
}
