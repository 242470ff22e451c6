package httpserve

import (
	"io"
	"net/http"

	"golang.org/x/sync/semaphore"

	"github.com/hotaru/hotaru/shared/domain/fault"
)

const (
	// smallBody is what any request may read, however many large ones there are.
	smallBody = 64 << 10
	// maxBodies is what the requests under way may have read beyond that, in all.
	maxBodies = 128 << 20
)

// BoundBodies bounds the memory that the bodies of handler's requests take together. Past the bound, reading one
// returns an Unavailable fault. Only what is read counts, so a request that fails authentication takes nothing
// from the others.
func BoundBodies(handler http.Handler) http.Handler {
	room := semaphore.NewWeighted(maxBodies)
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body := &countedBody{ReadCloser: r.Body, room: room}
		defer func() { room.Release(body.taken) }()
		counted := *r
		counted.Body = body
		handler.ServeHTTP(w, &counted)
	})
}

type countedBody struct {
	io.ReadCloser
	room        *semaphore.Weighted
	read, taken int64
}

func (b *countedBody) Read(into []byte) (int, error) {
	n, err := b.ReadCloser.Read(into)
	b.read += int64(n)
	if more := b.read - smallBody - b.taken; more > 0 {
		if !b.room.TryAcquire(more) {
			return n, fault.Busy("large-requests-busy", "too many large requests are under way; try again")
		}
		b.taken += more
	}
	return n, err
}
