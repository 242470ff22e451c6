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
}

// NewClient returns a client for the nodes at urls, of which there is at least one.
func NewClient(urls []string, secret string, transport http.RoundTripper) *Client {
	return &Client{http: &http.Client{Transport: transport}, urls: urls, secret: secret}
}

// patience is how long a node may be silent before the next is asked as well. A
// frozen node accepts connections, so only time tells it from a busy one.
const patience = 1500 * time.Millisecond

type answer[Reply any] struct {
	node  int
	reply Reply
	err   error
}

// Call asks each node in turn until one answers. Every error is a fault: the
// callee's own, or Unavailable.
func (m Method[Request, Reply]) Call(ctx context.Context, client *Client, request Request) (Reply, error) {
	var none Reply
	body, err := json.Marshal(request)
	if err != nil {
		return none, fault.New(fault.Invalid, "encode the call %s: %v", m, err)
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	first, nodes := int(client.first.Load()), len(client.urls)
	answers := make(chan answer[Reply], nodes)
	for asked, failed := 0, 0; failed < nodes; {
		var slow <-chan time.Time
		if asked < nodes {
			go func(a answer[Reply]) {
				a.err = client.post(ctx, client.urls[a.node]+pathPrefix+string(m), body, &a.reply)
				answers <- a
			}(answer[Reply]{node: (first + asked) % nodes})
			asked, slow = asked+1, time.After(patience)
		}
		select {
		case <-slow:
		case a := <-answers:
			if refusal, ok := errors.AsType[*fault.Error](a.err); a.err == nil || ok && refusal.Kind != fault.Unavailable {
				client.first.Store(int64(a.node))
				return a.reply, a.err
			}
			// A node's own account says more than another's refused connection.
			if failed++; !fault.Is(err, fault.Unavailable) {
				err = a.err
			}
		}
	}
	client.first.Store(int64((first + 1) % nodes))
	if !fault.Is(err, fault.Unavailable) {
		err = fault.New(fault.Unavailable, "no node answered %s: %v", m, err)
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
