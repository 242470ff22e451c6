package executor

import (
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/hotaru/hotaru/contracts/protocol"
)

// timedQueue is a queue of two places, with a clock that the test moves.
type timedQueue struct {
	queue
	now time.Time
}

func newTimedQueue() *timedQueue {
	return &timedQueue{queue: queue{concurrency: 2, limit: 300}, now: time.Unix(1_000_000, 0)}
}

func (q *timedQueue) pass(span time.Duration) { q.now = q.now.Add(span) }

func (q *timedQueue) arrive() *attempt {
	a := &attempt{execution: &Execution{Checkpoint: "some bytes"}}
	q.add(a, true, q.now)
	return a
}

func (q *timedQueue) placeAll() (attempts []*attempt) {
	for a := q.place(); a != nil; a = q.place() {
		attempts = append(attempts, a)
	}
	return attempts
}

func (q *timedQueue) requestAll() (attempts []*attempt) {
	for a := q.request(q.now); a != nil; a = q.request(q.now) {
		attempts = append(attempts, a)
	}
	return attempts
}

// onHold returns that many attempts on hold, with every place free.
func (q *timedQueue) onHold(count int) []*attempt {
	for range count {
		q.arrive()
	}
	q.pass(protocol.MaxWait)
	return q.holdOverdue(q.now)
}

func wantAttempts(t *testing.T, what string, got []*attempt, want ...*attempt) {
	t.Helper()
	arrivals := func(attempts []*attempt) (numbers []uint64) {
		for _, a := range attempts {
			numbers = append(numbers, a.entry.arrival)
		}
		return numbers
	}
	if !slices.Equal(got, want) {
		t.Fatalf("%s: got the arrivals %v, want %v", what, arrivals(got), arrivals(want))
	}
}

func TestAWaitEndsInAHoldAfterExactlyMaxWait(t *testing.T) {
	t.Parallel()
	q := newTimedQueue()
	a := q.arrive()
	deadline := q.now.Add(protocol.MaxWait)
	if got := q.nextDeadline(); !got.Equal(deadline) {
		t.Errorf("the next deadline is %s, want %s", got, deadline)
	}
	wantAttempts(t, "held early", q.holdOverdue(deadline.Add(-1)))
	wantAttempts(t, "held in time", q.holdOverdue(deadline), a)
	wantAttempts(t, "placed", q.placeAll())
	if got := q.nextDeadline(); !got.IsZero() {
		t.Errorf("an attempt on hold has the deadline %s", got)
	}
}

func TestARequestKeepsItsPlaceUntilItIsRemovedOrTimesOut(t *testing.T) {
	t.Parallel()
	q := newTimedQueue()
	attempts := q.onHold(3)
	wantAttempts(t, "requested", q.requestAll(), attempts[:2]...)
	q.remove(attempts[0])
	wantAttempts(t, "requested in its stead", q.requestAll(), attempts[2])
	newcomer := q.arrive()
	q.expireRequests(q.now.Add(requestTimeout - 1))
	wantAttempts(t, "placed early", q.placeAll())
	q.expireRequests(q.now.Add(requestTimeout))
	wantAttempts(t, "placed", q.placeAll(), newcomer)
}

func TestTheQueueRequestsAheadByTheHandlersThatHaveJustRunQuickly(t *testing.T) {
	t.Parallel()
	q := newTimedQueue()
	attempts := q.onHold(20)
	q.quick.record(q.now.Add(-quickRun), q.now)
	for range 3 {
		q.quick.record(q.now.Add(1-quickRun), q.now)
	}
	wantAttempts(t, "requested", q.requestAll(), attempts[:5]...)
	for _, a := range attempts[:5] {
		q.remove(a)
	}
	q.pass(quickRun)
	wantAttempts(t, "requested later", q.requestAll(), attempts[5:7]...)
}

