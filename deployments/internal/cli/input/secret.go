package input

import (
	"context"
	"fmt"
	"io"
	"os"
	"strings"

	"golang.org/x/term"

	"github.com/hotaru/hotaru/deployments/internal/cli/exit"
	"github.com/hotaru/hotaru/deployments/internal/jobfile"
)

// No secret is ever a flag, which other users of the host and the shell's history would show.

// MaxSecretBytes bounds a password or another secret.
const MaxSecretBytes = 4096

// Password reads a password from standard input.
func Password(ctx context.Context, stdin io.Reader) (string, error) {
	return Text(ctx, stdin, MaxSecretBytes)
}

// Text reads up to limit bytes of standard input, and drops the line break at the end.
func Text(ctx context.Context, stdin io.Reader, limit int) (string, error) {
	text, err := Interruptibly(ctx, func() (string, error) { return jobfile.ReadText("<stdin>", stdin, limit) })
	return strings.TrimRight(text, "\n"), err
}

// OptionalSecret reads one line of standard input if fromStdin is set. Otherwise it returns "",
// for which the server generates a secret.
func OptionalSecret(ctx context.Context, stdin io.Reader, fromStdin bool) (string, error) {
	if !fromStdin {
		return "", nil
	}
	secret, err := Password(ctx, stdin)
	if err == nil && (secret == "" || strings.Contains(secret, "\n")) {
		return "", exit.Invalidf("expected the secret on standard input, as one line")
	}
	return secret, err
}

// Prompt calls questions with the terminal in raw mode, so that a password is not echoed.
func Prompt(ctx context.Context, stdin io.Reader, stderr io.Writer, questions func(*term.Terminal) (string, error)) (string, error) {
	in, ok := stdin.(*os.File)
	if !ok || !term.IsTerminal(int(in.Fd())) {
		return "", exit.Invalidf("there is no terminal to ask for the password; pipe it in, with --password-stdin")
	}
	before, err := term.MakeRaw(int(in.Fd()))
	if err != nil {
		return "", fmt.Errorf("hide the password: %w", err)
	}
	defer term.Restore(int(in.Fd()), before) //nolint:errcheck // Nothing else could restore it.

	terminal := term.NewTerminal(struct {
		io.Reader
		io.Writer
	}{in, stderr}, "")
	answer, err := Interruptibly(ctx, func() (string, error) { return questions(terminal) })
	if err != nil {
		// A raw terminal turns Ctrl-C into the end of input, not a signal.
		fmt.Fprint(stderr, "\r\n")
		return "", &exit.Error{Code: exit.Interrupted, Err: fmt.Errorf("no password was given: %w", err)}
	}
	return answer, nil
}
