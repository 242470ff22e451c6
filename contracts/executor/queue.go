package executor

import (
	"container/heap"
	"container/list"
	"time"

	"github.com/hotaru/hotaru/contracts/protocol"
)

const (
	// maxQueuedBytes bounds what Config.Queue cannot: 100,000 triggers with the most parameters would take 3 GiB.
	maxQueuedBytes = 64 << 20
	// requestTimeout is how long a request for a start keeps a place. After that the place is
	// offered to the next attempt, so that a shard without an owner does not block the others.
	requestTimeout = time.Second
	// requestResend is how long an unanswered request waits to be sent again.
	requestResend = 2 * time.Second
)

// queueState says where an attempt stands in the queue.
//
//	arrival ──► waiting ──► placed
//	   │         │   ▲
//	   │ MaxWait │   └──────────┬────────────┐ START_JOB
//	   │         ▼              │            │
//	   └──────► held ──► requested ──► unanswered
//
// START_JOB ends a hold in any of its three states, and an attempt can be removed in any state.
type queueState uint8

const (
	// absent: it has not been added, or has been removed.
	absent queueState = iota
	// waiting: it may begin, and waits for a place.
	waiting
	// held: it is on hold, and no start has been requested.
	held
	// requested: it is on hold, and a place is kept for it until Hotaru answers.
	requested
	// unanswered: it is on hold, and its request is older than requestTimeout.
	unanswered
	// placed: it has one of the places in which handlers run.
	placed
)

// queueEntry is the queue's part of an attempt. Only the queue changes it.
type queueEntry struct {
	state queueState
	// canHold is whether the gateway that sent the trigger knows of holds.
	canHold bool
	// holds counts how often the attempt has been put on hold.
	holds   int64
	arrival uint64
	bytes   int
	// since is when it began to wait, or when its start was last requested.
	since time.Time
	// heapIndex and element are its positions in the heap and the list of its state.
	heapIndex int
	element   *list.Element
}

func (e *queueEntry) onHold() bool { return e.state == held || e.startRequested() }

func (e *queueEntry) startRequested() bool { return e.state == requested || e.state == unanswered }

// queue decides which attempts run, which wait and which are on hold. It does no I/O
// and reads no clock. The process's lock guards it.
//
// At most concurrency attempts are placed. An attempt is placed at most once, and never while it is on hold.
type queue struct {
	concurrency int
	// limit is how many attempts may be queued, which is any state but placed.
	limit int

	// These are in order of arrival.
	waiting, held arrivalHeap
	// These are in order of queueEntry.since. expiring has the waiting attempts that can be put on hold.
	expiring, requested, unanswered list.List

	placed   int
	bytes    int
	arrivals uint64
	quick    quickRuns
}

func (q *queue) queued() int {
	return len(q.waiting) + len(q.held) + q.requested.Len() + q.unanswered.Len()
}

// load counts the attempts that run, wait or are on hold.
func (q *queue) load() int { return q.placed + q.queued() }

// hasSparePlace reports whether a place is free and not kept for a requested start.
func (q *queue) hasSparePlace() bool { return q.placed+q.requested.Len() < q.concurrency }

// admits reports whether there is room for a new attempt. One that must start at once is never queued.
func (q *queue) admits(atOnce bool) bool {
	if atOnce {
		return q.hasSparePlace() && q.queued() == 0
	}
	beginsNow := q.hasSparePlace() && len(q.waiting)+len(q.held) == 0
	return beginsNow || q.queued() < q.limit && q.bytes < maxQueuedBytes
}

// add takes a new attempt. It is on hold at once if it would otherwise overtake held attempts.
func (q *queue) add(a *attempt, canHold bool, now time.Time) {
	q.arrivals++
	a.entry = queueEntry{canHold: canHold, arrival: q.arrivals, bytes: a.execution.size()}
	if canHold && len(q.held) > 0 {
		q.hold(a, now)
		return
	}
	q.move(a, waiting, now)
}

// place gives a free place to the oldest attempt that may begin. It returns nil if it cannot.
func (q *queue) place() *attempt {
	if len(q.waiting) == 0 || q.placed >= q.concurrency {
		return nil
	}
	oldest := q.waiting[0]
	if oldest.entry.holds == 0 && !q.hasSparePlace() {
		return nil // A new attempt must not take the place that an older attempt has requested.
	}
	q.move(oldest, placed, time.Time{})
	return oldest
}

// release ends the hold with that number, and reports whether the attempt was on it.
func (q *queue) release(a *attempt, hold int64, now time.Time) bool {
	if !a.entry.onHold() || a.entry.holds != hold {
		return false
	}
	q.move(a, waiting, now)
	return true
}

