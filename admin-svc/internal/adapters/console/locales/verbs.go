package locales

import (
	"regexp"
	"strconv"
)

// verbPattern matches a verb of package fmt. Its groups are a precision that is an argument, the index, and the letter.
var verbPattern = regexp.MustCompile(`%[-+# 0-9]*(?:\.(?:(\*)|\d*))?(?:\[(\d+)\])?([a-zA-Z%])`)

// verbsOf returns the letter of the verb that a format has for each argument that it uses, by position from 1.
func verbsOf(format string) map[int]string {
	verbs, position := map[int]string{}, 0
	for _, found := range verbPattern.FindAllStringSubmatch(format, -1) {
		star, index, letter := found[1], found[2], found[3]
		if letter == "%" {
			continue
		}
		if star != "" {
			position++
		}
		position++
		if index != "" {
			position, _ = strconv.Atoi(index) // It has only digits.
		}
		verbs[position] = letter
	}
	return verbs
}

// argCount returns how many arguments a format needs.
func argCount(format string) (count int) {
	for position := range verbsOf(format) {
		count = max(count, position)
	}
	return count
}
