package console

import (
	"errors"
	"strconv"

	"github.com/hotaru/hotaru/contracts/api"
	"github.com/hotaru/hotaru/shared/domain/fault"
	"github.com/hotaru/hotaru/shared/domain/text"
)

// versionField holds the version that the form's subject had when the form was opened.
var versionField = field{Name: "version", Kind: hiddenField}

// expectVersion has the form remember its subject's version, which is api.Absent for a new one.
func (f *form) expectVersion(version int64) {
	f.Fields = append(f.Fields, versionField)
	f.Values.Set(versionField.Name, strconv.FormatInt(version, 10))
}

// expectedVersion returns the version that the form was opened on. One that is missing or
// malformed is taken for api.Absent, so that the form never overwrites blindly.
func (in *input) expectedVersion() int64 {
	version, err := strconv.ParseInt(in.values.Get(versionField.Name), 10, 64)
	if err != nil || version < 1 {
		return api.Absent
	}
	return version
}

// explainStale adds what to do to the refusal of a form whose subject was changed while it was open.
func (in *input) explainStale(err error) error {
	refusal, refused := errors.AsType[*fault.Error](err)
	if !refused || refusal.Kind != fault.Conflict || in.values.Get(versionField.Name) == in.initial.Get(versionField.Name) {
		return err
	}
	return fault.New(fault.Conflict, "form-stale",
		"Someone saved a change after you opened this form, so yours was not made. Open it again to see theirs.\n%s",
		text.Message{Text: refusal.Message, Coded: refusal.Coded})
}

// explainNameTaken puts cause beside the field with the new name, if err is a Conflict and find finds that name.
func explainNameTaken(err error, path, cause string, find func() error) error {
	if !fault.Is(err, fault.Conflict) || find() != nil {
		return err
	}
	return &fault.Error{Kind: fault.Conflict, Fields: []fault.Field{{Path: path, Cause: cause}}}
}
