package identity

import (
	"github.com/hotaru/hotaru/shared/domain/fault"
	"github.com/hotaru/hotaru/shared/domain/text"
)

// The subjects that only an admin of all groups may administer. Each completes "may not administer …".
var (
	SubjectCalendars = text.New("subject-calendars", "calendars")
	SubjectCluster   = text.New("subject-cluster", "the cluster")
	SubjectExecutors = text.New("subject-executors", "executors")
	SubjectZoneData  = text.New("subject-zone-data", "the zone data")
	subjectKeys      = text.New("subject-keys", "integration keys")
	subjectTokens    = text.New("subject-tokens", "the tokens of others")
	subjectUsers     = text.New("subject-users", "users")
)

// permissionVerbs has the words that complete "may not …".
var permissionVerbs = map[Permission]text.Message{
	Read:       text.New("permission-read", "read"),
	Operate:    text.New("permission-operate", "operate"),
	Edit:       text.New("permission-edit", "edit"),
	Administer: text.New("permission-administer", "administer"),
}

// SubjectJob names a job as the subject of a refusal.
func SubjectJob(id string) text.Message { return text.New("subject-job", "job %q", id) }

// Forbidden returns the fault that says that the caller lacks a permission for subject.
func (c Caller) Forbidden(permission Permission, subject text.Message) error {
	verb := permissionVerbs[permission]
	if c.kind == keyActorKind {
		return fault.New(fault.Forbidden, "key-forbidden", "key %q may not %s %s", c.user.Name, verb, subject)
	}
	return fault.New(fault.Forbidden, "user-forbidden", "user %q may not %s %s", c.user.Name, verb, subject)
}
