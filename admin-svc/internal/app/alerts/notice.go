package alerts

import (
	"cmp"
	"crypto/rand"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/hotaru/hotaru/contracts/api"
	"github.com/hotaru/hotaru/shared/message"
)

const (
	maxListed = 50
	maxDetail = 500
)

// truncateTexts cuts the texts that a handler or a job's author can make long. It drops the
// detail's code, whose arguments repeat them: a notice is in English, and its receiver may limit its size.
func truncateTexts(trouble api.Trouble) api.Trouble {
	trouble.Coded = api.Coded{}
	for _, text := range []*string{&trouble.Detail, &trouble.Owner, &trouble.Runbook} {
		*text = message.CleanText(*text, maxDetail)
	}
	return trouble
}

// shorten returns the notice with less that a receiver may object to: without those texts, or
// else without its list of troubles, which the summary counts. It reports false if nothing can go.
func shorten(notice api.Notice) (_ api.Notice, shortened bool) {
	notice.Troubles = slices.Clone(notice.Troubles)
	for i := range notice.Troubles {
		trouble := &notice.Troubles[i]
		shortened = shortened || trouble.Detail+trouble.Owner+trouble.Runbook != ""
		trouble.Detail, trouble.Owner, trouble.Runbook = "", "", ""
	}
	if !shortened && len(notice.Troubles) > 1 {
		notice.Troubles = []api.Trouble{}
		return notice, true
	}
	return notice, shortened
}

func newNotice(typ api.NoticeType, channel string, troubles []api.Trouble, now time.Time) api.Notice {
	slices.SortFunc(troubles, func(a, b api.Trouble) int {
		return cmp.Or(
			cmp.Compare(slices.Index(kinds, a.Kind), slices.Index(kinds, b.Kind)),
			cmp.Compare(a.Job, b.Job), cmp.Compare(a.Executor, b.Executor),
		)
	})
	return api.Notice{
		ID: rand.Text(), Type: typ, Channel: channel, At: now, Summary: summarise(typ, troubles),
		Total: len(troubles), Troubles: append([]api.Trouble{}, troubles[:min(len(troubles), maxListed)]...),
	}
}

func summarise(typ api.NoticeType, troubles []api.Trouble) string {
	if typ == api.NoticeTest {
		return "Hotaru test: this channel works"
	}
	if len(troubles) == 1 {
		return fmt.Sprintf("Hotaru %s: %s", typ, Headline(typ, troubles[0]))
	}
	counts := map[api.TroubleKind]int{}
	for _, trouble := range troubles {
		counts[trouble.Kind]++
	}
	var parts []string
	for _, kind := range kinds {
		if counts[kind] > 0 {
			parts = append(parts, fmt.Sprintf("%d %s", counts[kind], kind))
		}
	}
	over := ""
	if typ == api.NoticeRecovery {
		over = " are over"
	}
	return fmt.Sprintf("Hotaru %s: %d troubles%s (%s)", typ, len(troubles), over, strings.Join(parts, ", "))
}

// A recovery claims no success: a trouble also ends when its job is deleted.
var headlines = map[api.TroubleKind]struct{ alert, recovery string }{
	api.TroubleFailed:    {"job %s failed", "job %s is no longer failing"},
	api.TroubleMissed:    {"job %s missed a slot", "job %s is no longer missing slots"},
	api.TroubleDeadline:  {"job %s missed its deadline", "job %s is no longer past its deadline"},
	api.TroubleUnstopped: {"job %s has a handler that does not stop", "job %s no longer has a handler that does not stop"},
	api.TroubleSilent:    {"job %s waits for a silent instance", "job %s no longer waits for a silent instance"},
	api.TroubleOffline:   {"executor %s is offline", "executor %s is back, or no longer needed"},
}

// Headline says in a few words what a notice of that type has to tell of a trouble.
func Headline(typ api.NoticeType, trouble api.Trouble) string {
	subject := cmp.Or(trouble.Job, trouble.Executor)
	switch wording, known := headlines[trouble.Kind]; {
	case !known: // The scheduler may be of a later release.
		return fmt.Sprintf("%s: %s", subject, trouble.Kind)
	case typ == api.NoticeRecovery:
		return fmt.Sprintf(wording.recovery, subject)
	default:
		return fmt.Sprintf(wording.alert, subject)
	}
}
