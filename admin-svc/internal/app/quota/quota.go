// Package quota bounds what is under way on a node, so that no one holder can take it all.
package quota

import (
	"errors"
	"sync"
)

// The refusals of Take.
var (
	ErrShareTaken = errors.New("the holder has its whole share")
	ErrAllTaken   = errors.New("every place is taken")
)

// Quota is a number of places, of which each holder may have a share.
type Quota[Holder comparable] struct {
	places, share int

	mu    sync.Mutex
	taken int
	// held has only those who hold something.
	held map[Holder]int
}

// New returns a quota with every place free.
func New[Holder comparable](places, share int) *Quota[Holder] {
	return &Quota[Holder]{places: places, share: share, held: map[Holder]int{}}
}

// Take never waits. Unless it fails, Release must follow.
func (q *Quota[Holder]) Take(holder Holder) error {
	q.mu.Lock()
	defer q.mu.Unlock()
	switch {
	case q.held[holder] >= q.share:
		return ErrShareTaken
	case q.taken >= q.places:
		return ErrAllTaken
	}
	q.taken++
	q.held[holder]++
	return nil
}

// Release frees one of the holder's places.
func (q *Quota[Holder]) Release(holder Holder) {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.taken--
	q.held[holder]--
	if q.held[holder] == 0 {
		delete(q.held, holder)
	}
}
