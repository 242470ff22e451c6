package app

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"strings"
	"sync"
	"time"

	"github.com/hotaru/hotaru/contracts/api"
	"github.com/hotaru/hotaru/shared/domain/fault"
	"github.com/hotaru/hotaru/shared/domain/job"
	"github.com/hotaru/hotaru/shared/loop"
	"github.com/hotaru/hotaru/shared/message"
)

// The actors that are neither a user nor a key.
const (
	itself = "hotaru"
	// host is whoever can open the database.
	host      = "host"
	anonymous = "anonymous"
)

const (
	refusalWindow     = time.Minute
	refusalsPerWindow = 100
	maxRefusalLength  = 1000
	recordTimeout     = 5 * time.Second
)

// Act is something that a caller sets out to do, as the audit log names it.
type Act struct {
	Action, Subject, Group, Reason string
	// Reads marks an act that changes nothing, so that a mistake in it is not audited.
	Reads bool
}

// entry leaves the id and the time to the store. Neither state may hold a secret.
func (a Act) entry(actor string, before, after any) api.AuditEntry {
	return api.AuditEntry{Actor: actor, Action: a.Action, Subject: a.Subject, Group: a.Group, Reason: a.Reason, Before: message.AuditValue(before), After: message.AuditValue(after)}
}

// audited marks an error that has been recorded or found harmless, so that a use case which is built on another leaves it alone.
type audited struct{ error }

func (a audited) Unwrap() error { return a.error }

// refusal returns the fault in err if the audit log is still owed it.
func (a Act) refusal(err error) *fault.Error {
	refusal, ok := errors.AsType[*fault.Error](err)
	if !ok || errors.As(err, new(audited)) {
		return nil
	}
	switch refusal.Kind {
	case fault.Forbidden, fault.Unauthenticated, fault.Throttled:
		return refusal
	case fault.Invalid, fault.Conflict, fault.NotFound:
		if !a.Reads {
			return refusal
		}
	}
	return nil
}

// Audit records *err if it is a refusal, once however many ask. It is
// made to be deferred, so act can still learn its group.
func (c Caller) Audit(ctx context.Context, act *Act, err *error) {
	c.refusals.record(ctx, c.Actor(), act, err)
}

// requireReader refuses, and audits, a caller who may read no group. What belongs to none is for all others.
func (c Caller) requireReader(ctx context.Context, action string) error {
	err := c.RequireSomewhere(Read)
	c.Audit(ctx, &Act{Action: action, Reads: true}, &err)
	return err
}

// AuditWriter adds to the audit log.
type AuditWriter interface {
	// Record gives the entry its id and time, and commits it.
	Record(ctx context.Context, entry api.AuditEntry) error
}

// Refusals writes refusals to the audit log. Anyone can cause them at will, so
// those beyond a source's allowance are only counted.
type Refusals struct {
	Writer AuditWriter
	Log    *slog.Logger

	mu sync.Mutex
	// counts is for the present window. It has only users and keys that exist, and one source for all others.
	counts map[source]int
}

// source has a subject only for anonymous refusals, lest a flood hide the guesses at one user's password.
type source struct{ actor, subject string }

func (r *Refusals) record(ctx context.Context, actor string, act *Act, err *error) {
	if r == nil || *err == nil {
		return
	}
	refusal := act.refusal(*err)
	*err = audited{*err}
	if refusal == nil || !r.allow(source{actor, either(actor == anonymous, act.Subject, "")}) {
		return
	}
	r.write(ctx, api.AuditEntry{
		Actor: actor, Action: act.Action, Subject: clip(act.Subject, job.MaxNameLength), Group: clip(act.Group, job.MaxNameLength),
		Reason: clip(act.Reason, maxRefusalLength), Refusal: clip(refusal.Error(), maxRefusalLength),
	})
}

func (r *Refusals) allow(from source) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.counts == nil {
		r.counts = map[source]int{}
	}
	r.counts[from]++
	return r.counts[from] <= refusalsPerWindow
}

// write outlives the request: hanging up must not keep a caller out of the log.
func (r *Refusals) write(ctx context.Context, entry api.AuditEntry) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), recordTimeout)
	defer cancel()
	if err := r.Writer.Record(ctx, entry); err != nil {
		r.Log.Error("cannot audit a refusal", "actor", entry.Actor, "action", entry.Action, "subject", entry.Subject, "error", err)
	}
}

// Run closes a window each minute, and the last one when ctx ends.
func (r *Refusals) Run(ctx context.Context) {
	for more := true; more; {
		more = loop.Sleep(ctx, refusalWindow)
		r.mu.Lock()
		counts := r.counts
		r.counts = nil
		r.mu.Unlock()
		for from, count := range counts {
			if count > refusalsPerWindow {
				r.write(ctx, api.AuditEntry{
					Actor: from.actor, Action: "audit.overflow", Subject: from.subject,
					Refusal: fmt.Sprintf("%d more refusals within a minute were only counted", count-refusalsPerWindow),
				})
			}
		}
	}
}

// clip makes any text short and fit to be stored.
func clip(text string, most int) string {
	return strings.ReplaceAll(strings.ToValidUTF8(fmt.Sprintf("%.*s", most, text), "\uFFFD"), "\x00", "\uFFFD")
}
