package app

import (
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"time"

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

// Seed is what a new installation starts with.
type Seed struct {
	SigningKey []byte
	User       User
	Key        Key
	Entries    []api.AuditEntry
}

// Installation is the state that the first start creates.
type Installation interface {
	// SigningKey returns nil until a seed is planted.
	SigningKey(ctx context.Context) ([]byte, error)
	// Plant stores all of seed, or nothing if another got there first. Only the
	// winner calls announce, and does so before it commits: a crash may then
	// show secrets that never apply, but never applies secrets that nobody saw.
	Plant(ctx context.Context, seed Seed, announce func()) error
}

// FirstStart sets an installation up, once.
type FirstStart struct {
	Installation Installation
	Passwords    Passwords
	// Show is given the secrets that had to be generated.
	Show func(Secrets)
}

// Ensure returns the key that all nodes sign tokens with. At the first start
// it stores the given secrets, and generates those that are empty.
func (f FirstStart) Ensure(ctx context.Context, given Secrets) ([]byte, error) {
	if key, err := f.Installation.SigningKey(ctx); key != nil || err != nil {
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
	seed := Seed{
		SigningKey: make([]byte, signingKeyBytes),
		User:       User{Name: firstUser, PasswordHash: hash, Stamp: rand.Text(), Version: 1, Bindings: []Binding{{Role: Admin, Group: AllGroups}}},
		Key: Key{
			Name: firstKey, Hash: control.HashKey(cmp.Or(given.IntegrationKey, generated.IntegrationKey)),
			Executors: []string{api.All}, Groups: []string{api.All},
		},
	}
	seed.Entries = []api.AuditEntry{
		Act{Action: "user.create", Subject: firstUser}.entry(itself, nil, seed.User.record()),
		Act{Action: "key.create", Subject: firstKey}.entry(itself, nil, seed.Key.record(time.Time{})),
	}
	rand.Read(seed.SigningKey)
	err = f.Installation.Plant(ctx, seed, func() {
		if generated != (Secrets{}) {
			f.Show(generated)
		}
	})
	if err != nil {
		return nil, fmt.Errorf("store the first user and key: %w", err)
	}
	return f.Installation.SigningKey(ctx)
}
