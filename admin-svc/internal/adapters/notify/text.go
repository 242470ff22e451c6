package notify

import (
	"fmt"
	"strings"
	"time"
	"unicode"

	"github.com/hotaru/hotaru/admin-svc/internal/app/alerts"
	"github.com/hotaru/hotaru/contracts/api"
	"github.com/hotaru/hotaru/shared/message"
)

// oneLine keeps a user's text from posing as a line or a header of ours.
func oneLine(text string) string {
	return strings.Join(strings.FieldsFunc(text, func(r rune) bool {
		return unicode.IsSpace(r) || unicode.In(r, unicode.Cc, unicode.Bidi_Control)
	}), " ")
}

// render writes a notice as plain text of at most limit bytes, once escaped.
// The troubles that do not fit are counted.
func render(notice api.Notice, escape func(string) string, limit int) string {
	const roomForCount = 40
	text := message.CleanText(escape(oneLine(notice.Summary)), limit/3)
	listed := 0
	for _, trouble := range notice.Troubles {
		entry := escape(describe(notice, trouble))
		if room := limit - roomForCount - len(text); len(entry) > room {
			if listed > 0 {
				break
			}
			entry = message.CleanText(entry, room)
		}
		text += entry
		listed++
	}
	if listed < notice.Total {
		text += fmt.Sprintf("\n\n… and %d more", notice.Total-listed)
	}
	return text
}

func describe(notice api.Notice, trouble api.Trouble) string {
	var text strings.Builder
	if notice.Total > 1 {
		text.WriteString("\n\n- " + oneLine(alerts.Headline(notice.Type, trouble)))
	}
	add := func(label, value string) {
		value = oneLine(value)
		if value != "" {
			text.WriteString("\n  " + label + ": " + value)
		}
	}
	if notice.Type == api.NoticeAlert {
		add("Detail", trouble.Detail)
	}
	add("Since", formatTime(trouble.Since))
	add("Ended", formatTime(trouble.ResolvedAt))
	if trouble.Count > 1 && (trouble.Kind == api.TroubleFailed || trouble.Kind == api.TroubleMissed) {
		add("Times", fmt.Sprint(trouble.Count))
	}
	if notice.Type == api.NoticeAlert {
		add("Execution", trouble.Execution)
		add("Owner", trouble.Owner)
		add("Runbook", trouble.Runbook)
	}
	return text.String()
}

func formatTime(t time.Time) string {
	if t.IsZero() {
		return ""
	}
	return t.UTC().Format(time.RFC3339)
}
