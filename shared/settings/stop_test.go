package settings

import (
	"context"
	"errors"
	"log/slog"
	"testing"
	"testing/synctest"
	"time"
)

func TestAStopIsAwaitedOnlyUpToItsLimit(t *testing.T) {
	const signalAfter = time.Hour
	errOwn := errors.New("the service's own")
	for name, c := range map[string]struct {
		runsFor, wantAfter time.Duration
		want               error
	}{
		"it fails by itself": {time.Minute, time.Minute, errOwn},
		"it stops in time":   {signalAfter + 18*time.Second, signalAfter + 18*time.Second, errOwn},
		"it hangs":           {2 * signalAfter, signalAfter + 19*time.Second, nil},
	} {
		synctest.Test(t, func(t *testing.T) {
			ctx, cancel := context.WithTimeout(t.Context(), signalAfter)
			defer cancel()
			began := time.Now()
			err := RunWithStopLimit(ctx, slog.New(slog.DiscardHandler), func(context.Context) error {
				time.Sleep(c.runsFor)
				return errOwn
			})
			if took := time.Since(began); !errors.Is(err, c.want) || took != c.wantAfter {
				t.Errorf("%s: got %v after %s, want %v after %s", name, err, took, c.want, c.wantAfter)
			}
			time.Sleep(c.runsFor) // Every goroutine must end before the test does.
		})
	}
}
