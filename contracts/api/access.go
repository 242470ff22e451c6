package api

import (
	"time"

	"github.com/hotaru/hotaru/contracts/spec"
)

// All stands for every group, or every executor, present and future.
const All = "*"

// Grant gives a role in a group.
type Grant struct {
	Group string `json:"group" doc:"A group's name, or * for all."`
	Role  string `json:"role" enum:"viewer,operator,editor,admin"`
}

// User is someone who can log in.
type User struct {
	Name      string    `json:"name"`
	Roles     []Grant   `json:"roles"`
	Disabled  bool      `json:"disabled,omitempty"`
	CreatedAt time.Time `json:"createdAt"`
	Version   int64     `json:"version" doc:"Rises with each change of the roles."`
}

// UserRequest creates a user.
type UserRequest struct {
	Name     string  `json:"name"`
	Password string  `json:"password,omitempty" format:"password" doc:"12 to 1,024 characters. Default: a generated one."`
	Roles    []Grant `json:"roles,omitempty"`
	Reason   string  `json:"reason,omitempty"`
}

// UserWithPassword is a user whose password has just been set.
type UserWithPassword struct {
	User
	Password string `json:"password,omitempty" format:"password" doc:"Present if it was generated. It is not shown again."`
}

// RolesRequest replaces a user's roles.
type RolesRequest struct {
	Roles           []Grant `json:"roles" doc:"At most one for each group."`
	ExpectedVersion int64   `json:"expectedVersion,omitempty" doc:"If it is given and the user is at another version, the answer is 409."`
	Reason          string  `json:"reason,omitempty"`
}

// ResetPasswordRequest sets a user's password without the old one.
type ResetPasswordRequest struct {
	Password string `json:"password,omitempty" format:"password" doc:"Default: a generated one."`
	Reason   string `json:"reason,omitempty"`
}

// ChangePasswordRequest changes the caller's own password.
type ChangePasswordRequest struct {
	Current  string `json:"current" format:"password"`
	Password string `json:"password" format:"password"`
}

// Token is a personal API token, without its secret. It has its user's roles.
type Token struct {
	Name      string    `json:"name"`
	User      string    `json:"user"`
	CreatedAt time.Time `json:"createdAt"`
	ExpiresAt time.Time `json:"expiresAt"`
}

// TokenRequest creates a personal API token for the caller.
type TokenRequest struct {
	Name      string        `json:"name"`
	ExpiresIn spec.Duration `json:"expiresIn,omitempty" doc:"Default: 90d. At most 366d."`
	Reason    string        `json:"reason,omitempty"`
}

// TokenWithSecret is a token that has just been created.
type TokenWithSecret struct {
	Token
	Secret string `json:"secret" format:"password" doc:"Send as Authorization: Bearer <secret>. It is not shown again."`
}

// Key is an integration key, without its secret.
type Key struct {
	Name      string    `json:"name"`
	Executors []string  `json:"executors" doc:"The names that it may register under, or * for all."`
	Groups    []string  `json:"groups" doc:"The groups that it may declare jobs in, or * for all."`
	CreatedAt time.Time `json:"createdAt"`
	RotatedAt time.Time `json:"rotatedAt,omitzero" required:"false"`
	// FormerUntil is set while a rotation's overlap lasts.
	FormerUntil time.Time `json:"formerUntil,omitzero" required:"false" doc:"Until when the secret before the last rotation is also in force."`
}

// KeyRequest creates an integration key.
type KeyRequest struct {
	Name      string   `json:"name"`
	Executors []string `json:"executors" doc:"At least one name, or * for all."`
	Groups    []string `json:"groups,omitempty" doc:"Names, or * for all. With none it can register, and declare nothing."`
	Secret    string   `json:"secret,omitempty" format:"password" doc:"One that a team already has, of at least 16 characters. Default: a generated one."`
	Reason    string   `json:"reason,omitempty"`
}

// RotateKeyRequest gives a key a new secret.
type RotateKeyRequest struct {
	Secret  string        `json:"secret,omitempty" format:"password" doc:"Default: a generated one."`
	Overlap spec.Duration `json:"overlap,omitempty" doc:"How long the present secret stays in force. Default: 24h. 0s ends it now."`
	Reason  string        `json:"reason,omitempty"`
}

// KeyWithSecret is a key whose secret has just been set.
type KeyWithSecret struct {
	Key
	Secret string `json:"secret,omitempty" format:"password" doc:"Present if it was generated. It is not shown again."`
}
