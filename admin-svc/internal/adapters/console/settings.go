package console

import (
	"cmp"
	"context"
	"net/url"

	"github.com/hotaru/hotaru/admin-svc/internal/app"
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

// nameToSave returns the name of what is edited, or else the one that was typed.
func (in *input) nameToSave(edited string) string { return cmp.Or(edited, in.text("name")) }
