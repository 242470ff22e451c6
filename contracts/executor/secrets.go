package executor

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"log/slog"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/hotaru/hotaru/contracts/protocol"
	"github.com/hotaru/hotaru/contracts/spec"
)

// secrets has the values of an attempt's secret parameters, in each form that is masked.
type secrets [][]byte

func secretsOf(trigger *protocol.Frame) (s secrets) {
	for name := range trigger.Under(protocol.SecretPrefix) {
		value := trigger.Get(protocol.ParamPrefix + name)
		for _, form := range slices.Concat(formsOf(value), formsOf(strings.TrimSpace(value))) {
			if form != "" && !slices.ContainsFunc(s, func(known []byte) bool { return string(known) == form }) {
				s = append(s, []byte(form))
			}
		}
	}
	return s
}

// formsOf returns a value as it is, and as %q, JSON and URLs write it.
func formsOf(value string) []string {
	quoted, query := strconv.Quote(value), url.QueryEscape(value)
	encoded, _ := json.Marshal(value) // Text always encodes.
	return []string{
		value, quoted[1 : len(quoted)-1], string(encoded[1 : len(encoded)-1]),
		query, strings.ReplaceAll(query, "+", "%20"), url.PathEscape(value), url.User(value).String(),
	}
}

func (s secrets) mask(text string) string {
	if len(s) == 0 {
		return text
	}
	m := masker{secrets: s, buffer: []byte(text)}
	return string(m.takeMasked(len(text)))
}

// Masking returns a writer that passes text on to w with the values of secret parameters
// masked, as Output does. It holds back what may be the start of one until it is closed,
// and does not close w. Use it for a copy of the output, before any of that is cut off.
func (e *Execution) Masking(w io.Writer) io.WriteCloser { return &masker{secrets: e.secrets, out: w} }

// masker replaces each stretch of text that secrets cover, so that one which overlaps another shows no part.
type masker struct {
	secrets secrets
	out     io.Writer

	mu     sync.Mutex
	buffer []byte
	// covered is how much of the buffer belongs to a mask that has been written.
	covered int
	closed  bool
}

func (m *masker) Write(text []byte) (int, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.closed {
		return len(text), nil
	}
	m.buffer = append(m.buffer, text...)
	if _, err := m.out.Write(m.takeMasked(m.safeLength())); err != nil {
		return 0, err
	}
	return len(text), nil
}

// Close writes what was held back. Later writes are dropped, since they might complete a secret.
func (m *masker) Close() error {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.closed = true
	if len(m.buffer) == 0 {
		return nil
	}
	_, err := m.out.Write(m.takeMasked(len(m.buffer)))
	return err
}

// safeLength returns the length of the buffer up to the first secret that may be incomplete.
func (m *masker) safeLength() int {
	end := len(m.buffer)
	for _, secret := range m.secrets {
		for at := max(len(m.buffer)-len(secret)+1, 0); at < end; at++ {
			if bytes.HasPrefix(secret, m.buffer[at:]) {
				end = at
			}
		}
	}
	return end
}

// takeMasked removes the first end bytes of the buffer, and returns them masked.
func (m *masker) takeMasked(end int) (masked []byte) {
	// next has where each secret is found next, or end.
	next := make([]int, len(m.secrets))
	find := func(i, from int) {
		next[i] = end
		if from < end {
			if at := bytes.Index(m.buffer[from:], m.secrets[i]); at >= 0 {
				next[i] = min(from+at, end)
			}
		}
	}
	for i := range next {
		find(i, 0)
	}
	done := m.covered
	for len(next) > 0 && slices.Min(next) < end {
		at := slices.Min(next)
		if at >= done {
			masked = append(append(masked, m.buffer[done:at]...), spec.Masked...)
		}
		i := slices.Index(next, at)
		done = max(done, at+len(m.secrets[i]))
		find(i, at+1)
	}
	masked = append(masked, m.buffer[min(done, end):end]...)
	m.buffer, m.covered = bytes.Clone(m.buffer[end:]), max(done-end, 0)
	return masked
}

// maskingHandler masks a record before any handler has formatted it.
type maskingHandler struct {
	slog.Handler
	secrets secrets
}

func (h maskingHandler) Handle(ctx context.Context, record slog.Record) error {
	masked := slog.NewRecord(record.Time, record.Level, h.secrets.mask(record.Message), record.PC)
	for attr := range record.Attrs {
		masked.AddAttrs(h.secrets.maskAttr(attr))
	}
	return h.Handler.Handle(ctx, masked)
}

func (h maskingHandler) WithAttrs(attrs []slog.Attr) slog.Handler {
	return maskingHandler{h.Handler.WithAttrs(h.secrets.maskAttrs(attrs)), h.secrets}
}

func (h maskingHandler) WithGroup(name string) slog.Handler {
	return maskingHandler{h.Handler.WithGroup(h.secrets.mask(name)), h.secrets}
}

func (s secrets) maskAttrs(attrs []slog.Attr) []slog.Attr {
	masked := make([]slog.Attr, len(attrs))
	for i, attr := range attrs {
		masked[i] = s.maskAttr(attr)
	}
	return masked
}

func (s secrets) maskAttr(attr slog.Attr) slog.Attr {
	key, value := s.mask(attr.Key), attr.Value.Resolve()
	switch value.Kind() {
	case slog.KindGroup:
		return slog.GroupAttrs(key, s.maskAttrs(value.Group())...)
	case slog.KindAny:
		// It becomes text here, since there is no telling how deep a handler would look into it.
		switch raw := value.Any().(type) {
		case nil:
		case []byte, json.RawMessage:
			value = slog.StringValue(s.mask(fmt.Sprintf("%s", raw)))
		default:
			value = slog.StringValue(s.mask(fmt.Sprintf("%+v", raw)))
		}
	default:
		if text := s.mask(value.String()); text != value.String() {
			value = slog.StringValue(text)
		}
	}
	return slog.Attr{Key: key, Value: value}
}
