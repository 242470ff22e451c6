package control

import (
	"crypto/sha256"
	"encoding/hex"
	"time"

	"github.com/hotaru/hotaru/contracts/api"
	"github.com/hotaru/hotaru/contracts/spec"
	"github.com/hotaru/hotaru/shared/rpc"
)

// The calls that admin-svc answers for gateways.
var (
	ListKeys    = rpc.Method[struct{}, Keys]("admin/list-keys")
	DeclareJobs = rpc.Method[Declaration, api.Applied]("admin/declare-jobs")
)

// Keys is every integration key that is in force.
type Keys struct {
	Keys []Key `json:"keys"`
	// Now is the database's clock, which a gateway has no other way to read.
	Now time.Time `json:"now"`
}

// Key is an integration key without its secret.
type Key struct {
	Name string `json:"name"`
	Hash string `json:"hash"`
	// Executors has the executor names that the key admits. If it is empty, the key admits all.
	Executors []string `json:"executors,omitempty"`
}

// HashKey returns the form in which an integration key is stored and compared.
func HashKey(secret string) string {
	sum := sha256.Sum256([]byte(secret))
	return hex.EncodeToString(sum[:])
}

// Declaration is the jobs that an executor's program declares. They may name
// only that executor.
type Declaration struct {
	// KeyHash is the hash of the integration key that the session registered with.
	KeyHash  string     `json:"keyHash"`
	Executor string     `json:"executor"`
	Jobs     []spec.Job `json:"jobs"`
	// Update replaces jobs that already exist. Without it they are left alone, which keeps operators' edits.
	Update bool `json:"update,omitempty"`
}
