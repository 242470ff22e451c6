package console

import (
	"slices"
	"strings"

	"github.com/hotaru/hotaru/contracts/api"
	"github.com/hotaru/hotaru/contracts/spec"
)

const calendarsPath = "/settings/calendars"

var weekdays = []string{"monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"}

func (s *server) calendars(v *visit) (page, error) {
	calendars, err := s.Calendars.List(v.ctx, v.caller, v.whole())
	return page{Template: "calendars", Title: v.T("Calendars"), Data: calendars}, err
}

// editCalendar makes a new calendar if the query names none.
func (s *server) editCalendar(v *visit) (*form, error) {
	name, f := v.named(calendarsPath, v.T("Edit"), "")
	if err := v.administer("calendar.save", name); err != nil {
		return nil, err
	}
	days := v.T("One on each line: 2027-02-05, or 2027-02-05..2027-02-12.")
	f.Submit, f.Fields = v.T("Save"), []field{
		{Name: "description", Label: v.T("Description")},
		{Name: "weekend", Label: v.T("Excluded each week"), Kind: checksField, Options: v.options(weekdays...)},
		{Name: "excluded", Label: v.T("Excluded days"), Kind: listField, Hint: days},
		{Name: "working", Label: v.T("Working days"), Kind: listField, Hint: v.T("These are never excluded.") + " " + days},
		v.reasonField(),
	}
	if name == "" {
		f.Title, f.Fields = v.T("New calendar"), slices.Insert(f.Fields, 0, field{Name: "name", Label: v.T("Name"), Required: true})
		f.expect(api.Absent)
	} else {
		doc, err := s.Calendars.Get(v.ctx, v.caller, name)
		if err != nil {
			return nil, err
		}
		f.expect(doc.Version)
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
	f.Do = func(in *input) (outcome, error) {
		_, err := s.Calendars.Put(v.ctx, v.caller, in.nameToSave(name), spec.Calendar{
			Description: in.text("description"), Weekend: in.values["weekend"], Excluded: in.list("excluded"), Working: in.list("working"),
			ExpectedVersion: in.expected(),
		}, in.text("reason"))
		if name == "" {
			err = blameName(err, "name", v.T("This name is taken."), func() error {
				_, err := s.Calendars.Get(v.ctx, v.caller, in.text("name"))
				return err
			})
		}
		return outcome{Message: v.T("Saved.")}, err
	}
	return &f, nil
}

func (s *server) deleteCalendar(v *visit) (*form, error) {
	return v.deletion(calendarsPath, "calendar.delete", v.T("A calendar that a job names cannot be deleted."), s.Calendars.Delete)
}
