// Package causes has what is wrong with a field, for the sentences that several of this service's packages say.
package causes

import (
	"github.com/hotaru/hotaru/shared/domain/document"
	"github.com/hotaru/hotaru/shared/domain/text"
)

// NameDiffersFromPath is the cause for a document that is sent under another name than its own.
func NameDiffersFromPath(stated, inPath string) text.Message {
	return text.New("name-differs-from-path", "%.64q is not the name in the path, %.64q", stated, inPath)
}

// IDDiffersFromPath is the cause for a job that is sent under another id than its own.
func IDDiffersFromPath(stated, inPath string) text.Message {
	return text.New("id-differs-from-path", "%.64q is not the id in the path, %.64q", stated, inPath)
}

// UnknownChoice is the cause for a value that is not among the known ones. It suggests the nearest.
func UnknownChoice(value string, known []string) text.Message {
	return text.New("choice-unknown", "%.40q is unknown; %s", value, document.Suggest(value, known))
}
