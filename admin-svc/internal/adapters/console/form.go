package console

import (
	"crypto/rand"
	"errors"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/hotaru/hotaru/contracts/api"
	"github.com/hotaru/hotaru/contracts/spec"
	"github.com/hotaru/hotaru/shared/domain/fault"
)

// form is an action: what it asks, and what it then does. It is a page of its own, or fills a dialog.
type form struct {
	// Template is "form" unless it is set.
	Template                      string
	Title, Subject, Intro, Submit string
	Danger                        bool
	// Back is the page that it belongs to.
	Back   string
	Fields []field
	// Values has what the fields start with, and after a refusal what was sent.
	Values url.Values
	// Extra is for its own template.
	Extra any
	Do    func(*input) (outcome, error)

	Refusal string
	causes  map[string][]string
}

// outcome is what follows an action.
type outcome struct {
	Message string
	// To is the next page. Without one, the visitor is back where the form was opened.
	To string
	// Secret and Results are shown at once, since no page could show them later.
	Secret  string
	Results []api.BulkResult
	// Again shows the form again, as a dry run does.
	Again bool
}

// The kinds of field. One of no kind is a line of text.
const (
	passwordField = "password"
	numberField   = "number"
	timeField     = "datetime-local"
	hiddenField   = "hidden"
	areaField     = "area"
	codeField     = "code"
	checkField    = "check"
	choiceField   = "choice"
	checksField   = "checks"
	// listField has one entry on each line.
	listField = "list"
	// pairsField is rows of a name and a value, which is a choice if there are options.
	pairsField = "pairs"
)

// field is named by the path that a fault would give it.
type field struct {
	Name, Label, Kind, Hint, Placeholder string
	// Options of a line of text are only suggestions.
	Options  []option
	Required bool
	// Default is what the first option of a choice stands for.
	Default string
	// When, if set, must all hold for the field to apply.
	When []condition
	// Zone is that of a time.
	Zone *time.Location
}

type option struct{ Value, Label string }

// condition holds if a field has one of some values.
type condition struct {
	Field string   `json:"field"`
	Is    []string `json:"is"`
}

func (f field) applies(values url.Values) bool {
	return !slices.ContainsFunc(f.When, func(c condition) bool { return !slices.Contains(c.Is, values.Get(c.Field)) })
}

func (v *visit) options(values ...string) []option {
	options := make([]option, len(values))
	for i, value := range values {
		options[i] = option{value, v.tongue().word(value)}
	}
	return options
}

func suggestions(values ...string) []option {
	options := make([]option, len(values))
	for i, value := range values {
		options[i].Value = value
	}
	return options
}

func (v *visit) reasonField() field {
	return field{Name: "reason", Label: v.T("Reason"), Hint: v.T("Optional. It goes to the audit log.")}
}

// onceField holds a key under which sending the form twice does the work once.
var onceField = field{Name: "once", Kind: hiddenField}

// filledField is a field as a template shows it.
type filledField struct {
	field
	Value   string
	Values  []string
	Pairs   []pair
	Causes  []string
	Applies bool
}

type pair struct{ Name, Value string }

// Has reports whether a box is ticked.
func (f filledField) Has(value string) bool { return slices.Contains(f.Values, value) }

// Filled returns the fields whose names start with any of the prefixes, or with none given, all.
func (f *form) Filled(prefixes ...string) (filled []filledField) {
	for _, each := range f.Fields {
		top, _, _ := strings.Cut(each.Name, ".")
		if len(prefixes) > 0 && !slices.Contains(prefixes, each.Name) && !slices.Contains(prefixes, top+".") {
			continue
		}
		shown := filledField{field: each, Value: f.Values.Get(each.Name), Values: f.Values[each.Name], Causes: f.causes[each.Name], Applies: each.applies(f.Values)}
		switch {
		case each.Name == onceField.Name && shown.Value == "":
			shown.Value = rand.Text()
		case each.Kind == passwordField && shown.Value != spec.Masked:
			shown.Value = ""
		case each.Default != "" && shown.Value == each.Default:
			// A document that spells its default out stays as it is.
			shown.Options = slices.Concat([]option{{each.Default, each.Options[0].Label}}, each.Options[1:])
		case each.Kind == pairsField:
			// The empty row is for the next entry.
			shown.Pairs = append(pairsOf(f.Values, each.Name), pair{})
		}
		filled = append(filled, shown)
	}
	return filled
}

