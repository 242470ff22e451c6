package identity

import (
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"time"

	"github.com/hotaru/hotaru/admin-svc/internal/app/audit"
	"github.com/hotaru/hotaru/contracts/api"
	"github.com/hotaru/hotaru/shared/control"
)

const (
	firstUser       = "admin"
	firstKey        = "default"
	signingKeyBytes = 32
)

// Secrets are what people need to get into a new installation.
type Secrets struct {
	AdminPassword  string
	IntegrationKey string
}

// InitialState is what a new installation starts with.
type InitialState struct {
	SigningKey []byte
	User       User
	Key        Key
	Entries    []api.AuditEntry
}

// InstallationStore keeps what the first start creates.
type InstallationStore interface {
	// SigningKey returns nil until Initialize has been called.
	SigningKey(ctx context.Context) ([]byte, error)
	// Initialize stores all of initial, or nothing if another node got there first. Only the
	// winner calls announce, and does so before it commits: a crash may then
	// show secrets that never apply, but never applies secrets that nobody saw.
	Initialize(ctx context.Context, initial InitialState, announce func()) error
}

// FirstStart sets an installation up, once.
type FirstStart struct {
	Store     InstallationStore
	Passwords PasswordHasher
	// ShowSecrets is given the secrets that had to be generated.
	ShowSecrets func(Secrets)
}

// Ensure returns the key that all nodes sign tokens with. At the first start
// it stores the given secrets, and generates those that are empty.
func (f FirstStart) Ensure(ctx context.Context, given Secrets) ([]byte, error) {
	if key, err := f.Store.SigningKey(ctx); key != nil || err != nil {
		return key, err
	}
	var generated Secrets
	if given.AdminPassword == "" {
		generated.AdminPassword = rand.Text()
	}
	if given.IntegrationKey == "" {
		generated.IntegrationKey = rand.Text()
	}
	hash, err := f.Passwords.Hash(ctx, cmp.Or(given.AdminPassword, generated.AdminPassword))
	if err != nil {
		return nil, fmt.Errorf("hash the admin's password: %w", err)
	}
	initial := InitialState{
		SigningKey: make([]byte, signingKeyBytes),
		User: User{
			Name: firstUser, PasswordHash: hash, SecurityStamp: rand.Text(), Version: 1,
			Bindings: []Binding{{Role: Admin, Group: AllGroups}},
		},
		Key: Key{
			Name: firstKey, Hash: control.HashKey(cmp.Or(given.IntegrationKey, generated.IntegrationKey)),
			Executors: []string{api.All}, Groups: []string{api.All},
		},
	}
	initial.Entries = []api.AuditEntry{
		audit.Action{Name: ActionCreateUser, Subject: firstUser}.Entry(audit.ActorSystem, nil, initial.User.auditState()),
		audit.Action{Name: ActionCreateKey, Subject: firstKey}.Entry(audit.ActorSystem, nil, initial.Key.auditState(time.Time{})),
	}
	rand.Read(initial.SigningKey)
	err = f.Store.Initialize(ctx, initial, func() {
		if generated != (Secrets{}) {
			f.ShowSecrets(generated)
		}
	})
	if err != nil {
		return nil, fmt.Errorf("store the first user and key: %w", err)
	}
	return f.Store.SigningKey(ctx)
}
