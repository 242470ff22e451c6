package document

import (
	"bytes"
	"encoding/json"

	"github.com/hotaru/hotaru/shared/domain/text"
)

// kind is a type of JSON value.
type kind uint8

const (
	object kind = iota
	list
	quoted
	number
	boolean
	null
)

// kindNames are the words that a fault uses for the kinds.
var kindNames = [...]text.Message{
	object:  text.New("json-object", "an object"),
	list:    text.New("json-list", "a list"),
	quoted:  text.New("json-text", "text"),
	number:  text.New("json-number", "a number"),
	boolean: text.New("json-boolean", "a boolean"),
	null:    text.New("json-null", "null"),
}

// scanner steps through JSON that is known to be valid, so it checks nothing,
// and treats commas and colons as space. It stands in for json.Decoder.Token,
// which is several times slower and cannot look ahead.
type scanner struct {
	data []byte
	at   int
}

// next moves to the first byte of the next token, and returns it.
func (s *scanner) next() byte {
	for isSeparator(s.data[s.at]) {
		s.at++
	}
	return s.data[s.at]
}

func isSeparator(c byte) bool { return c <= ' ' || c == ',' || c == ':' }
func isCloser(c byte) bool    { return c == '}' || c == ']' }

func (s *scanner) peek() kind {
	switch s.next() {
	case '{':
		return object
	case '[':
		return list
	case '"':
		return quoted
	case 't', 'f':
		return boolean
	case 'n':
		return null
	default:
		return number
	}
}

// enter steps into an object or a list.
func (s *scanner) enter() {
	s.next()
	s.at++
}

// more reports whether the object or list goes on, and otherwise steps out of it.
func (s *scanner) more() bool {
	if isCloser(s.next()) {
		s.at++
		return false
	}
	return true
}

// token consumes text, a number, a boolean or null, and returns it as written.
func (s *scanner) token() []byte {
	isQuoted := s.next() == '"'
	start := s.at
	if isQuoted {
		for s.at++; s.data[s.at] != '"'; s.at++ {
			if s.data[s.at] == '\\' {
				s.at++
			}
		}
		s.at++
	} else {
		// The document is an object, so a closer comes before its end.
		for !isSeparator(s.data[s.at]) && !isCloser(s.data[s.at]) {
			s.at++
		}
	}
	return s.data[start:s.at]
}

func (s *scanner) literal() string { return string(s.token()) }

func (s *scanner) quoted() string {
	token := s.token()
	if bytes.IndexByte(token, '\\') < 0 {
		return string(token[1 : len(token)-1])
	}
	var unescaped string
	_ = json.Unmarshal(token, &unescaped) // The token is valid.
	return unescaped
}

// skip consumes one value. json.Valid has bounded its depth.
func (s *scanner) skip() {
	if found := s.peek(); found != object && found != list {
		s.token()
		return
	}
	for s.enter(); s.more(); {
		s.skip()
	}
}
