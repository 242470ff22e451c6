package identity

import (
	"cmp"
	"context"
	"crypto/subtle"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/hotaru/hotaru/admin-svc/internal/app/audit"
	"github.com/hotaru/hotaru/contracts/api"
	"github.com/hotaru/hotaru/shared/control"
	"github.com/hotaru/hotaru/shared/domain/fault"
	"github.com/hotaru/hotaru/shared/domain/job"
)

// The names of these use cases in the audit log.
const (
	ActionReadKey   = "key.read"
	ActionCreateKey = "key.create"
	ActionRotateKey = "key.rotate"
	ActionRevokeKey = "key.revoke"
)

const (
	// maxKeys is small because every gateway reads all keys every few seconds.
	maxKeys          = 1000
	maxFormerSecrets = 10
)

// Key is an integration key as it is stored.
type Key struct {
	Name, Hash string
	// Executors and Groups may each be just api.All.
	Executors, Groups    []string
	Former               []FormerSecret
	CreatedAt, RotatedAt time.Time
}

// FormerSecret is one that a rotation has replaced. A key can have several, so
// that repeating a rotation whose reply was lost does not end the one in use.
type FormerSecret struct {
	Hash  string    `json:"hash"`
	Until time.Time `json:"until"`
}

// Keyring is all integration keys, by name, and the database's clock.
type Keyring struct {
	Keys []Key
	Now  time.Time
}

// KeyStore keeps integration keys.
type KeyStore interface {
	Keyring(ctx context.Context) (Keyring, error)
	// ChangeKey stores the key that change returns under name, or deletes it for nil,
	// together with the entry. Changes are serialized across all nodes.
	ChangeKey(ctx context.Context, name string, change func(Keyring) (*Key, api.AuditEntry, error)) error
}

// Keys manages integration keys, which only an admin of all groups may do, and authenticates their holders.
type Keys struct {
	Store    KeyStore
	Policy   Policy
	Refusals *audit.RefusalLog
}

// Active returns every secret that a gateway should accept now.
func (k Keys) Active(ctx context.Context) (control.Keys, error) {
	ring, err := k.Store.Keyring(ctx)
	active := control.Keys{Now: ring.Now}
	for _, key := range ring.Keys {
		executors := key.Executors
		if slices.Contains(executors, api.All) {
			executors = nil // To a gateway, none stands for all.
		}
		for _, hash := range key.activeHashes(ring.Now) {
			active.Keys = append(active.Keys, control.Key{Name: key.Name, Hash: hash, Executors: executors})
		}
	}
	return active, err
}

// List returns a page of the keys, by name.
func (k Keys) List(ctx context.Context, caller Caller, paging control.Paging) (_ api.Page[api.Key], err error) {
	defer caller.AuditRefusal(ctx, &audit.Action{Name: ActionReadKey, ReadOnly: true}, &err)
	if err := caller.RequireAdmin(subjectKeys); err != nil {
		return api.Page[api.Key]{}, err
	}
	ring, err := k.Store.Keyring(ctx)
	keys := mapSlice(ring.Keys, func(key Key) api.Key { return key.toAPI(ring.Now) })
	return control.PageByName(keys, paging, func(key api.Key) string { return key.Name }), err
}

// Create adds a key.
func (k Keys) Create(ctx context.Context, caller Caller, request api.KeyRequest) (api.KeyWithSecret, error) {
	secret, generated := secretOrGenerated(request.Secret)
	action := audit.Action{Name: ActionCreateKey, Subject: request.Name, Reason: request.Reason}
	key, err := k.change(ctx, caller, action, func(key *Key, ring Keyring) (*Key, error) {
		var faults fault.Fields
		faults.Nest("", job.CheckName("name", request.Name))
		faults.Nest("", checkSecret("secret", secret, minKeyLength))
		if len(request.Executors) == 0 {
			faults.Add("executors", "key-executors-required", "is required; [%q] stands for all", api.All)
		}
		// Unlike a group's, an executor's name may hold a space or a slash.
		checkScope("executors", request.Executors, strings.NewReplacer(" ", "_", "/", "_").Replace, &faults)
		checkScope("groups", request.Groups, strings.Clone, &faults)
		switch err := faults.Err(); {
		case err != nil:
			return nil, err
		case key != nil:
			return nil, fault.New(fault.Conflict, "key-exists", "there is already a key %q", request.Name)
		case len(ring.Keys) >= maxKeys:
			return nil, fault.New(fault.Conflict, "key-limit", "there can be %d keys; revoke one first", maxKeys)
		}
		hash := control.HashKey(secret)
		created := Key{Name: request.Name, Hash: hash, Executors: request.Executors, Groups: request.Groups, CreatedAt: ring.Now}
		return &created, ring.requireUnused(hash)
	})
	return api.KeyWithSecret{Key: key, Secret: generated}, err
}

func checkScope(path string, names []string, asPathName func(string) string, faults *fault.Fields) {
	switch {
	case len(names) > maxScope:
		faults.AddMessage(path, fault.TooMany(len(names), maxScope))
	case len(names) > 1 && slices.Contains(names, api.All):
		faults.Add(path, "key-wildcard-not-alone", "%q stands for all, so it must stand alone", api.All)
	default:
		for i, name := range names {
			faults.Nest("", job.CheckName(fmt.Sprintf("%s[%d]", path, i), asPathName(name)))
		}
	}
}

