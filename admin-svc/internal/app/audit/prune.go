package audit

import (
	"context"
	"log/slog"
	"time"

	"github.com/hotaru/hotaru/shared/loop"
)

const (
	retention        = 400 * 24 * time.Hour
	refusalsPerActor = 100_000
	pruneInterval    = time.Hour
)

// Pruner deletes from the audit log. Several nodes may do so at once.
type Pruner interface {
	// PruneAudit deletes the entries older than age, and all but the latest refusals of each actor.
	PruneAudit(ctx context.Context, age time.Duration, refusals int) error
}

// Prune prunes at once and then every hour, until ctx ends.
func Prune(ctx context.Context, pruner Pruner, log *slog.Logger) {
	failure := loop.FailureLog{Log: log, Action: "prune the audit log"}
	for {
		failure.Note(ctx, pruner.PruneAudit(ctx, retention, refusalsPerActor))
		if !loop.Sleep(ctx, pruneInterval) {
			return
		}
	}
}
