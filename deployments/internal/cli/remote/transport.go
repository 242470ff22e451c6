package remote

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"time"

	"github.com/hotaru/hotaru/deployments/internal/cli/exit"
)

// maxAnswerBytes has room for a page of audit entries, each with the largest job before and after.
const maxAnswerBytes = 256 << 20

// boundedTransport bounds an answer in time and size, and marks the errors that mean that none came.
type boundedTransport struct {
	base    string
	timeout time.Duration
}

func (t boundedTransport) RoundTrip(request *http.Request) (*http.Response, error) {
	ctx, cancel := context.WithTimeoutCause(request.Context(), t.timeout, fmt.Errorf("the timeout of %s has passed", t.timeout))
	defer cancel()
	response, err := http.DefaultTransport.RoundTrip(request.WithContext(ctx))
	if err == nil {
		err = bufferBody(response)
	}
	switch {
	case err == nil:
		return response, nil
	case request.Context().Err() != nil:
		return nil, &exit.Error{Code: exit.Interrupted, Err: context.Canceled}
	case errors.As(err, new(*http.MaxBytesError)):
		return nil, &exit.Error{
			Code: exit.Other, Err: fmt.Errorf("the answer from %s is larger than %d MiB", t.base, maxAnswerBytes>>20),
			Advice: exit.CheckAddress,
		}
	}
	return nil, &exit.Error{
		Code:   exit.Unreachable,
		Err:    fmt.Errorf("no answer from %s: %w", t.base, cmp.Or(context.Cause(ctx), err)),
		Advice: "Check that Hotaru is running, and that --url or HOTARU_URL is its address.",
	}
}

// bufferBody takes in the whole body, so that an answer that stalls or breaks off counts as none.
func bufferBody(response *http.Response) error {
	defer response.Body.Close()
	if response.ContentLength > maxAnswerBytes {
		return &http.MaxBytesError{Limit: maxAnswerBytes}
	}
	body, err := io.ReadAll(http.MaxBytesReader(nil, response.Body, maxAnswerBytes))
	response.Body = io.NopCloser(bytes.NewReader(body))
	return err
}
