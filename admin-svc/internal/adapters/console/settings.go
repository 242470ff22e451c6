package console

import (
	"cmp"
	"context"
	"net/url"

	"github.com/hotaru/hotaru/admin-svc/internal/app/identity"
)

// namedForm starts the form of an action on what the query names, in a part of the settings.
func (r *request) namedForm(back, title, intro string) (string, form) {
	name := r.query.Get("name")
	return name, form{Title: title, Submit: title, Subject: name, Intro: intro, Back: back, Values: url.Values{}}
}

// deleteForm is the form that deletes what the query names.
func (r *request) deleteForm(
	back, action, intro string, remove func(context.Context, identity.Caller, string, string) error,
) (*form, error) {
	name, f := r.namedForm(back, r.T("Delete"), intro)
	f.Danger = true
	do := func(reason string) error { return remove(r.ctx, r.caller, name, reason) }
	return r.reasonForm(f, r.T("Deleted %s.", name), do), r.requireAdmin(action, name)
}

// nameToSave returns the name of what is edited, or else the one that was typed.
func (in *input) nameToSave(edited string) string { return cmp.Or(edited, in.text("name")) }
