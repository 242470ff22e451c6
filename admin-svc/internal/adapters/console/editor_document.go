package console

import (
	"encoding/json"
	"fmt"
	"net/url"
	"reflect"
	"strconv"
	"strings"

	"github.com/hotaru/hotaru/contracts/spec"
	"github.com/hotaru/hotaru/shared/domain/job"
)

// member returns the field of a job that has a path in its JSON, or the zero Value.
func member(doc *spec.Job, path string) reflect.Value {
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
	values, whole := url.Values{}, job.Encode(job.WithDefaults(doc))
	for _, f := range fields {
		value, without := member(&doc, f.Name), doc
		member(&without, f.Name).SetZero()
		if f.Name == kindField || value.IsZero() || job.Encode(job.WithDefaults(without)) == whole {
			continue
		}
		switch typed := value.Interface().(type) {
		case map[string]string:
			setPairs(values, f.Name, typed)
		case []string:
			values.Set(f.Name, strings.Join(typed, "\n"))
		default:
			values.Set(f.Name, fmt.Sprint(typed))
		}
	}
	for _, kind := range scheduleKinds {
		if values.Has("schedule." + kind) {
			values.Set(kindField, kind)
		}
	}
	return values
}

// document returns the job that the editor has sent, without the fields that an edit has made inapplicable.
func (in *input) document() (doc spec.Job) {
	for _, f := range in.fields {
		if f.Name == kindField || f.Name == "reason" || f.Kind == hiddenField || !f.applies(in.values) && (f.applies(in.before) || !in.before.Has(f.Name)) {
			continue
		}
		into, text := member(&doc, f.Name), in.text(f.Name)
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
		default:
			// Left empty, it would turn the job into one with no schedule.
			into.SetString(text)
			if text == "" && f.Required && strings.HasPrefix(f.Name, "schedule.") {
				in.faults.Add(f.Name, "%s", in.T("This is required."))
			}
		}
	}
	return doc
}

func (in *input) readNumber(name, text string, into reflect.Value) {
	if text == "" {
		return
	}
	if into.CanInt() {
		number, err := strconv.Atoi(text)
		into.SetInt(int64(number))
		if err != nil {
			in.faults.Add(name, "%s", in.T("%.40q is not a whole number.", text))
		}
	} else if json.Unmarshal([]byte(text), into.Addr().Interface()) != nil {
		in.faults.Add(name, "%s", in.T("%.40q is not a number.", text))
	}
}
