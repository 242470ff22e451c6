package jobfile

import (
	"errors"
	"strings"

	"github.com/hotaru/hotaru/shared/domain/fault"
)

// Place is where an object was written.
type Place struct {
	file string
	// path leads to the object in its YAML document, such as jobs[2].
	path   string
	source *node
}

// Mistake places cause at a field of the object, such as schedule.zone. A field
// that was left out has the line of what should hold it.
func (p Place) Mistake(field, cause string) Mistake {
	return Mistake{File: p.file, Line: p.source.lineOf(field), Field: strings.Trim(p.path+"."+field, "."), Cause: cause}
}

// Has reports whether the key was written, even if it has no value.
func (p Place) Has(key string) bool { return p.source.member(key) != nil }

// Mistakes places each field of a fault, or else err as a whole. It is empty for nil.
func (p Place) Mistakes(err error) (mistakes Mistakes) {
	if refusal, ok := errors.AsType[*fault.Error](err); ok && len(refusal.Fields) > 0 {
		for _, field := range refusal.Fields[:min(len(refusal.Fields), maxMistakes)] {
			mistakes.add(p.Mistake(field.Path, field.Cause))
		}
	} else if err != nil {
		mistakes.add(p.Mistake("", err.Error()))
	}
	return mistakes
}
