package jobfile

import (
	"fmt"
	"strings"
)

type kind uint8

const (
	null        kind = iota
	text             // needs quotes in JSON
	literal          // a number or boolean that JSON spells the same way
	capitalBool      // True or FALSE: a boolean where one is expected, and elsewhere text
	list
	object
)

// node is a value with the line that it was written on. An alias shares its
// anchor's node, so a tree is small however large it is when written out.
type node struct {
	kind     kind
	anchored bool
	line     int
	// size and depth are those that it has when written out.
	size, depth int
	text        string
	items       []*node
	members     []member
}

type member struct {
	key   string
	line  int
	value *node
}

func (n *node) member(key string) *member {
	for i := range n.members {
		if n.members[i].key == key {
			return &n.members[i]
		}
	}
	return nil
}

// lineOf returns the line of the deepest part of path that exists below n.
func (n *node) lineOf(path string) int {
	line := n.line
	for path != "" {
		var found *member
		var rest string
		var index int
		if _, err := fmt.Sscanf(path, "[%d]", &index); err == nil && index >= 0 && index < len(n.items) {
			found = &member{line: n.items[index].line, value: n.items[index]}
			_, rest, _ = strings.Cut(path, "]")
		}
		// A key may hold dots, so the longest one that fits is meant.
		for i, m := range n.members {
			after, fits := strings.CutPrefix(path, m.key)
			if fits && (after == "" || after[0] == '.' || after[0] == '[') && (found == nil || len(after) < len(rest)) {
				found, rest = &n.members[i], after
			}
		}
		if found == nil {
			break
		}
		n, line, path = found.value, found.line, strings.TrimPrefix(rest, ".")
	}
	return line
}
