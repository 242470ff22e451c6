package sqlstore

import (
	"context"
	"errors"
	"testing"
	"time"

	"github.com/hotaru/hotaru/scheduler-svc/internal/app/engine"
	"github.com/hotaru/hotaru/shared/database"
	"github.com/hotaru/hotaru/shared/testserver"
)

func TestANotificationReachesItsSender(t *testing.T) {
	onEachStore(t, func(t *testing.T, f *fixture) { expectNotification(t, f, f) })
}

func TestANotificationReachesAnotherPostgresNode(t *testing.T) {
	cfg := database.Config{URL: testserver.PostgresURL(t)}
	expectNotification(t, open(t, cfg), open(t, cfg))
}

func expectNotification(t *testing.T, from, to engine.Notifier) {
	t.Helper()
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	ended := make(chan error, 1)
	go func() {
		ended <- to.Listen(ctx, func(notification engine.Notification) {
			if notification == engine.LeasesChanged {
				cancel()
			}
		})
	}()
	// A notification that is sent before the other side listens is lost.
	testserver.Eventually(t, 90*time.Second, func() error {
		if ctx.Err() != nil {
			return nil
		}
		return errors.Join(errors.New("no notification has arrived"), from.Notify(t.Context(), engine.LeasesChanged))
	})
	if err := <-ended; !errors.Is(err, context.Canceled) {
		t.Errorf("following ended with %v", err)
	}
}
