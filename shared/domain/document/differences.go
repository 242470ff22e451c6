package document

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"github.com/hotaru/hotaru/contracts/api"
)

// Flat maps the path of each value that is neither an object nor null to its JSON.
type Flat map[string]string

// Flatten takes any JSON, or none. What is no object has the empty path.
func Flatten(data json.RawMessage) Flat {
	flat := Flat{}
	var walk func(path string, value json.RawMessage)
	walk = func(path string, value json.RawMessage) {
		var object map[string]json.RawMessage
		if json.Unmarshal(value, &object) != nil {
			flat[strings.TrimPrefix(path, ".")] = string(value)
		}
		for key, inner := range object {
			walk(path+"."+key, inner)
		}
	}
	walk("", data)
	return flat
}

// Differences returns the values that differ, in the order of their paths.
func Differences(before, after Flat) (found []api.Difference) {
	paths := slices.AppendSeq(slices.Collect(maps.Keys(before)), maps.Keys(after))
	slices.Sort(paths)
	for _, path := range slices.Compact(paths) {
		if before[path] != after[path] {
			found = append(found, api.Difference{Path: path, Before: before[path], After: after[path]})
		}
	}
	return found
}
