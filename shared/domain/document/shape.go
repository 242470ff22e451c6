package document

import (
	"cmp"
	"math"
	"reflect"
	"strconv"
	"strings"
	"sync"

	"github.com/hotaru/hotaru/shared/domain/text"
)

const unlimited = math.MaxInt

// shape is the keys that a struct takes, including those of structs it embeds.
type shape struct {
	fields map[string]field
	// writable and required are in the order of the struct.
	writable, required []string
}

type field struct {
	index    []int
	typ      reflect.Type
	readOnly bool
	// limit bounds the length of a list or a map.
	limit int
}

// shapes caches a *shape for each reflect.Type.
var shapes sync.Map

func shapeOf(structure reflect.Type) *shape {
	if cached, ok := shapes.Load(structure); ok {
		return cached.(*shape)
	}
	s := &shape{fields: map[string]field{}}
	for _, declared := range reflect.VisibleFields(structure) {
		name, _, _ := strings.Cut(declared.Tag.Get("json"), ",")
		if !declared.IsExported() || declared.Anonymous || name == "-" {
			continue
		}
		key := cmp.Or(name, declared.Name)
		f := field{index: declared.Index, typ: declared.Type, readOnly: declared.Tag.Get("readOnly") == "true", limit: unlimited}
		if limit, err := strconv.Atoi(cmp.Or(declared.Tag.Get("maxItems"), declared.Tag.Get("maxProperties"))); err == nil {
			f.limit = limit
		}
		s.fields[key] = f
		if !f.readOnly {
			s.writable = append(s.writable, key)
		}
		if declared.Tag.Get("required") == "true" {
			s.required = append(s.required, key)
		}
	}
	shapes.Store(structure, s)
	return s
}

// parentOf returns the key of the nested object that takes key, or "".
func (s *shape) parentOf(key string) string {
	for _, outer := range s.writable {
		if inner := s.fields[outer].typ; inner.Kind() == reflect.Struct {
			if _, known := shapeOf(inner).fields[key]; known {
				return outer
			}
		}
	}
	return ""
}

// unknownKey returns the cause for a key that the shape lacks.
func (s *shape) unknownKey(key string) text.Message {
	var suggestion text.Message
	if parent := s.parentOf(key); parent != "" {
		suggestion = didYouMean(parent + "." + key)
	} else {
		suggestion = Suggest(key, s.writable)
	}
	return text.New("document-unknown-key", "unknown key; %s", suggestion)
}
