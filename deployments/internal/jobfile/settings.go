package jobfile

import (
	"io"
	"slices"
	"strings"

	"github.com/hotaru/hotaru/shared/domain/document"
)

// MaxSettingsBytes bounds a file of settings.
const MaxSettingsBytes = 1 << 20

// ReadSettings reads a file of one object, written as a job file is, into a struct
// that document.Decode takes. If input could be read at all, the error is Mistakes.
func ReadSettings(name string, input io.Reader, into any) (Place, error) {
	documents, err := readDocuments(name, input, MaxSettingsBytes)
	if err != nil {
		return Place{}, err
	}
	switch {
	case len(documents) == 0:
		return Place{}, Mistakes{{File: name, Cause: "is empty"}}
	case len(documents) > 1:
		return Place{}, Mistakes{{File: name, Line: documents[1].line, Cause: "starts a second document; the file holds only one"}}
	case documents[0].kind != object:
		return Place{}, Mistakes{{File: name, Line: documents[0].line, Cause: `must be keys with values, as in "name: value"`}}
	}
	top := documents[0]
	top.members = slices.DeleteFunc(top.members, func(m member) bool { return strings.HasPrefix(m.key, "x-") })
	place := Place{file: name, source: top}
	return place, place.Mistakes(document.Decode(top.jsonFor(into), into)).orNil()
}
