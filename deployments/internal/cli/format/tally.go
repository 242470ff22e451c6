package format

import (
	"fmt"
	"strings"
)

// Tally counts words, such as outcomes, and lists them in the order in which they first came.
type Tally struct {
	words  []string
	counts map[string]int
}

// Add counts a word once more.
func (t *Tally) Add(word string) {
	if t.counts == nil {
		t.counts = map[string]int{}
	}
	t.counts[word]++
	if t.counts[word] == 1 {
		t.words = append(t.words, word)
	}
}

func (t Tally) String() string {
	var parts []string
	for _, word := range t.words {
		parts = append(parts, fmt.Sprintf("%d %s", t.counts[word], word))
	}
	return strings.Join(parts, ", ")
}

// Count returns how often a word was added.
func (t Tally) Count(word string) int { return t.counts[word] }
