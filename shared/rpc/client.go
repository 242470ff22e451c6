package rpc

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"sync/atomic"
	"time"

	"github.com/hotaru/hotaru/shared/domain/fault"
)

// Client calls one service, on whichever of its nodes answers.
type Client struct {
	http   *http.Client
	urls   []string
	secret string
	// first is the index of the node that is asked first.
	first atomic.Int64
	// hedges is a semaphore of maxHedges tokens.
	hedges chan struct{}
}

// NewClient returns a client for the nodes at urls, of which there is at least one.
func NewClient(urls []string, secret string, transport http.RoundTripper) *Client {
	return &Client{http: &http.Client{Transport: transport}, urls: urls, secret: secret, hedges: make(chan struct{}, maxHedges)}
}

const (
	// hedgeDelay is how long a node may be silent before the call hedges: it asks the next node as well.
	// A frozen node accepts connections, so only time tells it from a busy one.
	hedgeDelay = 1500 * time.Millisecond
	// maxHedges bounds the calls that hedge at once. Otherwise, under load, every node would get every call.
	// A hedge that succeeds sends new calls to its node, and frees a token for a call that is waiting.
	maxHedges = 32
)

type answer[Reply any] struct {
	node  int
	reply Reply
	err   error
}

// Call asks each node in turn until one answers. Every error is a fault: the callee's own, or
// Unavailable. A busy node counts as an answer, since the other nodes share its database.
func (m Method[Request, Reply]) Call(ctx context.Context, client *Client, request Request) (Reply, error) {
	var none Reply
	body, err := json.Marshal(request)
	if err != nil {
		return none, fault.New(fault.Invalid, "call-not-encodable", "encode the call %s: %v", m, err)
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	first, nodes := int(client.first.Load()), len(client.urls)
	answers := make(chan answer[Reply], nodes)
	unasked, waiting, hedging := nodes, 0, false
	// slow and hedge are nil, and so never ready, except while the call waits for them.
	var slow <-chan time.Time
	var hedge chan<- struct{}
	askNext := func() {
		slow, hedge = nil, nil
		if unasked == 0 {
			return
		}
		go func(a answer[Reply]) {
			a.err = client.post(ctx, client.urls[a.node]+pathPrefix+string(m), body, &a.reply)
			answers <- a
		}(answer[Reply]{node: (first + nodes - unasked) % nodes})
		unasked--
		waiting++
		if unasked > 0 {
			slow = time.After(hedgeDelay)
		}
	}

	var busy error
	nextFirst := (first + 1) % nodes
	for askNext(); waiting > 0; {
		select {
		case <-slow:
			if hedging {
				askNext()
			} else {
				hedge = client.hedges
			}
		case hedge <- struct{}{}:
			hedging = true
			defer func() { <-client.hedges }()
			askNext()
		case a := <-answers:
			waiting--
			refusal, refused := errors.AsType[*fault.Error](a.err)
			switch {
			case a.err == nil, refused && refusal.Kind != fault.Unavailable:
				client.first.Store(int64(a.node))
				return a.reply, a.err
			case fault.IsBusy(a.err):
				// Ask no further node. One that was already asked may still make the change, so wait for its answer.
				busy, nextFirst, unasked = a.err, a.node, 0
			case !fault.Is(err, fault.Unavailable):
				// Keep a fault from a node in preference to a network error, which says less.
				err = a.err
			}
			askNext()
		}
	}
	client.first.Store(int64(nextFirst))
	if err == nil {
		err = busy // Every node that was asked is busy.
	}
	if !fault.Is(err, fault.Unavailable) {
		err = fault.New(fault.Unavailable, "call-unanswered", "no node answered %s: %v", m, err)
	}
	return none, err
}

func (c *Client) post(ctx context.Context, url string, body []byte, reply any) error {
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, url, bytes.NewReader(body))
	if err != nil {
		return err
	}
	request.Header.Set("Authorization", "Bearer "+c.secret)
	request.Header.Set("Content-Type", "application/json")
	response, err := c.http.Do(request)
	if err != nil {
		return err
	}
	defer func() { _ = response.Body.Close() }()

	switch response.StatusCode {
	case http.StatusOK:
		return json.NewDecoder(response.Body).Decode(reply)
	case faultStatus:
		refusal := &fault.Error{}
		if err := json.NewDecoder(response.Body).Decode(refusal); err != nil {
			return err
		}
		if !refusal.Kind.Known() {
			// Callers decide by the kind, so this one counts as no answer.
			return fmt.Errorf("a refusal of the unknown kind %.64q: %s", refusal.Kind, refusal.Error())
		}
		return refusal
	default:
		text, _ := io.ReadAll(io.LimitReader(response.Body, 256))
		return fmt.Errorf("%s: %s", response.Status, bytes.TrimSpace(text))
	}
}