// Rotate gives a key a new secret. No former one stays in force beyond the overlap.
func (k Keys) Rotate(ctx context.Context, caller Caller, name string, request api.RotateKeyRequest) (api.KeyWithSecret, error) {
	secret, generated := secretOrGenerated(request.Secret)
	action := audit.Action{Name: ActionRotateKey, Subject: name, Reason: request.Reason}
	key, err := k.change(ctx, caller, action, func(key *Key, ring Keyring) (*Key, error) {
		if key == nil {
			return nil, keyNotFound(name)
		}
		var faults fault.Fields
		faults.Nest("", checkSecret("secret", secret, minKeyLength))
		end := ring.Now.Add(parseLifetime("overlap", cmp.Or(request.Overlap, "24h"), 0, &faults))
		if err := faults.Err(); err != nil {
			return nil, err
		}
		rotated := *key
		rotated.Hash, rotated.RotatedAt, rotated.Former = control.HashKey(secret), ring.Now, nil
		for _, former := range slices.Concat(key.Former, []FormerSecret{{Hash: key.Hash, Until: end}}) {
			if former.Until.After(end) {
				former.Until = end
			}
			if former.Until.After(ring.Now) {
				rotated.Former = append(rotated.Former, former)
			}
		}
		if len(rotated.Former) > maxFormerSecrets {
			return nil, fault.New(fault.Conflict, "key-former-secrets-limit",
				"%d former secrets are still in force; wait, or end them with an overlap of 0s", maxFormerSecrets)
		}
		return &rotated, ring.requireUnused(rotated.Hash)
	})
	return api.KeyWithSecret{Key: key, Secret: generated}, err
}

// Revoke deletes a key with all of its secrets.
func (k Keys) Revoke(ctx context.Context, caller Caller, name, reason string) error {
	action := audit.Action{Name: ActionRevokeKey, Subject: name, Reason: reason}
	_, err := k.change(ctx, caller, action, func(key *Key, _ Keyring) (*Key, error) {
		if key == nil {
			return nil, keyNotFound(name)
		}
		return nil, nil
	})
	return err
}

func keyNotFound(name string) error {
	return fault.New(fault.NotFound, "key-not-found", "there is no key %.64q", name)
}

// change replaces the key that is the subject of action. Nil stands for none, before and after.
func (k Keys) change(
	ctx context.Context, caller Caller, action audit.Action, change func(*Key, Keyring) (*Key, error),
) (changed api.Key, err error) {
	defer caller.AuditRefusal(ctx, &action, &err)
	if err := cmp.Or(caller.RequireAdmin(subjectKeys), job.CheckText("reason", action.Reason)); err != nil {
		return api.Key{}, err
	}
	err = k.Store.ChangeKey(ctx, action.Subject, func(ring Keyring) (*Key, api.AuditEntry, error) {
		before := ring.find(func(key Key) bool { return key.Name == action.Subject })
		after, err := change(before, ring)
		if after != nil {
			changed = after.toAPI(ring.Now)
		}
		return after, action.Entry(caller.Actor(), before.auditState(ring.Now), after.auditState(ring.Now)), err
	})
	return changed, err
}

func (r Keyring) find(match func(Key) bool) *Key {
	if i := slices.IndexFunc(r.Keys, match); i >= 0 {
		return &r.Keys[i]
	}
	return nil
}

// keyWithHash returns the key for which a secret is in force, or nil.
func (r Keyring) keyWithHash(hash string) *Key {
	return r.find(func(key Key) bool {
		return slices.ContainsFunc(key.activeHashes(r.Now), func(own string) bool {
			return subtle.ConstantTimeCompare([]byte(own), []byte(hash)) == 1
		})
	})
}

// requireUnused keeps one secret from having two scopes.
func (r Keyring) requireUnused(hash string) error {
	if key := r.keyWithHash(hash); key != nil {
		return fault.New(fault.Conflict, "key-secret-in-use", "that secret is already in force, for key %q", key.Name)
	}
	return nil
}

func (k *Key) activeHashes(now time.Time) []string {
	hashes := []string{k.Hash}
	for _, former := range k.Former {
		if former.Until.After(now) {
			hashes = append(hashes, former.Hash)
		}
	}
	return hashes
}

func (k *Key) toAPI(now time.Time) api.Key {
	view := api.Key{
		Name: k.Name, Executors: k.Executors, Groups: append([]string{}, k.Groups...), CreatedAt: k.CreatedAt, RotatedAt: k.RotatedAt,
	}
	for _, former := range k.Former {
		if former.Until.After(now) && former.Until.After(view.FormerUntil) {
			view.FormerUntil = former.Until
		}
	}
	return view
}

// auditState is the key as the audit log has it.
func (k *Key) auditState(now time.Time) any {
	if k == nil {
		return nil
	}
	view := k.toAPI(now)
	return struct {
		Executors   []string  `json:"executors"`
		Groups      []string  `json:"groups"`
		RotatedAt   time.Time `json:"rotatedAt,omitzero"`
		FormerUntil time.Time `json:"formerUntil,omitzero"`
	}{view.Executors, view.Groups, view.RotatedAt, view.FormerUntil}
}
