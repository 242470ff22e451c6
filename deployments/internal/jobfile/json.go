package jobfile

import (
	"encoding/json"
	"reflect"
	"strings"
)

// jsonFor returns n as JSON, for decoding into a value like into.
func (n *node) jsonFor(into any) []byte { return n.appendJSON(nil, reflect.TypeOf(into)) }

func (n *node) appendJSON(data []byte, into reflect.Type) []byte {
	for into != nil && into.Kind() == reflect.Pointer {
		into = into.Elem()
	}
	switch {
	case n.kind == null:
		return append(data, "null"...)
	case n.kind == literal:
		return append(data, n.text...)
	case n.kind == capitalBool && into != nil && into.Kind() == reflect.Bool:
		return append(data, strings.ToLower(n.text)...)
	case n.kind == list:
		data = append(data, '[')
		for i, item := range n.items {
			data = item.appendJSON(separate(data, i), typeWithin(into, ""))
		}
		return append(data, ']')
	case n.kind == object:
		data = append(data, '{')
		for i, m := range n.members {
			data = append(appendQuoted(separate(data, i), m.key), ':')
			data = m.value.appendJSON(data, typeWithin(into, m.key))
		}
		return append(data, '}')
	default:
		return appendQuoted(data, n.text)
	}
}

// typeWithin returns the type of an item of outer, or of its field with a key. Nil is unknown.
func typeWithin(outer reflect.Type, key string) reflect.Type {
	switch {
	case outer == nil:
	case outer.Kind() == reflect.Slice || outer.Kind() == reflect.Map:
		return outer.Elem()
	case outer.Kind() == reflect.Struct:
		for field := range outer.Fields() {
			if field.Anonymous {
				if inner := typeWithin(field.Type, key); inner != nil {
					return inner
				}
			} else if name, _, _ := strings.Cut(field.Tag.Get("json"), ","); name == key {
				return field.Type
			}
		}
	}
	return nil
}

func separate(data []byte, index int) []byte {
	if index > 0 {
		return append(data, ',')
	}
	return data
}

func appendQuoted(data []byte, text string) []byte {
	quoted, _ := json.Marshal(text) // Text always encodes.
	return append(data, quoted...)
}
