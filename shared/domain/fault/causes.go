package fault

import (
	"strings"

	"github.com/hotaru/hotaru/shared/domain/text"
)

// Required is the cause for a field that is missing.
func Required() text.Message { return text.New("value-required", "is required") }

// TooMany is the cause for a list or a map with more entries than limit.
func TooMany(count, limit int) text.Message {
	return text.New("entries-too-many", "there are %d; the most is %d", count, limit)
}

// TooLong is the cause for text with more characters than limit.
func TooLong(length, limit int) text.Message {
	return text.New("value-too-long", "has %d characters; the most is %d", length, limit)
}

// NotOneOf is the cause for a value that is not among the allowed ones.
func NotOneOf(value string, allowed ...string) text.Message {
	return text.New("value-not-one-of", "%.64q is not one of: %s", value, strings.Join(allowed, ", "))
}
