package app

import (
	"context"
	"strconv"
	"sync"

	"github.com/hotaru/hotaru/shared/message"
)

// CommitResults publishes results that came without a session, as XXL-JOB's callbacks do, and returns once the
// scheduler has committed them all. After an error the scheduler may still commit them.
func (g *Gateway) CommitResults(ctx context.Context, results []message.Report) error {
	if len(results) == 0 {
		return nil
	}
	if g.Standby() {
		return errStandby
	}
	// The scheduler confirms a result with a command to the result's session, so each result gets a session id of its own.
	committed, names := make(chan struct{}, len(results)), make([]string, len(results))
	g.mu.Lock()
	for i := range results {
		g.lastSessionID++
		names[i] = strconv.FormatInt(g.lastSessionID, 36)
		g.onCommitted[names[i]] = sync.OnceFunc(func() { committed <- struct{}{} })
	}
	g.mu.Unlock()
	defer func() {
		g.mu.Lock()
		defer g.mu.Unlock()
		for _, name := range names {
			delete(g.onCommitted, name)
		}
	}()
	for i, result := range results {
		result.Session, result.Kept = message.Session{Gateway: g.ID, ID: names[i]}, true
		if err := g.reports.add(ctx, &g.reports.sessionlessQuota, result); err != nil {
			return err
		}
	}
	for range results {
		select {
		case <-committed:
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
	return nil
}
