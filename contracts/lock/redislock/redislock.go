// Package redislock keeps locks in Redis 5 or later, under ShedLock's keys.
package redislock

import (
	"cmp"
	"context"
	_ "embed"
	"errors"
	"fmt"
	"strings"
	"sync"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/hotaru/hotaru/contracts/lock"
)

const (
	timeLayout = "2006-01-02T15:04:05.000Z"
	// tokenTTL is how long a lock's token and slot are kept after it was last taken.
	tokenTTL = 30 * 24 * time.Hour
)

var (
	//go:embed acquire.lua
	acquireSource string
	//go:embed end.lua
	endSource string

	acquire, end = redis.NewScript(acquireSource), redis.NewScript(endSource)
)

// Store implements lock.Store.
type Store struct {
	client redis.UniversalClient
	prefix string
}

// New returns the store whose keys are a prefix, a colon and a lock's name. ShedLock's prefix
// is "job-lock:" and its environment; the default is job-lock:default.
func New(client redis.UniversalClient, prefix string) *Store {
	return &Store{client: client, prefix: cmp.Or(prefix, "job-lock:default") + ":"}
}

func formatHolder(h lock.Holder) string {
	return "ADDED:" + h.Since.UTC().Format(timeLayout) + "@" + h.Owner
}

// parseHolder parses a key's value. A value that is not in ShedLock's form is taken as the owner's name.
func parseHolder(name, value string, now time.Time, left time.Duration) lock.Holder {
	h := lock.Holder{Name: name, Owner: value, Until: now.Add(left)}
	if left < 0 {
		h.Until = time.Time{} // It never expires.
	}
	added, owner, _ := strings.Cut(strings.TrimPrefix(value, "ADDED:"), "@")
	if since, err := time.Parse(time.RFC3339Nano, added); err == nil {
		h.Since, h.Owner = since, owner
	}
	return h
}

// Acquire implements lock.Store.
func (s *Store) Acquire(ctx context.Context, spec lock.Spec, owner string) (lock.Lease, error) {
	now, err := s.Now(ctx)
	if err != nil {
		return lock.Lease{}, err
	}
	var slot int64
	if !spec.Slot.IsZero() {
		slot = spec.Slot.UnixMilli()
	}
	// The braces put both keys on one node of a cluster.
	key, value := s.prefix+spec.Name, formatHolder(lock.Holder{Owner: owner, Since: now})
	keys := []string{key, "{" + key + "}:memory"}
	reply, err := acquire.Run(ctx, s.client, keys, value, spec.AtMost.Milliseconds(), (tokenTTL + spec.AtMost).Milliseconds(), slot).Slice()
	if err != nil {
		return lock.Lease{}, err
	}
	if len(reply) != 3 {
		return lock.Lease{}, fmt.Errorf("the server answered %v", reply)
	}
	token, _ := reply[0].(int64)
	value, _ = reply[1].(string)
	left, _ := reply[2].(int64)
	holder := parseHolder(spec.Name, value, now, time.Duration(left)*time.Millisecond)
	if token == 0 {
		return lock.Lease{}, &lock.HeldError{Holder: holder}
	}
	return lock.Lease{Holder: holder, Token: token}, nil
}

// Renew implements lock.Store.
func (s *Store) Renew(ctx context.Context, lease lock.Lease, length time.Duration) error {
	return s.setExpiry(ctx, lease, length, 0)
}

// Release implements lock.Store.
func (s *Store) Release(ctx context.Context, lease lock.Lease, atLeast time.Duration) error {
	return s.setExpiry(ctx, lease, 0, lease.Since.Add(atLeast).UnixMilli())
}

func (s *Store) setExpiry(ctx context.Context, lease lock.Lease, after time.Duration, notBefore int64) error {
	own, err := end.Run(ctx, s.client, []string{s.prefix + lease.Name}, formatHolder(lease.Holder), after.Milliseconds(), notBefore).Bool()
	if err == nil && !own {
		return lock.ErrLost
	}
	return err
}

// List implements lock.Store. Redis remembers only the locks that are held.
func (s *Store) List(ctx context.Context) ([]lock.Holder, error) {
	cluster, isCluster := s.client.(*redis.ClusterClient)
	if !isCluster {
		return s.listOn(ctx, s.client)
	}
	var mu sync.Mutex
	var all []lock.Holder
	err := cluster.ForEachMaster(ctx, func(ctx context.Context, node *redis.Client) error {
		some, err := s.listOn(ctx, node)
		mu.Lock()
		defer mu.Unlock()
		all = append(all, some...)
		return err
	})
	return all, err
}

var globEscaper = strings.NewReplacer(`\`, `\\`, `*`, `\*`, `?`, `\?`, `[`, `\[`)

func (s *Store) listOn(ctx context.Context, node redis.Cmdable) (holders []lock.Holder, err error) {
	now, err := node.Time(ctx).Result()
	if err != nil {
		return nil, err
	}
	keys, seen := node.Scan(ctx, 0, globEscaper.Replace(s.prefix)+"*", 1000).Iterator(), map[string]bool{}
	for key := range keys.Vals(ctx) {
		pipe := node.Pipeline()
		value, left := pipe.Get(ctx, key), pipe.PTTL(ctx, key)
		switch _, err := pipe.Exec(ctx); {
		// It has just ended, or the scan has repeated it.
		case errors.Is(err, redis.Nil), seen[key]:
			continue
		case err != nil:
			return nil, fmt.Errorf("read %q: %w", key, err)
		case len(holders) == lock.MaxListed:
			return holders, lock.ErrTooMany
		}
		seen[key] = true
		holders = append(holders, parseHolder(strings.TrimPrefix(key, s.prefix), value.Val(), now, left.Val()))
	}
	return holders, keys.Err()
}

// Now implements lock.Store.
func (s *Store) Now(ctx context.Context) (time.Time, error) { return s.client.Time(ctx).Result() }
