package cli

import (
	"context"
	"fmt"
	"io"
	"os"
	"strings"

	"golang.org/x/term"

	"github.com/hotaru/hotaru/deployments/internal/jobfile"
)

// No secret is ever a flag, which other users of the host and the shell's history would show.

const maxSecretBytes = 4096

func readPassword(ctx context.Context, streams Streams) (string, error) {
	return readInput(ctx, streams, maxSecretBytes)
}

// readInput drops the last line's end.
func readInput(ctx context.Context, streams Streams, most int) (string, error) {
	text, err := interruptibly(ctx, func() (string, error) { return jobfile.ReadText("<stdin>", streams.In, most) })
	return strings.TrimRight(text, "\n"), err
}

// chosenSecret returns what is on standard input if fromStdin is set, and otherwise
// nothing, which has one generated.
func chosenSecret(ctx context.Context, streams Streams, fromStdin bool) (string, error) {
	if !fromStdin {
		return "", nil
	}
	secret, err := readPassword(ctx, streams)
	if err == nil && (secret == "" || strings.Contains(secret, "\n")) {
		return "", invalid("expected the secret on standard input, as one line")
	}
	return secret, err
}

// showSecret puts only the secret on standard output, so that a script can take it from there.
func showSecret(out *output, result any, done, what, secret string) {
	out.result(result, func() {
		if secret == "" {
			out.line("%s", done)
			return
		}
		out.note("%s Keep this %s; it is not shown again.", done, what)
		out.line("%s", secret)
	})
}

// ask lends questions the terminal.
func ask(ctx context.Context, streams Streams, questions func(*term.Terminal) (string, error)) (string, error) {
	in, ok := streams.In.(*os.File)
	if !ok || !term.IsTerminal(int(in.Fd())) {
		return "", invalid("there is no terminal to ask for the password; pipe it in, with --password-stdin")
	}
	before, err := term.MakeRaw(int(in.Fd()))
	if err != nil {
		return "", fmt.Errorf("hide the password: %w", err)
	}
	defer term.Restore(int(in.Fd()), before) //nolint:errcheck // Nothing else could restore it.

	terminal := term.NewTerminal(struct {
		io.Reader
		io.Writer
	}{in, streams.Err}, "")
	answer, err := interruptibly(ctx, func() (string, error) { return questions(terminal) })
	if err != nil {
		// A raw terminal turns Ctrl-C into the end of input, not a signal.
		fmt.Fprint(streams.Err, "\r\n")
		return "", &failure{code: exitInterrupted, err: fmt.Errorf("no password was given: %w", err)}
	}
	return answer, nil
}
