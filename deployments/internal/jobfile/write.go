package jobfile

import (
	"bytes"
	"encoding/json"
	"fmt"
	"reflect"
	"regexp"
	"strconv"
	"strings"

	"github.com/hotaru/hotaru/contracts/spec"
	"github.com/hotaru/hotaru/shared/domain/job"
)

// File is what is written to a job file.
type File struct {
	Calendars []spec.Calendar `json:"calendars,omitempty"`
	Jobs      []spec.Job      `json:"jobs"`
}

// WithoutDefaults leaves out each setting that doc would have anyway.
func WithoutDefaults(doc spec.Job) spec.Job {
	full := job.WithDefaults(doc)
	var trim func(reflect.Value)
	trim = func(object reflect.Value) {
		for i := range object.NumField() {
			if field := object.Field(i); field.Kind() == reflect.Struct {
				trim(field)
			} else if !field.IsZero() {
				written := reflect.ValueOf(field.Interface())
				field.SetZero()
				if !reflect.DeepEqual(job.WithDefaults(doc), full) {
					field.Set(written)
				}
			}
		}
	}
	trim(reflect.ValueOf(&doc).Elem())
	return doc
}

// YAML returns the file in a form that Read gives back exactly, and in which no
// character can steer a terminal. The library's encoder promises neither.
func (f File) YAML() (string, error) {
	data, err := json.Marshal(f)
	if err != nil {
		return "", fmt.Errorf("encode the jobs: %w", err)
	}
	w := yamlWriter{tokens: json.NewDecoder(bytes.NewReader(data))}
	w.tokens.UseNumber()
	w.next()
	w.members("", "")
	return w.text.String(), nil
}

// maxPlainKey is below the 1,024 characters past which YAML wants a key marked.
const maxPlainKey = 1000

// yamlWriter follows the tokens of valid JSON, which keeps the order of the fields.
type yamlWriter struct {
	tokens *json.Decoder
	text   strings.Builder
}

func (w *yamlWriter) next() json.Token {
	token, _ := w.tokens.Token()
	return token
}

// members writes the rest of an object. Its first line starts with lead.
func (w *yamlWriter) members(lead, indent string) {
	for ; w.tokens.More(); lead = indent {
		key := yamlText(w.next().(string))
		if len(key) > maxPlainKey {
			key = "? " + key + "\n" + indent
		}
		w.text.WriteString(lead + key + ":")
		w.value(w.next(), indent+"  ")
	}
	w.next()
}

// value writes what follows a colon or a dash.
func (w *yamlWriter) value(token json.Token, indent string) {
	switch token := token.(type) {
	case json.Delim:
		switch {
		case !w.tokens.More():
			fmt.Fprintf(&w.text, " %s%s\n", token, w.next())
		case token == '{':
			w.members("\n"+indent, indent)
		default:
			w.items(indent)
		}
	case string:
		if !fitsBlock(token) {
			w.text.WriteString(" " + yamlText(token) + "\n")
			return
		}
		w.text.WriteString(map[bool]string{true: " |\n", false: " |-\n"}[strings.HasSuffix(token, "\n")])
		for line := range strings.SplitSeq(strings.TrimSuffix(token, "\n"), "\n") {
			w.text.WriteString(strings.TrimRight(indent+line, " ") + "\n")
		}
	case nil:
		w.text.WriteString("\n")
	default:
		fmt.Fprintf(&w.text, " %v\n", token)
	}
}

func (w *yamlWriter) items(indent string) {
	w.text.WriteString("\n")
	for w.tokens.More() {
		if token := w.next(); token == json.Delim('{') && w.tokens.More() {
			w.members(indent+"- ", indent+"  ")
		} else {
			w.text.WriteString(indent + "-")
			w.value(token, indent+"  ")
		}
	}
	w.next()
}

var (
	plainText = regexp.MustCompile(`^(\pL[\pL\pN_./-]*( [\pL\pN_./]+)*|(\d+(ms|[smhd]))+)$`)
	// Other programs read these as something else than text.
	keyword = regexp.MustCompile(`(?i)^(null|true|false|y|n|yes|no|on|off)$`)
)

// yamlText quotes as Go does, since YAML has all of Go's escapes.
func yamlText(text string) string {
	if plainText.MatchString(text) && !keyword.MatchString(text) {
		return text
	}
	return strconv.Quote(text)
}

// fitsBlock reports whether text has several lines, and no space that a block would lose.
func fitsBlock(text string) bool {
	body := strings.TrimSuffix(text, "\n")
	return strings.Contains(body, "\n") && body == strings.TrimSpace(body) && !strings.Contains(body, " \n") &&
		!strings.ContainsFunc(body, func(r rune) bool { return r != '\n' && !strconv.IsPrint(r) })
}
