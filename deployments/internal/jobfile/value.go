package jobfile

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"reflect"
)

// Value is a part of another program's YAML or JSON file. What is absent is an empty Value.
type Value struct {
	file   string
	source *node
}

// ReadValues returns the documents of a file that is held to the same rules and limits as
// a job file. If input could be read at all, the error is Mistakes.
func ReadValues(name string, input io.Reader) ([]Value, error) {
	documents, err := readDocuments(name, input, MaxFileBytes)
	return Value{name, &node{items: documents}}.Items(), err
}

// Place returns the file and the line.
func (v Value) Place() string { return Mistake{File: v.file, Line: v.source.line}.place() }

// Size returns about how many bytes it has, with its aliases written out.
func (v Value) Size() int { return v.source.size }

// Text returns a scalar as it was spelt.
func (v Value) Text() string { return v.source.text }

// Get follows keys down.
func (v Value) Get(keys ...string) Value {
	for _, key := range keys {
		if m := v.source.member(key); m != nil {
			v.source = m.value
		} else {
			v.source = &node{line: v.source.line}
		}
	}
	return v
}

// Items returns those of a list.
func (v Value) Items() []Value {
	items := make([]Value, len(v.source.items))
	for i, item := range v.source.items {
		items[i] = Value{v.file, item}
	}
	return items
}

// Keys returns those of an object whose values are not empty.
func (v Value) Keys() (keys []string) {
	for _, m := range v.source.members {
		if m.value.text != "" || len(m.value.items)+len(m.value.members) > 0 {
			keys = append(keys, m.key)
		}
	}
	return keys
}

// Decode fills in a struct by its json tags, and passes over the keys that it lacks.
func (v Value) Decode(into any) error {
	err := json.Unmarshal(v.source.jsonFor(into), into)
	if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		wanted, known := map[reflect.Kind]string{
			reflect.String: "text, in quotes", reflect.Bool: "true or false", reflect.Slice: "a list", reflect.Struct: "an object",
			reflect.Map: "an object",
		}[wrong.Type.Kind()]
		if !known {
			wanted = "a whole number"
		}
		return fmt.Errorf("%s must be %s", wrong.Field, wanted)
	}
	return err
}
