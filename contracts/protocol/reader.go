package protocol

import (
	"bufio"
	"errors"
	"fmt"
	"io"
)

const (
	readBuffer = 16 << 10
	// maxLine bounds a line before its values are cut.
	maxLine = 64 << 20
	// maxRetainedFields is how much of a payload's room is kept for the next frame.
	maxRetainedFields = 64
)

// ErrTooLong means that a line is over the limit. The reader is then of no more use.
var ErrTooLong = errors.New("the frame is too long")

// Reader reads frames from a connection.
type Reader struct {
	// Limit is the longest frame that Next takes. It starts as MaxFrame.
	Limit int
	in    *bufio.Reader
	frame Frame
}

// NewReader returns a reader of the frames in r.
func NewReader(r io.Reader) *Reader {
	return &Reader{Limit: MaxFrame, in: bufio.NewReaderSize(r, readBuffer)}
}

// Next returns the next frame, which is good until the next call. After
// ErrMalformed it may be called again.
func (r *Reader) Next() (*Frame, error) {
	if cap(r.frame.Payload) > maxRetainedFields {
		r.frame.Payload = nil
	}
	line, err := r.in.ReadSlice('\n')
	if errors.Is(err, bufio.ErrBufferFull) {
		line, err = r.longLine(line)
	}
	if err != nil {
		return nil, err
	}
	return &r.frame, r.frame.Decode(string(line))
}

func (r *Reader) longLine(part []byte) ([]byte, error) {
	line := truncator{limit: MaxValue}
	for read, err := 0, bufio.ErrBufferFull; ; part, err = r.in.ReadSlice('\n') {
		line.add(part)
		read += len(part)
		if len(line.kept) > r.Limit || read > maxLine {
			return nil, fmt.Errorf("%w: the most is %d bytes", ErrTooLong, r.Limit)
		}
		if !errors.Is(err, bufio.ErrBufferFull) {
			return line.kept, err
		}
	}
}

// truncator gathers a line of JSON, and leaves out each string's bytes beyond
// most. It never cuts inside an escape.
type truncator struct {
	limit int
	kept  []byte
	// scanning is set once the line is long enough to have such a string. Few ever are.
	scanning bool
	inString bool
	length   int
	// escaped is set after a backslash, and digits counts those of a \u that are still to come.
	escaped  bool
	digits   int
	dropping bool
}

func (c *truncator) add(part []byte) {
	if !c.scanning {
		c.kept = append(c.kept, part...)
		if len(c.kept) <= c.limit {
			return
		}
		c.scanning, part, c.kept = true, c.kept, c.kept[:0]
	}
	for _, b := range part {
		switch {
		case c.escaped:
			c.escaped = false
			if b == 'u' {
				c.digits = 4
			}
		case c.digits > 0:
			c.digits--
		case b == '"':
			c.inString, c.length, c.dropping = !c.inString, 0, false
		case c.inString:
			c.dropping, c.escaped = c.length > c.limit, b == '\\'
		}
		c.length++
		if !c.dropping {
			c.kept = append(c.kept, b)
		}
	}
}
