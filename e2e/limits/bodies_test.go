//go:build linux

package limits_test

import (
	"bufio"
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/hotaru/hotaru/contracts/api"
	"github.com/hotaru/hotaru/e2e/harness"
)

// unstated is the length of a body that is sent in chunks.
const unstated = -1

// post returns the problem, if the reply is one. Unlike http.Client, it always
// reads a reply that comes before the body has been taken.
func post(t *testing.T, h *harness.Hotaru, route string, length int, body io.Reader) error {
	request, err := http.NewRequest(http.MethodPost, h.API.URL+"/api/v1/"+route, body)
	if err != nil {
		return err
	}
	request.ContentLength = int64(length)
	request.Header.Set("Authorization", "Bearer "+h.API.Token)
	conn, err := new(net.Dialer).DialContext(t.Context(), "tcp", request.URL.Host)
	if err != nil {
		return err
	}
	defer conn.Close()
	_ = conn.SetDeadline(time.Now().Add(harness.Patience)) // If it is closed, what follows says so.
	go func() { _ = request.Write(conn) }()                // A refusal cuts it short.
	response, err := http.ReadResponse(bufio.NewReader(conn), request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if response.StatusCode == http.StatusOK {
		return nil
	}
	problem := &api.Problem{}
	if err := json.NewDecoder(response.Body).Decode(problem); err != nil {
		return fmt.Errorf("%s: %w", response.Status, err)
	}
	return problem
}

// spaced returns a document, followed by spaces up to that length.
func spaced(document string, length int) io.Reader {
	return io.LimitReader(io.MultiReader(strings.NewReader(document), endless(' ')), int64(length))
}

const oneJob = `{"jobs": [{"id": "ordinary", "executor": "billing", "handler": "work"}]}`

func testBody(t *testing.T, h *harness.Hotaru) {
	for _, c := range []struct {
		route, document string
		most            int
		inWords         string
	}{
		{"login", fmt.Sprintf(`{"username": "admin", "password": %q}`, h.Password), 16 * KiB, "16 KiB"},
		{"schedules/preview", `{"schedule": {"every": "1h"}}`, MiB, "1 MiB"},
		{"apply", oneJob, 64 * MiB, "64 MiB"},
	} {
		check(t, post(t, h, c.route, c.most, spaced(c.document, c.most)))
		cause := "the body is larger than " + c.inWords
		wantRefusal(t, http.StatusRequestEntityTooLarge, cause, func() error { return post(t, h, c.route, c.most+1, spaced(c.document, c.most+1)) })
		wantRefusal(t, http.StatusRequestEntityTooLarge, cause, func() error { return post(t, h, c.route, unstated, endless(' ')) })
	}
}

// Each body is within the limit, and together they are over the cap. None ends before the test has seen enough.
func testBodiesAtOnce(t *testing.T, h *harness.Hotaru) {
	const bodies, room = memoryCap/(64*MiB) + 1, 2
	lastByte, rest := io.Pipe()
	answers := make(chan error, bodies)
	var senders sync.WaitGroup
	defer senders.Wait()
	defer rest.Close()
	for range bodies {
		senders.Go(func() { answers <- post(t, h, "apply", unstated, io.MultiReader(spaced(oneJob, 64*MiB), lastByte)) })
	}
	for range bodies - room {
		wantRefusal(t, http.StatusServiceUnavailable, "too many large requests are under way", func() error { return <-answers })
	}
	runOrdinaryJob(h)
}

// An entry of a few bytes can take a hundred times that in memory, so the size of a body is no bound by itself.
func testLists(t *testing.T, h *harness.Hotaru) {
	list := func(opening string, entries int, entry func([]byte, int) []byte, closing string) func() error {
		body := []byte(opening)
		for i := range entries {
			body = append(entry(body, i), ',')
		}
		body = append(body[:len(body)-1], closing...)
		return func() error { return post(t, h, "plan", len(body), bytes.NewReader(body)) }
	}
	job := func(to []byte, i int) []byte { return fmt.Appendf(to, `{"id":"%d","executor":"e","handler":"h"}`, i) }
	check(t, list(`{"jobs":[`, 10_000, job, `]}`)())
	wantRefusal(t, http.StatusBadRequest, "the most is 10000", list(`{"jobs":[`, 10_001, job, `]}`))

	empty := func(to []byte, _ int) []byte { return append(to, "{}"...) }
	wantRefusal(t, http.StatusBadRequest, "jobs", list(`{"jobs":[`, 4_000_000, empty, `]}`))
	parameter := func(to []byte, i int) []byte {
		return append(strconv.AppendInt(append(to, '"'), int64(i), 36), `":""`...)
	}
	wantRefusal(t, http.StatusBadRequest, "the most is 1000", list(`{"jobs":[{"id":"j","executor":"e","handler":"h","params":{`, 4_000_000, parameter, `}}]}`))
}