func TestRepeatedRequestsAreBoundedAndTakeTurns(t *testing.T) {
	t.Parallel()
	q := newTimedQueue()
	attempts := q.onHold(maxResends + 50)
	for range attempts {
		q.quick.record(q.now, q.now)
	}
	wantAttempts(t, "requested", q.requestAll(), attempts...)
	q.expireRequests(q.now.Add(requestTimeout))
	wantAttempts(t, "repeated early", q.repeatRequests(q.now.Add(requestResend-1)))
	wantAttempts(t, "repeated first", q.repeatRequests(q.now.Add(requestResend)), attempts[:maxResends]...)
	wantAttempts(t, "repeated next", q.repeatRequests(q.now.Add(requestResend+1)), attempts[maxResends:]...)
	wantAttempts(t, "repeated after long", q.repeatRequests(q.now.Add(2*maxResend)), attempts...)
}

// account is what the test knows of a queue from its answers alone.
type account struct {
	// queued is in order of arrival, and states has only waiting, held and requested.
	queued, running []*attempt
	states          map[*attempt]queueState
}

// oldest returns the first queued attempt in that state, or none.
func (c *account) oldest(state queueState) []*attempt {
	at := slices.IndexFunc(c.queued, func(a *attempt) bool { return c.states[a] == state })
	if at < 0 {
		return nil
	}
	return c.queued[at : at+1]
}

func (c *account) drop(a *attempt) {
	c.queued = slices.DeleteFunc(c.queued, func(other *attempt) bool { return other == a })
}

// disturb lets one thing happen by chance.
func (c *account) disturb(t *testing.T, q *timedQueue, random *rand.Rand) {
	event := random.IntN(10)
	switch {
	case event < 2 && q.admits(false):
		a := q.arrive()
		c.states[a] = waiting
		if c.oldest(held) != nil {
			c.states[a] = held
		}
		c.queued = append(c.queued, a)
	case event < 6 && len(c.queued) > 0:
		a := c.queued[random.IntN(len(c.queued))]
		hold := a.entry.holds - random.Int64N(2)
		want := c.states[a] != waiting && hold == a.entry.holds
		if q.release(a, hold, q.now) != want {
			t.Fatalf("START_JOB %d for an attempt in state %d with %d holds: want released = %t", hold, c.states[a], a.entry.holds, want)
		}
		if want {
			c.states[a] = waiting
		}
	case event == 6 && len(c.queued) > 0:
		a := c.queued[random.IntN(len(c.queued))]
		q.remove(a)
		c.drop(a)
	case event == 7 && len(c.running) > 0:
		q.remove(c.running[0])
		q.quick.record(q.now, q.now)
		c.running = c.running[1:]
	default:
		q.pass(time.Duration(random.Int64N(int64(protocol.MaxWait))))
	}
}

func TestInAnyOrderOfEventsAnAttemptIsPlacedOnceInItsTurnAndNeverOnHold(t *testing.T) {
	t.Parallel()
	q, c, random := newTimedQueue(), account{states: map[*attempt]queueState{}}, rand.New(rand.NewPCG(1, 2))
	placedAfterHold := 0
	for range 20_000 {
		c.disturb(t, q, random)
		q.expireRequests(q.now)
		for _, a := range q.placeAll() {
			wantAttempts(t, "placed", []*attempt{a}, c.oldest(waiting)...)
			c.drop(a)
			c.running = append(c.running, a)
			placedAfterHold += int(min(a.entry.holds, 1))
		}
		for _, a := range q.holdOverdue(q.now) {
			c.states[a] = held
		}
		for _, a := range q.requestAll() {
			wantAttempts(t, "requested", []*attempt{a}, c.oldest(held)...)
			c.states[a] = requested
		}
		if len(c.running) > q.concurrency || q.load() != len(c.queued)+len(c.running) || q.bytes != len(c.queued)*len("some bytes") {
			t.Fatalf("%d run and %d are queued, but the load is %d, with %d bytes", len(c.running), len(c.queued), q.load(), q.bytes)
		}
	}
	if placedAfterHold < 100 {
		t.Errorf("only %d attempts began after a hold, so little was tested", placedAfterHold)
	}
}
