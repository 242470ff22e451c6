package chinese

import (
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

// verbatim has the holes that are copied. Each says how little and how much of
// the start of a text it can hold.
var verbatim = map[string]func(text string) (least, most int){
	"text": func(text string) (int, int) { return 0, len(text) },
	"word": func(text string) (int, int) { return 1, lengthBefore(" ", text) },
	// A name may have spaces, but is not taken to run on into another clause.
	"name":   func(text string) (int, int) { return 1, lengthBefore("; ", text) },
	"number": func(text string) (int, int) { return 1, len(text) - len(strings.TrimLeft(text, "-0123456789")) },
	"quoted": func(text string) (int, int) {
		quoted, _ := strconv.QuotedPrefix(text)
		return max(len(quoted), 1), len(quoted)
	},
	// A date, a time of day and a zone.
	"time": func(text string) (int, int) {
		zone := 0
		for range 2 {
			zone = min(zone+lengthBefore(" ", text[zone:])+1, len(text))
		}
		return zone + 1, zone + lengthBefore(" ", text[zone:])
	},
}

func lengthBefore(separator, text string) int {
	before, _, _ := strings.Cut(text, separator)
	return len(before)
}

// matcher backtracks, since where a hole ends can depend on whether its section
// knows what is in it, and sections nest in themselves. No regular expression can say that.
type matcher struct {
	catalogue catalogue
	// steps is the patterns that may yet be tried, and bytes scanned. Without any, nothing matches.
	steps int
}

func (m *matcher) translate(section, text string) (chinese string, known bool) {
	for _, p := range m.catalogue[section] {
		m.steps--
		if m.steps < 0 {
			break
		}
		rest, opens := strings.CutPrefix(text, p.opening)
		if !opens || len(p.holes) > 0 && !strings.HasSuffix(rest, p.holes[len(p.holes)-1].then) {
			continue
		}
		if values := make([]string, len(p.holes)); m.fill(p.holes, rest, values) {
			chinese = p.write(values)
			m.steps -= len(chinese)
			return chinese, true
		}
	}
	return text, false
}

// fill shares text among holes, giving each as little as it can, and reports whether all fit.
func (m *matcher) fill(holes []hole, text string, values []string) bool {
	if len(holes) == 0 {
		return text == ""
	}
	h, least, most := holes[0], 0, len(text)
	reach := verbatim[h.kind]
	if reach != nil {
		least, most = reach(text)
		if h.kind != "text" {
			m.steps -= most
		}
	}
	if len(holes) == 1 {
		least = max(least, len(text)-len(h.then))
	}
	for window := text[:min(most+len(h.then), len(text))]; least <= most && m.steps > 0; {
		skipped := strings.Index(window[least:], h.then)
		if skipped < 0 {
			m.steps -= len(window) - least
			break
		}
		m.steps -= skipped + 1
		end, known := least+skipped, true
		values[0] = text[:end]
		if reach == nil {
			values[0], known = m.translate(h.kind, text[:end])
		}
		if (known || h.lenient) && m.fill(holes[1:], text[end+len(h.then):], values[1:]) {
			return true
		}
		least = end + 1
	}
	return false
}

// write returns the pattern's Chinese with values in its holes. Where a character
// meets a Latin letter or a digit it adds a space, as a phrase cannot know its neighbours.
func (p *pattern) write(values []string) string {
	var text strings.Builder
	for _, part := range p.chinese {
		next := part.text
		if part.hole > 0 {
			next = values[part.hole-1]
		}
		before, _ := utf8.DecodeLastRuneInString(text.String())
		after, _ := utf8.DecodeRuneInString(next)
		if unicode.Is(unicode.Han, before) && isLatin(after) || isLatin(before) && unicode.Is(unicode.Han, after) {
			text.WriteByte(' ')
		}
		text.WriteString(next)
	}
	return text.String()
}

func isLatin(r rune) bool { return ' ' < r && r < unicode.MaxASCII }
