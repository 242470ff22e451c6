package jobfile

import (
	"bytes"
	"encoding/json"
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v4"

	"github.com/hotaru/hotaru/contracts/spec"
)

// File is what is written to a job file.
type File struct {
	Calendars []spec.Calendar `json:"calendars,omitempty"`
	Jobs      []spec.Job      `json:"jobs"`
}

// YAML returns the file in a form that Read gives back exactly, and that has no terminal control character.
func (f File) YAML() (string, error) {
	var text strings.Builder
	if len(f.Calendars) > 0 {
		if err := writeList(&text, "calendars", f.Calendars, nil); err != nil {
			return "", err
		}
	}
	err := writeList(&text, "jobs", f.Jobs, nil)
	return text.String(), err
}

// CommentedJob is a job, and the comments that stand above it.
type CommentedJob struct {
	spec.Job
	Comments []string `json:"-"`
}

// CommentedYAML is File.YAML with comments. Each takes one line, whatever it holds.
func CommentedYAML(preface []string, jobs []CommentedJob) (string, error) {
	var text strings.Builder
	writeComments(&text, "", preface)
	err := writeList(&text, "jobs", jobs, func(j CommentedJob) []string { return j.Comments })
	return text.String(), err
}

// writeList encodes one item at a time, since the encoder needs some 50 KiB for each job of a document.
// commentsOf may be nil.
func writeList[T any](text *strings.Builder, key string, items []T, commentsOf func(T) []string) error {
	if len(items) == 0 {
		text.WriteString(key + ": []\n")
		return nil
	}
	header := key + ":\n"
	text.WriteString(header)
	for _, item := range items {
		alone, err := encode(map[string][]T{key: {item}})
		if err != nil {
			return fmt.Errorf("encode the %s: %w", key, err)
		}
		if commentsOf != nil {
			writeComments(text, "  ", commentsOf(item))
		}
		text.WriteString(strings.TrimPrefix(alone, header))
	}
	return nil
}

func writeComments(text *strings.Builder, indent string, comments []string) {
	for _, comment := range comments {
		oneLine := strings.ReplaceAll(escapeUnprintable(comment), "\n", `\n`)
		text.WriteString(strings.TrimRight(indent+"# "+oneLine, " ") + "\n")
	}
}

// encode goes through JSON, so that the keys have the names and the order of the json tags.
func encode(value any) (string, error) {
	data, err := json.Marshal(value)
	if err != nil {
		return "", err
	}
	tokens := json.NewDecoder(bytes.NewReader(data))
	tokens.UseNumber()
	data, err = yaml.Dump(nextNode(tokens), yaml.WithIndent(2), yaml.WithCompactSeqIndent(false), yaml.WithLineWidth(-1))
	// The encoder leaves some unprintable characters as they are, such as those that reverse the direction of text.
	// styleOf has put them all between double quotes, where YAML has Go's escapes.
	return escapeUnprintable(unprotect(string(data), false)), err
}

// The encoder would escape an emoji, put a script that has one on a single line, and escape all that follows
// a leading byte order mark. So those characters pass through it in the hex of protect.go, as does hexStart itself.
var overEscaped = regexp.MustCompile(`[\x{10000}-\x{10FFFF}\x{FEFF}` + hexStart + `]+`)

func isUnprintable(r rune) bool { return r != '\n' && !strconv.IsPrint(r) }

func escapeUnprintable(text string) string {
	var escaped strings.Builder
	for _, r := range text {
		if isUnprintable(r) {
			escaped.WriteString(strings.Trim(strconv.QuoteRune(r), "'"))
		} else {
			escaped.WriteRune(r)
		}
	}
	return escaped.String()
}

// nextNode reads one value from tokens, which must be valid JSON.
func nextNode(tokens *json.Decoder) *yaml.Node {
	token, _ := tokens.Token()
	switch token := token.(type) {
	case json.Delim:
		n := &yaml.Node{Kind: yaml.SequenceNode}
		if token == '{' {
			n.Kind = yaml.MappingNode
		}
		for tokens.More() {
			n.Content = append(n.Content, nextNode(tokens))
		}
		_, _ = tokens.Token() // The closing bracket.
		return n
	case string:
		return &yaml.Node{Kind: yaml.ScalarNode, Value: overEscaped.ReplaceAllStringFunc(token, toHex), Style: styleOf(token)}
	case nil:
		return &yaml.Node{Kind: yaml.ScalarNode}
	default:
		return &yaml.Node{Kind: yaml.ScalarNode, Value: fmt.Sprint(token)}
	}
}

var (
	plainText = regexp.MustCompile(`^(\pL[\pL\pN_./-]*( [\pL\pN_./]+)*|(\d+(ms|[smhd]))+)$`)
	// Other programs read these as something else than text.
	keyword = regexp.MustCompile(`(?i)^(null|true|false|y|n|yes|no|on|off)$`)
)

// styleOf quotes all but words and durations, so that no version of YAML reads 04:00 or "no" as anything but text.
func styleOf(text string) yaml.Style {
	switch {
	case fitsBlock(text):
		return yaml.LiteralStyle
	case plainText.MatchString(text) && !keyword.MatchString(text):
		return 0
	default:
		return yaml.DoubleQuotedStyle
	}
}

// fitsBlock reports whether text has several lines, and no space that a block would lose.
func fitsBlock(text string) bool {
	body := strings.TrimSuffix(text, "\n")
	return strings.Contains(body, "\n") && body == strings.TrimSpace(body) && !strings.Contains(body, " \n") &&
		!strings.ContainsFunc(body, isUnprintable)
}
