package console

import (
	"slices"
	"strings"

	"github.com/hotaru/hotaru/contracts/api"
	"github.com/hotaru/hotaru/contracts/spec"
	"github.com/hotaru/hotaru/shared/domain/auditlog"
)

const calendarsPath = "/settings/calendars"

var weekdays = []string{"monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"}

func (s *server) calendars(r *request) (page, error) {
	calendars, err := s.Calendars.List(r.ctx, r.caller, r.largePaging())
	return page{Template: "calendars", Title: r.T("Calendars"), Data: calendars}, err
}

// editCalendar makes a new calendar if the query names none.
func (s *server) editCalendar(r *request) (*form, error) {
	name, f := r.namedForm(calendarsPath, r.T("Edit"), "")
	if err := r.requireAdmin(auditlog.SaveCalendar, name); err != nil {
		return nil, err
	}
	days := r.T("One on each line: 2027-02-05, or 2027-02-05..2027-02-12.")
	f.Submit, f.Fields = r.T("Save"), []field{
		{Name: "description", Label: r.T("Description")},
		{Name: "weekend", Label: r.T("Excluded each week"), Kind: checksField, Options: r.options(weekdays...)},
		{Name: "excluded", Label: r.T("Excluded days"), Kind: listField, Hint: days},
		{Name: "working", Label: r.T("Working days"), Kind: listField, Hint: r.T("These are never excluded.") + " " + days},
		r.reasonField(),
	}
	if name == "" {
		f.Title, f.Fields = r.T("New calendar"), slices.Insert(f.Fields, 0, field{Name: "name", Label: r.T("Name"), Required: true})
		f.expectVersion(api.Absent)
	} else {
		doc, err := s.Calendars.Get(r.ctx, r.caller, name)
		if err != nil {
			return nil, err
		}
		f.expectVersion(doc.Version)
		f.Values.Set("description", doc.Description)
		f.Values.Set("excluded", strings.Join(doc.Excluded, "\n"))
		f.Values.Set("working", strings.Join(doc.Working, "\n"))
		for _, weekday := range weekdays {
			// A file may have written it short, or in capitals.
			if slices.ContainsFunc(doc.Weekend, func(written string) bool {
				return strings.HasPrefix(weekday, strings.ToLower(strings.TrimSpace(written)))
			}) {
				f.Values.Add("weekend", weekday)
			}
		}
	}
	f.Do = func(in *input) (formResult, error) {
		_, err := s.Calendars.Put(r.ctx, r.caller, in.nameToSave(name), spec.Calendar{
			Description: in.text("description"), Weekend: in.values["weekend"], Excluded: in.list("excluded"), Working: in.list("working"),
			ExpectedVersion: in.expectedVersion(),
		}, in.text("reason"))
		if name == "" {
			err = explainNameTaken(err, "name", r.T("This name is taken."), func() error {
				_, err := s.Calendars.Get(r.ctx, r.caller, in.text("name"))
				return err
			})
		}
		return formResult{Message: r.T("Saved.")}, err
	}
	return &f, nil
}

func (s *server) deleteCalendar(r *request) (*form, error) {
	return r.deleteForm(calendarsPath, auditlog.DeleteCalendar, r.T("A calendar that a job names cannot be deleted."), s.Calendars.Delete)
}
