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
			faults.Add("params."+name, "is no longer in secretParams, so its value must be given again")
		case is:
			faults.Add("params."+name, "is masked, and the job has no such secret stored; give its value")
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

// RedactValues masks each of values in text, but for an empty one.
func RedactValues(text string, values []string) string {
	// The longest goes first, since one may hold another.
	for _, value := range slices.SortedFunc(slices.Values(values), func(a, b string) int { return len(b) - len(a) }) {
		if value != "" {
			text = strings.ReplaceAll(text, value, spec.Masked)
		}
	}
	return text
}
