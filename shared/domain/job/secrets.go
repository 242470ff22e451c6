package job

import (
	"maps"
	"slices"
	"strings"

	"github.com/hotaru/hotaru/contracts/spec"
	"github.com/hotaru/hotaru/shared/domain/fault"
)

// Mask returns params with the values of the secret ones hidden.
func Mask(params map[string]string, secrets []string) map[string]string {
	if len(secrets) == 0 {
		return params
	}
	masked := maps.Clone(params)
	for _, name := range secrets {
		if _, has := masked[name]; has {
			masked[name] = spec.Masked
		}
	}
	return masked
}

// Masked returns doc without the values of its secret parameters, nor of those that another version names.
func Masked(doc spec.Job, also ...string) spec.Job {
	doc.Params = Mask(doc.Params, slices.Concat(doc.SecretParams, also))
	return doc
}

// HasMask reports whether doc needs Unmask.
func HasMask(doc spec.Job) bool {
	for _, value := range doc.Params {
		if value == spec.Masked {
			return true
		}
	}
	return false
}

// Unmask returns doc with each mask replaced by the secret that the stored document has.
func Unmask(doc, stored spec.Job) (spec.Job, error) {
	if !HasMask(doc) {
		return doc, nil
	}
	var faults fault.Fields
	doc.Params = maps.Clone(doc.Params)
	for _, name := range slices.Sorted(maps.Keys(doc.Params)) {
		value, has := stored.Params[name]
		switch was, is := has && slices.Contains(stored.SecretParams, name), slices.Contains(doc.SecretParams, name); {
		case doc.Params[name] != spec.Masked:
		case was && is:
			doc.Params[name] = value
		case was:
			faults.Add("params."+name, "job-secret-no-longer", "is no longer in secretParams, so its value must be given again")
		case is:
			faults.Add("params."+name, "job-secret-not-stored", "is masked, and the job has no such secret stored; give its value")
		}
	}
	return doc, faults.Err()
}

// Redact hides in text the values that the secret parameters have in any of the sets.
func Redact(text string, secrets []string, sets ...map[string]string) string {
	var values []string
	for _, name := range secrets {
		for _, params := range sets {
			values = append(values, params[name])
		}
	}
	return RedactValues(text, values)
}

// RedactValues masks each of values in text, but for an empty one. Those that touch
// or overlap share a mask. No mask is searched, or a value like * would multiply it.
func RedactValues(text string, values []string) string {
	if len(values) == 0 {
		return text
	}
	hidden := make([]bool, len(text))
	for _, value := range values {
		if value != "" {
			markEach(hidden, text, value)
		}
	}
	var shown strings.Builder
	for i := range len(text) {
		if !hidden[i] {
			shown.WriteByte(text[i])
		} else if i == 0 || !hidden[i-1] {
			shown.WriteString(spec.Masked)
		}
	}
	return shown.String()
}

// markEach marks the bytes of text that lie in some occurrence of value.
func markEach(marks []bool, text, value string) {
	for from, marked := 0, 0; ; from++ {
		distance := strings.Index(text[from:], value)
		if distance < 0 {
			return
		}
		from += distance
		for marked = max(marked, from); marked < from+len(value); marked++ {
			marks[marked] = true
		}
	}
}
