package xxl

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"net/url"
	"strconv"
	"strings"

	"golang.org/x/sync/semaphore"

	"github.com/hotaru/hotaru/shared/domain/fault"
	"github.com/hotaru/hotaru/shared/domain/gateway/receipt"
	"github.com/hotaru/hotaru/shared/message"
)

const (
	maxRegistration  = 16 << 10
	maxCallbackBytes = 16 << 20
)

var errNoResults = fault.New(fault.Invalid, "xxl-callback-malformed", "the callback is not a list of results")

func readBody(body io.ReadCloser, limit int64) ([]byte, error) {
	text, err := io.ReadAll(http.MaxBytesReader(nil, body, limit))
	switch _, tooLong := errors.AsType[*http.MaxBytesError](err); {
	case tooLong:
		return nil, fault.New(fault.Invalid, "xxl-request-too-large", "the request has more than %d bytes", limit)
	case err != nil && !errors.Is(err, errNotCommitted):
		return nil, fault.New(fault.Invalid, "xxl-request-incomplete", "the request is incomplete")
	}
	return text, err
}

// meteredBody acquires from room each byte that it reads, and fails with errNotCommitted if there is none left.
// Content-Length alone acquires nothing.
type meteredBody struct {
	io.ReadCloser
	room  *semaphore.Weighted
	taken int64
}

func (b *meteredBody) Read(p []byte) (int, error) {
	n, err := b.ReadCloser.Read(p)
	if !b.room.TryAcquire(int64(n)) {
		return 0, errNotCommitted
	}
	b.taken += int64(n)
	return n, err
}

// decodeRegistration returns a nil address if the registered one cannot be called.
func decodeRegistration(body []byte) (executor string, address *url.URL, err error) {
	var fields struct{ RegistryGroup, RegistryKey, RegistryValue string }
	if json.Unmarshal(body, &fields) != nil || fields.RegistryGroup != "EXECUTOR" {
		return "", nil, fault.New(fault.Invalid, "xxl-registration-malformed", "the request is not the registration of an XXL-JOB executor")
	}
	address, err = url.Parse(strings.TrimRight(strings.TrimSpace(fields.RegistryValue), "/"))
	if err != nil || strings.ContainsAny(fields.RegistryValue, "?#") || !isCallable(address) {
		address = nil
	}
	return fields.RegistryKey, address, nil
}

func isCallable(address *url.URL) bool {
	port, err := strconv.ParseUint(address.Port(), 10, 16)
	if address.Port() != "" && (err != nil || port == 0) {
		return false
	}
	// Each call parses it again, as text.
	again, err := url.Parse(address.String())
	return err == nil && again.Host == address.Host && address.Hostname() != "" && address.User == nil &&
		(address.Scheme == "http" || address.Scheme == "https")
}

// result is one item of a callback.
type result struct {
	LogID      receipt.ID
	HandleCode int
	HandleMsg  string
	// ExecuteResult replaces the two fields above in version 2.2.
	ExecuteResult struct {
		Code int
		Msg  string
	}
}

// readCallback leaves out the results of runs that XXL-JOB's own centre started. It decodes one result at a time,
// since a list of empty ones would take ten times the memory of its text.
func readCallback(body io.ReadCloser) (results []result, err error) {
	list, err := readBody(body, maxCallbackBytes)
	if err != nil {
		return nil, err
	}
	if bytes.HasPrefix(bytes.TrimSpace(list), []byte("{")) {
		var wrapped struct{ CallbackList json.RawMessage }
		if json.Unmarshal(list, &wrapped) != nil {
			return nil, errNoResults
		}
		list = wrapped.CallbackList
	}
	in := json.NewDecoder(bytes.NewReader(list))
	if first, _ := in.Token(); first != json.Delim('[') {
		return nil, errNoResults
	}
	for in.More() {
		var next result
		if err := in.Decode(&next); err != nil {
			return nil, errNoResults
		}
		switch {
		case !next.LogID.Ours():
		case len(results) == maxTracked:
			return nil, fault.New(fault.Invalid, "xxl-callback-too-many-results", "the callback has more than %d results", maxTracked)
		default:
			results = append(results, result{
				LogID: next.LogID, HandleCode: cmp.Or(next.HandleCode, next.ExecuteResult.Code),
				HandleMsg: message.CleanText(cmp.Or(next.HandleMsg, next.ExecuteResult.Msg), message.MaxErrorBytes),
			})
		}
	}
	if last, _ := in.Token(); last != json.Delim(']') {
		return nil, errNoResults
	}
	if _, err := in.Token(); !errors.Is(err, io.EOF) {
		return nil, errNoResults
	}
	return results, nil
}
