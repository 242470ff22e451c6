package app

import (
	"context"
	"slices"
	"strconv"
	"strings"

	"github.com/hotaru/hotaru/contracts/api"
	"github.com/hotaru/hotaru/contracts/protocol"
	"github.com/hotaru/hotaru/contracts/spec"
	"github.com/hotaru/hotaru/shared/control"
	"github.com/hotaru/hotaru/shared/domain/fault"
	"github.com/hotaru/hotaru/shared/domain/gateway/delivery"
	"github.com/hotaru/hotaru/shared/domain/gateway/roster"
	"github.com/hotaru/hotaru/shared/domain/ident"
	"github.com/hotaru/hotaru/shared/domain/job"
	"github.com/hotaru/hotaru/shared/domain/text"
	"github.com/hotaru/hotaru/shared/message"
)

const (
	maxSessions = 20_000
	// maxNameBytes bounds the names, handlers and labels of all sessions, which every roster repeats.
	maxNameBytes = 64 << 20
)

// Registration is what a process says of itself.
type Registration struct {
	Key      string
	Executor string
	// Instance has no sessions yet.
	Instance message.Instance
	// Ping queues a ping, and never waits. It is nil for a client that answers none.
	Ping func()
}

// Session is one admitted connection. Its methods are safe for concurrent use, but must not be called after Close.
type Session struct {
	gateway *Gateway
	link    Link
	ping    func()
	keyHash string
	name    message.Session
	process string
	quota   quota
	// nameBytes is the memory that its names and labels take.
	nameBytes int
	// The gateway's lock guards the rest.
	entry  roster.Entry
	window delivery.Window
	closed bool
}

// Open admits a process. The fault is Unauthenticated for a bad key, Forbidden for
// another executor's, Invalid for a bad registration, and Unavailable if it is worth trying again.
func (g *Gateway) Open(ctx context.Context, r Registration, link Link) (*Session, error) {
	keyHash := control.HashKey(r.Key)
	if err := g.keys.checkWithRefresh(ctx, keyHash, r.Executor); err != nil {
		return nil, err
	}
	instance := r.Instance
	instance.Handlers = slices.Compact(slices.Sorted(slices.Values(instance.Handlers)))
	if err := job.CheckInstance(r.Executor, instance); err != nil {
		return nil, err
	}
	s := &Session{gateway: g, link: link, ping: r.Ping, keyHash: keyHash}
	s.setEntry(r.Executor, instance)

	g.mu.Lock()
	defer g.mu.Unlock()
	switch refusal := g.refusalFor(instance.Native); {
	case refusal != nil:
		return nil, refusal
	case len(g.sessions) >= maxSessions:
		return nil, fault.New(fault.Unavailable, "gateway-sessions-limit", "this gateway has its limit of %d sessions", maxSessions)
	case g.nameBytes+s.nameBytes > maxNameBytes:
		return nil, fault.New(fault.Unavailable, "gateway-names-limit",
			"this gateway has its limit of %d MiB of handler names and labels", maxNameBytes>>20)
	}
	g.lastSessionID++
	g.nameBytes += s.nameBytes
	s.name = message.Session{Gateway: g.ID, ID: strconv.FormatInt(g.lastSessionID, 36)}
	s.entry.OpenedAt, s.entry.Instance.Sessions = g.Now(), []message.Session{s.name}
	g.sessions[s.name.ID] = s
	g.relist(s)
	return s, nil
}

// setEntry copies the names, since substrings would keep the whole registration in memory, with its key.
func (s *Session) setEntry(executor string, instance message.Instance) {
	keep := func(name string) string {
		const stringHeader = 16
		s.nameBytes += stringHeader + len(name)
		return strings.Clone(name)
	}
	handlers, labels := instance.Handlers, instance.Labels
	instance.ID, instance.Process = keep(instance.ID), keep(instance.Process)
	instance.Handlers, instance.Labels = nil, map[string]string{}
	for _, handler := range handlers {
		instance.Handlers = append(instance.Handlers, keep(handler))
	}
	for name, value := range labels {
		instance.Labels[keep(name)] = keep(value)
	}
	s.process, s.entry = instance.Process, roster.Entry{Executor: keep(executor), Instance: instance}
}

// relist makes the next exchange list the session's shard again. The caller holds the lock.
func (g *Gateway) relist(s *Session) {
	g.versions[ident.GatewayShard(s.entry.Executor)]++
	g.listSoon.Notify()
}

// Report queues a report for the scheduler. While the session's quota is used up, it waits until ctx ends.
func (s *Session) Report(ctx context.Context, report message.Report) error {
	report.Session, report.Process = s.name, s.process
	cause := message.CleanMessage(text.Message{Text: report.Error, Coded: report.Coded}, message.MaxErrorBytes)
	report.Error, report.Coded = cause.Text, cause.Coded
	if progress := report.Progress; progress != nil && len(progress.Checkpoint) > protocol.MaxCheckpoint {
		// Cutting it would have the item resume from the wrong place.
		return fault.New(fault.Invalid, "session-checkpoint-too-large",
			"it sent a checkpoint of more than %d bytes", protocol.MaxCheckpoint)
	}
	return s.gateway.reports.add(ctx, &s.quota, report)
}

// Log returns once the chunks are stored.
func (s *Session) Log(ctx context.Context, chunks []message.LogChunk) error {
	for i := range chunks {
		chunks[i].Text = message.CleanText(chunks[i].Text, message.MaxChunkBytes)
	}
	return s.gateway.StoreLogs(ctx, chunks)
}

// SetLoad notes how many attempts the instance runs or queues.
func (s *Session) SetLoad(load int) {
	g := s.gateway
	g.mu.Lock()
	defer g.mu.Unlock()
	instance, shard := &s.entry.Instance, ident.GatewayShard(s.entry.Executor)
	if instance.Load == load {
		return
	}
	wasFull := instance.Full()
	instance.Load = load
	g.loadChanged[shard] = true
	if instance.Full() != wasFull {
		g.versions[shard]++ // Work may be waiting for a free place, so do not wait for loadInterval.
	}
}

// Drain takes the instance out of routing. No new trigger is sent on the link after it returns.
func (s *Session) Drain() {
	g := s.gateway
	g.mu.Lock()
	defer g.mu.Unlock()
	if !s.entry.Instance.Draining {
		s.entry.Instance.Draining = true
		g.relist(s)
	}
}

// Declare saves jobs of the session's own executor.
func (s *Session) Declare(ctx context.Context, jobs []spec.Job, update bool) (api.Applied, error) {
	return s.gateway.Admin.Declare(ctx, control.Declaration{KeyHash: s.keyHash, Executor: s.entry.Executor, Jobs: jobs, Update: update})
}

// Close ends the session. byProcess is set if the process closed the connection, rather than going silent or being
// disconnected. The session stays listed until all of its reports are published, so that the scheduler never sees
// it gone before it has seen its last result.
func (s *Session) Close(byProcess bool) {
	g := s.gateway
	endedAt := g.Now()
	g.mu.Lock()
	s.closed = true
	s.deliverAll(s.window.Clear(), endedAt, g.send)
	g.mu.Unlock()
	g.reports.afterPublished(&s.quota, func() {
		g.mu.Lock()
		defer g.mu.Unlock()
		delete(g.sessions, s.name.ID)
		g.nameBytes -= s.nameBytes
		shard := ident.GatewayShard(s.entry.Executor)
		g.ended[shard] = g.ended[shard].Add(s.entry, byProcess, endedAt)
		g.relist(s)
	})
}
