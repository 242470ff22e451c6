package httpserve

import (
	"net/http"
	"time"
)

// A client gets stallTimeout to take each stallBytes of its reply.
const (
	stallTimeout = 30 * time.Second
	stallBytes   = 64 << 10
)

// withWriteTimeout ends the reply of a client that has stopped reading. Only writing is timed, so a handler may
// wait or stream for as long as it likes.
func withWriteTimeout(handler http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		timed := timedWriter{w, http.NewResponseController(w)}
		defer timed.start() // For what the server writes afterwards.
		handler.ServeHTTP(timed, r)
	})
}

type timedWriter struct {
	http.ResponseWriter
	control *http.ResponseController
}

// start can fail only on a closed connection, which the write then reports.
func (w timedWriter) start() { _ = w.control.SetWriteDeadline(time.Now().Add(stallTimeout)) }

func (w timedWriter) Write(data []byte) (written int, err error) {
	for {
		var n int
		w.start()
		n, err = w.ResponseWriter.Write(data[written:min(written+stallBytes, len(data))])
		written += n
		if err != nil || written >= len(data) {
			return written, err
		}
	}
}

// FlushError and Unwrap are for http.ResponseController.
func (w timedWriter) FlushError() error {
	w.start()
	return w.control.Flush()
}

func (w timedWriter) Unwrap() http.ResponseWriter { return w.ResponseWriter }
