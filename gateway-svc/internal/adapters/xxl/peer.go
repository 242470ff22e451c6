package xxl

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptrace"
	"net/url"
	"sync/atomic"
	"time"

	"github.com/hotaru/hotaru/shared/domain/text"
)

const (
	// peerTimeout leaves time for a script to be compiled, which happens before /run is answered.
	peerTimeout = 10 * time.Second
	maxReply    = 64 << 10
)

var (
	// errNotConnected is wrapped in the error of a call that had no connection, and so had no effect.
	errNotConnected = errors.New("it cannot be reached")
	errTooLong      = errors.New("its reply is too long")
)

// notConnectedError is errNotConnected with its cause.
type notConnectedError struct{ cause error }

func (e notConnectedError) AsMessage() text.Message {
	return text.New("xxl-unreachable", "it cannot be reached: %v", e.cause)
}

func (e notConnectedError) Error() string { return e.AsMessage().Text }

func (e notConnectedError) Unwrap() []error { return []error{errNotConnected, e.cause} }

// peer is the client for an executor's own HTTP server, as it was registered.
type peer struct {
	client *http.Client
	// url has no final slash. token is the access token of the registration.
	url, executor, token string
	// isGo is set for the Go executor, which mixes up overlapping runs of one handler and knows no scripts.
	isGo bool
	// usesAppName is set for a version that sends its name in a header, and has /trigger for /run.
	usesAppName bool
}

// reply is what any version answers.
type reply struct {
	Code          int
	Msg           string
	Content, Data json.RawMessage
}

// call posts a request once, and reads the reply.
func (p peer) call(ctx context.Context, route string, request any) (reply, error) {
	body, err := p.post(ctx, route, request, maxReply)
	if err != nil {
		return reply{}, err
	}
	return readReply(body)
}

// post returns the start of a reply that is over the limit, with errTooLong.
func (p peer) post(ctx context.Context, route string, request any, limit int) ([]byte, error) {
	ctx, cancel := context.WithTimeout(ctx, peerTimeout)
	defer cancel()
	var connected atomic.Bool
	ctx = httptrace.WithClientTrace(ctx, &httptrace.ClientTrace{GotConn: func(httptrace.GotConnInfo) { connected.Store(true) }})
	encoded, _ := json.Marshal(request) // It is text and numbers.
	call, err := http.NewRequestWithContext(ctx, http.MethodPost, p.url+route, bytes.NewReader(encoded))
	if err != nil {
		return nil, notConnectedError{err}
	}
	// Not every executor ignores the case of a header's name, so bypass Header.Set.
	call.Header = http.Header{"Content-Type": {"application/json; charset=utf-8"}, tokenHeader: {p.token}}
	if p.usesAppName {
		call.Header[appNameHeader] = []string{p.executor}
	}
	response, err := p.client.Do(call)
	if failure, ok := errors.AsType[*url.Error](err); ok && !connected.Load() {
		return nil, notConnectedError{failure.Err}
	} else if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return nil, fmt.Errorf("it answered with the HTTP status %d", response.StatusCode)
	}
	body, err := io.ReadAll(io.LimitReader(response.Body, int64(limit)+1))
	if len(body) > limit {
		err = errTooLong
	}
	return body, err
}

func readReply(body []byte) (r reply, err error) {
	// The Go executor refuses a run in the form of a callback. An array, unlike a slice, stays small whatever comes.
	var refusals [2]*result
	if json.Unmarshal(body, &refusals) == nil && refusals[0] != nil && refusals[1] == nil {
		r = reply{Code: refusals[0].HandleCode, Msg: refusals[0].HandleMsg}
	} else {
		err = json.Unmarshal(body, &r)
	}
	if err != nil || r.Code == 0 {
		return reply{}, errors.New("its reply is not an XXL-JOB executor's")
	}
	return r, nil
}

// queueRequest is the body of /kill and /idleBeat.
type queueRequest struct {
	JobID int32 `json:"jobId"`
}
