package cli

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"time"
)

// maxAnswerBytes has room for a page of audit entries, each with the largest job before and after.
const maxAnswerBytes = 256 << 20

// transport bounds an answer in time and size, and marks the errors that mean that none came.
type transport struct {
	base    string
	timeout time.Duration
}

func (t transport) RoundTrip(request *http.Request) (*http.Response, error) {
	ctx, cancel := context.WithTimeoutCause(request.Context(), t.timeout, fmt.Errorf("the timeout of %s has passed", t.timeout))
	defer cancel()
	response, err := http.DefaultTransport.RoundTrip(request.WithContext(ctx))
	if err == nil {
		err = readAhead(response)
	}
	switch {
	case err == nil:
		return response, nil
	case request.Context().Err() != nil:
		return nil, &failure{code: exitInterrupted, err: context.Canceled}
	case errors.As(err, new(*http.MaxBytesError)):
		return nil, &failure{code: exitOther, err: fmt.Errorf("the answer from %s is larger than %d MiB", t.base, maxAnswerBytes>>20), advice: checkAddress}
	}
	return nil, &failure{
		code:   exitUnreachable,
		err:    fmt.Errorf("no answer from %s: %w", t.base, cmp.Or(context.Cause(ctx), err)),
		advice: "Check that Hotaru is running, and that --url or HOTARU_URL is its address.",
	}
}

// readAhead takes in the whole body, so that an answer that stalls or breaks off counts as none.
func readAhead(response *http.Response) error {
	defer response.Body.Close()
	if response.ContentLength > maxAnswerBytes {
		return &http.MaxBytesError{Limit: maxAnswerBytes}
	}
	body, err := io.ReadAll(http.MaxBytesReader(nil, response.Body, maxAnswerBytes))
	response.Body = io.NopCloser(bytes.NewReader(body))
	return err
}
