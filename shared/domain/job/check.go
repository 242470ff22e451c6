package job

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/hotaru/hotaru/contracts/spec"
	"github.com/hotaru/hotaru/shared/domain/document"
	"github.com/hotaru/hotaru/shared/domain/fault"
	"github.com/hotaru/hotaru/shared/domain/text"
)

// checker gathers faults. Each method returns the value as far as it is usable.
type checker struct{ fault.Fields }

func (c *checker) text(path, value string, limit int) {
	switch length := utf8.RuneCountInString(value); {
	case length > limit:
		c.AddMessage(path, fault.TooLong(length, limit))
	case strings.ContainsRune(value, 0) || !utf8.ValidString(value):
		c.Add(path, "value-not-utf8", "holds NUL or invalid UTF-8")
	}
}

func (c *checker) name(path, value string) string {
	switch {
	case value == "":
		c.AddMessage(path, fault.Required())
	case strings.ContainsFunc(value, func(r rune) bool { return !unicode.IsPrint(r) }):
		c.Add(path, "name-not-printable", "%.64q holds a character that is not printable", value)
	case strings.TrimSpace(value) != value:
		c.Add(path, "name-outer-space", "%.64q starts or ends with a space", value)
	default:
		c.text(path, value, MaxNameLength)
	}
	return value
}

// withinLimit adds a fault if a list or map is too long, and reports whether its entries are worth checking.
func (c *checker) withinLimit(path string, length, limit int) bool {
	if length > limit {
		c.AddMessage(path, fault.TooMany(length, limit))
	}
	return length <= limit
}

func (c *checker) names(path string, values []string, limit int) []string {
	if !c.withinLimit(path, len(values), limit) {
		return nil
	}
	for i, value := range values {
		c.name(fmt.Sprintf("%s[%d]", path, i), value)
	}
	return values
}

// pathName checks a name that must also work as one segment of a URL's path.
func (c *checker) pathName(path, value string) string {
	switch {
	case strings.ContainsAny(value, " /"):
		c.Add(path, "name-space-or-slash", "%.64q holds a space or a slash", value)
	case value == "." || value == "..":
		c.Add(path, "name-only-dots", "%q cannot stand in a URL", value)
	default:
		c.name(path, value)
	}
	return value
}

func (c *checker) params(params map[string]string) map[string]string {
	if !c.withinLimit("params", len(params), MaxParams) {
		return nil
	}
	size := 0
	for key, value := range params {
		size += len(key) + len(value)
	}
	switch _, unnamed := params[""]; {
	case unnamed:
		c.Add("params", "job-param-unnamed", "a parameter has no name")
	case size > MaxParamBytes:
		c.AddMessage("params", paramsTooLarge(size))
	}
	return params
}

func paramsTooLarge(size int) text.Message {
	return text.New("job-params-too-large", "they take %d bytes; the most is %d (32 KiB)", size, MaxParamBytes)
}

func (c *checker) labels(path string, labels map[string]string) map[string]string {
	if !c.withinLimit(path, len(labels), MaxLabels) {
		return nil
	}
	for _, key := range slices.Sorted(maps.Keys(labels)) {
		if key == "" {
			c.Add(path, "job-label-unnamed", "a label has no name")
			continue
		}
		at := fmt.Sprintf("%s.%.*s", path, MaxNameLength, key)
		c.name(at, key)
		c.text(at, labels[key], MaxNameLength)
	}
	return labels
}

func (c *checker) count(path string, value, limit int) int {
	if value < 1 || value > limit {
		c.AddMessage(path, notBetweenOneAnd(limit, value))
	}
	return value
}

func notBetweenOneAnd(limit int, value any) text.Message {
	return text.New("job-number-out-of-range", "%v is not between 1 and %d", value, limit)
}

func (c *checker) duration(path string, written spec.Duration, least time.Duration) time.Duration {
	value, err := document.ParseDuration(written)
	switch {
	case err != nil:
		c.Nest(path, err)
	case value < least:
		c.Add(path, "job-duration-too-short", "%s is shorter than %s", written, least)
	case value > maxDuration:
		c.Add(path, "job-duration-too-long", "%s is longer than 366d", written)
	}
	return value
}

// oneOf returns the matching constant, so that a million jobs share its text.
func oneOf[T ~string](c *checker, path, value string, allowed ...T) T {
	if i := slices.Index(allowed, T(value)); i >= 0 {
		return allowed[i]
	}
	names := make([]string, len(allowed))
	for i, name := range allowed {
		names[i] = string(name)
	}
	c.AddMessage(path, fault.NotOneOf(value, names...))
	return ""
}
