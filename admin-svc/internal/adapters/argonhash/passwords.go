// Package argonhash hashes passwords with argon2id.
package argonhash

import (
	"context"
	"crypto/rand"
	"crypto/subtle"
	"encoding/base64"
	"errors"
	"fmt"
	"runtime"
	"strings"
	"time"

	"golang.org/x/crypto/argon2"

	"github.com/hotaru/hotaru/admin-svc/internal/app/identity"
)

const (
	saltBytes     = 16
	sumBytes      = 32
	maxConcurrent = 4
	maxWait       = 10 * time.Second
	// A stored hash that states more than these is damaged, and must not take the node down.
	maxMemoryKiB, maxPasses = 256 << 10, 32

	// A hash is stored in the PHC form. It states its own cost, so that a later
	// release can raise the cost and still read it.
	prefix     = "$argon2id$v=19$"
	costFormat = "m=%d,t=%d,p=%d"
)

type cost struct {
	memoryKiB, passes uint32
	threads           uint8
}

var (
	currentCost  = cost{memoryKiB: 19 << 10, passes: 2, threads: 1}
	encoding     = base64.RawStdEncoding
	errMalformed = errors.New("the stored hash is not argon2id in the PHC form")
)

// Passwords implements identity.Passwords. It hashes only a few at a time, so that a
// flood of logins takes neither all memory nor the processors that fire jobs.
type Passwords struct {
	semaphore chan struct{}
}

// New returns a hasher that uses up to half of the processors.
func New() *Passwords {
	return &Passwords{semaphore: make(chan struct{}, min(max(runtime.GOMAXPROCS(0)/2, 1), maxConcurrent))}
}

// Hash implements identity.Passwords.
func (p *Passwords) Hash(ctx context.Context, password string) (string, error) {
	salt := make([]byte, saltBytes)
	rand.Read(salt)
	sum, err := p.derive(ctx, password, salt, currentCost)
	if err != nil {
		return "", err
	}
	return fmt.Sprintf(prefix+costFormat+"$%s$%s", currentCost.memoryKiB, currentCost.passes, currentCost.threads,
		encoding.EncodeToString(salt), encoding.EncodeToString(sum)), nil
}

// Matches implements identity.Passwords.
func (p *Passwords) Matches(ctx context.Context, password, hash string) (bool, error) {
	if hash == "" {
		_, err := p.Hash(ctx, password)
		return false, err
	}
	stated, salt, want, err := parse(hash)
	if err != nil {
		return false, err
	}
	sum, err := p.derive(ctx, password, salt, stated)
	return err == nil && subtle.ConstantTimeCompare(sum, want) == 1, err
}

func parse(hash string) (stated cost, salt, sum []byte, err error) {
	rest, ok := strings.CutPrefix(hash, prefix)
	parts := strings.Split(rest, "$")
	if !ok || len(parts) != 3 {
		return cost{}, nil, nil, errMalformed
	}
	_, costErr := fmt.Sscanf(parts[0], costFormat, &stated.memoryKiB, &stated.passes, &stated.threads)
	salt, saltErr := encoding.DecodeString(parts[1])
	sum, sumErr := encoding.DecodeString(parts[2])
	if errors.Join(costErr, saltErr, sumErr) != nil ||
		stated.passes == 0 || stated.passes > maxPasses || stated.threads == 0 || stated.memoryKiB > maxMemoryKiB {
		return cost{}, nil, nil, errMalformed
	}
	return stated, salt, sum, nil
}

func (p *Passwords) derive(ctx context.Context, password string, salt []byte, c cost) ([]byte, error) {
	ctx, cancel := context.WithTimeout(ctx, maxWait)
	defer cancel()
	select {
	case p.semaphore <- struct{}{}:
		defer func() { <-p.semaphore }()
		return argon2.IDKey([]byte(password), salt, c.passes, c.memoryKiB, c.threads, sumBytes), nil
	case <-ctx.Done():
		return nil, identity.TooManyLogins()
	}
}
