package identity

// Permission is something that a role allows.
type Permission string

// The permissions.
const (
	Read       Permission = "read"
	Operate    Permission = "operate"
	Edit       Permission = "edit"
	Administer Permission = "administer"
)

// Role is a named set of permissions.
type Role string

// The roles.
const (
	Viewer   Role = "viewer"
	Operator Role = "operator"
	Editor   Role = "editor"
	Admin    Role = "admin"
)

// Permissions lists what each role allows.
var Permissions = map[Role][]Permission{
	Viewer:   {Read},
	Operator: {Read, Operate},
	Editor:   {Read, Operate, Edit},
	Admin:    {Read, Operate, Edit, Administer},
}

// AllGroups stands for every group, present and future. No group has this name.
const AllGroups = ""

// noGroup is a name that no group can have.
const noGroup = "/"

// Binding gives a user a role in a group.
type Binding struct {
	Role  Role
	Group string
}

// Policy turns a user's bindings into decisions.
type Policy interface {
	Rights(user User) (Rights, error)
}

// Rights is what one user may do, for the length of one request.
type Rights interface {
	// Allows reports whether the user has the permission in the group. For
	// AllGroups, only a binding to all groups counts.
	Allows(permission Permission, group string) bool
}
