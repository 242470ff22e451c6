package message

import (
	"strings"
	"unicode/utf8"

	"github.com/hotaru/hotaru/shared/domain/text"
)

const cutMarker = "… [cut]"

// CleanText returns an executor's text as every store takes it: valid UTF-8 with
// no NUL, of at most limit bytes. It shares no memory with raw.
func CleanText(raw string, limit int) string {
	const replacement = string(utf8.RuneError)
	// One byte over the limit is enough to know that it must be cut.
	clean := strings.ReplaceAll(strings.ToValidUTF8(raw[:min(len(raw), limit+1)], replacement), "\x00", replacement)
	if len(clean) > limit || len(raw) > limit {
		return strings.ToValidUTF8(clean[:min(len(clean), limit-len(cutMarker))], "") + cutMarker
	}
	return strings.Clone(clean)
}

// CleanMessage is CleanText for a message and its arguments. One that is too long loses its code, so that its
// arguments are bounded too.
func CleanMessage(raw text.Message, limit int) text.Message {
	clean := text.Plain(CleanText(raw.Text, limit))
	if len(raw.Text) > limit {
		return clean
	}
	clean.Code = raw.Code
	for _, arg := range raw.Args {
		clean.Args = append(clean.Args, CleanMessage(arg, limit))
	}
	return clean
}
