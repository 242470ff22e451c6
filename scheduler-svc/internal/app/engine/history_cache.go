package engine

import (
	"github.com/hotaru/hotaru/shared/domain/execution"
	"github.com/hotaru/hotaru/shared/domain/ident"
	"github.com/hotaru/hotaru/shared/domain/scheduling/shard"
)

// historyCache has the finished executions that a shard's next inputs are about: a
// late result, or an operator's retry. The commit loop asks for them, and goes on while
// another goroutine reads them.
//
// What it gives out is what the store has at that moment. Only this shard writes
// these executions, and each of its commits removes those that it wrote.
type historyCache struct {
	// wanted and found connect it to fetchHistory. One load is under way at a time, so neither blocks.
	wanted chan []ident.Execution
	found  chan []*execution.Execution

	// loading has the ids of the load under way, less those that were written meanwhile. It is nil if there is none.
	loading map[ident.Execution]bool
	// known has nil for an id that history lacks.
	known map[ident.Execution]*execution.Execution
}

func newHistoryCache() *historyCache {
	return &historyCache{
		wanted: make(chan []ident.Execution, 1),
		found:  make(chan []*execution.Execution, 1),
		known:  map[ident.Execution]*execution.Execution{},
	}
}

func (h *historyCache) isLoading() bool { return h.loading != nil }

func (h *historyCache) has(ids ...ident.Execution) bool {
	for _, id := range ids {
		if _, ok := h.known[id]; !ok {
			return false
		}
	}
	return true
}

// load asks for the executions, unless a load is under way.
func (h *historyCache) load(ids []ident.Execution) {
	if h.isLoading() {
		return
	}
	h.loading = make(map[ident.Execution]bool, len(ids))
	for _, id := range ids {
		h.loading[id] = true
	}
	h.wanted <- ids
}

// collect takes in the load, if that has ended.
func (h *historyCache) collect() {
	if len(h.found) == 0 {
		return
	}
	for id := range h.loading {
		h.known[id] = nil
	}
	for _, finished := range <-h.found {
		if h.loading[finished.ID] {
			h.known[finished.ID] = finished
		}
	}
	h.loading = nil
}

// take returns those of the executions that history has. It gives each out once, since the shard may change it.
func (h *historyCache) take(ids ...ident.Execution) (found []*execution.Execution) {
	for _, id := range ids {
		if finished := h.known[id]; finished != nil {
			found = append(found, finished)
		}
		delete(h.known, id)
	}
	return found
}

// invalidate forgets the executions that a commit has written.
func (h *historyCache) invalidate(writes []shard.ExecutionWrite) {
	if len(h.loading)+len(h.known) == 0 {
		return
	}
	for _, write := range writes {
		delete(h.loading, write.ID)
		delete(h.known, write.ID)
	}
}
