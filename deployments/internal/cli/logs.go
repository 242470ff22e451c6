package cli

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/hotaru/hotaru/contracts/api"
)

type logsCommand struct {
	executionArgument
	Follow bool `short:"f" help:"Go on printing until the execution has ended."`
	Item   *int `placeholder:"N" help:"Only the logs of this item, counted from 0."`
}

func (c *logsCommand) Run(ctx context.Context, hotaru *server, o options, out *output) error {
	if c.Item != nil && *c.Item < 0 {
		return invalid("--item must be 0 or more")
	}
	execution, err := hotaru.Execution(ctx, c.ID)
	if err != nil {
		return adviseOnExecution(err)
	}
	if items := len(execution.Items); c.Item != nil && items > 0 && *c.Item >= items {
		return invalid("--item %d: the last item of execution %s is %d", *c.Item, execution.ID, items-1)
	}

	chunks, lines := []api.LogChunk{}, logLines{print: out.logLine, item: c.Item}
	logs := logReader{hotaru: hotaru, item: c.Item, take: func(e api.ExecutionDetail, chunk api.LogChunk) {
		switch {
		case !out.json:
			lines.add(e, chunk)
		case c.Follow:
			out.result(chunk, nil)
		default:
			chunks = append(chunks, chunk)
		}
	}}
	defer lines.flush()
	if c.Follow {
		_, err = waiter{hotaru: hotaru, out: out, patience: o.RequestTimeout, quiet: true, alongside: logs.read}.await(ctx, execution)
	} else if _, err = logs.read(ctx, execution); err == nil {
		out.result(chunks, func() {})
	}
	if err == nil && !logs.any && !out.json {
		out.note("Nothing has been logged.")
	}
	return err
}

// logReader passes on each chunk of an execution's logs once.
type logReader struct {
	hotaru *server
	// item, unless it is nil, is the only one of interest.
	item *int
	take func(api.ExecutionDetail, api.LogChunk)

	after int
	any   bool
}

// read takes all that is new, and reports whether nothing more will come.
func (r *logReader) read(ctx context.Context, e api.ExecutionDetail) (complete bool, err error) {
	if len(e.Attempts) == 0 {
		return e.State.Finished(), nil
	}
	for {
		logs, err := r.hotaru.Logs(ctx, e.ID, r.after)
		if err != nil {
			return false, err
		}
		for _, chunk := range logs.Chunks {
			if r.item == nil || *r.item == chunk.Item {
				r.any = true
				r.take(e, chunk)
			}
		}
		if logs.Next <= r.after {
			return logs.Complete, nil
		}
		r.after = logs.Next
		if logs.Complete {
			return true, nil
		}
	}
}

// logLines makes whole lines of chunks, so that those of two attempts never mix.
type logLines struct {
	print func(line string)
	item  *int
	// open has the lines whose ends have not come yet, one per attempt.
	open []api.LogChunk
	// several stays set once there is more than one attempt to tell apart.
	several bool
}

func (l *logLines) add(e api.ExecutionDetail, chunk api.LogChunk) {
	l.several = l.several || chunk.Number > 1 || (l.item == nil && (len(e.Items) > 1 || chunk.Item > 0)) ||
		slices.ContainsFunc(e.Attempts, func(a api.Attempt) bool { return a.Item == chunk.Item && a.Number > 1 })
	l.open = slices.DeleteFunc(l.open, func(begun api.LogChunk) bool {
		switch {
		case begun.Attempt == chunk.Attempt:
			chunk.Text = begun.Text + chunk.Text
		case begun.Item == chunk.Item && begun.Number < chunk.Number:
			l.show(begun, begun.Text)
		default:
			return false
		}
		return true
	})
	for line := range strings.Lines(chunk.Text) {
		if strings.HasSuffix(line, "\n") {
			l.show(chunk, line)
		} else {
			chunk.Text = line
			l.open = append(l.open, chunk)
		}
	}
}

func (l *logLines) flush() {
	for _, begun := range l.open {
		l.show(begun, begun.Text)
	}
	l.open = nil
}

func (l *logLines) show(of api.LogChunk, line string) {
	line = strings.TrimRight(line, "\r\n")
	if l.several {
		line = fmt.Sprintf("[item %d, attempt %d] %s", of.Item, of.Number, line)
	}
	l.print(line)
}
