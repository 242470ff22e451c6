package sqlstore

import (
	"context"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/hotaru/hotaru/admin-svc/internal/app/identity"
	"github.com/hotaru/hotaru/shared/domain/fault"
)

func TestLookupsShareOnlyAQueryThatBeginsAfterThem(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var queries atomic.Int64
		var disabled atomic.Bool
		lookup := newSharedLookup(func(_ context.Context, name string) (identity.User, error) {
			queries.Add(1)
			user := identity.User{Name: name, Disabled: disabled.Load()}
			<-time.After(20 * time.Millisecond)
			if name == "nobody" {
				return identity.User{}, identity.UserNotFound(name)
			}
			return user, nil
		})
		var calls sync.WaitGroup
		calls.Go(func() { _, _ = lookup.find(t.Context(), "ann") })
		synctest.Wait()

		disabled.Store(true)
		for range 100 {
			calls.Go(func() {
				if user, err := lookup.find(t.Context(), "ann"); err != nil || user.Name != "ann" || !user.Disabled {
					t.Errorf("got %+v: %v", user, err)
				}
			})
			calls.Go(func() {
				if user, err := lookup.find(t.Context(), "nobody"); !fault.Is(err, fault.NotFound) {
					t.Errorf("got %+v: %v", user, err)
				}
			})
		}
		calls.Wait()
		if queries.Load() != 3 {
			t.Errorf("201 calls made %d queries, want 3", queries.Load())
		}
	})
}
