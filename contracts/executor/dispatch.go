package executor

import "time"

// loadDelay is how long a change of load waits, so that it can share a write with other frames.
const loadDelay = 50 * time.Millisecond

// dispatch acts on what the queue decides: it starts handlers, and reports holds and requests for starts.
// Code that changes the queue or opens a session must call it before unlocking.
func (p *process) dispatch(now time.Time) {
	p.queue.expireRequests(now)
	for a := p.placeNext(); a != nil; a = p.placeNext() {
		go p.work(a)
	}
	overdue := p.queue.holdOverdue(now)
	// Requests go first, since a free place waits for each of them.
	if len(p.sessions) > 0 {
		for a := p.queue.request(now); a != nil; a = p.queue.request(now) {
			p.report(a)
		}
	}
	for _, a := range overdue {
		if !a.entry.startRequested() {
			p.report(a)
		}
	}
	p.setQueueTimer(now)
	p.setLoadTimer()
}

// placeNext returns the attempt that the caller must now run, or nil.
func (p *process) placeNext() *attempt {
	a := p.queue.place()
	if a != nil {
		p.assignSession(a).reportDelayed(a)
	}
	return a
}

// setQueueTimer makes sure of a dispatch by the queue's next deadline. A timer that is
// set too early is left alone, so a burst sets it once for each MaxWait and not for each attempt.
func (p *process) setQueueTimer(now time.Time) {
	deadline := p.queue.nextDeadline()
	if deadline.IsZero() || !p.queueTimerAt.IsZero() && !deadline.Before(p.queueTimerAt) {
		return
	}
	if p.queueTimer != nil {
		p.queueTimer.Stop()
	}
	p.queueTimerAt = deadline
	p.queueTimer = time.AfterFunc(deadline.Sub(now), func() {
		p.mu.Lock()
		defer p.mu.Unlock()
		p.queueTimerAt = time.Time{}
		p.dispatch(time.Now())
	})
}

// setLoadTimer makes sure that every session soon sends the present load.
func (p *process) setLoadTimer() {
	if p.loadTimerSet {
		return
	}
	for s := range p.sessions {
		if s.reportedLoad != p.queue.load() {
			p.loadTimerSet = true
			time.AfterFunc(loadDelay, p.sendLoad)
			return
		}
	}
}

func (p *process) sendLoad() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.loadTimerSet = false
	for s := range p.sessions {
		notify(s.wake)
	}
}
