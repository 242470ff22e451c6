package console

import (
	"fmt"
	"io"
	"net/http"
	"slices"
	"strconv"
	"time"

	"github.com/hotaru/hotaru/contracts/api"
	"github.com/hotaru/hotaru/shared/control"
	"github.com/hotaru/hotaru/shared/domain/fault"
)

const (
	logPoll = 500 * time.Millisecond
	// A finished execution's logs go on if it is retried.
	finishedLogPoll = 3 * time.Second
)

// logs streams an execution's logs to its page, or gives them whole as text.
func (s *server) logs(r *request) error {
	if !r.wantsStream() {
		return s.downloadLogs(r)
	}
	query := control.LogQuery{Execution: r.id()}
	// A browser that reconnects sends the header; a page that comes back into view has the query.
	for _, position := range []string{r.Query("after"), r.http.Header.Get("Last-Event-ID")} {
		if after, err := strconv.ParseUint(position, 10, 31); err == nil {
			query.After = int(after)
		}
	}
	return s.serveStream(r, func(out *stream) (time.Duration, error) {
		logs, err := s.Executions.Logs(r.ctx, r.caller, query)
		switch {
		case fault.Is(err, fault.Forbidden), fault.Is(err, fault.NotFound):
			return -1, out.send("final", "", "")
		case err != nil:
			return 0, err
		case len(logs.Chunks) > 0:
			query.After = logs.Next
			return 0, out.send("chunks", strconv.Itoa(logs.Next), r.filterByItem(logs.Chunks))
		case logs.Complete:
			return finishedLogPoll, nil
		default:
			return logPoll, nil
		}
	})
}

func (r *request) filterByItem(chunks []api.LogChunk) []api.LogChunk {
	return slices.DeleteFunc(chunks, func(c api.LogChunk) bool { return r.Query("item") != "" && r.Query("item") != strconv.Itoa(c.Item) })
}

func (s *server) downloadLogs(r *request) error {
	query, attempt := control.LogQuery{Execution: r.id()}, ""
	for {
		logs, err := s.Executions.Logs(r.ctx, r.caller, query)
		if err != nil && query.After == 0 {
			return err
		} else if err != nil {
			// The reply has begun. Breaking it off keeps a part from passing for the whole.
			panic(http.ErrAbortHandler)
		}
		r.w.Header().Set("Content-Type", "text/plain; charset=utf-8")
		if len(logs.Chunks) == 0 {
			return nil
		}
		for _, chunk := range r.filterByItem(logs.Chunks) {
			if chunk.Attempt != attempt {
				attempt = chunk.Attempt
				_, _ = fmt.Fprintf(r.w, "--- %s\n", r.T("Item %v, attempt %v", chunk.Item, chunk.Number))
			}
			_, _ = io.WriteString(r.w, chunk.Text)
		}
		query.After = logs.Next
	}
}
