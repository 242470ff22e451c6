package sqlstore

import (
	"context"
	"errors"
	"testing"
	"time"

	"github.com/hotaru/hotaru/scheduler-svc/internal/app"
	"github.com/hotaru/hotaru/shared/database"
	"github.com/hotaru/hotaru/shared/testserver"
)

func TestHintReachesItsSender(t *testing.T) {
	onEachStore(t, func(t *testing.T, f *fixture) { expectHint(t, f, f) })
}

func TestHintReachesAnotherPostgresNode(t *testing.T) {
	cfg := database.Config{URL: testserver.PostgresURL(t)}
	expectHint(t, open(t, cfg), open(t, cfg))
}

func expectHint(t *testing.T, from, to app.Hints) {
	t.Helper()
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	ended := make(chan error, 1)
	go func() {
		ended <- to.FollowHints(ctx, func(hint app.Hint) {
			if hint == app.LeasesHint {
				cancel()
			}
		})
	}()
	// A hint that is sent before the other side listens is lost.
	testserver.Eventually(t, 90*time.Second, func() error {
		if ctx.Err() != nil {
			return nil
		}
		return errors.Join(errors.New("no hint has arrived"), from.Hint(t.Context(), app.LeasesHint))
	})
	if err := <-ended; !errors.Is(err, context.Canceled) {
		t.Errorf("following ended with %v", err)
	}
}
