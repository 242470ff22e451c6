//go:build linux

package bench_test

import (
	"bytes"
	"context"
	"net"
	"net/url"
	"testing"
	"time"

	"github.com/hotaru/hotaru/e2e/harness"
)

// distant returns a URL that reaches the same database through a proxy on loopback,
// which adds that much to each round trip.
func distant(t *testing.T, databaseURL string, roundTrip time.Duration) string {
	parsed := harness.Must(url.Parse(databaseURL))(t)
	listener := harness.Must(net.Listen("tcp", "127.0.0.1:0"))(t)
	// The proxy outlasts the processes that are started after it.
	ctx, stop := context.WithCancel(context.Background())
	t.Cleanup(func() {
		stop()
		_ = listener.Close()
	})
	server := parsed.Host
	go func() {
		for {
			near, err := listener.Accept()
			if err != nil {
				return
			}
			far, err := net.Dial("tcp", server)
			if err != nil {
				_ = near.Close()
				continue
			}
			go forwardLate(ctx, near, far, roundTrip/2)
			go forwardLate(ctx, far, near, roundTrip/2)
		}
	}()
	parsed.Host = listener.Addr().String()
	return parsed.String()
}

// forwardLate goes on reading while earlier bytes wait, so it adds latency and limits no throughput.
func forwardLate(ctx context.Context, from, to net.Conn, delay time.Duration) {
	type chunk struct {
		data []byte
		due  time.Time
	}
	chunks := make(chan chunk, 1024)
	go func() {
		defer to.Close()
		for c := range chunks {
			time.Sleep(time.Until(c.due))
			_, _ = to.Write(c.data) // If that side has gone, the other direction closes from.
		}
	}()
	defer close(chunks)
	defer context.AfterFunc(ctx, func() { _ = from.Close() })()
	buffer := make([]byte, 64<<10)
	for {
		n, err := from.Read(buffer)
		if err != nil {
			return
		}
		chunks <- chunk{data: bytes.Clone(buffer[:n]), due: time.Now().Add(delay)}
	}
}
