package identity

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/hotaru/hotaru/admin-svc/internal/app/audit"
	"github.com/hotaru/hotaru/contracts/api"
	"github.com/hotaru/hotaru/shared/domain/fault"
)

// keyActorKind starts the actor's name of an integration key.
const keyActorKind = "key"

// IsKeyActor reports whether an actor of the audit log is an integration key.
func IsKeyActor(actor string) bool { return strings.HasPrefix(actor, keyActorKind+":") }

// KeyHolder is a program that has presented an integration key.
type KeyHolder struct {
	// Caller has the rights of an editor in the key's groups. It is only for declaring jobs.
	Caller    Caller
	executors []string
}

// RequireExecutor returns a Forbidden fault unless the key is for that executor.
func (h KeyHolder) RequireExecutor(name string) error {
	if !slices.Contains(h.executors, api.All) && !slices.Contains(h.executors, name) {
		return fault.New(fault.Forbidden, "key-not-for-executor", "key %q is not for executor %.64q", h.Caller.user.Name, name)
	}
	return nil
}

// Authenticate returns the holder of the key whose secret has that hash. If no such secret is in force, action is audited as refused.
func (k Keys) Authenticate(ctx context.Context, hash string, action audit.Action) (KeyHolder, error) {
	ring, err := k.Store.Keyring(ctx)
	if err != nil {
		return KeyHolder{}, fmt.Errorf("read the integration keys: %w", err)
	}
	key := ring.keyWithHash(hash)
	if key == nil {
		err = fault.New(fault.Unauthenticated, "key-not-in-force", "the integration key is not in force")
		k.Refusals.Record(ctx, audit.ActorAnonymous, &action, &err)
		return KeyHolder{}, err
	}
	user := User{Name: key.Name}
	for _, group := range key.Groups {
		user.Bindings = append(user.Bindings, Binding{Role: Editor, Group: groupOf(group)})
	}
	rights, err := k.Policy.Rights(user)
	if err != nil {
		return KeyHolder{}, fmt.Errorf("load the rights of key %q: %w", key.Name, err)
	}
	return KeyHolder{Caller: Caller{kind: keyActorKind, user: user, rights: rights, refusals: k.Refusals}, executors: key.Executors}, nil
}
