package app

import (
	"errors"
	"sync/atomic"
	"time"

	"github.com/hotaru/hotaru/shared/domain/fault"
)

// setbackMemory spans several tries, since a shard whose commit has failed is loaded again at the next beat.
const setbackMemory = 10 * beatInterval

// Setback remembers a cause, such as a full disk, for which the store has lately
// refused the node's writes. Other writes that succeed do not clear it: PostgreSQL
// can renew a lease, and take a request, in pages that it already has.
type Setback struct {
	latest atomic.Pointer[datedFault]
}

type datedFault struct {
	cause *fault.Error
	at    time.Time
}

// note passes over an error that is not for anyone to read.
func (s *Setback) note(err error) {
	if cause, ok := errors.AsType[*fault.Error](err); ok {
		s.latest.Store(&datedFault{cause, time.Now()})
	}
}

func (s *Setback) recent() error {
	if latest := s.latest.Load(); latest != nil && time.Since(latest.at) < setbackMemory {
		return latest.cause
	}
	return nil
}
