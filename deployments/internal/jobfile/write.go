package jobfile

import (
	"bytes"
	"encoding/json"
	"fmt"
	"reflect"
	"regexp"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v4"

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

// YAML returns the file in a form that Read gives back exactly, and that has no terminal control character.
func (f File) YAML() (string, error) {
	root, err := toNode(f)
	if err != nil {
		return "", err
	}
	return dump(root)
}

// CommentedJob is a job, and the comments that stand above it.
type CommentedJob struct {
	spec.Job
	Comments []string `json:"-"`
}

// CommentedYAML is File.YAML with comments. Each takes one line, whatever it holds.
func CommentedYAML(preface []string, jobs []CommentedJob) (string, error) {
	root, err := toNode(map[string]any{"jobs": append([]CommentedJob{}, jobs...)})
	if err != nil {
		return "", err
	}
	key, items := root.Content[0], root.Content[1].Content
	key.HeadComment = commentLines(preface)
	for i, item := range items {
		item.HeadComment = commentLines(jobs[i].Comments)
	}
	return dump(root)
}

func commentLines(comments []string) string {
	lines := make([]string, len(comments))
	for i, comment := range comments {
		oneLine := strings.ReplaceAll(escapeUnprintable(comment), "\n", `\n`)
		lines[i] = strings.TrimRight("# "+oneLine, " ")
	}
	return strings.Join(lines, "\n")
}

func dump(root *yaml.Node) (string, error) {
	data, err := yaml.Dump(root, yaml.WithIndent(2), yaml.WithCompactSeqIndent(false), yaml.WithLineWidth(-1))
	if err != nil {
		return "", fmt.Errorf("encode the jobs: %w", err)
	}
	// The encoder leaves some unprintable characters as they are, such as those that reverse the direction of text.
	// styleOf has put them all between double quotes, where YAML has Go's escapes.
	return escapeUnprintable(string(data)), nil
}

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

// toNode goes through JSON, so that the keys have the names and the order of the json tags.
func toNode(value any) (*yaml.Node, error) {
	data, err := json.Marshal(value)
	if err != nil {
		return nil, fmt.Errorf("encode the jobs: %w", err)
	}
	tokens := json.NewDecoder(bytes.NewReader(data))
	tokens.UseNumber()
	return nextNode(tokens), nil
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
		return &yaml.Node{Kind: yaml.ScalarNode, Value: token, Style: styleOf(token)}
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
