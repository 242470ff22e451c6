package jobfile

import (
	"encoding/hex"
	"encoding/json"
	"regexp"
	"strconv"
	"strings"
)

// The parser follows YAML 1.1, and would misread or refuse some text that JSON and scripts have:
// Unicode's line separators, control characters, and a character escaped as two surrogates.
// These pass through it in hex, between two code points that Unicode keeps for internal use.
const hexStart, hexEnd = "\uFDD0", "\uFDD1"

var (
	// The first choice keeps an escaped backslash from starting an escape.
	misreadText = regexp.MustCompile(`\\\\|\\u(?i:d[89ab][\da-f]{2})\\u(?i:d[c-f][\da-f]{2})|\\u(?i:fdd0)|` +
		`[\x00-\x08\x0b-\x1f\x7f-\x9f\x{2028}\x{2029}\x{FDD0}\x{FEFF}\x{FFFE}\x{FFFF}]+`)
	protectedText   = regexp.MustCompile(hexStart + `(?:[\da-f]{2})+` + hexEnd)
	yaml12Directive = regexp.MustCompile(`(?m)^(%YAML[ \t]+1\.)2\b`)
	// YAML refuses a blank line that starts with a tab, which nobody can see.
	tabbedBlank = regexp.MustCompile(`(?m)^\t[ \t]*$`)
)

// protect encodes the text that the parser would misread. Line numbers stay as they are.
func protect(source string) string {
	// Without the mark, all of a JSON file is held as tokens, in case it turns out to be a key.
	if strings.HasPrefix(source, "{") || strings.HasPrefix(source, "[") {
		source = "--- " + source
	}
	if strings.Contains(source, "\t") {
		source = tabbedBlank.ReplaceAllString(source, "")
	}
	if strings.Contains(source, "%YAML") {
		source = yaml12Directive.ReplaceAllString(source, "${1}1")
	}
	// The search is slow, and few files need it.
	if !strings.Contains(source, `\u`) && !strings.ContainsFunc(source, mayBeMisread) {
		return source
	}
	return misreadText.ReplaceAllStringFunc(source, func(found string) string {
		if found == `\\` {
			return found
		}
		return toHex(found)
	})
}

func toHex(text string) string { return hexStart + hex.EncodeToString([]byte(text)) + hexEnd }

func mayBeMisread(r rune) bool { return r != '\n' && r != '\t' && !strconv.IsPrint(r) }

// unprotect restores the text of a scalar. Only between double quotes does a backslash escape.
func unprotect(text string, doubleQuoted bool) string {
	if !strings.Contains(text, hexStart) {
		return text
	}
	return protectedText.ReplaceAllStringFunc(text, func(found string) string {
		data, _ := hex.DecodeString(found[len(hexStart) : len(found)-len(hexEnd)]) // The pattern has checked it.
		written := string(data)
		if doubleQuoted && written[0] == '\\' {
			_ = json.Unmarshal([]byte(`"`+written+`"`), &written) // What JSON does not take stays as it is.
		}
		return written
	})
}
