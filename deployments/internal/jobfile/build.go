package jobfile

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"go.yaml.in/yaml/v4"
)

// These are far beyond any job, and hold with the aliases written out. So whatever
// walks a file's nodes needs no limit of its own.
const (
	maxDepth         = 32
	maxKeys          = 5000
	maxExpandedBytes = 64 << 20
	// valueBytes is what a value counts for, besides its text.
	valueBytes = 16
)

var tooDeep = fmt.Sprintf("is nested more than %d deep", maxDepth)

// Any other tag, such as !include or !!binary, has a meaning that would be lost.
var plainTags = strings.Fields("! !!str !!int !!float !!bool !!null !!timestamp !!map !!seq !!merge")

// builder turns the parser's tree into nodes. The library's own decoder would
// lose the lines, and turn 007 into 7.
type builder struct {
	// anchors has only values that are complete, so that none can hold itself.
	anchors map[*yaml.Node]*node
	// size is that of the file so far, with its aliases written out.
	size int
}

func mistakeAt(source *yaml.Node, format string, args ...any) *Mistake {
	return &Mistake{Line: source.Line, Cause: fmt.Sprintf(format, args...)}
}

func noAnchor(name string) string {
	return fmt.Sprintf("*%.64s refers to no anchor above it; if it is meant as text, put it in quotes", name)
}

func (b *builder) build(source *yaml.Node) (n *node, mistake *Mistake) {
	before := b.size
	switch {
	case source.Kind == yaml.AliasNode:
		n = b.anchors[source.Alias]
		if n == nil {
			return nil, mistakeAt(source, "%s", noAnchor(source.Value))
		}
		b.size += n.size
	case !slices.Contains(plainTags, source.Tag):
		return nil, mistakeAt(source, "the tag %.64s is not supported; if it is meant as text, put it in quotes", source.Tag)
	case source.Kind == yaml.MappingNode:
		n, mistake = b.object(source)
	case source.Kind == yaml.SequenceNode:
		n, mistake = b.list(source)
	default:
		n = scalar(source)
	}
	if mistake != nil {
		return nil, mistake
	}
	if source.Kind != yaml.AliasNode {
		b.size += valueBytes + len(n.text)
		n.size = b.size - before
	}
	switch {
	case b.size > maxExpandedBytes:
		return nil, mistakeAt(source, "the file grows too large when its aliases are written out: more than %d MiB", maxExpandedBytes>>20)
	case n.depth > maxDepth:
		return nil, mistakeAt(source, "%s", tooDeep)
	case source.Anchor != "":
		n.anchored, b.anchors[source] = true, n
	}
	return n, nil
}

// scalar keeps the spelling. Whether it is a number is for the field to decide.
func scalar(source *yaml.Node) *node {
	n := &node{kind: text, line: source.Line, text: unprotect(source.Value, source.Style&yaml.DoubleQuotedStyle != 0)}
	switch {
	case source.Style&^yaml.TaggedStyle != 0: // It is quoted, or a block.
	case source.Tag == "!!null":
		n.kind, n.text = null, ""
	case strings.IndexAny(n.text, "-0123456789tf") == 0 && json.Valid([]byte(n.text)):
		n.kind = literal
	case slices.Contains([]string{"True", "TRUE", "False", "FALSE"}, n.text):
		n.kind = capitalBool
	}
	return n
}

func (b *builder) list(source *yaml.Node) (*node, *Mistake) {
	n := &node{kind: list, line: source.Line}
	for _, value := range source.Content {
		item, mistake := b.build(value)
		if mistake != nil {
			return nil, mistake
		}
		n.items = append(n.items, item)
		n.depth = max(n.depth, item.depth+1)
	}
	return n, nil
}

func (b *builder) object(source *yaml.Node) (*node, *Mistake) {
	if len(source.Content) > 2*maxKeys {
		return nil, mistakeAt(source, "an object has more than %d keys", maxKeys)
	}
	n := &node{kind: object, line: source.Line}
	lines := map[string]int{}
	var bases []member
	for pair := range slices.Chunk(source.Content, 2) {
		m, mistake := b.member(pair[0], pair[1], source.Style&yaml.FlowStyle != 0)
		if mistake != nil {
			return nil, mistake
		}
		if first, twice := lines[m.key]; twice {
			return nil, &Mistake{Line: m.line, Field: fmt.Sprintf("%.64s", m.key), Cause: fmt.Sprintf("is already given on line %d", first)}
		}
		lines[m.key] = m.line
		switch {
		case pair[0].Tag != "!!merge":
			n.members = append(n.members, m)
			n.depth = max(n.depth, m.value.depth+1)
		case m.value.kind == list:
			for _, item := range m.value.items {
				bases = append(bases, member{line: m.line, value: item})
			}
		default:
			bases = append(bases, m)
		}
	}

	// The object's own keys win wherever they stand, and then the earlier base.
	for _, base := range bases {
		if base.value.kind != object {
			return nil, &Mistake{Line: base.line, Field: "<<", Cause: "must be an object, or a list of them"}
		}
		for _, m := range base.value.members {
			if _, given := lines[m.key]; !given {
				lines[m.key] = m.line
				n.members = append(n.members, m)
				n.depth = max(n.depth, m.value.depth+1)
			}
		}
	}
	return n, nil
}

func (b *builder) member(left, right *yaml.Node, inBraces bool) (member, *Mistake) {
	key, mistake := b.build(left)
	if mistake != nil {
		return member{}, mistake
	}
	b.size -= valueBytes // A key is no value.
	name := key.text
	switch key.kind {
	case list, object:
		return member{}, mistakeAt(left, "a key must be text")
	case null:
		name = left.Value
	}
	value, mistake := b.build(right)
	// {amount: 1,000} would otherwise be read as an amount of 1.
	if mistake == nil && inBraces && value.kind == null && right.Value == "" {
		return member{}, mistakeAt(left,
			`%.64q has no value; between { and }, put a space after each colon, and quotes around text that holds a comma`, name)
	}
	return member{key: name, line: left.Line, value: value}, mistake
}
