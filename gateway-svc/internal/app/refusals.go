package app

import (
	"errors"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/hotaru/hotaru/contracts/api"
	"github.com/hotaru/hotaru/contracts/protocol"
	"github.com/hotaru/hotaru/shared/control"
	"github.com/hotaru/hotaru/shared/domain/fault"
	"github.com/hotaru/hotaru/shared/domain/job"
	"github.com/hotaru/hotaru/shared/domain/text"
	"github.com/hotaru/hotaru/shared/message"
)

// Unauthenticated clients cause the refusals, so their number, size and age are all bounded.
const (
	maxRefusals = 100
	// maxRefusalsOfHost keeps one host from pushing out the others.
	maxRefusalsOfHost = 10
	maxReasonBytes    = 512
	refusalRetention  = 24 * time.Hour
)

// hiddenKey is shown in place of an integration key.
const hiddenKey = "(a key)"

// Refusal is one connection that got no session, or lost it for breaking a limit or a rule.
type Refusal struct {
	Host string
	// Executor and Instance are the names that the client gave, if it got that far.
	Executor, Instance string
	// Cause must have the same text each time that the same thing is wrong, since refusals are counted by it.
	Cause error
}

// ReasonCode returns the protocol's word for a fault of Open, Admit or Authenticate.
func ReasonCode(refusal error) string {
	switch {
	case fault.Is(refusal, fault.Unauthenticated), fault.Is(refusal, fault.Forbidden):
		return protocol.BadKey
	case fault.Is(refusal, fault.Invalid):
		return protocol.BadRegistration
	default:
		return protocol.NotServing
	}
}

// NoteRefusal records a refusal, so that operators can see why an executor is not connected.
func (g *Gateway) NoteRefusal(r Refusal) {
	// It is normal for executors to keep trying a standby.
	if errors.Is(r.Cause, errStandby) {
		return
	}
	reason := text.Of(r.Cause)
	// A misconfigured client may send its key as a name, and the key must not be shown.
	for _, name := range []*string{&r.Executor, &r.Instance} {
		if _, isKey := g.keys.current.Load().byHash[control.HashKey(*name)]; isKey {
			reason = hideKey(reason, *name)
			*name = hiddenKey
		}
	}
	reason = message.CleanMessage(reason, maxReasonBytes)
	g.refusals.add(api.RefusedConnection{
		Gateway: g.ID, Host: r.Host, Reason: reason.Text, Coded: reason.Coded.View(), Count: 1, LastAt: g.Now(),
		Executor: message.CleanText(r.Executor, job.MaxNameLength), Instance: message.CleanText(r.Instance, job.MaxNameLength),
	})
	g.statusChanged.Notify()
}

// hideKey returns a message without the key in its text or its arguments.
func hideKey(m text.Message, key string) text.Message {
	m.Text = strings.ReplaceAll(m.Text, key, hiddenKey)
	m.Args = slices.Clone(m.Args)
	for i, arg := range m.Args {
		m.Args[i] = hideKey(arg, key)
	}
	return m
}

// refusalList has one entry for each host and reason, newest first.
type refusalList struct {
	mu      sync.Mutex
	entries []api.RefusedConnection
}

func (l *refusalList) add(next api.RefusedConnection) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.expire(next.LastAt)
	ofHost := 1
	l.entries = slices.DeleteFunc(l.entries, func(old api.RefusedConnection) bool {
		switch {
		case old.Host != next.Host:
			return false
		case old.Reason == next.Reason:
			next.Count += old.Count
			return true
		}
		ofHost++
		return ofHost > maxRefusalsOfHost
	})
	l.entries = slices.Insert(l.entries[:min(len(l.entries), maxRefusals-1)], 0, next)
}

func (l *refusalList) current(now time.Time) []api.RefusedConnection {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.expire(now)
	return slices.Clone(l.entries)
}

func (l *refusalList) expire(now time.Time) {
	l.entries = slices.DeleteFunc(l.entries, func(old api.RefusedConnection) bool { return now.Sub(old.LastAt) > refusalRetention })
}
