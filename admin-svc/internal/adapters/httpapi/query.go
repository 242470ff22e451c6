package httpapi

import (
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/danielgtaylor/huma/v2"

	"github.com/hotaru/hotaru/admin-svc/internal/app/causes"
	"github.com/hotaru/hotaru/shared/control"
	"github.com/hotaru/hotaru/shared/domain/document"
	"github.com/hotaru/hotaru/shared/domain/fault"
	"github.com/hotaru/hotaru/shared/domain/text"
)

var notUTF8 = text.New("url-value-not-utf8", "is not percent-encoded UTF-8")

// readQuery checks a query against the declared parameters. A misspelt filter is
// refused, since ignoring it would select everything.
func readQuery(raw string, params []*huma.Param) (url.Values, error) {
	query, err := url.ParseQuery(raw)
	if err != nil {
		return nil, fault.New(fault.Invalid, "query-unreadable", "the query cannot be read: %v", err)
	}
	var faults fault.Fields
	schemas := map[string]*huma.Schema{}
	for _, param := range params {
		if param.In == "query" {
			schemas[param.Name] = param.Schema
		}
		if param.Required && query.Get(param.Name) == "" {
			faults.AddMessage(param.Name, fault.Required())
		}
	}
	for _, name := range slices.Sorted(maps.Keys(query)) {
		switch schema, values := schemas[name], query[name]; {
		case schema == nil:
			suggestion := document.Suggest(name, slices.Sorted(maps.Keys(schemas)))
			faults.Add(fmt.Sprintf("%.64s", name), "query-parameter-unknown", "unknown parameter; %s", suggestion)
		case slices.ContainsFunc(values, func(value string) bool { return !utf8.ValidString(value) }):
			faults.AddMessage(name, notUTF8)
		case schema.Type == huma.TypeArray:
			_, err := parseLabels(values)
			faults.Nest(name, err)
		case len(values) > 1:
			faults.Add(name, "query-parameter-repeated", "is given more than once")
		case values[0] != "":
			faults.Nest(name, checkValue(values[0], schema))
		}
	}
	return query, faults.Err()
}

func checkValue(value string, schema *huma.Schema) error {
	switch {
	case schema.Format == dateTime:
		_, err := parseInstant(value)
		return err
	case schema.Type == huma.TypeBoolean && value != "true" && value != "false":
		return text.Errorf("query-not-boolean", "must be true or false")
	case schema.Type == huma.TypeInteger:
		minimum, maximum := int(*schema.Minimum), int(*schema.Maximum)
		if n, err := strconv.Atoi(value); err != nil || n < minimum || n > maximum {
			return text.Errorf("query-number-out-of-range", "%.40q is not a whole number between %d and %d", value, minimum, maximum)
		}
	}
	var known []string
	for _, allowed := range schema.Enum {
		known = append(known, fmt.Sprint(allowed))
	}
	if known != nil && !slices.Contains(known, value) {
		return &text.Error{Message: causes.UnknownChoice(value, known)}
	}
	return nil
}

// parseInstant takes a space for the + of an offset, which is what an unescaped one turns into.
func parseInstant(value string) (time.Time, error) {
	at, err := time.Parse(time.RFC3339, strings.ReplaceAll(value, " ", "+"))
	if err != nil || !control.IsValidTime(at) {
		return time.Time{}, text.Errorf("query-time-malformed", "%.40q is not a time like 2030-01-31T02:00:00+08:00, from 1970 on", value)
	}
	return at.UTC(), nil
}

func parseLabels(pairs []string) (labels map[string]string, err error) {
	for _, pair := range pairs {
		name, value, ok := strings.Cut(pair, "=")
		if !ok || name == "" {
			return nil, text.Errorf("query-label-malformed", "%.40q is not name=value", pair)
		}
		if _, repeated := labels[name]; repeated {
			return nil, text.Errorf("query-label-repeated", "%.40q is given more than once", name)
		}
		if labels == nil {
			labels = map[string]string{}
		}
		labels[name] = value
	}
	return labels, nil
}

// The methods below return a parameter that readQuery has checked, or zero.

func (in request) number(name string) int {
	n, _ := strconv.Atoi(in.query.Get(name))
	return n
}

func (in request) time(name string) time.Time {
	at, _ := parseInstant(in.query.Get(name))
	return at
}

func (in request) labels() map[string]string {
	labels, _ := parseLabels(in.query["label"])
	return labels
}

func (in request) flag(name string) bool { return in.query.Get(name) == "true" }

func (in request) reason() string { return in.query.Get("reason") }

func (in request) paging() control.Paging {
	return control.Paging{Limit: in.number("limit"), After: in.query.Get("after")}
}
