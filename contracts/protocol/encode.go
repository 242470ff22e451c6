package protocol

import (
	"encoding/json"
	"strconv"
	"time"
)

// Encoder appends frames to a buffer: Begin, any number of fields, then End.
// It is written by hand because encoding/json would cost a fire more than its
// commit does. The zero value is ready.
type Encoder struct {
	// Bytes is the frames so far. Its owner may take or cut it between frames.
	Bytes  []byte
	frames uint64
}

// Begin starts a frame, with an id that this encoder has not used.
func (e *Encoder) Begin(frame Type) *Encoder {
	e.frames++
	e.Bytes = strconv.AppendUint(append(e.Bytes, `{"messageId":"`...), e.frames, 10)
	e.Bytes = append(append(append(e.Bytes, `","type":"`...), frame...), `","payload":{`...)
	return e
}

// Text adds a field.
func (e *Encoder) Text(key, value string) *Encoder {
	e.Bytes = append(appendQuoted(append(appendQuoted(e.Bytes, key), ':'), value), ',')
	return e
}

// Int adds a field that holds a number.
func (e *Encoder) Int(key string, value int64) *Encoder {
	e.Bytes = append(strconv.AppendInt(append(appendQuoted(e.Bytes, key), `:"`...), value, 10), `",`...)
	return e
}

// Flag adds the field "true" if set, and else nothing.
func (e *Encoder) Flag(key string, set bool) *Encoder {
	if set {
		e.Text(key, "true")
	}
	return e
}

// Time adds a field that holds a time, in UTC.
func (e *Encoder) Time(key string, value time.Time) *Encoder {
	e.Bytes = append(value.UTC().AppendFormat(append(appendQuoted(e.Bytes, key), `:"`...), time.RFC3339Nano), `",`...)
	return e
}

// Ago adds a field that says how long before now value was, unless value is zero.
func (e *Encoder) Ago(key string, value, now time.Time) *Encoder {
	if !value.IsZero() {
		e.Int(key, now.Sub(value).Microseconds())
	}
	return e
}

// End finishes the frame.
func (e *Encoder) End() {
	if last := len(e.Bytes) - 1; e.Bytes[last] == ',' {
		e.Bytes = e.Bytes[:last]
	}
	e.Bytes = append(e.Bytes, "}}\n"...)
}

// unescaped marks the bytes that stand for themselves in a JSON string.
var unescaped = func() (table [256]bool) {
	for c := ' '; c <= '~'; c++ {
		table[c] = c != '"' && c != '\\'
	}
	return table
}()

func appendQuoted(buffer []byte, text string) []byte {
	for i := range len(text) {
		if !unescaped[text[i]] {
			return appendEscaped(buffer, text)
		}
	}
	return append(append(append(buffer, '"'), text...), '"')
}

type appender []byte

func (a *appender) Write(p []byte) (int, error) {
	*a = append(*a, p...)
	return len(p), nil
}

func appendEscaped(buffer appender, text string) []byte {
	encoder := json.NewEncoder(&buffer)
	encoder.SetEscapeHTML(false) // Needless escapes would count against a frame's limit.
	_ = encoder.Encode(text)     // Any string can be encoded.
	return buffer[:len(buffer)-1]
}