// Unfolded reports whether any of those fields has a value or a fault.
func (f *form) Unfolded(prefixes ...string) bool {
	return slices.ContainsFunc(f.Filled(prefixes...), func(each filledField) bool {
		return each.Value != "" || len(each.Pairs) > 1 || len(each.Causes) > 0
	})
}

func pairsOf(values url.Values, name string) (pairs []pair) {
	names, texts := values[name+":name"], values[name+":value"]
	for i := range min(len(names), len(texts)) {
		if names[i] != "" || texts[i] != "" {
			pairs = append(pairs, pair{names[i], texts[i]})
		}
	}
	return pairs
}

func setPairs(values url.Values, name string, entries map[string]string) {
	for _, key := range slices.Sorted(maps.Keys(entries)) {
		values.Add(name+":name", key)
		values.Add(name+":value", entries[key])
	}
}

// blame puts each cause beside its field, and what concerns no field that is shown above them all.
func (f *form) blame(v *visit, refusal *fault.Error) {
	f.causes = map[string][]string{}
	general := []string{v.say(refusal.Message)}
	for _, wrong := range refusal.Fields {
		owner := ""
		for _, each := range f.Fields {
			rest, inside := strings.CutPrefix(wrong.Path, each.Name)
			if inside && (rest == "" || rest[0] == '.' || rest[0] == '[') && len(each.Name) > len(owner) && each.Kind != hiddenField && each.applies(f.Values) {
				owner = each.Name
			}
		}
		cause := v.say(wrong.Cause)
		if owner != wrong.Path {
			cause = wrong.Path + ": " + cause
		}
		if owner == "" {
			general = append(general, cause)
		} else {
			f.causes[owner] = append(f.causes[owner], cause)
		}
	}
	f.Refusal = strings.TrimSpace(strings.Join(general, "\n"))
	if f.Refusal == "" {
		f.Refusal = v.T("Nothing was changed. See the marked fields.")
	}
}

// form serves an action. build refuses a caller who could not carry it out.
func (s *server) form(build func(*visit) (*form, error)) func(*visit) error {
	return func(v *visit) error {
		f, err := build(v)
		if err != nil {
			return err
		}
		p, status := page{Template: f.Template, Title: f.Title, Data: f}, http.StatusOK
		if p.Template == "" {
			p.Template = "form"
		}
		if v.r.Method != http.MethodPost {
			return s.show(v, status, p)
		}
		in := &input{visit: v, fields: f.Fields, values: v.r.PostForm, before: f.Values}
		done, err := f.Do(in)
		err = in.explainStale(err)
		f.Values = in.values
		switch refusal, refused := errors.AsType[*fault.Error](err); {
		case err != nil:
			status, f.Refusal = s.explain(v, err)
			if refused {
				f.blame(v, refusal)
			}
			// A refusal uses its key up. With no answer the work may be done, and only the same key is safe.
			if status < http.StatusInternalServerError {
				f.Values.Del(onceField.Name)
			}
		case done.Secret != "" || done.Results != nil:
			p.Template, f.Extra = "outcome", done
		case !done.Again:
			v.flash(done.Message)
			if done.To == "" && !v.inDialog() {
				done.To = f.Back
			}
			v.redirect(done.To)
			return nil
		}
		return s.show(v, status, p)
	}
}

// confirmation is an action that asks only for a reason.
func (v *visit) confirmation(f form, message string, do func(reason string) error) *form {
	f.Fields = []field{v.reasonField()}
	f.Do = func(in *input) (outcome, error) { return outcome{Message: message}, do(in.text("reason")) }
	return &f
}
