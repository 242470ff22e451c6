package protocol

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"
)

// ErrMalformed marks a line that is not a frame. The next line may well be one.
var ErrMalformed = errors.New("not a frame")

// Decode reads one line into f, reusing the room of its payload. A number or a
// boolean is taken as it was written, and null as absent. The error is
// ErrMalformed, or ErrTooLong for a payload of more than MaxFields.
func (f *Frame) Decode(line string) error {
	*f = Frame{Payload: f.Payload[:0]}
	s, tooManyKeys := scanner{rest: line}, false
	s.object(func(key string) {
		switch key {
		case "payload":
			s.object(func(key string) {
				if value, present := s.scalar(); present && len(f.Payload) == MaxFields {
					tooManyKeys = true
					s.fail("fewer keys")
				} else if present {
					f.Payload = append(f.Payload, Field{key, value})
				}
			})
		case "messageId":
			f.ID, _ = s.scalar()
		case "type":
			f.Type = Type(s.text())
		default:
			s.scalar()
		}
	})
	s.peek()
	if s.rest != "" {
		s.fail("the end of the line")
	}
	switch {
	case tooManyKeys:
		return fmt.Errorf("%w: the most is %d keys", ErrTooLong, MaxFields)
	case s.expected != "":
		return fmt.Errorf("%w: expected %s at byte %d", ErrMalformed, s.expected, len(line)-s.left)
	case f.Type == "":
		return fmt.Errorf("%w: it has no type", ErrMalformed)
	}
	return nil
}

// scanner reads the flat part of JSON that frames use. After a failure it reads
// nothing more.
type scanner struct {
	rest string
	// expected is what was expected at the first failure, and left is how many bytes of the line followed.
	expected string
	left     int
}

func (s *scanner) fail(wanted string) {
	if s.expected == "" {
		s.expected, s.left, s.rest = wanted, len(s.rest), ""
	}
}

// peek skips white space and returns the next byte, or zero at the end.
func (s *scanner) peek() byte {
	for ; s.rest != ""; s.rest = s.rest[1:] {
		if c := s.rest[0]; c != ' ' && c != '\t' && c != '\r' && c != '\n' {
			return c
		}
	}
	return 0
}

func (s *scanner) take(c byte) bool {
	if s.peek() != c {
		return false
	}
	s.rest = s.rest[1:]
	return true
}

func (s *scanner) expect(c byte) {
	if !s.take(c) {
		s.fail(fmt.Sprintf("%q", c))
	}
}

// object calls member for each key, to read its value.
func (s *scanner) object(member func(key string)) {
	s.expect('{')
	if s.take('}') {
		return
	}
	for more := true; more; more = s.take(',') {
		key := s.text()
		s.expect(':')
		member(key)
	}
	s.expect('}')
}

func (s *scanner) text() string {
	if s.peek() != '"' {
		s.fail("text")
		return ""
	}
	simple := true
	for i := 1; i < len(s.rest); i++ {
		switch c := s.rest[i]; {
		case unescaped[c]:
		case c == '"' && simple:
			text := s.rest[1:i]
			s.rest = s.rest[i+1:]
			return text
		case c == '"':
			return s.unescape(i + 1)
		case c == '\\':
			i++
			simple = false
		default:
			simple = false
		}
	}
	s.fail("a closing quote")
	return ""
}

func (s *scanner) unescape(length int) string {
	var text string
	if json.Unmarshal([]byte(s.rest[:length]), &text) != nil {
		s.fail("valid text")
		return ""
	}
	s.rest = s.rest[length:]
	return text
}

func (s *scanner) scalar() (value string, present bool) {
	next := s.peek()
	if next == '"' {
		return s.text(), true
	}
	end := strings.IndexAny(s.rest, ",} \t\r\n")
	if next == '{' || next == '[' || end < 0 || !json.Valid([]byte(s.rest[:end])) {
		s.fail("text, a number or a boolean")
		return "", false
	}
	value, s.rest = s.rest[:end], s.rest[end:]
	if value == "null" {
		return "", false
	}
	return value, true
}
