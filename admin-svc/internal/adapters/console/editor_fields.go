package console

import (
	"cmp"
	"reflect"
	"slices"
	"strings"

	"github.com/hotaru/hotaru/contracts/spec"
)

// otherSection takes the fields that the layout has no place for.
const otherSection = "other"

// section is a part of the job editor.
type section struct {
	name   string
	fields []field
}

// jobFields returns a field for every value of the job's document, and kindField.
func (r *request) jobFields(executors, calendars []string) []field {
	return deriveFields(reflect.TypeFor[spec.Job](), r.jobLayout(executors, calendars))
}

// deriveFields returns a field for every value of a document. The document's type decides the kind of each,
// and whether it is required. The layout adds labels, hints, choices and the order. A value that the layout
// lacks is labelled by its path and explained by its doc tag, and joins the last section that has a sibling of it.
func deriveFields(document reflect.Type, layout []section) []field {
	var fields []field
	for _, s := range layout {
		for _, f := range s.fields {
			f.Section = s.name
			fields = append(fields, f)
		}
	}
	for _, derived := range fieldsOfStruct(document, "") {
		at := slices.IndexFunc(fields, func(f field) bool { return f.Name == derived.Name })
		if at < 0 {
			derived.Section = sectionOfSiblings(fields, derived.Name)
			fields = append(fields, derived)
			continue
		}
		fields[at].Kind = cmp.Or(fields[at].Kind, derived.Kind)
		fields[at].Required = fields[at].Required || derived.Required
	}
	return fields
}

func sectionOfSiblings(fields []field, path string) string {
	if parent, _, nested := strings.Cut(path, "."); nested {
		for _, f := range slices.Backward(fields) {
			if strings.HasPrefix(f.Name, parent+".") {
				return f.Section
			}
		}
	}
	return otherSection
}

func fieldsOfStruct(t reflect.Type, prefix string) (fields []field) {
	for member := range t.Fields() {
		name, options, _ := strings.Cut(member.Tag.Get("json"), ",")
		path := prefix + name
		if member.Type.Kind() == reflect.Struct {
			fields = append(fields, fieldsOfStruct(member.Type, path+".")...)
			continue
		}
		fields = append(fields, field{
			Name: path, Label: path, Hint: member.Tag.Get("doc"), Kind: kindOf(member.Type), Required: !strings.Contains(options, "omit"),
		})
	}
	return fields
}

func kindOf(t reflect.Type) string {
	switch {
	case t.Kind() == reflect.String:
		return ""
	case t.Kind() == reflect.Bool:
		return checkField
	case t.Kind() == reflect.Int, t.Kind() == reflect.Int64, t.Kind() == reflect.Float64:
		return numberField
	case t == reflect.TypeFor[[]string]():
		return listField
	case t == reflect.TypeFor[map[string]string]():
		return pairsField
	default:
		return jsonField
	}
}
