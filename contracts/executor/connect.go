package executor

import (
	"context"
	"crypto/rand"
	"crypto/tls"
	"errors"
	"fmt"
	"maps"
	mathrand "math/rand/v2"
	"net"
	"slices"
	"strings"
	"time"

	"github.com/hotaru/hotaru/contracts/protocol"
)

// A process must be back well within the grace after which its attempts are lost.
const (
	connectTimeout = 5 * time.Second
	firstBackoff   = 50 * time.Millisecond
	maxBackoff     = 2 * time.Second
	// A session that ends sooner than stableAfter counts as one more failed try.
	stableAfter = time.Second
)

var capabilities = strings.Join([]string{
	protocol.CanAck, protocol.CanReport, protocol.CanCancel, protocol.CanRefuse,
	protocol.CanAccount, protocol.CanHold, protocol.CanDrain, protocol.CanDeclare, protocol.CanLog,
}, ",")

// rejection is a gateway's refusal to register the process.
type rejection struct{ code, reason string }

func (r *rejection) Error() string {
	text := "the gateway refused: " + r.reason
	if r.code == protocol.BadKey {
		text += "; check Config.Key or HOTARU_INTEGRATION_KEY"
	}
	return text
}

// stayConnected keeps up a session with one gateway until ctx ends.
func (p *process) stayConnected(ctx context.Context, address string) {
	log := p.cfg.Log.With("gateway", address)
	backoff, logged := firstBackoff, ""
	for {
		s, err := p.connect(ctx, address)
		if err == nil {
			log.Info("connected to Hotaru")
			opened := time.Now()
			logged = ""
			err = p.serve(ctx, s)
			if time.Since(opened) >= stableAfter {
				backoff = firstBackoff
			}
		}
		if ctx.Err() != nil {
			return
		}
		// Each kind of failure is logged once, not at every try.
		kind := "unreachable"
		if refusal, ok := errors.AsType[*rejection](err); ok {
			kind = refusal.code
			p.recordRejection(address, refusal)
		}
		if kind != logged {
			logged = kind
			log.Warn("not connected to Hotaru; trying again", "error", err)
		}
		select {
		case <-time.After(backoff/2 + mathrand.N(backoff/2)):
			backoff = min(2*backoff, maxBackoff)
		case <-ctx.Done():
			return
		}
	}
}

// recordRejection ends Run if no gateway has ever accepted the process, and none will.
func (p *process) recordRejection(address string, refusal *rejection) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.refusedBy == nil || refusal.code == protocol.NotServing {
		return
	}
	p.refusedBy[address] = true
	if len(p.refusedBy) == len(p.cfg.Gateways) {
		p.fail(fmt.Errorf("%s: %w", address, refusal))
	}
}

func (p *process) connect(ctx context.Context, address string) (*session, error) {
	ctx, cancel := context.WithTimeout(ctx, connectTimeout)
	defer cancel()
	dial := (&net.Dialer{}).DialContext
	if p.cfg.TLS != nil {
		dial = (&tls.Dialer{Config: p.cfg.TLS}).DialContext
	}
	conn, err := dial(ctx, "tcp", address)
	if err != nil {
		return nil, err
	}
	cancelClose := context.AfterFunc(ctx, func() { _ = conn.Close() })
	s := newSession(conn)
	err = p.register(s)
	inTime := cancelClose()
	if !inTime {
		return nil, fmt.Errorf("the gateway did not answer within %s", connectTimeout)
	}
	if err != nil {
		_ = conn.Close()
		return nil, err
	}
	return s, nil
}

func (p *process) register(s *session) error {
	p.mu.Lock()
	draining, commitToken := p.draining, p.commitToken
	p.mu.Unlock()
	s.out.Begin(protocol.Register).
		Text(protocol.KeyExecutor, p.cfg.Name).Text(protocol.KeyInstance, p.cfg.Instance).
		Text(protocol.KeyProcess, p.id).Text(protocol.KeySession, rand.Text()).
		Text(protocol.KeyVersion, protocol.Version).Text(protocol.KeyCapabilities, capabilities).
		Text(protocol.KeyIntegrationKey, p.cfg.Key).Flag(protocol.KeyDraining, draining).
		Int(protocol.KeyConcurrency, int64(p.cfg.Concurrency)).
		Text(protocol.KeyHandlers, strings.Join(slices.Sorted(maps.Keys(p.handlers)), ","))
	for name, value := range p.cfg.Labels {
		s.out.Text(protocol.LabelPrefix+name, value)
	}
	if commitToken != "" {
		s.out.Text(protocol.KeyCommitToken, commitToken)
	}
	s.out.End()
	if _, err := s.conn.Write(s.out.Bytes); err != nil {
		return err
	}
	s.out.Bytes = nil

	answer, err := s.in.Next()
	switch {
	case err != nil:
		return fmt.Errorf("register (is this a gateway's port, and does TLS match on both sides?): %w", err)
	case answer.Type == protocol.Rejected:
		return &rejection{code: answer.Get(protocol.KeyReasonCode), reason: answer.Get(protocol.KeyReason)}
	case answer.Type != protocol.Registered || !slices.Contains(answer.List(protocol.KeyCapabilities), protocol.CanAccount):
		return &rejection{code: protocol.MissingCapabilities, reason: "it is not Hotaru's"}
	}
	s.canHold = slices.Contains(answer.List(protocol.KeyCapabilities), protocol.CanHold)
	return nil
}

// keepCommitToken remembers what the next registration gives back, so that Hotaru can tell if it has lost commits.
func (p *process) keepCommitToken(frame *protocol.Frame) {
	token := frame.Get(protocol.KeyCommitToken)
	if token == "" || len(token) > protocol.MaxCommitToken {
		return
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	if token > p.commitToken {
		p.commitToken = strings.Clone(token) // It would otherwise keep the whole frame in memory.
	}
}
