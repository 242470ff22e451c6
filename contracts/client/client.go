// Package client calls Hotaru's JSON API.
//
// When the server refuses, the error is an *api.Problem:
//
//	if problem, ok := errors.AsType[*api.Problem](err); ok && problem.Status == http.StatusNotFound {
//
// Any other error means that no usable reply came, so a change may or may not
// have been made. Nothing is retried, and only the context limits a call's time.
package client

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"

	"github.com/hotaru/hotaru/contracts/api"
)

const v1 = "/api/v1"

// Client calls one Hotaru. It is safe for concurrent use while its fields are
// left alone.
type Client struct {
	// URL is the API's address, such as http://127.0.0.1:9710. It may end in a
	// proxy's path prefix.
	URL string
	// Token comes from Login, or is the secret of a personal API token.
	Token string
	// Transport, if set, replaces http.DefaultTransport.
	Transport http.RoundTripper
}

type request struct {
	method, path   string
	query          url.Values
	idempotencyKey string
	body           any
}

// noContent is the reply of a route that has none.
type noContent struct{}

func call[Reply any](ctx context.Context, c *Client, r request) (Reply, error) {
	var reply Reply
	response, err := c.send(ctx, r)
	if err != nil {
		return reply, err
	}
	defer response.Body.Close()

	if response.StatusCode < 200 || response.StatusCode > 299 {
		return reply, readProblem(response)
	}
	if response.StatusCode == http.StatusNoContent {
		return reply, nil
	}
	if err := json.NewDecoder(response.Body).Decode(&reply); err != nil {
		return reply, fmt.Errorf("read the reply to %s %s: %w", r.method, response.Request.URL.Redacted(), err)
	}
	return reply, nil
}

func (c *Client) postReason(ctx context.Context, path, reason string) error {
	_, err := call[noContent](ctx, c, request{method: http.MethodPost, path: path, body: api.ReasonRequest{Reason: reason}})
	return err
}

func (c *Client) remove(ctx context.Context, path string, query url.Values) error {
	_, err := call[noContent](ctx, c, request{method: http.MethodDelete, path: path, query: query})
	return err
}

func (c *Client) send(ctx context.Context, r request) (*http.Response, error) {
	base, err := url.Parse(c.URL)
	if err != nil || base.Host == "" || (base.Scheme != "http" && base.Scheme != "https") {
		return nil, fmt.Errorf("%q is not an address like http://127.0.0.1:9710", c.URL)
	}
	var body bytes.Buffer
	if r.body != nil {
		encoder := json.NewEncoder(&body)
		encoder.SetEscapeHTML(false) // Escapes would count against the size limit.
		if err := encoder.Encode(r.body); err != nil {
			return nil, fmt.Errorf("encode the body of %s %s: %w", r.method, r.path, err)
		}
	}
	outgoing, err := http.NewRequestWithContext(ctx, r.method, strings.TrimRight(c.URL, "/")+r.path, &body)
	if err != nil {
		return nil, err
	}
	outgoing.URL.RawQuery = encodeQuery(r.query)
	if r.body != nil {
		outgoing.Header.Set("Content-Type", "application/json")
	}
	if c.Token != "" {
		outgoing.Header.Set("Authorization", "Bearer "+c.Token)
	}
	if r.idempotencyKey != "" {
		outgoing.Header.Set("Idempotency-Key", r.idempotencyKey)
	}
	// Following a redirect would turn a DELETE into a GET, and report success.
	direct := http.Client{
		Transport:     c.Transport,
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
	return direct.Do(outgoing)
}

// readProblem returns the problem in a reply, or makes one up for a reply that has none, such as a proxy's.
func readProblem(response *http.Response) *api.Problem {
	const maxProblem = 1 << 20
	// Whatever could be read still helps, and the status is known.
	body, _ := io.ReadAll(io.LimitReader(response.Body, maxProblem))
	problem := &api.Problem{}
	if json.Unmarshal(body, problem) != nil || problem.Detail == "" {
		problem = &api.Problem{Detail: fmt.Sprintf("the server answered %s: %.200q", response.Status, bytes.TrimSpace(body))}
		if target := response.Header.Get("Location"); target != "" {
			problem.Detail = fmt.Sprintf("the server answered %s, and redirects to %s", response.Status, target)
		}
	}
	problem.Status = response.StatusCode
	problem.Title = cmp.Or(problem.Title, http.StatusText(response.StatusCode))
	return problem
}
