package engine

import (
	"errors"
	"sync/atomic"
	"time"

	"github.com/hotaru/hotaru/shared/domain/fault"
)

// storeErrorTTL spans several tries, since a shard whose commit has failed is loaded again at the next renewal.
const storeErrorTTL = 10 * renewInterval

// LastStoreError remembers a cause, such as a full disk, for which the store has lately
// refused the node's writes. Other writes that succeed do not clear it: PostgreSQL
// can renew a lease, and take a request, in pages that it already has.
type LastStoreError struct {
	latest atomic.Pointer[datedFault]
}

type datedFault struct {
	cause *fault.Error
	at    time.Time
}

// Record keeps err if it wraps a fault. Other errors may name hosts, so callers must not see them.
func (s *LastStoreError) Record(err error) {
	if cause, ok := errors.AsType[*fault.Error](err); ok {
		s.latest.Store(&datedFault{cause, time.Now()})
	}
}

// Recent returns the fault that was recorded within storeErrorTTL, or nil.
func (s *LastStoreError) Recent() error {
	if latest := s.latest.Load(); latest != nil && time.Since(latest.at) < storeErrorTTL {
		return latest.cause
	}
	return nil
}
