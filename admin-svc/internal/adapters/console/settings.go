package console

import (
	"context"
	"net/url"

	"github.com/hotaru/hotaru/admin-svc/internal/app"
	"github.com/hotaru/hotaru/shared/domain/fault"
)

// named starts the form of an action on what the query names, in a part of the settings.
func (v *visit) named(back, title, intro string) (string, form) {
	name := v.query.Get("name")
	return name, form{Title: title, Submit: title, Subject: name, Intro: intro, Back: back, Values: url.Values{}}
}

// deletion is the form that deletes what the query names.
func (v *visit) deletion(back, action, intro string, remove func(context.Context, app.Caller, string, string) error) (*form, error) {
	name, f := v.named(back, v.T("Delete"), intro)
	f.Danger = true
	return v.confirmation(f, v.T("Deleted %s.", name), func(reason string) error { return remove(v.ctx, v.caller, name, reason) }), v.administer(action, name)
}

// nameToSave returns the name of what is edited, or else the new one, unless find finds that it is taken.
func (in *input) nameToSave(edited string, find func(name string) error) (string, error) {
	if edited != "" {
		return edited, nil
	}
	err := find(in.text("name"))
	if fault.Is(err, fault.NotFound) {
		return in.text("name"), nil
	} else if err == nil {
		in.faults.Add("name", "%s", in.T("This name is taken."))
		err = in.faults.Err()
	}
	return "", err
}
