package audit

import (
	"context"
	"fmt"
	"log/slog"
	"strings"
	"sync"
	"time"

	"github.com/hotaru/hotaru/contracts/api"
	"github.com/hotaru/hotaru/shared/domain/job"
	"github.com/hotaru/hotaru/shared/domain/text"
	"github.com/hotaru/hotaru/shared/loop"
)

const (
	refusalWindow     = time.Minute
	refusalsPerWindow = 100
	maxRefusalLength  = 1000
	recordTimeout     = 5 * time.Second
)

// Writer adds to the audit log.
type Writer interface {
	// AppendAudit gives the entry its id and time, and commits it.
	AppendAudit(ctx context.Context, entry api.AuditEntry) error
}

// RefusalLog writes refusals to the audit log. Anyone can cause them at will, so
// those beyond refusalsPerWindow from one source are only counted.
type RefusalLog struct {
	Writer Writer
	Log    *slog.Logger

	mu sync.Mutex
	// counts is for the present window. It has only users and keys that exist, and one source for all others.
	counts map[source]int
}

// source is whose refusals are counted together. Anonymous ones are counted by subject,
// so that a flood cannot hide the guesses at one user's password.
type source struct{ actor, subject string }

// Record writes *err to the log if it is a refusal, and marks it as Handled.
func (r *RefusalLog) Record(ctx context.Context, actor string, action *Action, err *error) {
	if r == nil || *err == nil {
		return
	}
	refusal := action.Refusal(*err)
	*err = Handled(*err)
	if refusal == nil {
		return
	}
	from := source{actor: actor}
	if actor == ActorAnonymous {
		from.subject = action.Subject
	}
	count := r.increment(from)
	if count > refusalsPerWindow {
		return
	}
	entry := api.AuditEntry{
		Actor: actor, Action: action.Name,
		Subject: truncate(action.Subject, job.MaxNameLength), Group: truncate(action.Group, job.MaxNameLength),
		Reason:  truncate(action.Reason, maxRefusalLength),
		Refusal: truncate(refusal.Error(), maxRefusalLength),
	}
	// The arguments would keep what the cut has taken from the text.
	if entry.Refusal == refusal.Error() {
		entry.Coded = refusal.AsMessage().Coded.View()
	}
	r.write(ctx, entry)
}

func (r *RefusalLog) increment(from source) int {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.counts == nil {
		r.counts = map[source]int{}
	}
	r.counts[from]++
	return r.counts[from]
}

// write outlives the request: hanging up must not keep a caller out of the log.
func (r *RefusalLog) write(ctx context.Context, entry api.AuditEntry) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), recordTimeout)
	defer cancel()
	if err := r.Writer.AppendAudit(ctx, entry); err != nil {
		r.Log.Error("cannot audit a refusal", "actor", entry.Actor, "action", entry.Action, "subject", entry.Subject, "error", err)
	}
}

// Run records how many refusals were only counted: each minute, and once more when ctx ends.
func (r *RefusalLog) Run(ctx context.Context) {
	for more := true; more; {
		more = loop.Sleep(ctx, refusalWindow)
		r.mu.Lock()
		counts := r.counts
		r.counts = nil
		r.mu.Unlock()
		for from, count := range counts {
			if count > refusalsPerWindow {
				refusal := text.New("audit-overflow", "%d more refusals within a minute were only counted", count-refusalsPerWindow)
				r.write(ctx, api.AuditEntry{
					Actor: from.actor, Action: "audit.overflow", Subject: from.subject,
					Refusal: refusal.Text, Coded: refusal.Coded.View(),
				})
			}
		}
	}
}

// truncate shortens a text, and replaces the bytes that PostgreSQL would refuse.
func truncate(value string, limit int) string {
	return strings.ReplaceAll(strings.ToValidUTF8(fmt.Sprintf("%.*s", limit, value), "\uFFFD"), "\x00", "\uFFFD")
}
