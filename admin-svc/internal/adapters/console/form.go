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
	Do    func(*input) (formResult, error)

	Refusal string
	causes  map[string][]string
}

// formResult is what follows an action.
type formResult struct {
	Message string
	// RedirectTo is the next page. Without one, the user is back where the form was opened.
	RedirectTo string
	// Secret and Results are shown at once, since no page could show them later.
	Secret  string
	Results []api.BulkResult
	// ShowAgain shows the form again, as a dry run does.
	ShowAgain bool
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
	// jsonField holds, as JSON, a value whose type has no other kind of field.
	jsonField = "json"
)

// field is named by the path that a fault would give it.
type field struct {
	Name, Label, Kind, Hint, Placeholder string
	// Section is where the job editor shows the field. It is empty for a field that is no part of the job.
	Section string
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

func (r *request) options(values ...string) []option {
	options := make([]option, len(values))
	for i, value := range values {
		options[i] = option{value, r.locale().Word(value)}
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

func (r *request) reasonField() field {
	return field{Name: "reason", Label: r.T("Reason"), Hint: r.T("Optional. It goes to the audit log.")}
}

// idempotencyKeyField holds a key under which sending the form twice does the work once.
var idempotencyKeyField = field{Name: "once", Kind: hiddenField}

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

// Filled returns the fields of the sections, or with none given, all fields.
func (f *form) Filled(sections ...string) (filled []filledField) {
	for _, each := range f.Fields {
		if len(sections) > 0 && !slices.Contains(sections, each.Section) {
			continue
		}
		shown := filledField{
			field: each, Value: f.Values.Get(each.Name), Values: f.Values[each.Name],
			Causes: f.causes[each.Name], Applies: each.applies(f.Values),
		}
		switch {
		case each.Name == idempotencyKeyField.Name && shown.Value == "":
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

// fold is a section that can be folded away.
type fold struct {
	Title  string
	Fields []filledField
}

// Fold returns a section under a title.
func (f *form) Fold(section, title string) fold { return fold{Title: title, Fields: f.Filled(section)} }

// IsOpen reports whether any of the fields has a value or a fault.
func (f fold) IsOpen() bool {
	return slices.ContainsFunc(f.Fields, func(each filledField) bool {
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

// showRefusal puts each cause beside its field. A cause that belongs to no visible field goes above them all.
func (f *form) showRefusal(r *request, refusal *fault.Error) {
	f.causes = map[string][]string{}
	general := []string{r.translate(refusal.Message, refusal.Coded)}
	for _, invalid := range refusal.Fields {
		owner := ""
		for _, each := range f.Fields {
			rest, inside := strings.CutPrefix(invalid.Path, each.Name)
			inside = inside && (rest == "" || rest[0] == '.' || rest[0] == '[')
			if inside && len(each.Name) > len(owner) && each.Kind != hiddenField && each.applies(f.Values) {
				owner = each.Name
			}
		}
		cause := r.translate(invalid.Cause, invalid.Coded)
		if owner != invalid.Path {
			cause = invalid.Path + ": " + cause
		}
		if owner == "" {
			general = append(general, cause)
		} else {
			f.causes[owner] = append(f.causes[owner], cause)
		}
	}
	f.Refusal = strings.TrimSpace(strings.Join(general, "\n"))
	if f.Refusal == "" {
		f.Refusal = r.T("Nothing was changed. See the marked fields.")
	}
}

// form serves an action. build refuses a caller who could not carry it out.
func (s *server) form(build func(*request) (*form, error)) func(*request) error {
	return func(r *request) error {
		f, err := build(r)
		if err != nil {
			return err
		}
		p, status := page{Template: f.Template, Title: f.Title, Data: f}, http.StatusOK
		if p.Template == "" {
			p.Template = "form"
		}
		if r.http.Method != http.MethodPost {
			return s.writePage(r, status, p)
		}
		in := &input{request: r, fields: f.Fields, values: r.http.PostForm, initial: f.Values}
		done, err := f.Do(in)
		err = in.explainStale(err)
		f.Values = in.values
		switch refusal, refused := errors.AsType[*fault.Error](err); {
		case err != nil:
			status, f.Refusal = s.describeError(r, err)
			if refused {
				f.showRefusal(r, refusal)
			}
			// A refusal uses its key up. With no answer the work may be done, and only the same key is safe.
			if status < http.StatusInternalServerError {
				f.Values.Del(idempotencyKeyField.Name)
			}
		case done.Secret != "" || done.Results != nil:
			p.Template, f.Extra = "result", done
		case !done.ShowAgain:
			r.setFlash(done.Message)
			if done.RedirectTo == "" && !r.wantsFragment() {
				done.RedirectTo = f.Back
			}
			r.redirect(done.RedirectTo)
			return nil
		}
		return s.writePage(r, status, p)
	}
}

// reasonForm is an action that asks only for a reason.
func (r *request) reasonForm(f form, message string, do func(reason string) error) *form {
	f.Fields = []field{r.reasonField()}
	f.Do = func(in *input) (formResult, error) { return formResult{Message: message}, do(in.text("reason")) }
	return &f
}
