package document

import (
	"strings"

	"github.com/agnivade/levenshtein"

	"github.com/hotaru/hotaru/shared/domain/text"
)

// longestMisspelling bounds the work spent on a name that is plainly no typo.
const longestMisspelling = 256

// Nearest returns the known name that name most likely stands for, whatever
// its case, or "" if none is close. The earlier of two equally near ones wins.
func Nearest(name string, known []string) string {
	if len(name) > longestMisspelling {
		return ""
	}
	name = strings.ToLower(name)
	nearest, least := "", unlimited
	for _, candidate := range known {
		folded := strings.ToLower(candidate)
		distance := levenshtein.ComputeDistance(name, folded)
		if distance < least && (2*distance <= max(len(name), len(folded)) || overlap(name, folded)) {
			nearest, least = candidate, distance
		}
	}
	return nearest
}

// overlap catches a longer or shorter word for the same thing, such as
// cronExpression for cron.
func overlap(a, b string) bool {
	const shortestWord = 3
	return min(len(a), len(b)) >= shortestWord && (strings.Contains(a, b) || strings.Contains(b, a))
}

// Suggest returns the words that follow the refusal of an unknown name: the
// nearest known one if it is close, and otherwise all of them.
func Suggest(name string, known []string) text.Message {
	if nearest := Nearest(name, known); nearest != "" {
		return didYouMean(nearest)
	}
	if len(known) == 0 {
		return text.New("suggest-none", "none is taken here")
	}
	return text.New("suggest-all", "the known ones are %s", strings.Join(known, ", "))
}

func didYouMean(name string) text.Message {
	return text.New("suggest-nearest", "did you mean %q?", name)
}
