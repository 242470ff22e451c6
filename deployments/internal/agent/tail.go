package agent

import (
	"fmt"
	"strings"
	"sync"
)

const (
	tailBytes = 1500
	tailLines = 10
)

// tail keeps the end of what is written to it, where the cause of a failure usually is.
// Secrets must be masked before it: one that it has cut is no longer recognised.
type tail struct {
	mu   sync.Mutex
	text []byte
}

func (t *tail) Write(text []byte) (int, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.text = append(t.text, text[max(0, len(text)-tailBytes):]...)
	t.text = t.text[max(0, len(t.text)-tailBytes):]
	return len(text), nil
}

// appendTo adds the last lines to err, if there is one.
func (t *tail) appendTo(err error) error {
	t.mu.Lock()
	defer t.mu.Unlock()
	text := strings.TrimSpace(strings.ToValidUTF8(string(t.text), ""))
	if err == nil || text == "" {
		return err
	}
	lines := strings.Split(text, "\n")
	if len(lines) == 1 {
		return fmt.Errorf("%w: %s", err, text)
	}
	return fmt.Errorf("%w\n%s", err, strings.Join(lines[max(0, len(lines)-tailLines):], "\n"))
}
