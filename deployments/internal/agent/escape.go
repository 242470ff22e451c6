package agent

import (
	"encoding/json"
	"encoding/xml"
	"errors"
	"net/url"
	"slices"
	"strings"
	"unicode"
)

func escapeURL(before, value string) (string, error) {
	// Some servers decode %2F before they resolve a path, and some drop what follows a semicolon.
	segments := strings.FieldsFunc(value, func(r rune) bool { return r == '/' || r == '\\' || r == ';' })
	if !strings.Contains(before, "?") && (len(segments) == 0 || slices.Contains(segments, ".") || slices.Contains(segments, "..")) {
		return "", errors.New(`is empty, "." or "..", which would lead to another path`)
	}
	return strings.ReplaceAll(url.QueryEscape(value), "+", "%20"), nil
}

func checkHeaderValue(_, value string) (string, error) {
	if strings.ContainsFunc(value, unicode.IsControl) {
		return "", errors.New("holds a line break or another control character, which a header cannot")
	}
	return value, nil
}

func escapeJSON(_, value string) (string, error) {
	quoted, _ := json.Marshal(value) // Text always encodes.
	return string(quoted[1 : len(quoted)-1]), nil
}

func escapeForm(_, value string) (string, error) { return url.QueryEscape(value), nil }

func escapeXML(_, value string) (string, error) {
	var escaped strings.Builder
	err := xml.EscapeText(&escaped, []byte(value))
	return escaped.String(), err
}

func escapeNothing(_, value string) (string, error) { return value, nil }
