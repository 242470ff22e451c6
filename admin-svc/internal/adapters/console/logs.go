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
func (s *server) logs(v *visit) error {
	if !v.wantsStream() {
		return s.downloadLogs(v)
	}
	query := control.LogQuery{Execution: v.id()}
	// A browser that reconnects sends the header; a page that comes back into view has the query.
	for _, position := range []string{v.Query("after"), v.r.Header.Get("Last-Event-ID")} {
		if after, err := strconv.ParseUint(position, 10, 31); err == nil {
			query.After = int(after)
		}
	}
	return s.follow(v, func(out *stream) (time.Duration, error) {
		logs, err := s.Executions.Logs(v.ctx, v.caller, query)
		switch {
		case fault.Is(err, fault.Forbidden), fault.Is(err, fault.NotFound):
			return -1, out.send("final", "", "")
		case err != nil:
			return 0, err
		case len(logs.Chunks) > 0:
			query.After = logs.Next
			return 0, out.send("chunks", strconv.Itoa(logs.Next), v.ofItem(logs.Chunks))
		case logs.Complete:
			return finishedLogPoll, nil
		default:
			return logPoll, nil
		}
	})
}

func (v *visit) ofItem(chunks []api.LogChunk) []api.LogChunk {
	return slices.DeleteFunc(chunks, func(c api.LogChunk) bool { return v.Query("item") != "" && v.Query("item") != strconv.Itoa(c.Item) })
}

func (s *server) downloadLogs(v *visit) error {
	query, attempt := control.LogQuery{Execution: v.id()}, ""
	for {
		logs, err := s.Executions.Logs(v.ctx, v.caller, query)
		if err != nil && query.After == 0 {
			return err
		} else if err != nil {
			// The reply has begun. Breaking it off keeps a part from passing for the whole.
			panic(http.ErrAbortHandler)
		}
		v.w.Header().Set("Content-Type", "text/plain; charset=utf-8")
		if len(logs.Chunks) == 0 {
			return nil
		}
		for _, chunk := range v.ofItem(logs.Chunks) {
			if chunk.Attempt != attempt {
				attempt = chunk.Attempt
				_, _ = fmt.Fprintf(v.w, "--- %s\n", v.T("Item %v, attempt %v", chunk.Item, chunk.Number))
			}
			_, _ = io.WriteString(v.w, chunk.Text)
		}
		query.After = logs.Next
	}
}
