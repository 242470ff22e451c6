package jobfile

import (
	"errors"
	"fmt"
	"io"
	"regexp"
	"strings"

	"go.yaml.in/yaml/v4"
	"go.yaml.in/yaml/v4/plugin/aliasdata"
	"go.yaml.in/yaml/v4/plugin/loaderlimits"
)

// maxValues bounds the parser's memory, since a value of two bytes costs it 300 to 1,300.
const maxValues = 2_000_000

// parse returns the documents in source that are not empty.
func parse(source string) ([]*node, *Mistake) {
	marks := 0
	for _, mark := range ",:-?[{" { // Each value needs one of these before it.
		marks += strings.Count(source, string(mark))
	}
	if marks > maxValues {
		return nil, &Mistake{
			Cause: fmt.Sprintf("has more than %d values, going by its punctuation; split it into several files", maxValues),
		}
	}
	loader, err := newLoader(protect(source))
	if err != nil {
		return nil, &Mistake{Cause: err.Error()}
	}
	var documents []*node
	b := builder{anchors: map[*yaml.Node]*node{}}
	for {
		var document yaml.Node
		if err := loader.Load(&document); errors.Is(err, io.EOF) {
			return documents, nil
		} else if err != nil {
			return nil, clarify(syntaxMistake(err), source)
		}
		top, mistake := b.build(document.Content[0])
		if mistake != nil {
			return nil, clarify(mistake, source)
		}
		if top.kind != null {
			documents = append(documents, top)
		}
	}
}

func newLoader(source string) (*yaml.Loader, error) {
	acrossDocuments, err := aliasdata.New(aliasdata.WithStream(true))
	if err != nil {
		return nil, err
	}
	shallow := loaderlimits.New(loaderlimits.DepthFunc(func(depth int, _ *yaml.DepthContext) error {
		if depth > maxDepth {
			return errors.New(tooDeep)
		}
		return nil
	}))
	return yaml.NewLoader(strings.NewReader(source), yaml.WithPlugin(acrossDocuments, shallow))
}

func syntaxMistake(err error) *Mistake {
	syntax, ok := errors.AsType[*yaml.LoadError](err)
	if !ok {
		return &Mistake{Cause: err.Error()}
	}
	mistake, start := &Mistake{Line: syntax.Mark.Line, Cause: syntax.Message}, syntax.ContextMark.Line
	switch name, unknown := strings.CutPrefix(syntax.Message, "unknown anchor '"); {
	case unknown:
		mistake.Cause = noAnchor(strings.TrimSuffix(name, "' referenced"))
	case start == 0 || start == mistake.Line || strings.Contains(syntax.Message, " tab "):
	case syntax.Stage == yaml.ScannerStage:
		// An open quote or a missing colon is noticed only further down.
		mistake.Line, mistake.Cause = start, syntax.Message+" "+syntax.ContextMsg
	default:
		mistake.Cause = fmt.Sprintf("%s %s that starts on line %d", syntax.Message, syntax.ContextMsg, start)
	}
	return mistake
}

var (
	unquotedCron = regexp.MustCompile(`\bcron:\s+(\*[\s/,]|@)`)
	oddSpace     = regexp.MustCompile(`(^ *-?|:)[\x{A0}\x{3000}]|^[ -]*\w+：`)
	tabIndent    = regexp.MustCompile(`^[ -]*\t\s*[^\s#]`)
)

// clarify names the usual causes, for which the parser's words are of no help.
func clarify(mistake *Mistake, source string) *Mistake {
	// The parser takes a comment of this kind for text, and stumbles only over what follows.
	if strings.HasPrefix(source, "//") {
		mistake.Line = 1
	}
	line, number := "", 0
	above, numberAbove := "", 0
	for next := range strings.Lines(source) {
		if number == mistake.Line {
			break
		}
		if strings.TrimSpace(line) != "" {
			above, numberAbove = line, number
		}
		line, number = next, number+1
	}
	// With an odd space a key is no key, but text that runs on into the next one.
	if strings.HasPrefix(mistake.Cause, "mapping values are not allowed") && oddSpace.MatchString(above) {
		line, number = above, numberAbove
	}
	mistake.Line = number
	switch {
	case unquotedCron.MatchString(line):
		mistake.Field = "cron"
		mistake.Cause = `YAML gives a leading * or @ a meaning of its own; put the expression in quotes, as in cron: "*/5 * * * *"`
	case strings.HasPrefix(line, "```"):
		mistake.Cause = "is a Markdown fence; remove the lines with ```"
	case strings.HasPrefix(strings.TrimSpace(line), "//"):
		mistake.Cause = "a comment starts with #, not //"
	case oddSpace.MatchString(line):
		mistake.Cause = "has a no-break or full-width space or colon; type a plain one"
	case tabIndent.MatchString(line) && !strings.HasPrefix(strings.TrimSpace(source), "{"):
		mistake.Cause = "is indented with a tab; YAML allows only spaces"
	}
	return mistake
}