// remove frees whatever the attempt has: its turn, its request or its place.
func (q *queue) remove(a *attempt) { q.move(a, absent, time.Time{}) }

// expireRequests stops keeping places for the requests that are older than requestTimeout.
func (q *queue) expireRequests(now time.Time) {
	for a := front(&q.requested); a != nil && now.Sub(a.entry.since) >= requestTimeout; a = front(&q.requested) {
		q.move(a, unanswered, a.entry.since)
	}
}

// holdOverdue puts on hold the attempts that have waited for MaxWait, and returns them.
func (q *queue) holdOverdue(now time.Time) []*attempt {
	var overdue []*attempt
	for a := front(&q.expiring); a != nil && now.Sub(a.entry.since) >= protocol.MaxWait; a = front(&q.expiring) {
		q.hold(a, now)
		overdue = append(overdue, a)
	}
	return overdue
}

// request returns the oldest held attempt if a start should be requested for it, and else nil.
// It requests ahead by as many as have just run quickly, so that short handlers do not idle
// while the answer is on its way.
func (q *queue) request(now time.Time) *attempt {
	if len(q.held) == 0 || q.placed+len(q.waiting)+q.requested.Len() >= q.concurrency+q.quick.count(now) {
		return nil
	}
	oldest := q.held[0]
	q.move(oldest, requested, now)
	return oldest
}

// repeatRequests returns the unanswered requests to send again, those that have waited longest first.
func (q *queue) repeatRequests(now time.Time) []*attempt {
	var repeats []*attempt
	for a := front(&q.unanswered); a != nil; a = front(&q.unanswered) {
		waited := now.Sub(a.entry.since)
		if waited < requestResend || len(repeats) >= maxResends && waited < maxResend {
			break
		}
		q.move(a, unanswered, now)
		repeats = append(repeats, a)
	}
	return repeats
}

// nextDeadline returns when the next wait or request expires, or the zero time if none will.
func (q *queue) nextDeadline() time.Time {
	var deadline time.Time
	if a := front(&q.expiring); a != nil {
		deadline = a.entry.since.Add(protocol.MaxWait)
	}
	if a := front(&q.requested); a != nil {
		timeout := a.entry.since.Add(requestTimeout)
		if deadline.IsZero() || timeout.Before(deadline) {
			deadline = timeout
		}
	}
	return deadline
}

func (q *queue) hold(a *attempt, now time.Time) {
	a.entry.holds++
	q.move(a, held, now)
}

// move is the only place where a state changes, so the heaps, lists and counts always agree with it.
func (q *queue) move(a *attempt, to queueState, since time.Time) {
	e := &a.entry
	switch e.state {
	case waiting:
		heap.Remove(&q.waiting, e.heapIndex)
		if e.canHold {
			q.expiring.Remove(e.element)
		}
	case held:
		heap.Remove(&q.held, e.heapIndex)
	case requested:
		q.requested.Remove(e.element)
	case unanswered:
		q.unanswered.Remove(e.element)
	case placed:
		q.placed--
	case absent:
	}
	q.bytes -= e.queuedBytes()

	e.state, e.since, e.element = to, since, nil

	q.bytes += e.queuedBytes()
	switch to {
	case waiting:
		heap.Push(&q.waiting, a)
		if e.canHold {
			e.element = q.expiring.PushBack(a)
		}
	case held:
		heap.Push(&q.held, a)
	case requested:
		e.element = q.requested.PushBack(a)
	case unanswered:
		e.element = q.unanswered.PushBack(a)
	case placed:
		q.placed++
	case absent:
	}
}

func (e *queueEntry) queuedBytes() int {
	if e.state == absent || e.state == placed {
		return 0
	}
	return e.bytes
}

// front returns nil if the list is empty.
func front(attempts *list.List) *attempt {
	if attempts.Len() == 0 {
		return nil
	}
	return attempts.Front().Value.(*attempt)
}

// arrivalHeap is a heap.Interface with the attempt that arrived first at index 0.
type arrivalHeap []*attempt

func (h *arrivalHeap) Len() int { return len(*h) }

func (h *arrivalHeap) Less(i, j int) bool { return (*h)[i].entry.arrival < (*h)[j].entry.arrival }

func (h *arrivalHeap) Swap(i, j int) {
	attempts := *h
	attempts[i], attempts[j] = attempts[j], attempts[i]
	attempts[i].entry.heapIndex = i
	attempts[j].entry.heapIndex = j
}

func (h *arrivalHeap) Push(value any) {
	a := value.(*attempt)
	a.entry.heapIndex = len(*h)
	*h = append(*h, a)
}

func (h *arrivalHeap) Pop() any {
	last := len(*h) - 1
	a := (*h)[last]
	(*h)[last] = nil
	*h = (*h)[:last]
	return a
}
