package cli

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/hotaru/hotaru/contracts/api"
	"github.com/hotaru/hotaru/deployments/internal/cli/exit"
	"github.com/hotaru/hotaru/deployments/internal/cli/output"
	"github.com/hotaru/hotaru/deployments/internal/cli/remote"
)

type logsCommand struct {
	executionArgument
	Follow bool `short:"f" help:"Go on printing until the execution has ended."`
	Item   *int `placeholder:"N" help:"Only the logs of this item, counted from 0."`
}

func (c *logsCommand) Run(ctx context.Context, hotaru *remote.Server, o options, out *output.Printer) error {
	if c.Item != nil && *c.Item < 0 {
		return exit.Invalidf("--item must be 0 or more")
	}
	execution, err := hotaru.Execution(ctx, c.ID)
	if err != nil {
		return adviseOnExecution(err)
	}
	if items := len(execution.Items); c.Item != nil && items > 0 && *c.Item >= items {
		return exit.Invalidf("--item %d: the last item of execution %s is %d", *c.Item, execution.ID, items-1)
	}

	chunks, lines := []api.LogChunk{}, lineAssembler{print: out.LogLine, item: c.Item}
	logs := logReader{hotaru: hotaru, item: c.Item, onChunk: func(e api.ExecutionDetail, chunk api.LogChunk) {
		switch {
		case !out.JSON:
			lines.add(e, chunk)
		case c.Follow:
			out.Result(chunk, nil)
		default:
			chunks = append(chunks, chunk)
		}
	}}
	defer lines.flush()
	if c.Follow {
		_, err = waiter{hotaru: hotaru, out: out, maxOutage: o.RequestTimeout, quiet: true, onPoll: logs.read}.await(ctx, execution)
	} else {
		_, err = logs.read(ctx, execution)
		if err == nil {
			out.Result(chunks, func() {})
		}
	}
	if err == nil && !logs.found && !out.JSON {
		out.Note("Nothing has been logged.")
	}
	return err
}

// logReader passes on each chunk of an execution's logs once.
type logReader struct {
	hotaru *remote.Server
	// item, unless it is nil, is the only one of interest.
	item    *int
	onChunk func(api.ExecutionDetail, api.LogChunk)

	after int
	found bool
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
				r.found = true
				r.onChunk(e, chunk)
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

// lineAssembler makes whole lines of chunks, so that those of two attempts never mix.
type lineAssembler struct {
	print func(line string)
	item  *int
	// partial has the lines whose ends have not come yet, one per attempt.
	partial []api.LogChunk
	// prefixed is set once there is more than one attempt. Each line then names its item and attempt.
	prefixed bool
}

func (l *lineAssembler) add(e api.ExecutionDetail, chunk api.LogChunk) {
	l.prefixed = l.prefixed || chunk.Number > 1 || (l.item == nil && (len(e.Items) > 1 || chunk.Item > 0)) ||
		slices.ContainsFunc(e.Attempts, func(a api.Attempt) bool { return a.Item == chunk.Item && a.Number > 1 })
	l.partial = slices.DeleteFunc(l.partial, func(partial api.LogChunk) bool {
		switch {
		case partial.Attempt == chunk.Attempt:
			chunk.Text = partial.Text + chunk.Text
		case partial.Item == chunk.Item && partial.Number < chunk.Number:
			l.show(partial, partial.Text)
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
			l.partial = append(l.partial, chunk)
		}
	}
}

func (l *lineAssembler) flush() {
	for _, partial := range l.partial {
		l.show(partial, partial.Text)
	}
	l.partial = nil
}

func (l *lineAssembler) show(of api.LogChunk, line string) {
	line = strings.TrimRight(line, "\r\n")
	if l.prefixed {
		line = fmt.Sprintf("[item %d, attempt %d] %s", of.Item, of.Number, line)
	}
	l.print(line)
}
