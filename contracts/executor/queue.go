package executor

import "container/list"

// maxQueuedBytes bounds what Config.Queue cannot: 100,000 triggers with the most parameters would take 3 GiB.
const maxQueuedBytes = 64 << 20

// queue has the attempts that wait for a worker, oldest first. The process's lock guards it.
type queue struct {
	attempts list.List
	bytes    int
}

func (q *queue) full() bool { return q.bytes >= maxQueuedBytes }

func (q *queue) add(a *attempt) {
	e := a.execution
	a.weight = len(e.Script.Source) + len(e.Checkpoint) + len(e.ItemParam)
	for name, value := range e.Params {
		a.weight += len(name) + len(value)
	}
	a.place, q.bytes = q.attempts.PushBack(a), q.bytes+a.weight
}

// oldest returns nil if the queue is empty.
func (q *queue) oldest() (a *attempt) {
	if front := q.attempts.Front(); front != nil {
		a, _ = front.Value.(*attempt)
	}
	return a
}

// remove does nothing to an attempt that is not queued.
func (q *queue) remove(a *attempt) {
	if a.place != nil {
		q.attempts.Remove(a.place)
		a.place, q.bytes = nil, q.bytes-a.weight
	}
}
