// Package expected checks the version that a change expects of a calendar, a channel or a user's roles.
package expected

import (
	"time"

	"github.com/hotaru/hotaru/contracts/api"
	"github.com/hotaru/hotaru/shared/domain/fault"
	"github.com/hotaru/hotaru/shared/domain/text"
)

// The kinds of thing that have a version, as a refusal names them.
var (
	Calendar = text.New("versioned-calendar", "calendar")
	Channel  = text.New("versioned-channel", "channel")
	User     = text.New("versioned-user", "user")
)

// Version returns a Conflict unless the stored version is the wanted one. A stored version of zero
// means that there is no such thing. A wanted one of zero allows any, and api.Absent only none.
func Version(kind text.Message, name string, wanted, stored int64) error {
	switch {
	case wanted < api.Absent:
		return Check("expectedVersion", wanted)
	case wanted == 0, wanted == stored, wanted == api.Absent && stored == 0:
		return nil
	case wanted == api.Absent:
		return fault.New(fault.Conflict, "versioned-exists", "there is already a %s %q", kind, name)
	case stored == 0:
		return fault.New(fault.Conflict, "versioned-deleted", "%s %q has been deleted since version %d was read", kind, name, wanted)
	}
	return fault.New(fault.Conflict, "versioned-edited",
		"%s %q has been edited since version %d was read; it is now version %d", kind, name, wanted, stored)
}

// First returns the version of a new thing. It follows the clock, so that
// one which is deleted and made again does not repeat a version that somebody has read.
func First(now time.Time) int64 { return now.UnixMilli() }

// Check refuses the number at path if it can be no expected version.
func Check(path string, wanted int64) error {
	var faults fault.Fields
	if wanted < api.Absent {
		faults.Add(path, "expected-version-invalid", "%d is no version; give the one that was read, or -1 for none", wanted)
	}
	return faults.Err()
}
