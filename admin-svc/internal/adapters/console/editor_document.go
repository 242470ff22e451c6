package console

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/url"
	"reflect"
	"strconv"
	"strings"

	"github.com/hotaru/hotaru/contracts/spec"
	"github.com/hotaru/hotaru/shared/domain/job"
)

// fieldAt returns the value at a JSON path in the struct that doc points to, or the zero Value.
func fieldAt(doc any, path string) reflect.Value {
	value := reflect.ValueOf(doc).Elem()
	for name := range strings.SplitSeq(path, ".") {
		parent := value
		value = reflect.Value{}
		for field, inner := range parent.Fields() {
			if tag, _, _ := strings.Cut(field.Tag.Get("json"), ","); tag == name {
				value = inner
			}
		}
	}
	return value
}

// valuesOf fills the editor with a job. It leaves out what is only a default, so that a
// default which depends on another field follows when that one is edited.
func valuesOf(doc spec.Job, fields []field) url.Values {
	values := url.Values{}
	doc = job.WithoutDefaults(doc)
	for _, f := range fields {
		if value := fieldAt(&doc, f.Name); f.Name != kindField && !value.IsZero() {
			setValue(values, f, value)
		}
	}
	for _, kind := range scheduleKinds {
		if values.Has("schedule." + kind) {
			values.Set(kindField, kind)
		}
	}
	return values
}

// setValue writes a value of a document as its field shows it. input.readValue undoes it.
func setValue(values url.Values, f field, value reflect.Value) {
	switch f.Kind {
	case pairsField:
		setPairs(values, f.Name, value.Interface().(map[string]string))
	case listField:
		values.Set(f.Name, strings.Join(value.Interface().([]string), "\n"))
	case jsonField:
		text, _ := json.MarshalIndent(value.Interface(), "", "  ") // The document has come as JSON.
		values.Set(f.Name, string(text))
	default:
		values.Set(f.Name, fmt.Sprint(value.Interface()))
	}
}

// document returns the job that the editor has sent.
func (in *input) document() (doc spec.Job) {
	for _, f := range in.fields {
		if f.Section != "" && f.Name != kindField && in.keeps(f) {
			in.readValue(f, fieldAt(&doc, f.Name))
		}
	}
	return doc
}

// keeps reports whether a field goes into the document. One that this edit has made inapplicable
// does not. One that was stored though it did not apply does, so that an untouched form changes nothing.
func (in *input) keeps(f field) bool {
	stored := in.initial.Has(f.Name) || len(pairsOf(in.initial, f.Name)) > 0
	return f.applies(in.values) || stored && !f.applies(in.initial)
}

func (in *input) readValue(f field, into reflect.Value) {
	text := in.text(f.Name)
	switch f.Kind {
	case pairsField:
		if entries := in.pairs(f.Name); len(entries) > 0 {
			into.Set(reflect.ValueOf(entries))
		}
	case listField:
		into.Set(reflect.ValueOf(in.list(f.Name)))
	case checkField:
		into.SetBool(in.checked(f.Name))
	case areaField, codeField:
		into.SetString(in.verbatim(f.Name))
	case numberField:
		in.readNumber(f.Name, text, into)
	case jsonField:
		in.readJSON(f.Name, text, into)
	default:
		into.SetString(text)
		// Left empty, it would turn the job into one with no schedule.
		if text == "" && f.Required && strings.HasPrefix(f.Name, "schedule.") {
			in.faults.Add(f.Name, "form-value-required", "This is required.")
		}
	}
}

func (in *input) readNumber(name, text string, into reflect.Value) {
	if text == "" {
		return
	}
	if into.CanInt() {
		number, err := strconv.Atoi(text)
		into.SetInt(int64(number))
		if err != nil {
			in.faults.Add(name, "form-not-integer", "%.40q is not a whole number.", text)
		}
	} else if json.Unmarshal([]byte(text), into.Addr().Interface()) != nil {
		in.faults.Add(name, "form-not-number", "%.40q is not a number.", text)
	}
}

// readJSON refuses unknown keys, which would otherwise be lost without a word.
func (in *input) readJSON(name, text string, into reflect.Value) {
	if text == "" {
		return
	}
	decoder := json.NewDecoder(strings.NewReader(text))
	decoder.DisallowUnknownFields()
	syntaxErr := json.Unmarshal([]byte(text), new(any)) // A decoder ignores what follows the first value.
	in.faults.Nest(name, cmp.Or(syntaxErr, decoder.Decode(into.Addr().Interface())))
}
