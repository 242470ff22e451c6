// Package input reads what a command is given beside its arguments: files, standard input and answers at the terminal.
// Secrets come this way, since a flag would show in the list of processes and in the shell's history.
package input

import "context"

// Interruptibly returns when ctx ends, even though read, which waits for a
// person or a pipe, cannot be stopped. The process is about to exit by then.
func Interruptibly[T any](ctx context.Context, read func() (T, error)) (T, error) {
	var value, none T
	done := make(chan error, 1)
	go func() {
		var err error
		value, err = read()
		done <- err
	}()
	select {
	case err := <-done:
		return value, err
	case <-ctx.Done():
		return none, ctx.Err()
	}
}
