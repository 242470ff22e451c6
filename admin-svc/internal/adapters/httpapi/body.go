package httpapi

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"net/http"

	"github.com/hotaru/hotaru/shared/domain/document"
	"github.com/hotaru/hotaru/shared/domain/fault"
	"github.com/hotaru/hotaru/shared/domain/text"
)

const (
	defaultMaxBody = 1 << 20
	// maxLoginBody is small because anyone may send one.
	maxLoginBody = 16 << 10
	// maxApplyBody gives each of 10,000 jobs 6.5 KiB.
	maxApplyBody = 64 << 20
)

// readBody takes the body as JSON whatever its Content-Type, so that curl -d
// works. That lets no other site forge a request, since no cookie is honoured.
func (in request) readBody(op operation, into any) error {
	data, err := readUpTo(in.http, cmp.Or(op.maxBody, defaultMaxBody))
	if err != nil || op.optionalBody && len(bytes.TrimSpace(data)) == 0 {
		return err
	}
	return document.Decode(data, into)
}

// readUpTo reads nothing of a body that says that it is too large.
func readUpTo(r *http.Request, limit int64) (data []byte, err error) {
	if r.ContentLength <= limit {
		data, err = io.ReadAll(io.LimitReader(r.Body, limit+1))
	}
	switch {
	case errors.As(err, new(*fault.Error)):
		return nil, err
	case err != nil:
		return nil, fault.New(fault.Invalid, "body-unreadable", "the body cannot be read: %v", err)
	case max(r.ContentLength, int64(len(data))) > limit:
		return nil, newProblem(http.StatusRequestEntityTooLarge,
			text.New("body-too-large", "the body is larger than %s", formatSize(limit)))
	}
	return data, nil
}

func formatSize(length int64) string {
	if length < 1<<20 {
		return fmt.Sprintf("%d KiB", length>>10)
	}
	return fmt.Sprintf("%d MiB", length>>20)
}
