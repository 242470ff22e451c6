package conformance_test

import (
	"encoding/json"
	"maps"
	"net/url"
	"strconv"
	"strings"
	"testing"

	"github.com/hotaru/hotaru/contracts/protocol"
	"github.com/hotaru/hotaru/contracts/spec"
	"github.com/hotaru/hotaru/e2e/harness"
)

const (
	// maxChunk is where a gateway cuts a chunk.
	maxChunk = 64 << 10
	// Every form of the secret has the word hunter.
	secret = "hunter \"2\"&<账\n"
)

var withSecret = []string{"param.token", secret, "secret.token", set, "param.tenant", "primary", "param.none", "", "secret.none", set}

// transcripts are the chunks of logs by attempt, as Hotaru would store them.
type transcripts map[string][]string

// store takes the next frame of logs, whose chunks must be the next of their attempts.
func (stored transcripts) store(l *link) {
	l.t.Helper()
	f := l.expect(protocol.Log)
	for _, key := range f.keys {
		name, isChunk := strings.CutPrefix(key, protocol.ChunkPrefix)
		if !isChunk {
			continue
		}
		id, number, _ := strings.Cut(name, ".")
		stored[id] = append(stored[id], f.Get(key))
		if number != strconv.Itoa(len(stored[id])) || len(f.Get(key)) > maxChunk {
			l.t.Fatalf("chunk %d has the key %s and %d bytes", len(stored[id]), key, len(f.Get(key)))
		}
	}
	l.send(protocol.Logged)
}

// whole returns the log of the attempt that a result is of.
func (stored transcripts) whole(l *link, result frame) string {
	l.t.Helper()
	id, chunks := result.Get(protocol.KeyAttempt), result.number(protocol.KeyLogChunks)
	for len(stored[id]) < chunks {
		stored.store(l)
	}
	if len(stored[id]) != chunks {
		l.t.Errorf("the result counts %d chunks, and %d came", chunks, len(stored[id]))
	}
	return strings.Join(stored[id], "")
}

// logOf returns the log of a handler that obeys one order.
func (p *program) logOf(t *testing.T, do, text string, times int, fields ...string) string {
	t.Helper()
	s, l := p.connected(t)
	s.run(l, "a", fields...)
	s.order("a", do, "text", text, "times", strconv.Itoa(times))
	return transcripts{}.whole(l, l.succeed(s, "a"))
}

func wantMasked(t *testing.T, text string, times int) {
	t.Helper()
	if strings.Contains(text, "hunter") || strings.Count(text, spec.Masked) < times {
		t.Errorf("want %d masks and no secret in %.500q", times, text[max(0, strings.Index(text, "hunter")-200):])
	}
}

var logs = duties{
	"logs are live and in order and apart for each attempt": func(t *testing.T, p *program) {
		s, l := p.connected(t)
		stored := transcripts{}
		s.run(l, "a")
		s.run(l, "b")
		s.order("a", "write", "text", "first\n")
		stored.store(l)
		s.order("b", "write", "text", "other\n")
		s.order("a", "log", "text", "账单")
		s.order("a", "write", "text", "last")
		if got := stored.whole(l, l.succeed(s, "a")); !strings.HasPrefix(got, "first\n") || !strings.Contains(got, "账单") || !strings.HasSuffix(got, "\nlast") {
			t.Errorf("the log of a is %q", got)
		}
		if got := stored.whole(l, l.succeed(s, "b")); got != "other\n" {
			t.Errorf("the log of b is %q", got)
		}
	},

	"a long log is chunked between characters": func(t *testing.T, p *program) {
		for do, times := range map[string]int{"write": 30_000, "trickle": 3_000} {
			if got, want := p.logOf(t, do, "账单🧾x", times), strings.Repeat("账单🧾x", times); got != want {
				t.Errorf("by %s came %d bytes, which are not the %d that were written", do, len(got), len(want))
			}
		}
	},

	"a log over the limit is sent just far enough to be marked as cut": func(t *testing.T, p *program) {
		// A control character takes six bytes in a frame.
		for _, unit := range []string{"账", "\x01"} {
			if got := len(p.logOf(t, "write", unit, 2*protocol.MaxLog)); got <= protocol.MaxLog || got > protocol.MaxLog+maxChunk {
				t.Errorf("of a flood of %q, %d bytes were sent", unit, got)
			}
		}
	},

	"logs are resent unchanged after an error or a lost session": func(t *testing.T, p *program) {
		s, l := p.connected(t)
		s.run(l, "a")
		s.order("a", "write", "text", "first")
		first := l.expect(protocol.Log).Payload
		s.order("a", "write", "text", " second")
		result := l.succeed(s, "a")
		l.send(protocol.Logged, protocol.KeyError, "the database is down")
		again := l.expect(protocol.Log).Payload
		maps.DeleteFunc(first, func(key, text string) bool { return again[key] == text })
		if len(first) > 0 {
			t.Errorf("%v is missing from the repeat %v", first, again)
		}
		if got := (transcripts{}).whole(l.reconnect(), result); got != "first second" {
			t.Errorf("got %q", got)
		}
	},

	"a flood that is not stored is bounded and marked and delays no result": func(t *testing.T, p *program) {
		const floods, mostKept = 36, 32 << 20
		s, l := p.connected(t)
		var results []frame
		for n := range floods {
			id := strconv.Itoa(n)
			s.run(l, id)
			s.order(id, "write", "text", "x", "times", strconv.Itoa(protocol.MaxLog))
			results = append(results, l.succeed(s, id))
		}
		l.outlast(0)
		stored, kept, last := transcripts{}, 0, ""
		for _, result := range results {
			last = stored.whole(l, result)
			kept += len(last)
		}
		if kept < mostKept/2 || kept > mostKept+maxChunk || !strings.Contains(last, "bytes are missing") {
			t.Errorf("%d bytes were kept, and the last log ends %q", kept, last[max(0, len(last)-80):])
		}
		// What is stored makes room.
		s.run(l, "later")
		s.order("later", "write", "text", "x", "times", "100000")
		if got := stored.whole(l, l.succeed(s, "later")); len(got) != 100_000 {
			t.Errorf("a later log has %d bytes", len(got))
		}
	},

	"a secret is masked in both logs in each of its forms": func(t *testing.T, p *program) {
		forms := []string{secret, strings.TrimSpace(secret), strconv.Quote(secret), string(harness.Must(json.Marshal(secret))(t)), url.QueryEscape(secret)}
		for _, do := range []string{"log", "write"} {
			got := p.logOf(t, do, "primary "+strings.Join(forms, "|"), 1, withSecret...)
			wantMasked(t, got, len(forms))
			wantParts(t, got, "primary")
		}
		wantParts(t, p.Output(), "primary "+spec.Masked)
		wantMasked(t, p.Output(), len(forms))
	},

	"a secret is masked in output that comes a byte at a time": func(t *testing.T, p *program) {
		if got, want := p.logOf(t, "trickle", "a "+secret+" b hunt", 1, withSecret...), "a "+spec.Masked+" b hunt"; got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	},

	"a secret reaches the handler and is masked in its failure before that is cut": func(t *testing.T, p *program) {
		s, l := p.connected(t)
		for _, do := range []string{"fail", "failForGood", "crash"} {
			wantFields(t, s.run(l, do, withSecret...), "param.token", secret)
			s.order(do, do, "text", secret+"|", "times", "2000")
			wantMasked(t, l.finish(do, protocol.Failed).Get(protocol.KeyError), 1)
		}
		wantMasked(t, p.Output(), 0)
	},
}
