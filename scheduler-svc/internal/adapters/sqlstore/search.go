package sqlstore

import (
	"encoding/json"
	"strings"

	"github.com/hotaru/hotaru/shared/domain/job"
)

// searchColumns returns what lists match a job's text and labels against, so that they decode no
// document that they do not return. A corrupt job is still found by its id and executor.
//
// It is part of every save, which decoding the document would slow. So it reads only the start, where
// job.Encode has put nothing but texts and the labels, up to the handler.
func searchColumns(r *job.Record) (text, labels string) {
	var key, value, name, handler string
	for rest := r.Document; rest != "" && handler == ""; {
		key, rest = cutQuoted(rest)
		if key == `"labels"` {
			for rest != "" && rest[0] != '}' {
				key, rest = cutQuoted(rest)
				value, rest = cutQuoted(rest)
				labels += "\n" + key + value
			}
			continue
		}
		value, rest = cutQuoted(rest)
		switch key {
		case `"name"`:
			name = unquote(value)
		case `"handler"`:
			handler = unquote(value)
		}
	}
	return foldCase(r.ID + "\n" + name + "\n" + r.Executor + "\n" + handler), labels
}

// cutQuoted returns the next string of some JSON with its quotes, and what follows. Both are empty if there is none.
func cutQuoted(text string) (quoted, rest string) {
	start := strings.IndexByte(text, '"')
	for i := start + 1; start >= 0 && i < len(text); i++ {
		switch text[i] {
		case '\\':
			i++
		case '"':
			return text[start : i+1], text[i+1:]
		}
	}
	return "", ""
}

func unquote(quoted string) (text string) {
	if !strings.Contains(quoted, `\`) {
		return strings.Trim(quoted, `"`)
	}
	_ = json.Unmarshal([]byte(quoted), &text)
	return text
}

// foldCase is done here since SQLite knows only the case of ASCII, and PostgreSQL that of its locale.
// Going by way of upper case joins the letters that have two lower ones, such as σ and ς.
func foldCase(text string) string { return strings.ToLower(strings.ToUpper(text)) }

// labelTerm is a label as searchColumns has it. Quoting leaves no line break, so it cannot be found within another.
func labelTerm(name, value string) string {
	quotedName, _ := json.Marshal(name) // Any string can be encoded.
	quotedValue, _ := json.Marshal(value)
	return "\n" + string(quotedName) + string(quotedValue)
}
